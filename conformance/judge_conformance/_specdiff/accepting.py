"""Says which of today's changes an accept file passes over."""

from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple, get_args

from .. import _accept_files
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

    def as_json(self) -> dict[str, Any]:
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
        return cls(_accept_files.read(path, "spec-diff", _entries_in))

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


def _entries_in(document: Any) -> list[Entry]:
    return [_entry(change) for change in document["changes"]]


def _entry(change: Any) -> Entry:
    """Return the entry for one of a report's `changes`, or raise if it is malformed."""
    entry = Entry(change["verdict"], change["path"], change["text"], change.get("digest"))
    are_texts = all(isinstance(part, str) for part in (entry.path, entry.text, entry.digest or ""))
    if entry.verdict not in get_args(Effect) or not are_texts:
        raise ValueError
    return entry
