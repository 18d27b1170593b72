"""Getting the judge that was asked for, and no other."""

from collections.abc import Iterator
from functools import partial

from attrs import evolve

from .._engine.discovery import UNKNOWN_ID, UNKNOWN_NUMBER, Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import expect_refusal, verify
from .._engine.request import LATEST, WITH_URL, exact
from .._engine.rules import Case, Rank, Violation, rule


@rule("lookup.found", "documented", "Each judge that you name is served with status 200.")
def found_judges(found: Discovery) -> Iterator[Case]:
    for history in found.histories.values():
        yield Case(history.latest.request, _expect_served, Rank.QUICK)


def _expect_served(exchange: Exchange, found: Discovery) -> None:
    if exchange.status != 200:
        advice = "; are --base-url, --project-id and --judge-id right?" if exchange.refused else ""
        raise Violation(exchange, "HTTP 200", f"{exchange}{advice}")


@rule("lookup.unknown", "documented", "An id that names no judge is refused, however near to one.")
def unknown(found: Discovery) -> Iterator[Case]:
    real, _ = found.subject
    yield Case(found.request(UNKNOWN_ID, LATEST), expect_refusal, Rank.QUICK)
    for at, rank in (35, Rank.IF_ROOM), (0, Rank.FULL):
        near = real[:at] + ("1" if real[at] == "0" else "0") + real[at + 1 :]
        yield Case(found.request(near, LATEST), _expect_no_other_judge, rank)


def _expect_no_other_judge(exchange: Exchange, found: Discovery) -> None:
    if not exchange.is_judge_asked_for:
        expect_refusal(exchange, found)


@rule("lookup.project", "documented", "A judge is not served under another project's id.")
def project(found: Discovery) -> Iterator[Case]:
    real, (judge_id, _) = found.target.project_id, found.subject
    shorter = real[:-1].strip(".") or "x"
    others = {UNKNOWN_ID: Rank.QUICK, f"{real}x": Rank.FULL, shorter: Rank.FULL}
    for other, rank in others.items():
        yield Case(found.request(judge_id, LATEST, project_id=other), expect_refusal, rank)
    for history in found.judges:
        body = exact(*history.live_version) | WITH_URL
        yield Case(found.request(history.id, body, project_id=UNKNOWN_ID), expect_refusal)


@rule("lookup.repeatable", "documented", "Asking again gives the same judge, unless it was edited.")
def repeatable(found: Discovery) -> Iterator[Case]:
    for history in found.judges:
        yield Case(history.latest.request, _expect_steady, Rank.QUICK)
        for named in history.latest, history.production:
            yield Case(evolve(named.request, repeat=1), verify, last=True)


def _expect_steady(exchange: Exchange, found: Discovery) -> None:
    for first, second in found.unsteady:
        if first.request.judge_id == exchange.request.judge_id:
            expected = f"the same as before ({first}), or a change that settles"
            raise Violation(second, expected, f"{second}; the answers keep changing")


@rule("lookup.statuses", "assumed", "Each kind of refusal has a status that the spec lists for it.")
def statuses(found: Discovery) -> Iterator[Case]:
    judge_id, (major, minor) = found.subject
    usual = {
        found.request(UNKNOWN_ID[:-1] + "g", LATEST): (400, 422),
        found.request(judge_id, {"version": ["production"]}): (400, 422),
        found.request(judge_id, LATEST, authorization=None): (401, 403),
        found.request(judge_id, LATEST, authorization="Bearer {key_cut}"): (401, 403),
        found.request(judge_id, LATEST, organization=UNKNOWN_ID): (401, 403),
        found.request(judge_id, LATEST, project_id=UNKNOWN_ID): (404,),
        found.request(UNKNOWN_ID, LATEST): (404,),
        found.request(judge_id, exact(major, minor + UNKNOWN_NUMBER)): (404, 422),
    }
    for request, listed in usual.items():
        yield Case(request, partial(_expect_status, listed), Rank.QUICK)


def _expect_status(listed: tuple[int, ...], exchange: Exchange, found: Discovery) -> None:
    """Other rules say whether it must be refused at all."""
    if exchange.refused and exchange.status not in listed:
        raise Violation(exchange, f"HTTP {' or '.join(map(str, listed))}")
