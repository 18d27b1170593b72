"""Reads saved responses and pulled folders. `pulling.py` writes the latter.

A pulled folder has `<id>.json` for each judge, and a Code judge's source in `<id>/`. Saved files
are never read strictly, so that they still open after the spec has gained a required field.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .. import _api, _content, _inputs, _json
from .._errors import InvalidInputError
from ..models import CodeJudge, LookupResponse
from . import folders, pull_record, single_files, updates


class Snapshot(NamedTuple):
    """One version of a judge, with its source files if those are at hand."""

    response: LookupResponse
    source: folders.Files | None = None

    def masked(self) -> "Snapshot":
        """Return it as it would be saved: without secrets or a signed URL."""
        document = _content.without_code_url(_content.masked_json(self.response))
        return self._replace(response=_api.parse_response(document, strict=False))


def saved_files(folder: Path) -> dict[str, Path]:
    """Return the folder's saved responses, by the judge's id in lower case."""
    paths = {}
    for name in folders.children(folder):
        path = folder / name
        if path.suffix == ".json" and _inputs.is_judge_id(path.stem):
            paths[path.stem.lower()] = path
    return paths


def judges_in(folder: Path, record: pull_record.Record) -> dict[str, Path]:
    """Return `saved_files`, and the path of each response that is gone while its source is not.

    A judge whose pulled files are all gone has been taken out of the folder on purpose.
    """
    paths = saved_files(folder)
    for name in filter(_inputs.is_judge_id, folders.children(folder)):
        judge_id, path = name.lower(), folder / f"{name}.json"
        if judge_id in paths:
            continue
        source = set(filter(is_source_file, source_entries(path)))
        if record:  # It tells pulled source from the user's files, which a prune leaves behind.
            source &= record.get(judge_id, pull_record.UNRECORDED).files.keys()
        if source:
            paths[judge_id] = path
    return paths


def required_files(folder: Path) -> dict[str, Path]:
    """Return `saved_files`, and raise `InvalidInputError` if there are none."""
    if paths := saved_files(folder):
        return paths
    raise InvalidInputError(f"{str(folder)!r} holds no JUDGE_ID.json; see `judge-client pull`")


def source_folder(response_path: Path) -> Path:
    return response_path.with_suffix("")


def source_entries(response_path: Path) -> list[str]:
    """List what is in the source folder beside a response, by paths in the pulled folder."""
    folder = source_folder(response_path)
    if folder.is_symlink() or not folder.is_dir():
        return []
    return [f"{folder.name}/{name}" for name in folders.entries(folder)]


def in_source_folder(response_path: Path, source: folders.Files) -> dict[str, bytes]:
    """Return a bundle's files by their paths in the pulled folder."""
    return {f"{response_path.stem}/{name}": content for name, content in source.items()}


@contextmanager
def steady(folder: Path) -> Iterator[None]:
    """Keep other pulls out while a folder is read, after undoing what a killed one has left."""
    try:
        with updates.exclusive(folder):
            updates.require_whole(folder)
            yield
    except OSError as error:
        raise InvalidInputError(f"cannot read {str(folder)!r}: {error.strerror}") from None


def read_folder(folder: Path, *, with_source: bool) -> dict[str, Snapshot]:
    """Read every judge in a pulled folder. Raises `InvalidInputError` unless there is one."""
    with steady(folder):
        return read_snapshots(folder, with_source)


def read_snapshots(folder: Path, with_source: bool) -> dict[str, Snapshot]:
    """Do as `read_folder` does, for a caller that already holds the folder `steady`."""
    paths = required_files(folder)
    snapshots = {key: read_snapshot(path, with_source) for key, path in paths.items()}
    for judge_id, snapshot in snapshots.items():
        if snapshot.response.judge.id.lower() != judge_id:
            raise InvalidInputError(f"{str(paths[judge_id])!r} holds another judge than it names")
    return snapshots


def read_snapshot(path: Path, with_source: bool) -> Snapshot:
    """Read a saved response. A Code judge's source is the folder of the same name beside it."""
    response = read_response(path)
    if with_source and isinstance(response.judge, CodeJudge):
        return Snapshot(response, read_source(source_folder(path)) or None)
    return Snapshot(response)


def read_response(path: Path) -> LookupResponse:
    data = single_files.read(path, _json.MAX_SAVED_BYTES)
    try:
        return _api.parse_response(_json.parse(data), strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{str(path)!r} is not a saved response: {error}") from None


def read_source(folder: Path) -> dict[str, bytes]:
    paths = folders.walk(folder) if folder.is_dir() else {}
    return folders.read_files({name: path for name, path in paths.items() if is_source_file(name)})


def is_source_file(name: str) -> bool:
    """Return whether a bundle's path is worth committing. A `.git` would nest repositories."""
    if name.endswith("/") or folders.is_cache(name):
        return False
    return ".git" not in name.lower().split("/")
