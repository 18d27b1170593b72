"""Reads saved responses and pulled folders. `pulling.py` writes the latter.

A pulled folder has `<id>.json` for each judge, and a Code judge's source in `<id>/`. Saved files
are never read strictly, so that they still open after the spec has gained a required field.
"""

import codecs
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .. import _api, _content, _inputs, _json
from .._errors import InvalidInputError
from ..models import CodeJudge, LookupResponse
from . import folders


class Snapshot(NamedTuple):
    """One version of a judge, with its source files if those are at hand."""

    response: LookupResponse
    source: folders.Files | None = None

    def masked(self) -> "Snapshot":
        """Return it as it would be saved: without secrets or a signed URL."""
        document = _content.without_code_url(_api.to_masked_dict(self.response))
        return self._replace(response=_api.parse_response(document, strict=False))


def saved_files(folder: Path) -> dict[str, Path]:
    """Return the folder's saved responses, by the judge's id in lower case."""
    paths = {}
    for name in folders.children(folder):
        path = folder / name
        if path.suffix == ".json" and _inputs.is_judge_id(path.stem):
            paths[path.stem.lower()] = path
    return paths


def source_folder(response_path: Path) -> Path:
    return response_path.with_suffix("")


def read_folder(folder: Path, *, with_source: bool) -> dict[str, Snapshot]:
    """Read every judge in a pulled folder. Raises `InvalidInputError` unless there is one."""
    try:
        with folders.steady(folder):
            paths = saved_files(folder)
            if folders.is_half_written(folder):
                raise InvalidInputError(
                    f"a pull into {str(folder)!r} was cut short and cannot be undone from here; "
                    f"delete the {folders.SCRATCH_PREFIX}* folder in it, and pull every judge again"
                )
            snapshots = {key: read_snapshot(path, with_source) for key, path in paths.items()}
    except OSError as error:
        raise InvalidInputError(f"cannot read {str(folder)!r}: {error.strerror}") from None
    if not snapshots:
        raise InvalidInputError(f"{str(folder)!r} holds no JUDGE_ID.json; see `judge-client pull`")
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
    limit_in_mib = _json.MAX_SAVED_BYTES >> 20
    try:
        with path.open("rb") as file:
            # In pieces, since one `read` would set aside memory for the whole limit.
            pieces = iter(lambda: file.read(2**20), b"")
            data = b"".join(islice(pieces, limit_in_mib + 1))
        if len(data) > _json.MAX_SAVED_BYTES:
            raise ValueError(f"it is larger than {limit_in_mib} MiB")
        return _api.parse_response(_json.parse(data), strict=False)
    except OSError as error:
        raise InvalidInputError(f"cannot read {str(path)!r}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{str(path)!r} is not a saved response: {error}") from None


def read_source(folder: Path) -> dict[str, bytes]:
    paths = folders.walk(folder) if folder.is_dir() else {}
    return {name: path.read_bytes() for name, path in paths.items() if is_source_file(name)}


def is_source_file(name: str) -> bool:
    """Whether a bundle's path is worth committing. A `.git` would make a nested repository."""
    if name.endswith("/") or folders.is_incidental(name):
        return False
    return ".git" not in name.lower().split("/")


def as_committed(content: bytes) -> bytes:
    """Drop a text file's BOM and CRLFs. git and editors change them, and Python does not mind."""
    is_binary = b"\0" in content
    if is_binary:
        return content
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
