"""Lookups that overlap. A server that keeps one request's state in a global mixes them up."""

from collections.abc import Iterator
from itertools import permutations

from attrs import evolve

from .._engine.discovery import Burst, Discovery, History
from .._engine.exchange import Exchange
from .._engine.expectations import shown
from .._engine.findings import Premise
from .._engine.request import WITH_URL, WITHOUT_URL, Request, exact
from .._engine.rules import Case, Needs, Rank, rule
from .._engine.violations import Inconclusive, Skip, Violation

_FULL_BURST = 6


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
    if discovery.quick:
        lookups = _lookups_of_other_rules(discovery)
    else:
        lookups = list(_lookups_by_name(discovery))[:_FULL_BURST]
    if len(judges) == 1:
        lookups.append(_oldest_by_number(judges[0], discovery))
    for request in lookups:
        yield Case(request, _expect_own_answers, Rank.CONSUMER, in_burst=True)


def _lookups_of_other_rules(discovery: Discovery) -> list[Request]:
    """Return lookups that `version.default`, `lookup.repeatable` and `code-url` send anyway."""
    subject = discovery.histories[discovery.subject_id]
    lookups = [
        discovery.request(subject.id, {}),
        discovery.request(subject.id, subject.live_body, repeat=1),
        _with_flag(subject, discovery),
    ]
    others = [history for history in discovery.judges if history is not subject]
    if others:
        # `code-url` asks every Code judge, and only one of the rest.
        partner = max(others, key=lambda history: history.latest.has_code)
        lookups.append(_with_flag(partner, discovery))
    return lookups


def _with_flag(history: History, discovery: Discovery) -> Request:
    flag = WITHOUT_URL if history.latest.has_code else WITH_URL
    return discovery.request(history.id, history.live_body | flag)


def _lookups_by_name(discovery: Discovery) -> Iterator[Request]:
    """Yield each judge's `latest`, and then its `production`."""
    answers = [history.latest for history in discovery.judges]
    answers += [history.production for history in discovery.judges]
    for answer in answers:
        if answer.version:
            yield evolve(answer.request, repeat=2)


def _oldest_by_number(history: History, discovery: Discovery) -> Request:
    """Return a lookup that differs from the others even if `latest` is also in production."""
    repeat = 1 if discovery.quick else 2
    return discovery.request(history.id, exact(*min(history.versions)), repeat=repeat)


def _expect_own_answers(exchange: Exchange, discovery: Discovery) -> None:
    """Check the burst that a request was part of. A mix-up counts against every judge in it."""
    burst = next((each for each in discovery.bursts if exchange.request in each.usual), None)
    if burst is None:
        raise Inconclusive("the run stopped before the lookups were compared")
    mix_ups = [found for answers in burst.rounds if (found := _first_mix_up(answers, burst))]
    # An edit that is soon undone can look like another version, but never like another judge.
    is_certain = len(mix_ups) > 1 or any(_is_another_judge(*each) for each in mix_ups)
    if is_certain:
        raise _violation(*mix_ups[0], burst, times=len(mix_ups))
    if mix_ups:
        raise Inconclusive("one answer looked like another request's, but that did not recur")
    if not any(map(_has_two_served, burst.rounds)):
        raise Inconclusive("the server did not serve two lookups at once")


def _first_mix_up(answers: list[Exchange], burst: Burst) -> tuple[Exchange, Exchange] | None:
    """Return an answer that has part of another request's, and that request's usual answer."""
    for answer, neighbour in permutations(answers, 2):
        theirs = burst.usual[neighbour.request]
        if _borrowed(answer, burst.usual[answer.request], theirs):
            return answer, theirs
    return None


def _borrowed(answer: Exchange, own: Exchange, theirs: Exchange) -> list[str]:
    """Return the paths at which an answer has another request's value in place of its own."""
    if answer.status != 200 or own.status != 200:
        return []
    differing = [path for path in answer.differences_from(own) if path in answer.facts]
    return [path for path in differing if answer.facts[path] == theirs.facts.get(path)]


def _is_another_judge(answer: Exchange, theirs: Exchange) -> bool:
    return theirs.is_judge_asked_for and not answer.is_judge_asked_for


def _has_two_served(answers: list[Exchange]) -> bool:
    return sum(answer.status == 200 for answer in answers) > 1


def _violation(answer: Exchange, theirs: Exchange, burst: Burst, times: int) -> Violation:
    own = burst.usual[answer.request]
    paths = shown(_borrowed(answer, own, theirs))
    actual = (
        f"{answer}, whose {paths} belong to the overlapping lookup of judge "
        f"{theirs.request.judge_id} with the body {theirs.request.content}; "
        f"answers were mixed up in {times} of {len(burst.rounds)} bursts"
    )
    return Violation(
        answer,
        f"what this request gets when it is sent alone: {own}",
        actual,
        kind="another request's answer",
        alongside=list(burst.usual),
    )
