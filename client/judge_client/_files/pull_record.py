"""The record of a pulled folder: what `pull` asked for, and which files it wrote.

    {"format": 3, "sources": {}, "judges": {
        "<id>": {"project": "<id>", "version": "2.1", "files": {"<id>.json": "<digest>"}}}}

Older formats have no versions or digests. Format 1 has no projects either, and only Code judges:

    {"format": 2, "judges": {"<id>": {"project": "<id>", "files": ["<id>.json", "<id>/a.py"]}}}
    {"format": 1, "sources": {"<id>": ["a.py"]}}
"""

import hashlib
import json
import os
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from .. import _json, _version
from .._errors import InvalidInputError
from . import folders, single_files

NAME = ".pulled-files"
FORMAT = 3
MAX_BYTES = 32 * 2**20
DEFAULT_VERSION = "production"


class PulledJudge(NamedTuple):
    project: str | None
    """None if no pull has recorded it."""
    version: str
    """As it was asked for: a name such as `latest`, or a number such as `2.1`."""
    files: dict[str, str | None]
    """Each file's digest, by its path in the folder. None if an older release wrote the file."""


Record = dict[str, PulledJudge]
"""By the judge's id in lower case."""

UNRECORDED = PulledJudge(None, DEFAULT_VERSION, {})


def version_for(judge_id: str, record: Record, override: str | None) -> str:
    """Return the version to ask for: the command's `--version`, or else the recorded one."""
    if override is not None:
        return _version.to_text(override)
    return record.get(judge_id, UNRECORDED).version


def digest(name: str, content: bytes) -> str:
    """Return a file's SHA-256. Line endings, a BOM and a response's layout do not change it."""
    is_response = "/" not in name
    if is_response:
        content = plain_json(content) or content  # A damaged one counts as any other text.
    return hashlib.sha256(folders.as_committed(content)).hexdigest()


def plain_json(content: bytes) -> bytes | None:
    """Return JSON in one fixed layout. None if it is damaged, or a repeated key hides a value."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return dict(pairs)

    try:
        # Whole numbers are read as floats, since a formatter may turn 1.0 into 1.
        document = json.loads(content, parse_int=float, object_pairs_hook=unique)
        return json.dumps(document, sort_keys=True).encode()
    except (ValueError, RecursionError):
        return None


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
        quoted = shlex.quote(str(folder))
        raise InvalidInputError(
            f"{str(path)!r} is damaged, by a merge or an edit. Restore it from git. In a merge, "
            f"take your side of the whole folder with `git rm -rfq {quoted}` and "
            f"`git checkout HEAD -- {quoted}`, and pull again. Nothing was written"
        ) from None
    raise InvalidInputError(f"{str(path)!r} was written by a newer judge-client; update this one")


def to_bytes(record: Record) -> bytes:
    """Return the file's content. It is sorted, with one name on a line, so that git merges it."""
    judges = {}
    for judge_id, judge in sorted(record.items()):
        judges[judge_id] = judge._asdict() | {"files": dict(sorted(judge.files.items()))}
    # 0.3.0 heeds `format` only if it finds `sources`. Otherwise it would write secrets here.
    document = {"format": FORMAT, "sources": {}, "judges": judges}
    return json.dumps(document, indent=2).encode() + b"\n"


def _judges_in(document: Any) -> Record:
    if not document.keys() <= {"format", "sources", "judges"}:
        raise ValueError  # Somebody has added a field, which the next pull would lose.
    record = {}
    if document["format"] == 1:
        for judge_id, names in document["sources"].items():
            paths = [f"{judge_id}.json", *(f"{judge_id}/{name}" for name in _texts(names))]
            record[judge_id] = UNRECORDED._replace(files=dict.fromkeys(paths))
        return record
    for judge_id, entry in document["judges"].items():
        if document["format"] == 2:
            entry["files"] = dict.fromkeys(_texts(entry["files"]))
        judge = PulledJudge(**{"version": DEFAULT_VERSION, **entry})
        if not all(isinstance(each, str | None) for each in (judge.project, *judge.files.values())):
            raise TypeError
        record[judge_id] = judge._replace(version=_version.to_text(judge.version))
    return record


def _texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError
    return value
