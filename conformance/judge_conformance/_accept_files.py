"""Reads and writes the accept files of `run` and of `spec-diff`.

`--renew` writes a file that holds a `format` and the entries. A command's JSON report serves as an
accept file too. Any key that a user adds, to the file or to an entry, is a note, and is kept.
"""

import json
import os
import re
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from attrs import frozen

from . import _files
from ._contract.json_values import parse
from ._errors import CannotRun
from ._text import printable

_CONFLICT_MARKER = re.compile(rb"^<{7}( |\r?$)", re.MULTILINE)

Json = dict[str, Any]


class Entry(Protocol):
    def as_json(self) -> Json: ...


E = TypeVar("E", bound=Entry)


@frozen(kw_only=True)
class Contents(Generic[E]):
    """What an accept file holds."""

    entries: dict[E, Json]
    """Each entry, with its notes."""
    notes: Json

    @property
    def has_notes(self) -> bool:
        return bool(self.notes) or any(self.entries.values())


@frozen(kw_only=True)
class Layout(Generic[E]):
    """How one command's accept files and JSON reports are written."""

    command: str
    format: int
    """The number that `--renew` writes. Every earlier one can be read."""
    key: str
    """The entries are listed under it."""
    entries_in: Callable[[Json], Iterable[tuple[E, Json]]]
    """Gives each entry with its JSON. It may raise if the document has another shape."""
    entry_keys: Collection[str]
    report_keys: Collection[str]
    """What else a report has, at the top or in an entry. None of that is a note."""
    is_report: Callable[[Json], bool]

    def read(self, path: Path) -> Contents[E]:
        """Return the contents of an accept file or a report. Raises `CannotRun` for any other."""
        data = _files.read(path)
        if _CONFLICT_MARKER.search(data):
            raise CannotRun(
                f"{str(path)!r} has git's conflict markers. To settle the merge, take one side "
                "with `git checkout --ours` or `--theirs`, run this again with --renew, and copy "
                "over any notes from the other side"
            )
        refusal = f"{str(path)!r} is not an accept file or a JSON report of `{self.command}`"
        parsed = parse(data)
        if parsed.errors:  # Even a repeated key, since renewing would lose one of its values.
            raise CannotRun(f"{refusal}: {parsed.errors[0]}")
        try:
            if parsed.value["format"] in range(1, self.format + 1):
                return self._contents(parsed.value)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise CannotRun(f"{refusal}: it lacks a field, or has one of the wrong type") from None
        raise CannotRun(f"{refusal}: it has another `format`, perhaps of a newer judge-client")

    def renew(self, path: Path, added: Collection[E], dropped: Mapping[E, Collection[E]]) -> None:
        """Add entries to the file and drop others, and print what has changed.

        `dropped` gives each entry's heirs, which get its notes.
        """
        # The file is read again, as a user may have edited it during a long run.
        before = self.read(path) if path.exists() else Contents[E](entries={}, notes={})
        kept = {entry: notes for entry, notes in before.entries.items() if entry not in dropped}
        entries: dict[E, Json] = {entry: {} for entry in added} | kept
        lost_notes = {}
        for old, notes in before.entries.items():
            if old in entries or not notes:
                continue
            heirs = [heir for heir in dropped[old] if heir in entries]
            for heir in heirs:
                entries[heir] = _merged(entries[heir], notes)
            if not heirs:
                lost_notes[old] = notes

        in_order = sorted(entries, key=lambda entry: list(map(str, entry.as_json().values())))
        listed = [entry.as_json() | entries[entry] for entry in in_order]
        document = {"format": self.format, **before.notes, self.key: listed}
        if not path.exists() or parse(_files.read(path)).value != document:
            text = json.dumps(document, indent=2, ensure_ascii=False)
            _files.write(path, f"{text}\n", is_accept_file=True)

        for verb, changed in ("added", added), ("dropped", dropped):
            for entry in sorted(changed, key=str):
                print(printable(f"{verb}: {entry}"))
                if entry in lost_notes:
                    text = json.dumps(lost_notes[entry], ensure_ascii=False)
                    print(printable(f"  with its notes: {text}"))
        print(printable(f"{path}: {len(added)} added, {len(dropped)} dropped, {len(kept)} kept"))

    def _contents(self, document: Json) -> Contents[E]:
        of_the_report = self.report_keys if self.is_report(document) else ()
        entries: dict[E, Json] = {}
        for entry, written in self.entries_in(document):
            notes = _without(written, *self.entry_keys, *of_the_report)
            entries[entry] = _merged(entries.get(entry, {}), notes)
        notes = _without(document, "format", self.key, *of_the_report)
        return Contents(entries=entries, notes=notes)


def to_read(args: Namespace) -> Path | None:
    """Return the file that `--accept` names, unless `--renew` is about to create it."""
    path: Path | None = args.accept
    if args.renew and path is None:
        raise CannotRun("--renew needs --accept FILE")
    return None if path and args.renew and not os.path.lexists(path) else path


def _merged(notes: Json, more: Json) -> Json:
    """Return both sets of notes. A key that they give different values gets a list of those."""
    merged = dict(notes)
    for key, value in more.items():
        if merged.setdefault(key, value) == value:
            continue
        values = _as_list(merged[key])
        merged[key] = values + [each for each in _as_list(value) if each not in values]
    return merged


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _without(holder: Json, *keys: str) -> Json:
    return {key: value for key, value in holder.items() if key not in keys}
