"""Which version comes back, and whether the answers about a judge agree with each other."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from .._contract.operation import VERSION_NAMES, refusal_statuses
from .._engine.discovery import Discovery, History, asked_for
from .._engine.exchange import Exchange
from .._engine.expectations import (
    WRONG_SELECTION,
    both_answers,
    by_spec,
    expect_same,
    verify,
    why_no_version,
)
from .._engine.findings import NOT_IN_PRODUCTION, TWO_IN_PRODUCTION, WRONG_VERSION, Premise
from .._engine.request import LATEST, PRODUCTION, UNKNOWN_NUMBER, WITHOUT_URL, Request, exact
from .._engine.rules import Case, Needs, Rank, Verify, rule
from .._engine.violations import Inconclusive, Skip, Violation

_version_rule = partial(rule, shows=[Premise.RIGHT_VERSION])
_history_rule = partial(_version_rule, needs=Needs.HISTORY, explained_by=WRONG_SELECTION)

_DEFINITION = "judge.definition."


def _once_for_each(judges: list[History], check: Verify) -> Iterator[Case]:
    """Make a case for each judge. The check reads what discovery found, so it costs no request."""
    for history in judges:
        yield Case(history.latest.request, check, Rank.CONSUMER)


def _history(exchange: Exchange, discovery: Discovery) -> History:
    return discovery.histories[exchange.request.judge_id]


def _by_number(history: History, discovery: Discovery) -> list[Request]:
    """Return the lookups by number that any run sends for a judge."""
    live = discovery.request(history.id, exact(*history.live_version))
    return [live, *(probe.request for probe in history.probes)]


@_history_rule("version.latest")
def latest(discovery: Discovery) -> Iterator[Case]:
    """`latest` gives the one version that has `is_latest`."""
    return _once_for_each(discovery.judges, _verify_latest)


def _verify_latest(latest: Exchange, discovery: Discovery) -> Iterator[Violation]:
    if latest.flag("is_latest") is None:
        causes = latest.invalid_at("judge.is_latest")
        yield Violation(latest, "is_latest=true", kind="no is_latest", caused_by=causes)
    if latest.flag("is_latest") is False:
        yield Violation(latest, "is_latest=true", kind="is_latest=false")
    for other in _history(latest, discovery).claimants("is_latest"):
        if other.version != latest.version:
            expected = f"is_latest=false; `latest` is {latest}"
            yield Violation(other, expected, kind="is_latest=true", against=latest, is_general=True)


@_history_rule("version.newest")
def newest(discovery: Discovery) -> Iterator[Case]:
    """No version is both higher than `latest` and no older. ISO 8601 timestamps are assumed."""
    # Only a judge whose lookups by number work could show a higher version.
    for history in discovery.judges:
        for request in _by_number(history, discovery):
            yield Case(request, _verify_newest, Rank.CONSUMER)
        major, _ = max(history.versions)
        yield Case(discovery.request(history.id, exact(major + 1, 0)), _verify_newest, Rank.IF_ROOM)


def _verify_newest(exchange: Exchange, discovery: Discovery) -> None:
    history = _history(exchange, discovery)
    latest, versions = history.latest, history.versions
    if exchange.version == asked_for(exchange):
        versions[asked_for(exchange)] = exchange
    for version, other in versions.items():
        if latest.version is None or version <= latest.version:
            continue
        is_older = _saved_before(other, latest)
        if not is_older:
            expected = "version {}.{}, which exists too".format(*version)
            raise Violation(latest, expected, against=other, assumed=is_older is None)


def _saved_before(first: Exchange, second: Exchange) -> bool | None:
    """Return None if the timestamps, whose format nobody promises, cannot be compared."""
    if not (first.judge and second.judge):
        return None
    try:
        first_time = datetime.fromisoformat(first.judge.created_at)
        return first_time < datetime.fromisoformat(second.judge.created_at)
    except (TypeError, ValueError):
        return None


@_history_rule("version.production")
def production(discovery: Discovery) -> Iterator[Case]:
    """`production` gives the one version that has `is_production`."""
    for history in discovery.judges:
        yield Case(history.production.request, _verify_production, Rank.CONSUMER)


def _verify_production(answer: Exchange, discovery: Discovery) -> Iterator[Violation]:
    history = _history(answer, discovery)
    if _disagree_on_flag(answer, history.latest):
        expected = "one value of is_production for one version, however it is asked for"
        actual = both_answers(answer, history.latest)
        kind = "is_production depends on how the version is named"
        yield Violation(answer, expected, actual, kind=kind, against=history.latest)

    claimants = history.claimants("is_production")
    rivals = [other for other in claimants if other.version != answer.version]
    # It says what came, so that an accepted refusal does not cover a draft that is served.
    violation = partial(Violation, answer, instead=discovery.what_came(answer))
    if rivals and answer in claimants:
        both = " and ".join("{}.{}".format(*each.version or ()) for each in (answer, rivals[0]))
        expected, actual = "is_production=true in one version only", f"{TWO_IN_PRODUCTION}: {both}"
        yield violation(expected, actual, kind=TWO_IN_PRODUCTION, against=rivals[0])
    elif rivals:
        expected = f"the version in production: {rivals[0]}"
        causes = why_no_version(answer)
        yield violation(expected, kind=NOT_IN_PRODUCTION, against=rivals[0], caused_by=causes)
    elif not claimants and not answer.refused:
        is_latest = answer.version == history.latest.version
        yield violation(
            "is_production=true, or a 4xx if no version is in production",
            kind=NOT_IN_PRODUCTION,
            # Nobody documents the answer here. But a consumer who asks for production gets a draft.
            assumed=is_latest,
            harmful=True,
            against=None if is_latest else history.latest,
            caused_by=why_no_version(answer) + answer.invalid_at("judge.is_production"),
        )
    elif not any(each.claimants("is_production") for each in discovery.judges):
        raise Inconclusive("no version of any judge was seen to be in production")


def _disagree_on_flag(first: Exchange, second: Exchange) -> bool:
    flags = {first.flag("is_production"), second.flag("is_production")}
    return first.version == second.version and flags == {True, False}


@_version_rule("version.default")
def default(discovery: Discovery) -> Iterator[Case]:
    """With no `version`, the answer is that for `latest`."""
    subject_id = discovery.subject_id
    yield Case(discovery.request(subject_id, {}), verify, Rank.CONSUMER, last=True)
    for history in discovery.judges:
        yield from by_spec(discovery.request(history.id, body) for body in ({}, WITHOUT_URL))


@_version_rule("version.exact")
def by_number(discovery: Discovery) -> Iterator[Case]:
    """Asked for by number, a version is the same as by name."""
    subject_id = discovery.subject_id
    for history in discovery.judges:
        latest_rank = Rank.CONSUMER if history.id == subject_id else Rank.FULL
        for named, rank in (history.production, Rank.CONSUMER), (history.latest, latest_rank):
            if named.version:
                request = discovery.request(history.id, exact(*named.version))
                yield Case(request, _verify_as_named, rank)
    for name in VERSION_NAMES:
        if {"version": name} not in (LATEST, PRODUCTION):
            yield Case(discovery.request(subject_id, {"version": name}), _verify_new_name)


def _verify_as_named(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    history = _history(exchange, discovery)
    for named in history.latest, history.production:
        if named.version == asked_for(exchange):
            yield from expect_same(exchange, named, discovery)


def _verify_new_name(exchange: Exchange, discovery: Discovery) -> None:
    """A name that the spec has gained may select any version, or none."""
    if exchange.status != 200 and exchange.status not in refusal_statuses("unknown version"):
        raise Violation(exchange, "a version, or the status for an unknown one")


@_history_rule("version.unknown")
def unknown(discovery: Discovery) -> Iterator[Case]:
    """A version that is asked for by number is served or refused, and never replaced."""
    judge_id, (major, minor) = discovery.subject
    ask_for = partial(discovery.request, judge_id)
    yield Case(ask_for(exact(major, minor + UNKNOWN_NUMBER)), _expect_no_other, Rank.CONSUMER)
    yield Case(ask_for(exact(major, 0)), _expect_no_other, Rank.IF_ROOM)
    yield Case(ask_for(exact(major + UNKNOWN_NUMBER, minor)), _expect_no_other)
    for history in discovery.judges:
        for request in _by_number(history, discovery):
            yield Case(request, _expect_no_other, Rank.CONSUMER)


def _expect_no_other(exchange: Exchange, discovery: Discovery) -> None:
    if exchange.version == asked_for(exchange) or exchange.refused:
        return
    asked = "{}.{}".format(*asked_for(exchange))
    actual = str(exchange)
    if exchange.version:
        actual += f": another number came than the {asked} that was asked for"
    raise Violation(
        exchange,
        f"version {asked}, or a 4xx if there is none",
        actual,
        kind=WRONG_VERSION,
        instead=discovery.what_came(exchange),
        caused_by=why_no_version(exchange),
    )


@_history_rule("version.ids", "assumed")
def ids(discovery: Discovery) -> Iterator[Case]:
    """Each version has a `judge_version_id` of its own, and one type."""
    judges = [history for history in discovery.judges if len(history.versions) > 1]
    if not judges:
        raise Skip("no judge was seen to have two versions", *WRONG_SELECTION)
    return _once_for_each(judges, _verify_ids)


def _verify_ids(latest: Exchange, discovery: Discovery) -> Iterator[Violation]:
    seen = set()
    for answer in _history(latest, discovery).versions.values():
        if not (answer.judge and latest.judge):
            continue
        violation = partial(Violation, answer, is_general=True)
        if answer.judge.version_id in seen:
            causes = answer.invalid_at("judge.judge_version_id")
            actual = "another version's judge_version_id"
            yield violation("an id of its own", actual, caused_by=causes)
        if answer.judge.variant != latest.judge.variant:
            causes = answer.findings_that_break(Premise.RIGHT_TAGS)
            causes += latest.findings_that_break(Premise.RIGHT_TAGS)
            yield violation("the latest version's type", "another type", caused_by=causes)
        seen.add(answer.judge.version_id)


@rule("version.definition", "assumed", needs=Needs.HISTORY, explained_by=WRONG_SELECTION)
def definition(discovery: Discovery) -> Iterator[Case]:
    """An older version has its own definition, and not that of the latest."""
    judges = [history for history in discovery.judges if _older_answers(history)]
    if not judges:
        raise Skip("no judge was seen to have two definitions to compare", *WRONG_SELECTION)
    return _once_for_each(judges, _verify_own_definitions)


def _verify_own_definitions(latest: Exchange, discovery: Discovery) -> None:
    """Check that a judge's older versions do not all repeat the latest one's definition."""
    history = _history(latest, discovery)
    older = _older_answers(history)
    if not older:
        raise Inconclusive("the judge was edited, and its older versions were not found again")
    if _repeats_whole_definition(history, discovery):
        same = "the same one, even its id"
        kind = "every version has the same definition"
    elif _repeats_prompt_or_expression(history, latest):
        same = "the same prompt or expression"
        kind = "every version does the same"
    else:
        return
    actual = f"all {len(older) + 1} versions that were read have {same}"
    worst_hit = history.production if history.production in older else older[0]
    raise Violation(worst_hit, "a definition of its own", actual, kind=kind, against=latest)


def _repeats_whole_definition(history: History, discovery: Discovery) -> bool:
    """Return whether the older versions have the latest one's definition, too often for chance.

    One repeat proves nothing, as a version may change only a setting. It takes two older versions,
    or else that every judge in the run repeats its definition too.
    """
    if not _repeats(history, _DEFINITION):
        return False
    if len(_older_answers(history)) > 1:
        return True
    return all(_repeats(judge, _DEFINITION) for judge in discovery.judges)


def _repeats_prompt_or_expression(history: History, latest: Exchange) -> bool:
    """Return whether the older versions do what the latest one does, too often for chance.

    A version may exist only to rename the judge. So it takes two older versions that have the
    latest one's name.
    """
    name = latest.facts_under("judge.name")
    not_renamed = [
        answer for answer in _older_answers(history) if answer.facts_under("judge.name") == name
    ]
    return len(not_renamed) > 1 and _repeats(history, _what_it_does(latest))


def _what_it_does(answer: Exchange) -> str:
    """Return the path of an Agent judge's prompt, or else of a Condition judge's expression."""
    prompt = "judge.definition.prompt"
    return prompt if prompt in answer.facts else "judge.definition.expression"


def _older_answers(history: History) -> list[Exchange]:
    """Return the versions besides the latest, if the definition says what such a judge does."""
    # A Code judge's definition only locates its source, and `bundle.version` compares that.
    if history.latest.has_code or not history.latest.facts_under(_DEFINITION):
        return []
    return [answer for answer in history.versions.values() if answer is not history.latest]


def _repeats(history: History, start: str) -> bool:
    """Return whether every older version has the latest one's values under the path `start`."""
    of_latest = history.latest.facts_under(start)
    older = [answer.facts_under(start) for answer in _older_answers(history)]
    return all(facts and facts == of_latest for facts in older)
