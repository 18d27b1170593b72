"""From exchanges to an outcome for each rule. Nothing here sends."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal

from attrs import Factory, define, frozen

from .._errors import describe_bug
from .discovery import Discovery
from .exchange import Exchange
from .plan import Plan
from .request import Download, Request
from .rules import Case, Inconclusive, Rule, Skip, Violation, is_named
from .settings import Settings

Outcome = Literal[
    "passed", "failed", "warning", "known failure", "blocked", "inconclusive", "skipped", "not run"
]

_SHOWN = 5


@frozen
class Verdict:
    rule: Rule
    outcome: Outcome
    note: str = ""
    violation: Violation | None = None
    blocked_by: str = ""


@frozen
class Evidence:
    found: Discovery
    plan: Plan
    current: Mapping[Request | Download, Exchange]
    received: Sequence[Exchange]
    broken: Mapping[str, str]
    stopped: str
    """Why the run ended early, if it did."""
    unfinished: Collection[str]
    """The rules that had more to ask when it did."""
    is_sure: Callable[[Violation], bool]
    """False of a violation that there was no time to confirm."""


@define
class _Findings:
    violations: list[Violation] = Factory(list)
    inconclusive: list[str] = Factory(list)
    skip: Skip | None = None
    not_run: str = ""


def judge(rules: Sequence[Rule], evidence: Evidence, settings: Settings) -> list[Verdict]:
    """A rule can be blocked only by one that is judged before it: first those on responses."""
    verdicts: dict[str, Verdict] = {}
    failed: dict[str, bool] = {}  # True for a failure, False for a mere warning.
    for rule in sorted(rules, key=lambda rule: rule.inspect is None):
        findings = _inspected(rule, evidence) if rule.inspect else _asked(rule, evidence)
        verdict = verdicts[rule.name] = _decide(rule, findings, failed, settings)
        if verdict.violation:
            failed[rule.name] = not _only_warns(rule, verdict.violation, settings)
    return [verdicts[rule.name] for rule in rules]


def _only_warns(rule: Rule, violation: Violation, settings: Settings) -> bool:
    return (rule.basis == "assumed" or violation.assumed) and not settings.strict


def _decide(
    rule: Rule, findings: _Findings, failed: Mapping[str, bool], settings: Settings
) -> Verdict:
    def culprit(groups: Iterable[str], warnings_count: bool = False) -> str:
        names = (name for name, is_failure in failed.items() if is_failure or warnings_count)
        return next((name for name in names if is_named(name, groups)), "")

    blocker = culprit([*rule.premises, *(findings.skip.causes if findings.skip else ())])
    violations = sorted(findings.violations, key=lambda violation: violation.assumed)
    for violation in () if blocker else violations:
        warns = _only_warns(rule, violation, settings)
        if explained := culprit(causes_of(rule, violation), warnings_count=warns):
            blocker = blocker or explained
        elif rule.name in settings.known_failures:
            return Verdict(rule, "known failure", violation=violation)
        else:
            return Verdict(rule, "warning" if warns else "failed", violation=violation)
    if blocker:
        return Verdict(rule, "blocked", f"it rests on {blocker}", blocked_by=blocker)
    if findings.not_run:
        return Verdict(rule, "not run", findings.not_run)
    if findings.skip:
        return Verdict(rule, "skipped", str(findings.skip))
    if findings.inconclusive:
        return Verdict(rule, "inconclusive", "; ".join(dict.fromkeys(findings.inconclusive)))
    if rule.name not in settings.known_failures:
        return Verdict(rule, "passed")
    if settings.quick:
        return Verdict(
            rule, "inconclusive", "only a full run can show that a known failure is gone"
        )
    return Verdict(rule, "failed", "it passes now; take it off --known-failure")


def causes_of(rule: Rule, violation: Violation) -> tuple[str, ...]:
    """The rules and groups whose failure would explain the violation."""
    exchanges = filter(None, [violation.exchange, violation.against])
    lacks_answer = any("response.status" in exchange.findings for exchange in exchanges)
    return (*(["response.status"] if lacks_answer else []), *rule.causes, *violation.causes)


def check_case(case: Case, exchange: Exchange, found: Discovery) -> None:
    if isinstance(case.request, Request) and (exchange.unanswered or not exchange.status):
        raise Violation(exchange, "a whole answer, with status 200 or a 4xx")
    case.verify(exchange, found)


def _asked(rule: Rule, evidence: Evidence) -> _Findings:
    plan, current = evidence.plan, evidence.current
    cases = plan.cases.get(rule.name, [])
    findings = _Findings(skip=plan.skipped.get(rule.name), not_run=plan.broken.get(rule.name, ""))
    if cases:
        findings.skip = None
    if rule.name in evidence.unfinished and not findings.skip:
        findings.not_run = evidence.stopped
    elif not (cases or findings.skip):
        run = "a quick run" if evidence.found.quick else "the run"
        findings.skip = Skip(f"{run} leaves it out")
    for case in cases:
        try:
            if case.request in current:
                check_case(case, current[case.request], evidence.found)
            else:
                findings.not_run = evidence.stopped
        except Violation as violation:
            control = current.get(violation.unless) if violation.unless else None
            if not evidence.is_sure(violation):
                findings.not_run = evidence.stopped
            elif not (control and control.status == violation.exchange.status):
                findings.violations.append(violation.with_traceback(None))
        except Inconclusive as reason:
            findings.inconclusive.append(str(reason))
        except Skip as skip:
            findings.skip = skip
        except Exception as error:
            findings.not_run = describe_bug(error)
    return findings


def _inspected(rule: Rule, evidence: Evidence) -> _Findings:
    """Report the plainest request that shows a fault, and the first few faults of all."""
    inspected = [exchange for exchange in evidence.received if exchange.status in rule.statuses]
    if not inspected:
        kind = "was answered with 200" if 200 in rule.statuses else "was refused"
        return _Findings(skip=Skip(f"no lookup {kind}"))
    shown = [exchange for exchange in inspected if rule.name in exchange.findings]
    shown.sort(key=lambda exchange: len(exchange.request.content))
    texts = list(dict.fromkeys(text for each in shown for text in each.findings[rule.name]))
    if not texts:
        return _Findings(not_run=evidence.broken.get(rule.name, ""))
    more = f"; and {len(texts) - _SHOWN} more" if len(texts) > _SHOWN else ""
    return _Findings([Violation(shown[0], rule.text, "; ".join(texts[:_SHOWN]) + more)])
