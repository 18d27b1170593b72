"""Reads and writes the accept files of `run` and of `spec-diff`.

A file of format 1 is a command's JSON report. One of format 2 is written by `--renew`, and holds
nothing but the entries: under `findings` for `run`, and under `changes` for `spec-diff`.
"""

import json
import os
from argparse import Namespace
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol, TypeVar

from . import _files
from ._contract.json_values import parse
from ._errors import CannotRun
from ._text import printable

REPORT_FORMAT = 1
FORMAT = 2

T = TypeVar("T")


class Entry(Protocol):
    def as_json(self) -> dict[str, Any]: ...


def to_read(args: Namespace) -> Path | None:
    """Return the file that `--accept` names, unless `--renew` is about to create it."""
    path: Path | None = args.accept
    if args.renew and path is None:
        raise CannotRun("--renew needs --accept FILE")
    return None if path and args.renew and not os.path.lexists(path) else path


def read(path: Path, command: str, entries_in: Callable[[Any], T]) -> T:
    """Return what `entries_in` makes of a file's JSON. It may raise if that has another shape."""
    refusal = f"{str(path)!r} is not an accept file or a JSON report of `{command}`"
    parsed = parse(_files.read(path))
    if not parsed.readable:
        raise CannotRun(f"{refusal}: {parsed.errors[0]}")
    try:
        if parsed.value["format"] in (REPORT_FORMAT, FORMAT):
            return entries_in(parsed.value)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CannotRun(f"{refusal}: it lacks a field, or has one of the wrong type") from None
    raise CannotRun(f"{refusal}: it has another `format`, perhaps of a newer judge-client")


def renew(
    path: Path,
    key: str,
    kept: Collection[Entry],
    added: Collection[Entry],
    dropped: Collection[Entry],
) -> None:
    """Write the entries, unless the file has just those, and print what has changed."""
    entries = [entry.as_json() for entry in {*kept, *added}]
    entries.sort(key=lambda entry: list(map(str, entry.values())))
    document = {"format": FORMAT, key: entries}
    if not path.exists() or parse(_files.read(path)).value != document:
        _files.write(path, json.dumps(document, indent=2) + "\n", is_accept_file=True)
    for verb, changed in ("added", added), ("dropped", dropped):
        for text in sorted(map(str, changed)):
            print(printable(f"{verb}: {text}"))
    print(printable(f"{path}: {len(added)} added, {len(dropped)} dropped, {len(kept)} kept"))
