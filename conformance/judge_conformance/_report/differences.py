"""The part of a report from which a maintainer can correct the spec, with no further request."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from attrs import Factory, asdict, frozen

from .._contract.operation import refusal_statuses, response_key
from .._engine.findings import Finding, Premise
from .._engine.run import Run
from .._engine.verdicts import Verdict
from .._text import printable
from ..checks.leaks import leaks as leaks_rule
from ..checks.response import extra_fields as extra_fields_rule

_MAX_EDITS_SHOWN = 60
_MAX_KEY = 80


@frozen
class Edit:
    where: str
    edit: str
    seen: str
    paths: Sequence[str]

    def __str__(self) -> str:
        return f"{self.where}: {self.edit} (saw {self.seen} at {', '.join(self.paths[:3])})"


@frozen
class RefusalStatuses:
    kind: str
    seen: Sequence[int]
    listed: Sequence[int]

    @property
    def unlisted(self) -> list[int]:
        return [status for status in self.seen if status not in self.listed]

    def __str__(self) -> str:
        line = f"{self.kind}: saw {_either(self.seen)}; the spec lists {_either(self.listed)}"
        for status in self.unlisted:
            if response_key(status) is None:
                line += f"; add {status} to `responses`"
            else:
                line += f"; add {status} to this kind in `x-refusals`"
        return line


@frozen
class Differences:
    """It is empty, and false, if the server agrees with the spec."""

    edits: Sequence[Edit] = ()
    refusals: Sequence[RefusalStatuses] = ()
    error_bodies: Mapping[int, Mapping[str, Sequence[str]]] = Factory(dict)
    """For each status, the JSON types at each key."""

    @classmethod
    def of(cls, run: Run, verdicts: Sequence[Verdict]) -> Self:
        leaks = _places_of_leaks(run)
        edits = _edits(run, verdicts, leaks)
        refusals = _refusals(run)
        if not edits and not any(_is_about_refusals(run, verdict) for verdict in verdicts):
            return cls()
        error_bodies = {}
        for status, shape in sorted(run.reader.error_bodies.by_status.items()):
            keys = [key for key in shape if not _holds_any(f"HTTP {status}: {key}", leaks)]
            error_bodies[status] = {_safe(run, key)[:_MAX_KEY]: shape[key] for key in keys}
        return cls(edits, refusals, error_bodies)

    def __bool__(self) -> bool:
        return bool(self.edits or self.refusals or self.error_bodies)

    def as_json(self) -> dict[str, Any] | None:
        return asdict(self) if self else None

    def lines(self) -> list[str]:
        lines = []
        if self.edits:
            lines.append("Edits that would allow what was seen:")
            lines += [f"  {edit}" for edit in self.edits[:_MAX_EDITS_SHOWN]]
        if len(self.edits) > _MAX_EDITS_SHOWN:
            lines.append(f"  and {len(self.edits) - _MAX_EDITS_SHOWN} more, in the JSON report")
        if self.refusals:
            lines.append("Statuses of refusals (those in the spec are assumed):")
            lines += [f"  {refusal}" for refusal in self.refusals]
        if self.error_bodies:
            lines.append("Keys and types of error bodies (the spec's schema for them is assumed):")
        for status, shape in self.error_bodies.items():
            keys = [f"{key}: {' or '.join(types)}" for key, types in shape.items()]
            lines.append(f"  HTTP {status}: {', '.join(keys)}")
        return lines


def _places_of_leaks(run: Run) -> set[str]:
    """Return where any response may have leaked something, accepted or not, certain or not."""
    places = set()
    for exchange in run.ledger.received:
        places |= {finding.place for finding in exchange.findings_that_break(Premise.NO_LEAK)}
    return places


def _holds_any(place: str, leaks: set[str]) -> bool:
    """Whether one of the leaks is at this place, or inside the value there."""
    return any(leak == place or leak.startswith((f"{place}.", f"{place}[")) for leak in leaks)


def _edits(run: Run, verdicts: Sequence[Verdict], leaks: set[str]) -> list[Edit]:
    """Give each edit once, however many responses call for it. None adopts a leak."""
    # For each place in the spec and its edit. The inner dictionaries are sets that keep order.
    seen: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    paths: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for finding in _open_findings(run, verdicts):
        is_unsearched = finding.rule == extra_fields_rule.name and leaks_rule not in run.rules
        correction = finding.correction
        if correction and not is_unsearched and not _holds_any(finding.place, leaks):
            seen[correction.where, correction.edit][correction.seen] = None
            paths[correction.where, correction.edit][finding.place] = None
    edits = []
    for where, edit in seen:
        all_seen = _safe(run, " or ".join(seen[where, edit]))
        safe_paths = [_safe(run, path) for path in paths[where, edit]]
        edits.append(Edit(_safe(run, where), edit.format(seen=all_seen), all_seen, safe_paths))
    return edits


def _open_findings(run: Run, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    """Yield every occurrence of a finding that is not accepted. Two may need different edits."""
    outcomes: dict[Finding, str] = {}
    for verdict in verdicts:
        outcomes.update(verdict.findings)
    for exchange in run.ledger.received:
        for finding in exchange.findings:
            if outcomes.get(finding, "accepted") != "accepted":
                yield finding


def _refusals(run: Run) -> list[RefusalStatuses]:
    seen: dict[str, set[int]] = {}
    for cases in run.plan.cases.values():
        for case in cases:
            answer = run.ledger.current.get(case.request)
            if case.refusal and answer and answer.refused:
                seen.setdefault(case.refusal, set()).add(answer.status)
    return [RefusalStatuses(kind, sorted(seen[kind]), refusal_statuses(kind)) for kind in seen]


def _is_about_refusals(run: Run, verdict: Verdict) -> bool:
    """Whether a rule on the statuses or the bodies of refusals has a violation."""
    if verdict.violation is None:
        return False
    reveals_statuses = any(case.refusal for case in run.plan.cases.get(verdict.rule.name, ()))
    return reveals_statuses or verdict.rule.statuses == range(400, 500)


def _safe(run: Run, text: str) -> str:
    return printable(run.reader.secrets.mask(text))


def _either(statuses: Sequence[int]) -> str:
    if len(statuses) > 10:  # The spec has `4XX` or `default`.
        return "nearly any 4xx"
    return " or ".join(map(str, statuses)) or "none"
