"""Decides each rule's outcome, so that one fault fails one rule and an accepted one fails none."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from attrs import Factory, frozen

from .evidence import Evidence, Observations, Occurrence, observe
from .findings import GENERATED_INPUT, Finding, Premise
from .rules import Rule
from .settings import Settings
from .violations import Violation

Outcome = Literal[
    "passed",
    "failed",
    "warning",
    "known failure",
    "accepted",
    "blocked",
    "inconclusive",
    "skipped",
    "not run",
]

_TEXTS_SHOWN = 5


@frozen
class Verdict:
    rule: Rule
    outcome: Outcome
    note: str = ""
    violation: Violation | None = None
    """The one to show."""
    blocked_by: str = ""
    findings: Mapping[Finding, Outcome] = Factory(dict)
    """All that the rule found, apart from what only follows from another rule's finding."""


def judge(rules: Sequence[Rule], evidence: Evidence, settings: Settings) -> list[Verdict]:
    """Return a verdict for each rule. Only a rule that is judged earlier can block another."""
    decider = _Decider(settings)
    response_rules_first = sorted(rules, key=lambda rule: rule.inspect is None)
    for rule in response_rules_first:
        decider.decide(rule, observe(rule, evidence))
    return [decider.verdicts[rule.name] for rule in rules]


def grounds_of(rule: Rule, violation: Violation) -> list[Premise | Rule]:
    """Return the premises and rules whose failure could explain a violation."""
    return [*rule.rests_on, *rule.explained_by, *violation.explained_by]


class _Decider:
    def __init__(self, settings: Settings) -> None:
        self.verdicts: dict[str, Verdict] = {}
        self._settings = settings

    def decide(self, rule: Rule, seen: Observations) -> None:
        skip_grounds = seen.skip.explained_by if seen.skip else ()
        blocker = self._first_failed([*rule.rests_on, *skip_grounds])
        findings: dict[Finding, Outcome] = {}
        new: list[Occurrence] = []
        # A documented violation is shown in preference to an assumed one.
        for occurrence in sorted(seen.occurrences, key=lambda each: each.violation.assumed):
            finding, violation = occurrence
            if violation.caused_by:
                blocker = blocker or self._first_unaccepted(violation.caused_by)
            elif self._settings.accepted.covers(finding):
                findings[finding] = "accepted"
            elif culprit := self._culprit(rule, violation):
                blocker = blocker or culprit
                findings.setdefault(finding, "blocked")
            elif not self._follows_from_accepted(rule, occurrence):
                findings[finding] = self._severity(rule, violation)
                new.append(occurrence)

        if new:
            violation = _to_show(rule, new)
            outcome = self._severity(rule, violation)
            verdict = Verdict(rule, outcome, violation=violation, findings=findings)
        elif blocker:
            note = f"it rests on {blocker}"
            verdict = Verdict(rule, "blocked", note, blocked_by=blocker, findings=findings)
        else:
            outcome, note = self._without_violation(rule, seen, has_accepted=bool(findings))
            verdict = Verdict(rule, outcome, note, findings=findings)
        self.verdicts[rule.name] = verdict

    def _without_violation(
        self, rule: Rule, seen: Observations, has_accepted: bool
    ) -> tuple[Outcome, str]:
        if seen.not_run:
            return "not run", seen.not_run
        if has_accepted:
            return "accepted", "its findings are accepted"
        if seen.skip:
            return "skipped", str(seen.skip)
        if seen.inconclusive:
            return "inconclusive", "; ".join(dict.fromkeys(seen.inconclusive))
        if rule.name not in self._settings.known_failures:
            return "passed", ""
        if self._settings.quick:
            return "inconclusive", "only a full run can show that a known failure is gone"
        return "failed", "it passes now; take it off --known-failure"

    def _only_warns(self, rule: Rule, violation: Violation) -> bool:
        is_assumed = rule.basis == "assumed" or violation.assumed
        return is_assumed and not self._settings.strict

    def _severity(self, rule: Rule, violation: Violation) -> Outcome:
        if rule.name in self._settings.known_failures:
            return "known failure"
        return "warning" if self._only_warns(rule, violation) else "failed"

    def _culprit(self, rule: Rule, violation: Violation) -> str:
        """A warning can explain another warning, but it must never hide a failure."""
        warnings_count = self._only_warns(rule, violation)
        return self._first_failed(grounds_of(rule, violation), warnings_count)

    def _first_failed(self, grounds: Sequence[Premise | Rule], warnings_count: bool = False) -> str:
        for earlier in self.verdicts.values():
            if earlier.violation is None or not earlier.rule.is_among(grounds):
                continue
            if warnings_count or not self._only_warns(earlier.rule, earlier.violation):
                return earlier.rule.name
        return ""

    def _first_unaccepted(self, causes: Iterable[Finding]) -> str:
        for cause in causes:
            if not self._settings.accepted.covers(cause):
                return cause.rule
        return ""

    def _follows_from_accepted(self, rule: Rule, occurrence: Occurrence) -> bool:
        """Another seed may stumble on an accepted fault, where the accepted report's did not."""
        if occurrence.finding.place != GENERATED_INPUT:
            return False
        grounds = grounds_of(rule, occurrence.violation)
        for earlier in self.verdicts.values():
            if "accepted" in earlier.findings.values() and earlier.rule.is_among(grounds):
                return True
        return False


def _to_show(rule: Rule, occurrences: list[Occurrence]) -> Violation:
    """Return the first violation. For a response rule, it also lists the next few findings."""
    first = occurrences[0].violation
    if not rule.inspect:
        return first
    texts = list(dict.fromkeys(occurrence.finding.text for occurrence in occurrences))
    actual = "; ".join(texts[:_TEXTS_SHOWN])
    if len(texts) > _TEXTS_SHOWN:
        actual += f"; and {len(texts) - _TEXTS_SHOWN} more"
    return Violation(first.exchange, first.expected, actual, kind=occurrences[0].finding.kind)
