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
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .. import _json, _version
from .._errors import InvalidInputError
from . import folders, single_files

NAME = ".pulled-files"
FORMAT = 3
MAX_BYTES = 32 * 2**20
DEFAULT_VERSION = "production"

_JSON_TYPES: dict[type, str] = {dict: "an object", list: "a list", str: "a text"}

T = TypeVar("T")


class DamagedRecordError(InvalidInputError):
    """The record cannot be read, as after a merge or an edit."""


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
    return parse(single_files.read(path, MAX_BYTES), path)


def parse(data: bytes, path: Path) -> Record:
    """Return the record in a file's bytes. Raises if it is damaged or newer."""
    try:
        document = _json.parse(data)
        _require(document, dict, "the file")
        if not isinstance(document.get("format"), int | float):
            raise ValueError("`format` must be a number")
        if document["format"] <= FORMAT:
            return _judges_in(document)
    except ValueError as error:
        how = "it has git's conflict markers" if b"\n<<<<<<< " in b"\n" + data else error
        raise DamagedRecordError(
            f"{str(path)!r} is damaged: {how}. Correct that by hand, or take that one file from "
            "an earlier commit. Nothing was written"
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


def _judges_in(document: dict[str, Any]) -> Record:
    """Return the judges of any format. Raises a `ValueError` that says what is wrong."""
    _refuse_other_keys(document, ("format", "sources", "judges"))
    record = {}
    if document["format"] == 1:
        for judge_id, names in _require(document.get("sources"), dict, "`sources`").items():
            source = [f"{judge_id}/{name}" for name in _texts(names, judge_id)]
            files = dict.fromkeys([f"{judge_id}.json", *source])
            record[judge_id] = UNRECORDED._replace(files=files)
        return record
    for judge_id, entry in _require(document.get("judges"), dict, "`judges`").items():
        _refuse_other_keys(_require(entry, dict, judge_id), PulledJudge._fields)
        if document["format"] == 2:
            entry["files"] = dict.fromkeys(_texts(entry.get("files"), judge_id))
        files = _require(entry.get("files"), dict, f"`files` of {judge_id}")
        project = entry.get("project")
        for name, text in {"project": project, **files}.items():
            if text is not None:
                _require(text, str, f"{name!r} of {judge_id}")
        version = _version.to_text(entry.get("version", DEFAULT_VERSION))
        record[judge_id] = PulledJudge(project, version, files)
    return record


def _refuse_other_keys(fields: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in fields:
        if key not in known:
            raise ValueError(f"the key {key!r} has been added, and the next pull would lose it")


def _texts(value: object, judge_id: str) -> list[str]:
    names = _require(value, list, f"the files of {judge_id}")
    return [_require(name, str, f"each file of {judge_id}") for name in names]


def _require(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{what} must be {_JSON_TYPES[kind]}")
    return value
