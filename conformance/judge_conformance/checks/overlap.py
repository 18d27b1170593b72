"""Lookups that overlap. A server that keeps one request's state in a global mixes them up."""

from collections.abc import Iterator

from attrs import evolve

from .._engine.discovery import Burst, Discovery, History
from .._engine.exchange import Exchange
from .._engine.expectations import shown
from .._engine.findings import Premise
from .._engine.request import WITH_URL, WITHOUT_URL, Request, exact
from .._engine.rules import Case, Needs, Rank, rule
from .._engine.violations import Inconclusive, Skip, Violation

_QUICK_BURST = 4
_FULL_BURST = 6
_JUDGES_IN_A_FULL_BURST = 4


@rule(
    "lookup.overlap",
    needs=Needs.HISTORY,
    explained_by=[Premise.REPEATABLE, Premise.RIGHT_JUDGE, Premise.RIGHT_VERSION],
)
def overlap(discovery: Discovery) -> Iterator[Case]:
    """Lookups that are sent at the same moment each get their own judge and version."""
    judges = discovery.judges
    if len(judges) == 1 and len(judges[0].versions) == 1:
        raise Skip("it takes two judges, or two versions of one", Premise.RIGHT_VERSION)
    lookups = _quick_burst(discovery) if discovery.quick else _full_burst(discovery)
    for request in lookups:
        yield Case(request, _expect_own_answers, Rank.CONSUMER, in_burst=True)


def _quick_burst(discovery: Discovery) -> list[Request]:
    """Return up to four lookups that differ in the judge and in the version, where they can.

    Most cost nothing, as `version.default`, `lookup.repeatable` and `code-url` send them anyway.
    """
    subject = discovery.histories[discovery.subject_id]
    others = [history for history in discovery.judges if history is not subject]
    lookups = [
        discovery.request(subject.id, {}),
        discovery.request(subject.id, subject.live_body, repeat=1),
    ]
    if others:
        # `code-url` asks every Code judge, and only one of the rest.
        partner = max(others, key=lambda history: history.latest.has_code)
        lookups.append(_with_flag(partner, discovery))
    # With no draft, the names all give one version. A lone judge has a place to spare anyway.
    if not subject.has_draft or not others:
        lookups += _oldest_versions([subject, *others], discovery, repeat=1)[:1]
    lookups.append(_with_flag(subject, discovery))
    return lookups[:_QUICK_BURST]


def _full_burst(discovery: Discovery) -> list[Request]:
    """Return lookups of the judges' latest versions, then of their oldest, then of production."""
    judges = discovery.judges[:_JUDGES_IN_A_FULL_BURST]
    lookups = [evolve(history.latest.request, repeat=2) for history in judges]
    lookups += _oldest_versions(discovery.judges, discovery, repeat=2)
    for history in judges:
        if history.production.version:
            lookups.append(evolve(history.production.request, repeat=2))
    return lookups[:_FULL_BURST]


def _with_flag(history: History, discovery: Discovery) -> Request:
    flag = WITHOUT_URL if history.latest.has_code else WITH_URL
    return discovery.request(history.id, history.live_body | flag)


def _oldest_versions(judges: list[History], discovery: Discovery, repeat: int) -> list[Request]:
    """Return a lookup by number for each judge that has more than one version."""
    return [
        discovery.request(history.id, exact(*min(history.versions)), repeat=repeat)
        for history in judges
        if len(history.versions) > 1
    ]


def _expect_own_answers(exchange: Exchange, discovery: Discovery) -> None:
    """Check the answers that a request got in its burst, and in any repeats of that burst."""
    burst = next((each for each in discovery.bursts if exchange.request in each.usual), None)
    if burst is None:
        raise Inconclusive("the run stopped before the lookups were compared")
    mixed_rounds = 0
    wrong = []  # This request's answers in those rounds.
    for answers in burst.rounds:
        if mixed_up := burst.mixed_up(answers):
            mixed_rounds += 1
            wrong += [answer for answer in mixed_up if answer.request == exchange.request]

    # No edit can explain another judge, so that needs no confirming.
    for answer in wrong:
        if _is_another_judge(answer):
            raise _violation(answer, "another judge", burst, mixed_rounds)
    # An edit that is soon undone can look like another version, but only once.
    if wrong and mixed_rounds > 1:
        raise _violation(wrong[0], "another answer", burst, mixed_rounds)
    if wrong:
        raise Inconclusive("one burst got other answers than usual, but that did not recur")
    if not any(map(_has_two_served, burst.rounds)):
        raise Inconclusive("the server did not serve two lookups at once")


def _is_another_judge(answer: Exchange) -> bool:
    return bool(answer.judge and answer.judge.id) and not answer.is_judge_asked_for


def _has_two_served(answers: list[Exchange]) -> bool:
    return sum(answer.status == 200 for answer in answers) > 1


def _violation(answer: Exchange, kind: str, burst: Burst, times: int) -> Violation:
    alone = burst.usual[answer.request]
    actual = f"{kind}, {answer}"
    if owner := next((each for each in burst.usual.values() if each.agrees_with(answer)), None):
        actual += f", which belongs to the overlapping lookup ({owner.request})"
    elif answer.status == 200:
        actual += f", which differs in {shown(answer.differences_from(alone))}"
    return Violation(
        answer,
        f"what this request gets when it is sent alone: {alone}",
        f"{actual}; answers were mixed up in {times} of {len(burst.rounds)} bursts",
        kind=kind,
        alongside=list(burst.usual),
    )
