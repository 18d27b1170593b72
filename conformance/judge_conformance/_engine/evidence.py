"""Holds the answers to each rule, and gathers what they show. Nothing is sent, or decided."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from attrs import Factory, define, frozen

from .._errors import describe_bug
from .discovery import Discovery
from .exchange import Exchange
from .findings import GENERATED_INPUT, Finding, Premise
from .plan import Plan
from .request import Download, Request
from .rules import Case, Rule
from .violations import Inconclusive, Skip, Violation


@frozen(kw_only=True)
class Evidence:
    """All that a run has learned so far."""

    discovery: Discovery
    plan: Plan
    current: Mapping[Request | Download, Exchange]
    received: Sequence[Exchange]
    broken: Mapping[str, str] = Factory(dict)
    """Where a response rule's own code raised."""
    stopped: str = ""
    """Why the run ended early, if it did."""
    unfinished: Collection[str] = ()
    """The rules that had more to ask when it did."""
    is_sure: Callable[[Violation], bool] = lambda violation: True
    """False of a violation that there was no time to confirm."""


class Occurrence(NamedTuple):
    """A finding, and one exchange that shows it."""

    finding: Finding
    violation: Violation


@define
class Observations:
    """What the answers show about one rule."""

    occurrences: list[Occurrence] = Factory(list)
    inconclusive: list[str] = Factory(list)
    skip: Skip | None = None
    not_run: str = ""


def observe(rule: Rule, evidence: Evidence) -> Observations:
    if rule.inspect:
        return _observe_responses(rule, evidence)
    return _observe_cases(rule, evidence)


def check_case(case: Case, exchange: Exchange, discovery: Discovery) -> None:
    """Raise what the case's rule makes of the answer."""
    has_no_answer = exchange.unanswered or exchange.broke_own_schema or not exchange.status
    if isinstance(case.request, Request) and has_no_answer:
        raise Violation(exchange, "a whole answer, with status 200 or a 4xx")
    case.verify(exchange, discovery)


def _observe_cases(rule: Rule, evidence: Evidence) -> Observations:
    cases = evidence.plan.cases.get(rule.name, [])
    seen = Observations(not_run=evidence.plan.broken.get(rule.name, ""))
    if not cases:
        seen.skip = evidence.plan.skipped.get(rule.name)
    if rule.name in evidence.unfinished and not seen.skip:
        seen.not_run = evidence.stopped
    elif not cases and not seen.skip:
        run = "a quick run" if evidence.discovery.quick else "the run"
        seen.skip = Skip(f"{run} leaves it out")

    for case in cases:
        if case.request not in evidence.current:
            seen.not_run = evidence.stopped
            continue
        try:
            check_case(case, evidence.current[case.request], evidence.discovery)
        except Violation as violation:
            if not evidence.is_sure(violation):
                seen.not_run = evidence.stopped
            elif not _is_excused_by_control(violation, evidence):
                seen.occurrences.append(_occurrence(rule, case, violation, evidence))
        except Inconclusive as reason:
            seen.inconclusive.append(str(reason))
        except Skip as skip:
            seen.skip = skip
        except Exception as error:
            seen.not_run = describe_bug(error)
    return seen


def _is_excused_by_control(violation: Violation, evidence: Evidence) -> bool:
    control = evidence.current.get(violation.unless) if violation.unless else None
    return control is not None and control.status == violation.exchange.status


def _occurrence(rule: Rule, case: Case, violation: Violation, evidence: Evidence) -> Occurrence:
    exchange = violation.exchange
    place = exchange.request.shape(evidence.discovery.target)
    if case.generated:
        place = GENERATED_INPUT
    if exchange.download:
        place = f"the bundle of {place}"
    # Whatever a rule makes of a request that got no answer, the fault is that it got none.
    for side in exchange, violation.against:
        if side is not None:
            violation.caused_by += side.findings_that_break(Premise.ANSWERED)
    finding = Finding(place, violation.kind, str(exchange.request), rule.name)
    return Occurrence(finding, violation.with_traceback(None))


def _observe_responses(rule: Rule, evidence: Evidence) -> Observations:
    inspected = [exchange for exchange in evidence.received if exchange.status in rule.statuses]
    if not inspected:
        how = "was answered with 200" if 200 in rule.statuses else "was refused"
        return Observations(skip=Skip(f"no lookup {how}"))
    # Each finding is shown by the plainest request that has it.
    inspected.sort(key=lambda exchange: len(exchange.request.content))
    occurrences: dict[Finding, Occurrence] = {}
    for exchange in inspected:
        for finding in exchange.findings:
            if finding.rule == rule.name and finding not in occurrences:
                causes = _causes_in_same_response(rule, finding, exchange)
                violation = Violation(exchange, rule.text, finding.text, caused_by=causes)
                occurrences[finding] = Occurrence(finding, violation)
    return Observations(list(occurrences.values()), not_run=evidence.broken.get(rule.name, ""))


def _causes_in_same_response(rule: Rule, finding: Finding, exchange: Exchange) -> list[Finding]:
    causes: list[Finding] = []
    for ground in rule.explained_by:
        if isinstance(ground, Premise):
            causes += exchange.findings_that_break(ground)
    return [cause for cause in causes if cause.accounts_for(finding.place)]
