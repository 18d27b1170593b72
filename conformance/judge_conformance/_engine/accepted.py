"""The findings that `--accept` passes over. An entry counts only if it matches exactly."""

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from .._accept_files import Json, Layout
from .._text import printable
from .findings import GENERATED_INPUT, Finding


class Entry(NamedTuple):
    """A finding as a file has it. `Finding` explains the fields."""

    rule: str
    place: str
    kind: str
    judge: str = ""
    variant: str = ""
    traits: tuple[str, ...] = ()
    """What set a generated input apart. All have the same place, so only this tells two faults."""
    seed: int | None = None
    """The seed that gave a generated input. Under another, its fault may well not show."""

    @classmethod
    def of(cls, finding: Finding, seed: int | None = None) -> Self:
        place, kind = printable(finding.place).strip(), printable(finding.kind).strip()
        entry = cls(finding.rule, place, kind, finding.judge, finding.variant)
        if finding.is_generated:
            return entry._replace(traits=finding.symptom.traits, seed=seed)
        return entry

    @property
    def identity(self) -> tuple[str, ...]:
        return self.rule, self.place, self.kind, self.judge, self.variant

    def replaces(self, old: "Entry") -> bool:
        """Return whether `old` is this entry without its judge, its variant or its traits."""
        if self.rule != old.rule or old.judge or old.variant:
            return False
        if self.judge:
            # Such a finding may also give a version after its place, and details after its kind.
            has_its_place = old.place in (self.place, self.place.partition("; version ")[0])
            return has_its_place and f"{self.kind} ".startswith(f"{old.kind} ")
        says_more = bool(self.variant or (self.traits and not old.traits))
        return says_more and (self.place, self.kind) == (old.place, old.kind)

    def as_json(self) -> Json:
        entry: Json = {"rule": self.rule, "place": self.place, "kind": self.kind}
        if self.judge:
            entry["judge"] = self.judge
        if self.variant:
            entry["variant"] = self.variant
        if self.place == GENERATED_INPUT:
            entry |= {"oddities": list(self.traits), "seed": self.seed}
        return entry

    def __str__(self) -> str:
        traits = f" ({', '.join(self.traits)})" if self.traits else ""
        judge = f", for judge {self.judge}" if self.judge else ""
        variant = f", in {self.variant}" if self.variant else ""
        return f"{self.rule} at {self.place}{traits}: {self.kind}{judge}{variant}"


class Renewal(NamedTuple):
    """What a run means for an accept file's entries."""

    kept: Collection[Entry] = ()
    added: Collection[Entry] = ()
    gone: Collection[Entry] = ()
    too_vague: Collection[Entry] = ()
    """These match nothing, and one of `added` says the same more exactly."""


class Accepted:
    def __init__(self, entries: Iterable[Entry] = (), is_given: bool = False) -> None:
        self.entries = frozenset(entries)
        self.is_given = is_given
        self._traits: dict[tuple[str, ...], set[str]] = {}
        for entry in self.entries:
            self._traits.setdefault(entry.identity, set()).update(entry.traits)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read an accept file, or a JSON report. Raises `CannotRun` for any other file."""
        return cls(ACCEPT_FILES.read(path).entries, is_given=True)

    def covers(self, finding: Finding) -> bool:
        found = Entry.of(finding)
        if found.identity not in self._traits:
            return False
        return not finding.is_generated or not self._traits[found.identity].isdisjoint(found.traits)

    def renewal(
        self,
        seen: Iterable[Finding],
        new: Iterable[Finding],
        was_tested: Callable[[Entry], bool],
        seed: int,
    ) -> Renewal:
        """Sort the entries out. `was_tested` says whether the run would have seen one's fault."""
        identities = {Entry.of(finding).identity for finding in seen}
        added = {Entry.of(finding, seed) for finding in new}
        gone, too_vague = set(), set()
        for entry in self.entries:
            lacks_traits = entry.place == GENERATED_INPUT and not entry.traits
            if entry.identity in identities and not lacks_traits:
                continue
            if any(each.replaces(entry) for each in added):
                too_vague.add(entry)
            elif was_tested(entry) and entry.seed in (None, seed):
                gone.add(entry)
        return Renewal(self.entries - gone - too_vague, added, gone, too_vague)


def _entries_in(document: Json) -> Iterator[tuple[Entry, Json]]:
    if "findings" not in document and isinstance(document["rules"], list):
        return  # Such a report shows one violation for each rule, which is too vague to match.
    for item in [*document["findings"], *document.get("still_accepted", ())]:
        rule, place, kind = (item[key].strip() for key in ("rule", "place", "kind"))
        judge, variant = (item.get(key, "").strip() for key in ("judge", "variant"))
        entry = Entry(rule, place, kind, judge.lower(), variant)
        if place == GENERATED_INPUT:
            traits = tuple(each.strip() for each in item.get("oddities", ()))
            seed = int(item.get("seed", document.get("seed", 0)))
            entry = entry._replace(traits=traits, seed=seed)
        yield entry, item


def _is_report(document: Json) -> bool:
    return isinstance(document.get("rules"), list)


ACCEPT_FILES = Layout(
    command="run",
    format=3,
    key="findings",
    entries_in=_entries_in,
    entry_keys=["rule", "place", "kind", "judge", "variant", "oddities", "seed"],
    report_keys=[
        *("exit_status", "error", "quick", "seed", "seconds", "requests", "validated", "retried"),
        *("edited_judges", "left_out", "variants_seen", "variants_not_seen", "differences"),
        *("rules", "outcome", "still_accepted", "accepted_but_gone"),
        "detailed_kinds",  # Only reports of format 1 have it.
    ],
    is_report=_is_report,
)
