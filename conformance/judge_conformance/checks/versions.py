"""Which version comes back, and whether the answers about a judge agree with each other."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from .._contract.operation import VERSION_NAMES
from .._engine.discovery import UNKNOWN_NUMBER, Discovery, History, asked_for
from .._engine.exchange import Exchange
from .._engine.expectations import WRONG_SELECTION, by_spec, expect_same, invalidity, verify
from .._engine.request import LATEST, PRODUCTION, WITHOUT_URL, exact
from .._engine.rules import Case, Inconclusive, Needs, Rank, Violation, rule


def _history(exchange: Exchange, found: Discovery) -> History:
    return found.histories[exchange.request.judge_id]


def _claimants(history: History, flag: str) -> list[Exchange]:
    """The answers that claim the flag, whether asked for by name or by number."""
    answers = history.latest, history.production, *history.probes
    return [answer for answer in answers if answer.version and answer.flag(flag)]


@rule(
    "version.latest",
    "documented",
    "`latest` gives the one version that has `is_latest`.",
    needs=Needs.HISTORY,
    causes=WRONG_SELECTION,
)
def latest(found: Discovery) -> Iterator[Case]:
    return (Case(history.latest.request, _verify_latest, Rank.QUICK) for history in found.judges)


def _verify_latest(latest: Exchange, found: Discovery) -> None:
    if latest.flag("is_latest") is False:
        raise Violation(latest, "is_latest=true")
    for other in _claimants(_history(latest, found), "is_latest"):
        if other.version != latest.version:
            raise Violation(other, f"is_latest=false; `latest` is {latest}", against=latest)


@rule(
    "version.newest",
    "documented",
    "No version is both higher than `latest` and no older. ISO 8601 timestamps are assumed.",
    needs=Needs.HISTORY,
    causes=WRONG_SELECTION,
)
def newest(found: Discovery) -> Iterator[Case]:
    return (Case(history.latest.request, _verify_newest, Rank.QUICK) for history in found.judges)


def _verify_newest(latest: Exchange, found: Discovery) -> None:
    for version, other in _history(latest, found).versions.items():
        if latest.version and version > latest.version:
            is_older = _saved_before(other, latest)
            if not is_older:
                expected = "version {}.{}, which exists too".format(*version)
                raise Violation(latest, expected, against=other, assumed=is_older is None)


def _saved_before(first: Exchange, second: Exchange) -> bool | None:
    """None if the timestamps, whose format nobody promises, cannot be compared."""
    try:
        times = [datetime.fromisoformat(e.judge.created_at) for e in (first, second) if e.judge]
        return times[0] < times[1]
    except (TypeError, ValueError):
        return None


@rule(
    "version.production",
    "documented",
    "`production` gives the one version that has `is_production`.",
    needs=Needs.HISTORY,
    causes=WRONG_SELECTION,
)
def production(found: Discovery) -> Iterator[Case]:
    for history in found.judges:
        yield Case(history.production.request, _verify_production, Rank.QUICK)


def _verify_production(answer: Exchange, found: Discovery) -> None:
    history = _history(answer, found)
    claimants = _claimants(history, "is_production")
    for other in claimants:
        if other.version != answer.version:
            expected = f"the version in production: {other}"
            causes = invalidity(answer) if answer.version is None else ()
            raise Violation(answer, expected, against=other, causes=causes)
    if claimants:
        return
    # Nobody documents the answer for a judge with no version in production.
    if not answer.refused and answer.version != history.latest.version:
        expected = "is_production=true, or else a 4xx or the latest version"
        raise Violation(answer, expected, against=history.latest, causes=invalidity(answer))
    raise Inconclusive(f"no version of {history.id} was seen to be in production")


@rule("version.default", "documented", "With no `version`, the answer is that for `latest`.")
def default(found: Discovery) -> Iterator[Case]:
    yield Case(found.request(found.subject[0], {}), verify, Rank.QUICK, last=True)
    for history in found.judges:
        yield from by_spec(found.request(history.id, body) for body in ({}, WITHOUT_URL))


@rule("version.exact", "documented", "Asked for by number, a version is the same as by name.")
def by_number(found: Discovery) -> Iterator[Case]:
    for history in found.judges:
        is_subject = history.id == found.subject[0]
        for name in "production", "latest":
            if version := getattr(history, name).version:
                rank = Rank.QUICK if is_subject else Rank.FULL
                yield Case(found.request(history.id, exact(*version)), _verify_as_named, rank)
    others = [name for name in VERSION_NAMES if {"version": name} not in (LATEST, PRODUCTION)]
    yield from (
        Case(found.request(found.subject[0], {"version": n}), _verify_alias) for n in others
    )


def _verify_as_named(exchange: Exchange, found: Discovery) -> None:
    history = _history(exchange, found)
    for named in history.latest, history.production:
        if named.version == asked_for(exchange):
            expect_same(exchange, named)


def _verify_alias(exchange: Exchange, found: Discovery) -> None:
    """For a name that the spec has gained. It may select any version, or none."""
    if exchange.status not in (200, 404, 422):
        raise Violation(exchange, "a version, or a 404 or 422 if the name selects none")


@rule(
    "version.unknown",
    "documented",
    "A version that does not exist is refused, not replaced.",
    needs=Needs.HISTORY,
    causes=WRONG_SELECTION,
)
def unknown(found: Discovery) -> Iterator[Case]:
    judge_id, (major, minor) = found.subject
    ask = partial(found.request, judge_id)
    yield Case(ask(exact(major, minor + UNKNOWN_NUMBER)), _expect_no_other, Rank.QUICK)
    yield Case(ask(exact(major, 0)), _expect_no_other, Rank.IF_ROOM)
    yield Case(ask(exact(major + UNKNOWN_NUMBER, minor)), _expect_no_other)
    for history in found.judges:
        yield from (Case(probe.request, _expect_no_other, Rank.QUICK) for probe in history.probes)


def _expect_no_other(exchange: Exchange, found: Discovery) -> None:
    if exchange.version != asked_for(exchange) and not exchange.refused:
        causes = invalidity(exchange) if exchange.version is None else ()
        raise Violation(exchange, "that very version, or a 4xx if there is none", causes=causes)


@rule(
    "version.ids",
    "assumed",
    "Each version has a `judge_version_id` of its own, and one type.",
    needs=Needs.HISTORY,
    causes=WRONG_SELECTION,
)
def ids(found: Discovery) -> Iterator[Case]:
    return (Case(history.latest.request, _verify_ids, Rank.QUICK) for history in found.judges)


def _verify_ids(latest: Exchange, found: Discovery) -> None:
    seen = set()
    for answer in _history(latest, found).versions.values():
        if not (answer.judge and latest.judge):
            continue
        causes = invalidity(answer) + invalidity(latest)
        if answer.judge.version_id in seen:
            actual = "another version's judge_version_id"
            raise Violation(answer, "an id of its own", actual, causes=causes)
        if answer.judge.variant != latest.judge.variant:
            raise Violation(answer, "the latest version's type", "another type", causes=causes)
        seen.add(answer.judge.version_id)
