"""The findings that `--accept` passes over. An entry counts only if it matches exactly."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

from .. import _accept_files
from .._text import printable
from .findings import GENERATED_INPUT, Finding


class Entry(NamedTuple):
    """A finding as a file has it."""

    rule: str
    place: str
    kind: str
    traits: tuple[str, ...] = ()
    """What set a generated input apart. All have the same place, so only this tells two faults."""
    seed: int | None = None
    """The seed that gave a generated input. Under another, its fault may well not show."""

    @classmethod
    def of(cls, finding: Finding, seed: int | None = None) -> Self:
        place, kind = printable(finding.place).strip(), printable(finding.kind).strip()
        if finding.is_generated:
            return cls(finding.rule, place, kind, finding.symptom.traits, seed)
        return cls(finding.rule, place, kind)

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.rule, self.place, self.kind

    def as_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"rule": self.rule, "place": self.place, "kind": self.kind}
        if self.place == GENERATED_INPUT:
            entry |= {"oddities": list(self.traits), "seed": self.seed}
        return entry

    def __str__(self) -> str:
        traits = f" ({', '.join(self.traits)})" if self.traits else ""
        return f"{self.rule} at {self.place}{traits}: {self.kind}"


class Renewal(NamedTuple):
    """What a run means for an accept file's entries."""

    kept: Collection[Entry] = ()
    added: Collection[Entry] = ()
    gone: Collection[Entry] = ()


class Accepted:
    def __init__(self, entries: Iterable[Entry] = (), is_given: bool = False) -> None:
        self.entries = frozenset(entries)
        self.is_given = is_given
        self._traits: dict[tuple[str, str, str], set[str]] = {}
        for entry in self.entries:
            self._traits.setdefault(entry.identity, set()).update(entry.traits)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read an accept file, or a JSON report. Raises `CannotRun` for any other file."""
        return cls(_accept_files.read(path, "run", _entries_in), is_given=True)

    def covers(self, finding: Finding) -> bool:
        found = Entry.of(finding)
        if found.identity not in self._traits:
            return False
        return not finding.is_generated or not self._traits[found.identity].isdisjoint(found.traits)

    def renewal(
        self, seen: Iterable[Finding], new: Iterable[Finding], tested: Collection[str], seed: int
    ) -> Renewal:
        """Sort the entries out. `tested` names the rules whose unseen findings are surely gone."""
        identities = {Entry.of(finding).identity for finding in seen}
        gone = set()
        for entry in self.entries:
            is_vague = entry.place == GENERATED_INPUT and not entry.traits
            was_tested = entry.rule in tested and entry.seed in (None, seed)
            if was_tested and (is_vague or entry.identity not in identities):
                gone.add(entry)
        added = {Entry.of(finding, seed) for finding in new}
        return Renewal(self.entries - gone, added, gone)


def _entries_in(document: Any) -> list[Entry]:
    if "findings" not in document and isinstance(document["rules"], list):
        return []  # Such a report shows one violation for each rule, which is too vague to match.
    entries = []
    for item in [*document["findings"], *document.get("still_accepted", ())]:
        entry = Entry(*(item[key].strip() for key in ("rule", "place", "kind")))
        if entry.place == GENERATED_INPUT:
            traits = tuple(each.strip() for each in item.get("oddities", ()))
            seed = int(item.get("seed", document.get("seed", 0)))
            entry = entry._replace(traits=traits, seed=seed)
        entries.append(entry)
    return entries
