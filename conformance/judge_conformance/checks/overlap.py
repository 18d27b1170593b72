"""Lookups that overlap. A server that keeps one request's state in a global mixes them up."""

from collections.abc import Iterator

from attrs import evolve

from .._engine.discovery import Burst, Discovery, History
from .._engine.exchange import Exchange
from .._engine.expectations import shown
from .._engine.findings import ANOTHER_JUDGE_CAME, MIXED_UP, Premise
from .._engine.request import Request, exact
from .._engine.rules import Case, Needs, Rank, rule
from .._engine.violations import Inconclusive, Skip, Violation

_BURST = 6
_JUDGES_IN_A_BURST = 4
_OWN_REPEAT = 100
"""No other rule repeats a request this often, so only the burst sends it."""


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
    for request in list(dict.fromkeys(lookups))[:_BURST]:
        yield Case(request, _expect_own_answers, Rank.CONSUMER, in_burst=True)


def _quick_burst(discovery: Discovery) -> list[Request]:
    """Return lookups that each name another version: by both names, and by several numbers.

    Most cost nothing, as `version`, `lookup.repeatable` and `code-url` send them anyway.
    """
    judges = discovery.judges[:_JUDGES_IN_A_BURST]
    subject = discovery.histories[discovery.subject_id]
    lookups = [
        discovery.request(subject.id, {}),
        discovery.request(subject.id, subject.live_body, repeat=1),
    ]
    # With no draft, the names all give one version. A lone judge has a place to spare anyway.
    if not subject.has_draft or len(judges) == 1:
        lookups += _oldest_versions([subject, *judges], discovery)[:1]
    lookups += [discovery.request(each.id, exact(*each.live_version)) for each in judges]
    code_judges = [each for each in judges if each.latest.has_code]
    lookups += [evolve(each.latest.request, repeat=1) for each in code_judges]
    return lookups


def _full_burst(discovery: Discovery) -> list[Request]:
    """Return lookups of the judges' latest versions, then of their oldest, then of production."""
    judges = discovery.judges[:_JUDGES_IN_A_BURST]
    lookups = [history.latest.request for history in judges]
    lookups += _oldest_versions(discovery.judges, discovery)
    lookups += [history.production.request for history in judges if history.production.version]
    return [evolve(each, repeat=_OWN_REPEAT + 1) for each in lookups]


def _oldest_versions(judges: list[History], discovery: Discovery) -> list[Request]:
    """Return a lookup by number for each judge that has more than one version."""
    return [
        discovery.request(history.id, exact(*min(history.versions)), repeat=_OWN_REPEAT)
        for history in judges
        if len(history.versions) > 1
    ]


def _expect_own_answers(exchange: Exchange, discovery: Discovery) -> None:
    """Check the answers that a request got in its burst, and in any repeats of that burst."""
    burst = next((each for each in discovery.bursts if exchange.request in each.usual), None)
    if burst is None:
        raise Inconclusive("the run stopped before the lookups were compared")
    mixed_rounds = list(filter(None, map(burst.mixed_up, burst.rounds)))
    wrong = []  # This request's answers in those rounds.
    for answers in mixed_rounds:
        wrong += [answer for answer in answers if answer.request == exchange.request]

    # No edit can explain another judge, so that needs no confirming.
    for answer in filter(_is_another_judge, wrong):
        raise _violation(answer, burst, len(mixed_rounds))
    # An edit that is soon undone can look like another version, but only once.
    if wrong and len(mixed_rounds) > 1:
        raise _violation(wrong[0], burst, len(mixed_rounds))
    if wrong:
        raise Inconclusive("one burst got other answers than usual, but that did not recur")
    if not any(map(_has_two_served, burst.rounds)):
        raise Inconclusive("the server did not serve two lookups at once")


def _is_another_judge(answer: Exchange) -> bool:
    return bool(answer.judge and answer.judge.id) and not answer.is_judge_asked_for


def _has_two_served(answers: list[Exchange]) -> bool:
    return sum(answer.status == 200 for answer in answers) > 1


def _violation(answer: Exchange, burst: Burst, times: int) -> Violation:
    alone = burst.usual[answer.request]
    instead = ANOTHER_JUDGE_CAME if _is_another_judge(answer) else ""
    actual = f"{instead or MIXED_UP}, {answer}"
    if owner := next((each for each in burst.usual.values() if each.agrees_with(answer)), None):
        actual += f", which belongs to the overlapping lookup ({owner.request})"
    elif answer.status == 200:
        actual += f", which differs in {shown(answer.differences_from(alone))}"
    return Violation(
        answer,
        f"what this request gets when it is sent alone: {alone}",
        f"{actual}; answers were mixed up in {times} of {len(burst.rounds)} bursts",
        kind=MIXED_UP,
        instead=instead,
        alongside=list(burst.usual),
    )
