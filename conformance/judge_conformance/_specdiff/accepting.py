"""Says which of today's changes an accept file passes over."""

from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, get_args

from .._accept_files import Json, Layout
from .changes import Change, Effect


class Entry(NamedTuple):
    """A change as an accept file has it."""

    verdict: str
    path: str
    text: str
    digest: str | None
    """Some reports have none. Such an entry is too vague to accept anything."""

    @classmethod
    def of(cls, change: Change) -> "Entry":
        return cls(change.verdict, change.path, change.text, change.digest)

    def replaces(self, old: "Entry") -> bool:
        """Return whether `old` is an earlier state of the same line."""
        return (self.path, self.text) == (old.path, old.text)

    def as_json(self) -> Json:
        return {
            "path": self.path,
            "text": self.text,
            "verdict": self.verdict,
            "digest": self.digest,
        }

    def __str__(self) -> str:
        return f"{self.verdict} {self.path}: {self.text}"


class Standing(Enum):
    NEW = auto()
    ACCEPTED = auto()
    CHANGED = auto()
    """The line was accepted, but what it stands for has changed since, or may have."""


class AcceptFile:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self._by_line: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            self._by_line.setdefault((entry.path, entry.text), []).append(entry)

    @classmethod
    def read(cls, path: Path) -> "AcceptFile":
        return cls(list(ACCEPT_FILES.read(path).entries))

    def standing(self, change: Change) -> Standing:
        """Return whether the file accepts a change, lacks it, or has an earlier state of it."""
        entries = self._by_line.get((change.path, change.text))
        if not entries or not change.can_be_accepted:
            return Standing.NEW
        return Standing.ACCEPTED if Entry.of(change) in entries else Standing.CHANGED

    def no_longer_applying(self, changes: list[Change]) -> list[Entry]:
        """Return the entries that none of the changes matches."""
        lines = {(change.path, change.text) for change in changes}
        return [entry for entry in self.entries if (entry.path, entry.text) not in lines]


def _entries_in(document: Json) -> Iterator[tuple[Entry, Json]]:
    for change in document["changes"]:
        yield _entry(change), change


def _entry(change: Json) -> Entry:
    """Return the entry for one of a report's `changes`, or raise if it is malformed."""
    entry = Entry(change["verdict"], change["path"], change["text"], change.get("digest"))
    are_texts = all(isinstance(part, str) for part in (entry.path, entry.text, entry.digest or ""))
    if entry.verdict not in get_args(Effect) or not are_texts:
        raise ValueError
    return entry


REPORT_FORMAT = 1
ACCEPT_FILES = Layout(
    command="spec-diff",
    format=2,
    key="changes",
    entries_in=_entries_in,
    entry_keys=Entry._fields,
    report_keys=["no_longer_apply", "accepted", "changed_since_accepted", "component"],
    is_report=lambda document: document["format"] == REPORT_FORMAT,
)
