"""Decides each rule's outcome, so that one fault fails one rule and an accepted one fails none."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from attrs import Factory, evolve, frozen

from .evidence import Observations, Occurrence, violation_from
from .findings import Finding, Premise, Symptom
from .rules import Rule
from .settings import Settings
from .violations import Untestable, Violation

Outcome = Literal[
    "passed",
    "failed",
    "warning",
    "accepted",
    "blocked",
    "inconclusive",
    "skipped",
    "not run",
]

UNJUDGED = ("blocked", "inconclusive", "skipped", "not run")

Observed = Sequence[tuple[Rule, Observations]]

_TEXTS_SHOWN = 5
_NO_EVIDENCE = "a fault that is accepted, or not looked for, has left no answer to judge"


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
    judged: Collection[str] = ()
    """The ids of the judges about which the rule has judged an answer, in lower case."""
    lost: Sequence[str] = ()
    """The run's judges about which a fault has left it nothing to judge."""


def decide(observed: Observed, settings: Settings) -> list[Verdict]:
    """Return a verdict for each rule. Only a rule that is judged earlier can block another."""
    decider = _Decider(settings, [seen for _, seen in observed])
    response_rules_first = sorted(observed, key=lambda each: each[0].inspect is None)
    for rule, seen in response_rules_first:
        decider.decide(rule, seen)
    return [decider.verdicts[rule.name] for rule, _ in observed]


def fails_a_run(rule: Rule, violation: Violation) -> bool:
    """Whether a violation fails a run that is not strict. Any other only warns.

    It does if the vendor documents what was expected, or if a consumer is certain to be harmed.
    """
    is_documented = rule.basis == "documented" and not violation.assumed
    return is_documented or violation.harmful


class _Decider:
    def __init__(self, settings: Settings, observations: Iterable[Observations]) -> None:
        self.verdicts: dict[str, Verdict] = {}
        self._settings = settings
        # What the cases that were written by hand have shown, which other requests may repeat.
        self._written: list[Finding] = []
        for seen in observations:
            for finding, violation in seen.occurrences:
                if finding.symptom.traits and not (finding.is_generated or violation.caused_by):
                    self._written.append(finding)
        self._accepted = list(filter(settings.accepted.covers, self._written))

    def decide(self, rule: Rule, seen: Observations) -> None:
        """Add the rule's verdict to `verdicts`."""
        blocker = self._first_failed(seen.skip.explained_by) if seen.skip else ""
        outcomes: list[tuple[Finding, Outcome]] = []
        new: list[Occurrence] = []
        # The first new violation gives the rule its outcome, so those that only warn come last.
        in_order = sorted(seen.occurrences, key=lambda each: not fails_a_run(rule, each.violation))
        for occurrence in in_order:
            finding, violation = occurrence
            if violation.caused_by:
                blocker = blocker or self._first_unaccepted(violation.caused_by)
            elif self._is_accepted(finding):
                outcomes.append((finding, "accepted"))
            elif culprit := self._culprit(rule, violation):
                blocker = blocker or culprit
                outcomes.append((finding, "blocked"))
            else:
                outcomes.append((finding, self._severity(rule, violation)))
                new.append(occurrence)

        findings = _merged((self._with_known_cause(each), outcome) for each, outcome in outcomes)
        if new:
            violation = _to_show(rule, new)
            outcome = self._severity(rule, violation)
            verdict = Verdict(rule, outcome, violation=violation, findings=findings)
        elif blocker:
            note = f"it rests on {blocker}"
            verdict = Verdict(rule, "blocked", note, blocked_by=blocker, findings=findings)
        else:
            outcome, note = self._without_violation(seen, has_accepted=bool(findings))
            verdict = Verdict(rule, outcome, note, findings=findings)
        lost = [judge_id for judge_id in seen.left_out if judge_id in seen.spoiled]
        self.verdicts[rule.name] = evolve(verdict, judged=seen.judged, lost=lost)

    def _without_violation(self, seen: Observations, has_accepted: bool) -> tuple[Outcome, str]:
        """Return the outcome and the note of a rule that has no new violation."""
        if seen.not_run:
            return "not run", seen.not_run
        if isinstance(seen.skip, Untestable):
            return "not run", str(seen.skip)
        if seen.spoiled and not (seen.judged or seen.inconclusive):
            return "not run", _NO_EVIDENCE
        if has_accepted:
            return "accepted", "its findings are accepted"
        if seen.skip:
            return "skipped", str(seen.skip)
        if seen.inconclusive:
            return "inconclusive", "; ".join(dict.fromkeys(seen.inconclusive))
        if not seen.judged:
            return "not run", _NO_EVIDENCE
        if seen.left_out:
            return "passed", f"it judged no answer about {', '.join(seen.left_out)}"
        return "passed", ""

    def _only_warns(self, rule: Rule, violation: Violation) -> bool:
        return not fails_a_run(rule, violation) and not self._settings.strict

    def _severity(self, rule: Rule, violation: Violation) -> Outcome:
        return "warning" if self._only_warns(rule, violation) else "failed"

    def _culprit(self, rule: Rule, violation: Violation) -> str:
        """Return the name of an earlier rule whose violation could explain this one, or "".

        A warning can explain another warning, but it must never hide a failure.
        """
        warnings_count = self._only_warns(rule, violation)
        return self._first_failed([*rule.explained_by, *violation.explained_by], warnings_count)

    def _first_failed(self, grounds: Sequence[Premise | Rule], warnings_count: bool = False) -> str:
        """Return the name of the first rule among the grounds that has failed, or ""."""
        for earlier in self.verdicts.values():
            if earlier.violation is None or not earlier.rule.is_among(grounds):
                continue
            if warnings_count or not self._only_warns(earlier.rule, earlier.violation):
                return earlier.rule.name
        return ""

    def _first_unaccepted(self, causes: Iterable[Finding]) -> str:
        """Return the name of the rule of the first cause that is not accepted, or ""."""
        for cause in causes:
            if not self._is_accepted(cause):
                return cause.rule
        return ""

    def _is_accepted(self, finding: Finding) -> bool:
        """Whether the accept file has the finding, or a written case that it only repeats."""
        return self._settings.accepted.covers(finding) or any(map(finding.repeats, self._accepted))

    def _with_known_cause(self, finding: Finding) -> Finding:
        """Give a generated input that repeats written cases only the traits that they share.

        Its other traits are chance, and an entry that listed them would cover other faults.
        """
        if not finding.is_generated:
            return finding
        causes = {each.symptom.traits[0] for each in self._written if finding.repeats(each)}
        return evolve(finding, symptom=Symptom(traits=tuple(sorted(causes)))) if causes else finding


def _merged(outcomes: Iterable[tuple[Finding, Outcome]]) -> dict[Finding, Outcome]:
    """Give each finding once. It counts as accepted only if all its occurrences are."""
    traits: dict[Finding, list[tuple[str, ...]]] = {}
    merged: dict[Finding, Outcome] = {}
    for finding, outcome in outcomes:
        traits.setdefault(finding, []).append(finding.symptom.traits)
        if merged.get(finding, "accepted") == "accepted":
            merged[finding] = outcome
    return {
        evolve(finding, symptom=Symptom(traits=_telling_traits(traits[finding]))): outcome
        for finding, outcome in merged.items()
    }


def _telling_traits(occurrences: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the traits that all occurrences have, or else the likeliest cause of each."""
    common = [trait for trait in occurrences[0] if all(trait in each for each in occurrences)]
    return tuple(common or sorted({each[0] for each in occurrences if each}))


def _to_show(rule: Rule, occurrences: list[Occurrence]) -> Violation:
    """Return the first violation. For a response rule, it also lists the next few findings."""
    first = occurrences[0].violation
    if not rule.inspect:
        return first
    texts = list(dict.fromkeys(occurrence.finding.text for occurrence in occurrences))
    actual = "; ".join(texts[:_TEXTS_SHOWN])
    if len(texts) > _TEXTS_SHOWN:
        actual += f"; and {len(texts) - _TEXTS_SHOWN} more"
    return violation_from(rule, first.exchange, evolve(occurrences[0].finding, text=actual))
