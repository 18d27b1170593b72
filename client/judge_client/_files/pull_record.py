"""The record of a pulled folder: which files `pull` wrote, and from which project.

    {"format": 2, "judges": {"<id>": {"project": "<id>", "files": ["<id>.json", "<id>/a.py"]}}}

Format 1 has no projects, and lists only Code judges:

    {"format": 1, "sources": {"<id>": ["a.py"]}}
"""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from .. import _json
from .._errors import InvalidInputError
from . import single_files

NAME = ".pulled-files"
FORMAT = 2
MAX_BYTES = 32 * 2**20


class PulledJudge(NamedTuple):
    project: str | None
    """None if no pull has recorded it."""
    files: list[str]
    """By their paths in the folder."""


Record = dict[str, PulledJudge]
"""By the judge's id in lower case."""


def read(folder: Path) -> Record:
    """Return a folder's record, which is empty if it has none. Raises if it is damaged or newer."""
    path = folder / NAME
    if not os.path.lexists(path):
        return {}
    data = single_files.read(path, MAX_BYTES)
    try:
        document = _json.parse(data)
        if document["format"] <= FORMAT:
            return _judges_in(document)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InvalidInputError(
            f"{str(path)!r} is damaged, perhaps by a merge. Restore it from git. Or delete it, and "
            "pull then records the files that it finds to be the server's. Nothing was written"
        ) from None
    raise InvalidInputError(f"{str(path)!r} was written by a newer judge-client; update this one")


def to_bytes(record: Record) -> bytes:
    """Return the file's content. It is sorted, with one name on a line, so that git merges it."""
    judges = {}
    for judge_id, (project, files) in sorted(record.items()):
        judges[judge_id] = {"project": project, "files": sorted(files)}
    return json.dumps({"format": FORMAT, "judges": judges}, indent=2).encode() + b"\n"


def _judges_in(document: Any) -> Record:
    record = {}
    if document["format"] == 1:
        for judge_id, names in document["sources"].items():
            source = [f"{judge_id}/{name}" for name in _texts(names)]
            record[judge_id] = PulledJudge(None, [f"{judge_id}.json", *source])
        return record
    for judge_id, entry in document["judges"].items():
        if not isinstance(entry["project"], str | None):
            raise TypeError
        record[judge_id] = PulledJudge(entry["project"], _texts(entry["files"]))
    return record


def _texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError
    return value
