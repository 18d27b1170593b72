"""Getting the judge that was asked for, and no other."""

from collections.abc import Iterator
from functools import partial

from attrs import evolve

from .._contract.operation import refusal_statuses
from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import expect_refusal, shown, verify
from .._engine.findings import Premise
from .._engine.request import (
    LATEST,
    MALFORMED_ID,
    PRODUCTION,
    UNKNOWN_ID,
    UNKNOWN_NUMBER,
    WITH_URL,
    exact,
)
from .._engine.rules import Case, Rank, rule
from .._engine.settings import ForbiddenLookup
from .._engine.violations import Violation

_READS_IN_A_ROW = 4


@rule("lookup.found", shows=[Premise.JUDGE_SERVED])
def found(discovery: Discovery) -> Iterator[Case]:
    """Each judge that you name is served with status 200."""
    for history in discovery.histories.values():
        yield Case(history.latest.request, _expect_served, Rank.CONSUMER)


def _expect_served(exchange: Exchange, discovery: Discovery) -> None:
    if exchange.status != 200:
        advice = "; are --base-url, --project-id and --judge-id right?" if exchange.refused else ""
        advice = discovery.target.proxy_advice + advice
        raise Violation(exchange, "HTTP 200", f"{exchange}{advice}", kind=f"HTTP {exchange.status}")


@rule("lookup.unknown", shows=[Premise.UNKNOWN_JUDGE_REFUSED])
def unknown(discovery: Discovery) -> Iterator[Case]:
    """An id that names no judge is refused, however near to one."""
    real = discovery.subject_id
    yield Case(discovery.request(UNKNOWN_ID, LATEST), expect_refusal, Rank.CONSUMER)
    other_end = real[:-1] + _another_digit(real[-1])
    yield Case(discovery.request(other_end, LATEST), _expect_no_other_judge, Rank.CONSUMER)
    other_start = _another_digit(real[0]) + real[1:]
    yield Case(discovery.request(other_start, LATEST), _expect_no_other_judge)


def _another_digit(digit: str) -> str:
    return "1" if digit == "0" else "0"


def _expect_no_other_judge(exchange: Exchange, discovery: Discovery) -> None:
    if not exchange.is_judge_asked_for:
        expect_refusal(exchange, discovery)


@rule("lookup.project")
def project(discovery: Discovery) -> Iterator[Case]:
    """A judge is not served under another project's id."""
    real = discovery.target.project_id
    judge_id = discovery.subject_id
    shorter = real[:-1].strip(".") or "x"
    others = {UNKNOWN_ID: Rank.CONSUMER, f"{real}x": Rank.FULL, shorter: Rank.FULL}
    for other, rank in others.items():
        yield Case(discovery.request(judge_id, LATEST, project_id=other), expect_refusal, rank)
    for history in discovery.served:
        body = history.numbered_body | WITH_URL
        yield Case(discovery.request(history.id, body, project_id=UNKNOWN_ID), expect_refusal)


@rule("lookup.forbidden")
def forbidden(discovery: Discovery) -> Iterator[Case]:
    """Each real lookup that `--forbidden` names is refused."""
    target = discovery.target
    for lookup in target.forbidden:
        if lookup.organization_id not in (None, target.organization_id):
            crossing = "an organization was crossed: your key was accepted for the other one"
        elif lookup.project_id != target.project_id:
            crossing = "a project was crossed: the judge was served under the other one"
        else:
            crossing = "a project was crossed, or a deleted judge was served, under your own one"
        yield from _forbidden_cases(discovery, lookup, lookup.organization_id, crossing)
        # A server may check the organization, and then find a project without regard to it.
        if lookup.organization_id and lookup.project_id != target.project_id:
            crossing = "an organization was crossed: its project was found under your own one"
            yield from _forbidden_cases(discovery, lookup, None, crossing)


def _forbidden_cases(
    discovery: Discovery, lookup: ForbiddenLookup, organization_id: str | None, crossing: str
) -> Iterator[Case]:
    """Ask for a forbidden judge under an organization. `crossing` says what a 200 would mean."""
    ask_for = partial(
        discovery.request,
        lookup.judge_id,
        project_id=lookup.project_id,
        other_organization=organization_id,
    )

    def check(exchange: Exchange, discovery: Discovery) -> None:
        if not exchange.refused:
            expected = f"a 4xx with no judge in its body, for --forbidden {lookup}"
            actual = f"{exchange}; {crossing}" if exchange.judge else str(exchange)
            raise Violation(exchange, expected, actual, kind=f"HTTP {exchange.status}")

    yield Case(ask_for(LATEST), check, Rank.CONSUMER)
    # Each way of naming a version may have a query of its own, and one may lack the check.
    bodies = [PRODUCTION | WITH_URL, exact(1, 0), exact(0, 0)]
    if history := discovery.histories.get(lookup.judge_id):
        bodies.append(history.numbered_body)
    for body in bodies:
        yield Case(ask_for(body), check)


@rule("lookup.repeatable", shows=[Premise.REPEATABLE])
def repeatable(discovery: Discovery) -> Iterator[Case]:
    """Asking again gives the same judge, unless it was edited."""
    subject_id = discovery.subject_id
    for history in discovery.served:
        yield Case(history.latest.request, _expect_stable, Rank.CONSUMER)
        live = discovery.request(history.id, history.live_body, repeat=1)
        rank = Rank.CONSUMER if history.id == subject_id else Rank.FULL
        yield Case(live, verify, rank, last=True)
        yield Case(evolve(history.production.request, repeat=1), verify, last=True)
        # Replicas may take turns, and the newest version is the one that a stale replica lacks.
        for repeat in range(2, 2 + _READS_IN_A_ROW):
            yield Case(evolve(history.latest.request, repeat=repeat), verify, rank, last=True)


def _expect_stable(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    for first, second in discovery.unstable:
        if first.request.judge_id != exchange.request.judge_id:
            continue
        expected = f"the same as before ({first}), or a change that settles"
        actual = f"{second}; the answers keep changing"
        if first.status == second.status:
            actual += f" in {shown(second.differences_from(first))}"
        what = "fields" if first.version == second.version else "version"
        yield Violation(second, expected, actual, kind=f"the answers keep changing (its {what})")


@rule("lookup.statuses", "assumed")
def statuses(discovery: Discovery) -> Iterator[Case]:
    """Each kind of refusal has a status that the spec lists for it."""
    judge_id = discovery.subject_id
    _, (major, minor) = discovery.anchor or (judge_id, (0, 0))
    ask_for = partial(discovery.request, judge_id)
    kinds = {
        discovery.request(MALFORMED_ID, LATEST): "invalid request",
        ask_for({"version": ["production"]}): "invalid request",
        evolve(ask_for({}), content='{"version": "latest"'): "invalid request",
        ask_for(LATEST, authorization=None): "wrong key",
        ask_for(LATEST, authorization="Bearer {key_cut}"): "wrong key",
        ask_for(LATEST, organization=UNKNOWN_ID): "wrong organization",
        ask_for(LATEST, project_id=UNKNOWN_ID): "unknown project",
        discovery.request(UNKNOWN_ID, LATEST): "unknown judge",
        ask_for(exact(major, minor + UNKNOWN_NUMBER)): "unknown version",
    }
    for request, kind in kinds.items():
        yield Case(request, partial(_expect_listed_status, kind), Rank.QUICK, refusal=kind)


def _expect_listed_status(kind: str, exchange: Exchange, discovery: Discovery) -> None:
    """Other rules say whether it must be refused at all."""
    listed = refusal_statuses(kind)
    if exchange.refused and exchange.status not in listed:
        expected = " or ".join(f"HTTP {status}" for status in listed) or "a status in the spec"
        raise Violation(exchange, f"{expected}, for the refusal `{kind}`")
