"""The result of a run, in words that are safe to show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

from attrs import Factory, frozen

from .._contract.operation import RESPONSE
from .._contract.schema import all_schemas
from .._engine.rules import Basis
from .._engine.run import Run
from .._engine.verdicts import Outcome, Verdict
from .._text import printable

_VARIANTS = {variant.name for schema in all_schemas(RESPONSE) for variant in schema.variants}
_MAX_TEXT = 1000


@frozen
class Result:
    """One rule's outcome. `details` has a violation's rule, expected, actual, input and repeat."""

    rule: str
    basis: Basis
    text: str
    outcome: Outcome
    note: str
    blocked_by: str
    details: Mapping[str, str]

    @classmethod
    def of(cls, verdict: Verdict, run: Run) -> Self:
        rule, violation, mask = verdict.rule, verdict.violation, run.secrets.mask
        basis, details = rule.basis, {}
        if violation:
            basis = "assumed" if violation.assumed else basis
            request = violation.exchange.request
            details = {
                "rule": f"{rule.text} ({basis})",
                "expected": mask(violation.expected)[:_MAX_TEXT],
                "actual": mask(violation.actual)[:_MAX_TEXT],
                "input": str(request),
                "repeat": request.curl(run.target.base_url),
                "seed": str(run.settings.seed),
            }
        details = {name: printable(text) for name, text in details.items()}
        note = printable(mask(verdict.note))
        return cls(rule.name, basis, rule.text, verdict.outcome, note, verdict.blocked_by, details)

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

    @classmethod
    def of(cls, run: Run, verdicts: Sequence[Verdict], unselected: int, seconds: float) -> Self:
        results = [Result.of(verdict, run) for verdict in verdicts]
        served = [each for each in run.ledger.received if each.status == 200 and each.facts]
        validated = len(served) if "response.schema" in run.settings.selected else 0
        errors = [printable(run.secrets.mask(str(run.stopped or "")))]
        errors += [result.note for result in results if result.outcome == "not run"]
        if not validated and all(result.outcome != "failed" for result in results):
            errors.append("no 200 response was validated, so nothing is shown")
        return cls(
            error=next(filter(None, errors), ""),
            results=results,
            quick=run.settings.quick,
            seed=run.settings.seed,
            seconds=seconds,
            requests=run.sender.sent,
            validated=validated,
            retried=dict(run.sender.retried),
            edited_judges=list(run.ledger.edited),
            left_out={} if run.stopped else dict(run.plan.left_out),
            unselected=unselected,
            variants_seen=sorted(run.ledger.variants),
        )

    @property
    def exit_status(self) -> int:
        return 1 if self.counts["failed"] else 2 if self.error else 0

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(result.outcome for result in self.results)

    @property
    def violations(self) -> list[Result]:
        return [each for each in self.results if each.details or each.outcome == "failed"]

    @property
    def variants_not_seen(self) -> list[str]:
        return sorted(_VARIANTS - set(self.variants_seen))

    @property
    def headline(self) -> str:
        verdict = ("PASS", "FAIL", f"NO VERDICT ({self.error})")[self.exit_status]
        tally = ", ".join(f"{count} {outcome}" for outcome, count in self.counts.most_common())
        return f"{verdict}: {tally}" if tally else verdict

    def remarks(self) -> list[str]:
        """What was not judged and why, what the server went through, and what was covered."""
        groups: dict[tuple[str, str], list[str]] = {}
        for result in self.results:
            if result.outcome in ("blocked", "inconclusive", "skipped", "not run"):
                groups.setdefault((result.outcome, result.note), []).append(result.rule)
        lines = [
            f"{outcome.capitalize()}: {', '.join(names)}, because {note}"
            for (outcome, note), names in groups.items()
        ]
        if self.error and self.exit_status == 1:
            lines.append(f"The run is not complete: {self.error}")
        if self.unselected:
            lines.append(f"Not selected: {self.unselected} rules")
        lines += self._left_out()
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

    def _left_out(self) -> list[str]:
        by_group: Counter[str] = Counter()
        for name, count in self.left_out.items():
            by_group[name.partition(".")[0]] += count
        cases = ", ".join(f"{count} of {group}" for group, count in sorted(by_group.items()))
        if self.quick and cases:
            return [f"Left out of this quick run: older versions, and further cases ({cases})"]
        return [f"Left out to keep the run short: further cases ({cases})"] if cases else []

    def __str__(self) -> str:
        lines = [f"  {result.outcome:13} {result.rule}" for result in self.results]
        for result in self.violations:
            lines += ["", result.title, *(f"  {line}" for line in result.lines)]
        return "\n".join([*lines, "", *map(printable, self.remarks()), "", self.headline])

    def __repr__(self) -> str:
        return f"<Report {self.headline}>"
