"""A folder of pulled judges: `<id>.json` for each, and a Code judge's source in `<id>/`."""

import json
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .. import _api, _content, _inputs, _json
from .._errors import InvalidInputError
from ..models import LookupResponse
from . import folders


class Snapshot(NamedTuple):
    """One version of a judge, with its source files if those are at hand."""

    response: LookupResponse
    source: folders.Files | None = None

    def masked(self) -> "Snapshot":
        """As it is saved: without secrets or a signed URL."""
        document = _api.masked(_content.without_code_url(self.response.to_dict()))
        return self._replace(response=LookupResponse.from_dict(document))


def saved_files(folder: Path) -> dict[str, Path]:
    """By the judge's id in lower case."""
    paths = (folder / name for name in folders.children(folder) if name.endswith(".json"))
    return {path.stem.lower(): path for path in paths if _inputs.is_judge_id(path.stem)}


def read_folder(folder: Path) -> dict[str, LookupResponse]:
    """Raises `InvalidInputError` unless there are judges, and each is whole."""
    try:
        paths = saved_files(folder)
    except OSError as error:
        raise InvalidInputError(f"cannot read {str(folder)!r}: {error.strerror}") from None
    if not paths:
        raise InvalidInputError(f"{str(folder)!r} holds no JUDGE_ID.json; see `judge-client pull`")
    responses = {judge_id: read_response(path) for judge_id, path in paths.items()}
    for judge_id, response in responses.items():
        if response.judge.id.lower() != judge_id:
            raise InvalidInputError(f"{str(paths[judge_id])!r} holds another judge than it names")
    return responses


def read_response(path: Path) -> LookupResponse:
    try:
        with path.open("rb") as file:
            pieces = iter(lambda: file.read(2**20), b"")  # One `read` would set aside the limit.
            data = b"".join(islice(pieces, (_json.MAX_SAVED_BYTES >> 20) + 1))
        if len(data) > _json.MAX_SAVED_BYTES:
            raise ValueError(f"it is larger than {_json.MAX_SAVED_BYTES >> 20} MiB")
        return _api.parse_response(_json.parse(data))
    except OSError as error:
        raise InvalidInputError(f"cannot read {str(path)!r}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{str(path)!r} is not a saved response: {error}") from None


def read_source(response_path: Path) -> dict[str, bytes] | None:
    """The files in the folder beside a saved response, if there is one."""
    folder = response_path.with_suffix("")
    paths = folders.walk(folder) if folder.is_dir() else {}
    return source_files({name: path.read_bytes() for name, path in paths.items()}) or None


def source_files(files: folders.Files) -> dict[str, bytes]:
    """What git can hold. A `.git` from a bundle would make a repository inside the host's."""
    names = (name for name in files if not name.endswith("/") and not folders.is_incidental(name))
    return {name: files[name] for name in names if ".git" not in name.lower().split("/")}


def write(folder: Path, snapshots: Mapping[str, Snapshot]) -> set[str]:
    """Save them all or none, and give the ids of those that changed."""
    changed: set[str] = set()

    def plan() -> folders.Change | None:
        files: dict[str, bytes] = {}
        replaced = set()
        paths = saved_files(folder)
        for judge_id, snapshot in snapshots.items():
            path = paths.get(judge_id, folder / f"{judge_id}.json")
            document = snapshot.masked().response.to_dict()
            if not _holds(path, document):
                text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
                files[path.name] = text.encode(errors="backslashreplace")
                replaced.add(path.name)
            if read_source(path) != snapshot.source:
                files |= {f"{path.stem}/{n}": data for n, data in (snapshot.source or {}).items()}
                replaced.add(path.stem)
        changed.update(name.removesuffix(".json").lower() for name in replaced)
        present = replaced.intersection(folders.children(folder))
        return folders.Change(files, present) if replaced else None

    folders.update(folder, plan)
    return changed


def _holds(path: Path, document: dict[str, Any]) -> bool:
    """A draft saved since the last pull clears `is_latest`, which is no reason for a commit."""
    try:
        saved = read_response(path).to_dict()
    except InvalidInputError:
        return False
    saved["judge"]["is_latest"] &= document["judge"]["is_latest"]
    return _content.is_same(saved, document)
