"""Checks the answers by each rule, and gathers the violations. Nothing is sent, or decided."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import Factory, define, frozen

from judge_client._inputs import web_url

from .._errors import describe_bug
from .discovery import Discovery, History
from .exchange import Exchange
from .findings import Finding, Premise, Symptom
from .naming import name_response_finding, name_violation
from .plan import Plan
from .request import Download, Request
from .rules import Case, Needs, Rule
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
    judged: set[str] = Factory(set)
    """The judge id that each judged answer was asked for, in lower case. Passing needs one."""
    spoiled: set[str] = Factory(set)
    """The same for each answer that a fault has left the rule unable to judge."""
    inconclusive: list[str] = Factory(list)
    skip: Skip | None = None
    not_run: str = ""
    left_out: Sequence[str] = ()
    """The run's judges of which the rule judged no answer, if it is about any of them."""


def observe(rule: Rule, evidence: Evidence) -> Observations:
    """Return the rule's violations in the answers so far, and why it could not judge some."""
    seen = _observe_responses(rule, evidence) if rule.inspect else _observe_cases(rule, evidence)
    histories = {key.lower(): each for key, each in evidence.discovery.histories.items()}
    # A rule that sends only made-up ids is about no judge in particular.
    if not histories.keys().isdisjoint(seen.judged | seen.spoiled):
        seen.left_out = [judge_id for judge_id in histories if judge_id not in seen.judged]
    for judge_id in seen.left_out:
        if _is_unfit_for(rule, histories[judge_id]):
            seen.spoiled.add(judge_id)
    return seen


def _is_unfit_for(rule: Rule, history: History) -> bool:
    """Return whether a fault has kept discovery from learning what the rule needs of a judge."""
    if history.latest.version is None:
        return True
    needs_a_url = bool(rule.needs & (Needs.LINKS | Needs.BUNDLES))
    has_a_url = any(web_url(link.lookup.code_url) for link in history.links)
    return needs_a_url and history.latest.has_code and not has_a_url


def violations_in(case: Case, exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    """Yield each violation in an answer. May raise `Inconclusive` or `Skip`."""
    has_no_answer = exchange.unanswered or exchange.broke_own_schema or not exchange.status
    if isinstance(case.request, Request) and has_no_answer:
        yield Violation(exchange, "a whole answer, with status 200 or a 4xx")
        return
    try:
        yield from case.verify(exchange, discovery) or ()
    except Violation as violation:
        yield violation.with_traceback(None)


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

    excused = 0
    for case in cases:
        if case.request in evidence.current:
            excused += _observe_case(rule, case, evidence, seen)
        else:
            seen.not_run = evidence.stopped
    if excused and excused == len(cases):
        seen.inconclusive.append("its requests are refused for something that it does not test")
    # A quick run has room for one generated input, and chance decides whether that meets a fault.
    is_one_draw = evidence.discovery.quick and all(case.generated for case in cases)
    if is_one_draw and seen.spoiled and not seen.judged:
        seen.inconclusive.append("its generated input met another fault")
    return seen


def _observe_case(rule: Rule, case: Case, evidence: Evidence, seen: Observations) -> bool:
    """Add what one answer shows to `seen`. Returns whether a control request has excused it."""
    exchange = evidence.current[case.request]
    judge_id = exchange.request.judge_id.lower()
    violations = []
    try:
        for violation in violations_in(case, exchange, evidence.discovery):
            violations.append(violation)
        if not violations:
            seen.judged.add(judge_id)
    except Inconclusive as reason:
        seen.inconclusive.append(str(reason))
    except Skip as skip:
        seen.skip = skip
    except Exception as error:
        seen.not_run = describe_bug(error)

    for violation in violations:
        if not evidence.may_report(violation):
            seen.not_run = evidence.stopped
            continue
        if _is_excused_by_control(violation, evidence):
            return True
        _add_failures_as_causes(violation, evidence.discovery)
        finding = name_violation(rule, case, violation, evidence.discovery)
        seen.occurrences.append(Occurrence(finding, violation))
        if violation.is_evidence and not violation.caused_by:
            seen.judged.add(judge_id)
        else:
            seen.spoiled.add(judge_id)
    return False


def _is_excused_by_control(violation: Violation, evidence: Evidence) -> bool:
    """Whether the violation's `unless` request got the same status, which clears this rule."""
    control = evidence.current.get(violation.unless) if violation.unless else None
    return control is not None and control.status == violation.exchange.status


def _add_failures_as_causes(violation: Violation, discovery: Discovery) -> None:
    """Put a violation down to any of its requests that got no answer, whatever the rule says."""
    for side in filter(None, [violation.exchange, violation.against]):
        for failure in side.findings_that_break(Premise.ANSWERED):
            cause = name_response_finding(failure, side, discovery)
            violation.caused_by = [*violation.caused_by, cause]


def _observe_responses(rule: Rule, evidence: Evidence) -> Observations:
    """Gather the findings that a response rule made as the answers came in."""
    inspected = [exchange for exchange in evidence.received if exchange.status in rule.statuses]
    if not inspected:
        how = "was answered with 200" if 200 in rule.statuses else "was refused"
        return Observations(skip=Skip(f"no lookup {how}"))
    # Each finding is shown by the plainest request that has it.
    inspected.sort(key=lambda exchange: len(exchange.request.content))
    seen = Observations(not_run=evidence.broken.get(rule.name, ""))
    known: set[tuple[Finding, Symptom]] = set()
    for exchange in inspected:
        own_findings = [finding for finding in exchange.findings if finding.rule == rule.name]
        for finding in own_findings:
            finding = name_response_finding(finding, exchange, evidence.discovery)
            # Two requests may have one place, and yet show different faults.
            if (finding, finding.symptom) not in known:
                known.add((finding, finding.symptom))
                violation = violation_from(rule, exchange, finding)
                seen.occurrences.append(Occurrence(finding, violation))

        judge_id = exchange.request.judge_id.lower()
        if rule.can_judge(exchange) or _has_own_fault(rule, own_findings, exchange):
            seen.judged.add(judge_id)
        else:
            seen.spoiled.add(judge_id)
            seen.occurrences += _why_unjudged(rule, exchange)
    return seen


def _has_own_fault(rule: Rule, findings: Sequence[Finding], exchange: Exchange) -> bool:
    """Return whether one of a rule's findings in an answer has no cause in another rule's."""
    return any(not _causes_in_same_response(rule, each, exchange) for each in findings)


def _why_unjudged(rule: Rule, exchange: Exchange) -> list[Occurrence]:
    """Return an occurrence that rests on the findings that spoil an answer, if there are any."""
    causes = exchange.findings_that_break(Premise.VALID_DOCUMENT, Premise.RIGHT_TAGS)
    if not causes:
        return []  # The rule that would report them is not selected.
    return [Occurrence(causes[0], Violation(exchange, rule.text, caused_by=causes))]


def _causes_in_same_response(rule: Rule, finding: Finding, exchange: Exchange) -> list[Finding]:
    """Return the other findings in an answer that account for this one. None excuses harm."""
    causes: list[Finding] = []
    for ground in rule.explained_by:
        if isinstance(ground, Premise) and not finding.harmful:
            causes += exchange.findings_that_break(ground)
    return [cause for cause in causes if cause.accounts_for(finding.place)]
