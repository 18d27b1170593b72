"""The result of a run, in words that are safe to show."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

from attrs import Factory, frozen

from .._contract.operation import RESPONSE
from .._contract.schema import all_schemas
from .._engine.accepted import Entry
from .._engine.renewal import Renewal, renewal_after
from .._engine.rules import Basis
from .._engine.run import Run
from .._engine.settings import Settings
from .._engine.verdicts import UNJUDGED, Outcome, Verdict
from .._text import printable
from ..checks.lookup import forbidden as forbidden_rule
from ..checks.lookup import found as found_rule
from ..checks.response import schema as schema_rule
from .differences import Differences
from .reproduction import Reproduction

_VARIANTS = {variant.name for schema in all_schemas(RESPONSE) for variant in schema.variants}
_MAX_TEXT = 1000

_WHY_IT_FAILS = " This would harm a consumer, so it is more than a warning."
DIFFERENCES_TITLE = "To correct openapi/openapi.yaml"


@frozen
class Result:
    """One rule's outcome. `details` has the lines that describe its violation, if it has one."""

    rule: str
    basis: Basis
    text: str
    outcome: Outcome
    note: str
    blocked_by: str
    details: Mapping[str, str]
    lost: Sequence[str]
    """The judges about which a fault has left the rule nothing to judge."""

    @classmethod
    def of(cls, verdict: Verdict, run: Run) -> Self:
        rule, violation = verdict.rule, verdict.violation
        mask = run.reader.secrets.mask
        basis = "assumed" if violation and violation.assumed else rule.basis
        details = {}
        if violation:
            to_repeat = Reproduction.of(rule, violation, run)
            is_for_harm = basis == "assumed" and violation.harmful
            details = {
                "rule": f"{rule.text} ({basis}){_WHY_IT_FAILS if is_for_harm else ''}",
                "expected": mask(violation.expected)[:_MAX_TEXT],
                "actual": mask(violation.actual)[:_MAX_TEXT],
                "input": str(violation.exchange.request),
                "repeat": to_repeat.command,
                "seed": str(run.settings.seed),
            }
            if to_repeat.note:
                details["note"] = to_repeat.note
        return cls(
            rule=rule.name,
            basis=basis,
            text=rule.text,
            outcome=verdict.outcome,
            note=printable(mask(verdict.note)),
            blocked_by=verdict.blocked_by,
            details={name: printable(text) for name, text in details.items()},
            lost=verdict.lost,
        )

    @property
    def title(self) -> str:
        return f"{self.outcome.upper()} {self.rule}"

    @property
    def lines(self) -> list[str]:
        return [f"{name + ':':9} {text}" for name, text in self.details.items()] or [self.note]


@frozen(kw_only=True, repr=False)
class Report:
    """`exit_status` is public: 0 for a pass, 1 for a failure, 2 for no verdict."""

    error: str
    """Why there is no verdict, or the run is not complete."""
    results: Sequence[Result] = ()
    quick: bool = False
    seed: int = 0
    seconds: float = 0
    requests: int = 0
    validated: int = 0
    retried: Mapping[str, int] = Factory(dict)
    edited_judges: Sequence[str] = ()
    left_out: Mapping[str, int] = Factory(dict)
    unselected: int = 0
    variants_seen: Sequence[str] = ()
    findings: Mapping[Entry, Outcome] = Factory(dict)
    renewal: Renewal = Factory(Renewal)
    has_accept_file: bool = False
    is_finished: bool = False
    """The run did all that it was asked to, and was served a judge. Only then may an accept file
    change."""
    differences: Differences = Factory(Differences)
    tried_real_ids: bool = False
    """Whether `--forbidden` named any."""

    @classmethod
    def of(cls, run: Run, started: float) -> Self:
        """Test every selected rule, unless the run has stopped, and report on them."""
        verdicts = run.verdicts(run.settings.selected)
        results = [Result.of(verdict, run) for verdict in verdicts]
        validated = 0
        if schema_rule.name in run.settings.selected:
            validated = sum(bool(exchange.facts) for exchange in run.ledger.received)
        findings = {}
        for verdict in verdicts:
            for finding, outcome in verdict.findings.items():
                findings[Entry.of(finding, run.settings.seed)] = outcome
        unmet = why_only_is_unmet(verdicts, run.settings)
        is_served = any(exchange.status == 200 for exchange in run.ledger.received)
        return cls(
            error=_why_no_verdict(run, results, validated) or unmet,
            results=results,
            quick=run.settings.quick,
            seed=run.settings.seed,
            seconds=time.monotonic() - started,
            requests=run.sender.sent,
            validated=validated,
            retried=dict(run.sender.retried),
            edited_judges=list(run.ledger.edited),
            left_out={} if run.stopped else dict(run.plan.left_out),
            unselected=run.settings.unselected,
            variants_seen=sorted(run.reader.variants_seen),
            findings=findings,
            renewal=renewal_after(run, verdicts),
            has_accept_file=run.settings.accepted.is_given,
            is_finished=is_served and not run.stopped and not unmet,
            differences=Differences.of(run, verdicts),
            tried_real_ids=any(result.rule == forbidden_rule.name for result in results),
        )

    @property
    def exit_status(self) -> int:
        if self.counts["failed"]:
            return 1
        return 2 if self.error else 0

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(result.outcome for result in self.results)

    @property
    def violations(self) -> list[Result]:
        return [each for each in self.results if each.details]

    @property
    def variants_not_seen(self) -> list[str]:
        return sorted(_VARIANTS - set(self.variants_seen))

    @property
    def headline(self) -> str:
        verdict = ("PASS", "FAIL", f"NO VERDICT ({self.error})")[self.exit_status]
        tally = ", ".join(f"{count} {outcome}" for outcome, count in self.counts.most_common())
        return f"{verdict}: {tally}" if tally else verdict

    def remarks(self) -> list[str]:
        """Say what was not judged and why, what the server went through, and what was covered."""
        groups: dict[tuple[str, str], list[str]] = {}
        for result in self.results:
            if result.outcome in UNJUDGED:
                groups.setdefault((result.outcome, result.note), []).append(result.rule)
        lines = []
        for (outcome, note), names in groups.items():
            lines.append(f"{outcome.capitalize()}: {', '.join(names)}, because {note}")
        if partly := [each.rule for each in self.results if each.outcome == "passed" and each.note]:
            lines.append(f"Passed without asking about every judge: {', '.join(partly)}")
        lines += self._about_lost_judges()
        lines += self._about_accepted()
        if self.error and self.exit_status == 1:
            lines.append(f"The run is not complete: {self.error}")
        if self.unselected:
            lines.append(f"Not selected: {self.unselected} rules")
        if cases := sum(self.left_out.values()):
            why = (
                "of this quick run: older versions, and" if self.quick else "to keep the run short:"
            )
            lines.append(f"Left out {why} {cases} further cases")
        if not self.tried_real_ids:
            lines.append("Tenancy: only made-up ids were tried; --forbidden names real ones")
        if self.retried:
            kinds = ", ".join(f"{count} x {kind}" for kind, count in self.retried.items())
            lines.append(f"Retried: {sum(self.retried.values())} errors that went away ({kinds})")
        for judge_id in self.edited_judges:
            lines.append(f"Judge {judge_id} changed during the run, and was judged as it now is")
        lines.append(f"Variants seen: {', '.join(self.variants_seen) or 'none'}")
        if self.variants_not_seen:
            lines.append(f"Variants not seen: {', '.join(self.variants_not_seen)}")
        cost = f"{self.requests} requests in {self.seconds:.1f} s"
        return [*lines, f"{cost}; {self.validated} responses of status 200 validated"]

    def _about_lost_judges(self) -> list[str]:
        rules_by_judge: dict[str, list[str]] = {}
        for result in self.results:
            if result.outcome == "blocked":
                continue  # The fault behind that is not accepted, and is reported in full.
            for judge_id in result.lost:
                rules_by_judge.setdefault(judge_id, []).append(result.rule)
        lines = []
        for judge_id, rules in rules_by_judge.items():
            lines.append(f"A fault kept judge {judge_id} from being tested by {', '.join(rules)}")
        return lines

    def _about_accepted(self) -> list[str]:
        lines = []
        accepted = list(self.findings.values()).count("accepted")
        if accepted:
            lines.append(f"Accepted: {accepted} finding(s) of the accept file")
        lines += sorted(f"Accepted, but no longer seen: {entry}" for entry in self.renewal.gone)
        if self.has_accept_file and self.counts["failed"]:
            lines.append(
                "The accept file has no entry for what failed. Read each finding, and to "
                "accept it, run this again with --renew"
            )
        return lines

    def __str__(self) -> str:
        found = next((each for each in self.violations if each.rule == found_rule.name), None)
        if found and not self.is_finished and not self.variants_seen:
            # Every other rule only follows from this one, and would bury its cause.
            cause = f"No judge was served: {found.details['actual']}"
            return "\n".join([found.title, f"  {found.details['repeat']}", cause, self.headline])
        lines = [f"  {result.outcome:13} {result.rule}" for result in self.results]
        for result in self.violations:
            lines += ["", result.title, *(f"  {line}" for line in result.lines)]
        lines += ["", *map(printable, self.remarks())]
        if self.differences:
            lines += ["", DIFFERENCES_TITLE]
            lines += [f"  {line}" for line in self.differences.lines()]
        return "\n".join([*lines, "", self.headline])

    def __repr__(self) -> str:
        return f"<Report {self.headline}>"


def _why_no_verdict(run: Run, results: Sequence[Result], validated: int) -> str:
    if run.stopped:
        return printable(run.reader.secrets.mask(str(run.stopped)))
    not_run = [result for result in results if result.outcome == "not run"]
    if not_run:
        return f"{len(not_run)} rule(s) could not be tested, because {not_run[0].note}"
    if not validated and all(result.outcome != "failed" for result in results):
        return "no 200 response was validated, so nothing is shown"
    return ""


def why_only_is_unmet(verdicts: Sequence[Verdict], settings: Settings) -> str:
    """Return an error if no rule that one name in `only` selects could judge, or else ""."""
    for name, rules in settings.only.items():
        own = [verdict for verdict in verdicts if verdict.rule.name in rules]
        if all(each.outcome in ("skipped", "inconclusive") and not each.judged for each in own):
            return printable(f"--only {name} selects no rule that can run, because {own[0].note}")
    return ""
