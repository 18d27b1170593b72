"""Reads an earlier JSON report, and says which of today's changes it accepts."""

from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple, get_args

from .. import _files
from .._contract.json_values import parse
from .._errors import CannotRun
from .changes import Change, Effect

FORMAT = 1


class Entry(NamedTuple):
    """A change as an accept file has it."""

    verdict: str
    path: str
    text: str
    digest: str | None
    """None in a file that was written before reports had digests."""


class Standing(Enum):
    NEW = auto()
    ACCEPTED = auto()
    CHANGED = auto()
    """The line was accepted, but what it stands for has changed since."""


class AcceptFile:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self._by_line: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            self._by_line.setdefault((entry.path, entry.text), []).append(entry)

    @classmethod
    def read(cls, path: Path) -> "AcceptFile":
        refusal = f"{path} is not a report from `spec-diff --format json`, in format {FORMAT}"
        parsed = parse(_files.read(path))
        if not parsed.readable:
            raise CannotRun(f"{refusal}: {parsed.errors[0]}")
        try:
            if parsed.value["format"] == FORMAT:
                return cls([_entry(change) for change in parsed.value["changes"]])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise CannotRun(
                f"{refusal}: it needs a `format`, and `changes` that each have a known `verdict`, "
                "a `path` and a `text`"
            ) from None
        raise CannotRun(f"{refusal}: it has another `format`")

    @property
    def lacks_digests(self) -> bool:
        return any(entry.digest is None for entry in self.entries)

    def standing(self, change: Change) -> Standing:
        """Return whether the file accepts a change, lacks it, or has an earlier state of it."""
        entries = [entry for line in _lines(change) for entry in self._by_line.get(line, ())]
        if not entries or not change.can_be_accepted:
            return Standing.NEW
        for entry in entries:
            if entry.digest is None and _has_same_verdict(entry, change):
                return Standing.ACCEPTED
            if (entry.verdict, entry.digest) == (change.verdict, change.digest):
                return Standing.ACCEPTED
        return Standing.CHANGED

    def no_longer_applying(self, changes: list[Change]) -> list[Entry]:
        """Return the entries that none of the changes matches."""
        lines = {line for change in changes for line in _lines(change)}
        return [entry for entry in self.entries if (entry.path, entry.text) not in lines]


def _lines(change: Change) -> set[tuple[str, str]]:
    """Return each path and text under which an accept file may have the change."""
    return {(path, change.text) for path in (change.path, change.first_path) if path}


def _has_same_verdict(old_entry: Entry, change: Change) -> bool:
    """Return whether an entry without a digest has the change's verdict.

    Such files rate the loss of a secret's mark as safe, so any verdict will do for that.
    """
    return old_entry.verdict == change.verdict or change.text.startswith("x-sensitive was")


def _entry(change: Any) -> Entry:
    """Return the entry for one of a report's `changes`, or raise if it is malformed."""
    entry = Entry(change["verdict"], change["path"], change["text"], change.get("digest"))
    are_texts = all(isinstance(part, str) for part in (entry.path, entry.text, entry.digest or ""))
    if entry.verdict not in get_args(Effect) or not are_texts:
        raise ValueError("not a change")
    return entry
