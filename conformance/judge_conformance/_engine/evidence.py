"""Checks the answers by each rule, and gathers the violations. Nothing is sent, or decided."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from attrs import Factory, define, evolve, frozen

from .._errors import describe_bug
from .discovery import Discovery
from .exchange import Exchange
from .findings import GENERATED_INPUT, Finding, Premise
from .plan import Plan
from .request import Download, Request
from .rules import Case, Rule
from .symptoms import symptom_of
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
    may_report: Callable[[Violation], bool] = lambda violation: True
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
    not_asked_about: Sequence[str] = ()
    """The ids of the judges that the rule left out, if it asked about others."""


def observe(rule: Rule, evidence: Evidence) -> Observations:
    """Return the rule's violations in the answers so far, and why it could not judge some."""
    if rule.inspect:
        return _observe_responses(rule, evidence)
    return _observe_cases(rule, evidence)


def check_case(case: Case, exchange: Exchange, discovery: Discovery) -> None:
    """Check an answer. Raises `Violation`, `Inconclusive` or `Skip` unless it passes."""
    has_no_answer = exchange.unanswered or exchange.broke_own_schema or not exchange.status
    if isinstance(case.request, Request) and has_no_answer:
        raise Violation(exchange, "a whole answer, with status 200 or a 4xx")
    case.verify(exchange, discovery)


def violation_from(rule: Rule, exchange: Exchange, finding: Finding) -> Violation:
    """Return the violation that stands for a response rule's finding in one answer."""
    return Violation(
        exchange,
        rule.text,
        finding.text,
        kind=finding.kind,
        caused_by=_causes_in_same_response(rule, finding, exchange),
        assumed=finding.assumed,
        harmful=finding.harmful,
    )


def _observe_cases(rule: Rule, evidence: Evidence) -> Observations:
    """Check the answer to each of the rule's planned cases."""
    cases = evidence.plan.cases.get(rule.name, [])
    seen = Observations(not_run=evidence.plan.broken.get(rule.name, ""))
    if not cases:
        seen.skip = evidence.plan.skipped.get(rule.name)
    if rule.name in evidence.unfinished and not seen.skip:
        seen.not_run = evidence.stopped
    elif not cases and not seen.skip:
        run = "a quick run" if evidence.discovery.quick else "the run"
        seen.skip = Skip(f"{run} leaves it out")
    seen.not_asked_about = _not_asked_about(cases, evidence.discovery.target.judge_ids)

    for case in cases:
        if case.request not in evidence.current:
            seen.not_run = evidence.stopped
            continue
        try:
            check_case(case, evidence.current[case.request], evidence.discovery)
        except Violation as violation:
            if not evidence.may_report(violation):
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


def _not_asked_about(cases: Sequence[Case], judge_ids: Sequence[str]) -> list[str]:
    lookups = [case.request for case in cases if isinstance(case.request, Request)]
    asked = {lookup.judge_id.lower() for lookup in lookups}
    left_out = [judge_id for judge_id in judge_ids if judge_id.lower() not in asked]
    # A rule that sends only made-up ids is about no judge in particular.
    return left_out if len(left_out) < len(judge_ids) else []


def _is_excused_by_control(violation: Violation, evidence: Evidence) -> bool:
    """Whether the violation's `unless` request got the same status, which clears this rule."""
    control = evidence.current.get(violation.unless) if violation.unless else None
    return control is not None and control.status == violation.exchange.status


def _occurrence(rule: Rule, case: Case, violation: Violation, evidence: Evidence) -> Occurrence:
    """Make a finding of a case's violation, and add any lack of an answer to its causes."""
    exchange = violation.exchange
    place = exchange.request.shape(evidence.discovery.target)
    if case.generated:
        place = GENERATED_INPUT
    if exchange.download:
        place = f"the bundle of {place}"
    # Whatever a rule makes of a request that got no answer, the fault is that it got none.
    for side in exchange, violation.against:
        if side is not None:
            for cause in side.findings_that_break(Premise.ANSWERED):
                violation.caused_by = [*violation.caused_by, _with_symptom(cause, side, evidence)]
    symptom = symptom_of(exchange, violation.kind, evidence.discovery, violation.unless)
    finding = Finding(place, violation.kind, str(exchange.request), rule.name, symptom=symptom)
    return Occurrence(finding, violation.with_traceback(None))


def _with_symptom(finding: Finding, exchange: Exchange, evidence: Evidence) -> Finding:
    return evolve(finding, symptom=symptom_of(exchange, finding.kind, evidence.discovery))


def _observe_responses(rule: Rule, evidence: Evidence) -> Observations:
    """Gather the findings that a response rule made as the answers came in."""
    inspected = [exchange for exchange in evidence.received if exchange.status in rule.statuses]
    if not inspected:
        how = "was answered with 200" if 200 in rule.statuses else "was refused"
        return Observations(skip=Skip(f"no lookup {how}"))
    # Each finding is shown by the plainest request that has it.
    inspected.sort(key=lambda exchange: len(exchange.request.content))
    seen = Observations(not_run=evidence.broken.get(rule.name, ""))
    known: set[Finding] = set()
    for exchange in inspected:
        for finding in exchange.findings:
            # Two generated inputs have one place, and yet may show different faults.
            if finding.rule == rule.name and (finding not in known or finding.is_generated):
                known.add(finding)
                finding = _with_symptom(finding, exchange, evidence)
                seen.occurrences.append(
                    Occurrence(finding, violation_from(rule, exchange, finding))
                )
    return seen


def _causes_in_same_response(rule: Rule, finding: Finding, exchange: Exchange) -> list[Finding]:
    """Return the other findings in an answer that account for this one. None excuses harm."""
    causes: list[Finding] = []
    for ground in rule.explained_by:
        if isinstance(ground, Premise) and not finding.harmful:
            causes += exchange.findings_that_break(ground)
    return [cause for cause in causes if cause.accounts_for(finding.place)]
