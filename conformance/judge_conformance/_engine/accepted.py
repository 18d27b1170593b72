"""The findings that `--accept` passes over, and how a file lists them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from .._accept_files import Json, Layout
from .._old_entries import Meaning, meanings_of
from .._text import printable
from .findings import GENERATED_INPUT, Finding, Scope

FORMAT = 4
_NEW_IN_THIS_FORMAT = ("seen_in", "instead", "format")


class Entry(NamedTuple):
    """A finding as a file has it. `Finding` explains the fields."""

    rule: str
    """The rule that found it. Several may judge one answer, so an entry holds for them all."""
    place: str
    kind: str
    variant: str = ""
    scope: Scope = Scope()
    traits: tuple[str, ...] = ()
    """What set a generated input apart. All have the same place, so only this tells two faults."""
    seed: int | None = None
    """The seed that gave a generated input. Under another, its fault may well not show."""
    format: int = FORMAT
    """An earlier format's entry stays as it was written, until a full run renews the file."""

    @classmethod
    def of(cls, finding: Finding, seed: int | None = None) -> Self:
        place, kind = printable(finding.place).strip(), printable(finding.kind).strip()
        entry = cls(finding.rule, place, kind, finding.variant, finding.scope)
        if finding.is_generated:
            return entry._replace(traits=finding.symptom.traits, seed=seed)
        return entry

    @property
    def meanings(self) -> list[Meaning]:
        """What it accepts. An earlier format's entry may stand for several of today's findings."""
        written = Meaning(self.place, self.kind, self.scope)
        return [written] if self.format == FORMAT else meanings_of(self.rule, written)

    def as_json(self) -> Json:
        entry: Json = {"rule": self.rule, "place": self.place, "kind": self.kind}
        optional = {"variant": self.variant, **self.scope._asdict()}
        entry |= {key: value for key, value in optional.items() if value}
        if self.place == GENERATED_INPUT:
            entry |= {"oddities": list(self.traits), "seed": self.seed}
        if self.format != FORMAT:
            entry["format"] = self.format
        return entry

    def __str__(self) -> str:
        traits = f" ({', '.join(self.traits)})" if self.traits else ""
        parts = [f"{self.rule} at {self.place}{traits}: {self.kind}"]
        labels = "in", "for judge", "seen in", "which got"
        for label, value in zip(labels, (self.variant, *self.scope), strict=True):
            if value:
                parts.append(f"{label} {value}")
        return ", ".join(parts)


class Accepted:
    def __init__(self, entries: Iterable[Entry] = (), is_given: bool = False) -> None:
        self.entries: set[Entry] = set()
        self.is_given = is_given
        self._by_fault: dict[tuple[str, str], list[tuple[Scope, Entry]]] = {}
        for entry in entries:
            self.add(entry)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read an accept file, or a JSON report. Raises `CannotRun` for any other file."""
        return cls(ACCEPT_FILES.read(path).entries, is_given=True)

    def add(self, entry: Entry) -> None:
        self.entries.add(entry)
        for place, kind, scope in entry.meanings:
            self._by_fault.setdefault((place, kind), []).append((scope, entry))

    def matching(self, found: Entry) -> list[Entry]:
        """Return the entries for this fault and variant whose scope covers its own."""
        matching = []
        for scope, entry in self._by_fault.get((found.place, found.kind), ()):
            if entry.variant == found.variant and scope.covers(found.scope):
                matching.append(entry)
        return matching

    def heirs_of(self, old: Entry) -> set[Entry]:
        """Return the entries that describe the same fault as `old`, more or less exactly."""
        heirs = set()
        for place, kind, _ in old.meanings:
            for scope, entry in self._by_fault.get((place, kind), ()):
                is_for_its_judge = not old.scope.judge or scope.judge in ("", old.scope.judge)
                if is_for_its_judge and old.variant in ("", entry.variant):
                    heirs.add(entry)
        return heirs

    def covers(self, finding: Finding) -> bool:
        """Return whether an entry matches. A generated input must also have one of its traits."""
        found = Entry.of(finding)
        entries = self.matching(found)
        if not finding.is_generated:
            return bool(entries)
        return any(set(entry.traits) & set(found.traits) for entry in entries)


def _entries_in(document: Json) -> Iterator[tuple[Entry, Json]]:
    if "findings" not in document and isinstance(document["rules"], list):
        return  # Such a report shows one violation for each rule, which is too vague to match.
    for item in [*document["findings"], *document.get("still_accepted", ())]:
        if document["format"] != FORMAT:
            # Back then, a key with one of these names could only be a user's note.
            item = {_as_a_note(key): value for key, value in item.items()}
        yield _entry(item, document), item


def _as_a_note(key: str) -> str:
    return f"note on {key}" if key in _NEW_IN_THIS_FORMAT else key


def _entry(item: Json, document: Json) -> Entry:
    rule, place, kind = (item[key].strip() for key in ("rule", "place", "kind"))
    judge, seen_in, instead = (item.get(key, "").strip() for key in Scope._fields)
    scope = Scope(judge.lower(), seen_in, instead)
    # These may stand in the entry, or else at the top of the file.
    settings = {"seed": 0, **document, **item}
    written_in = int(settings["format"])
    entry = Entry(rule, place, kind, item.get("variant", "").strip(), scope, format=written_in)
    if place != GENERATED_INPUT:
        return entry
    traits = tuple(each.strip() for each in item.get("oddities", ()))
    return entry._replace(traits=traits, seed=int(settings["seed"]))


def _is_report(document: Json) -> bool:
    return isinstance(document.get("rules"), list)


ACCEPT_FILES = Layout(
    command="run",
    format=FORMAT,
    key="findings",
    entries_in=_entries_in,
    entry_keys=["rule", "place", "kind", "variant", *Scope._fields, "oddities", "seed", "format"],
    report_keys=[
        *("exit_status", "error", "quick", "seed", "seconds", "requests", "validated", "retried"),
        *("edited_judges", "left_out", "variants_seen", "variants_not_seen", "differences"),
        *("rules", "outcome", "still_accepted", "accepted_but_gone"),
        "detailed_kinds",  # Only reports of format 1 have it.
    ],
    is_report=_is_report,
)
