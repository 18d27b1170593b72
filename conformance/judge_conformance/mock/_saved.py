"""Loads the judges that `data` gives: documents, saved responses and pulled folders."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from judge_api.models import LookupResponse
from judge_api.views import to_comparable_json
from judge_client._files import pulled

from .. import _files
from .._contract.operation import is_judge_id
from .._errors import CannotRun
from ._store import Document, Saved, Versions, with_flag


@runtime_checkable
class Model(Protocol):
    """A model of the client's, which may come from a vendored copy."""

    def to_dict(self) -> dict[str, Any]: ...


Source = str | os.PathLike[str] | Mapping[str, Any] | Model

_FLAGS = ("is_latest", "is_production")


def load(data: Iterable[Source] | Source) -> dict[str, Versions]:
    """Return the judges by id. Each document is one version of a judge."""
    sources = [data] if isinstance(data, str | os.PathLike | Mapping | Model) else data
    judges: dict[str, Versions] = {}
    for name, saved in _each(sources):
        history = judges.setdefault(saved.judge["id"].lower(), {})
        earlier = history.get(saved.version, saved)
        flags = {flag: _has(saved, flag) or _has(earlier, flag) for flag in _FLAGS}
        document = saved.changed(**flags).document
        if not _is_same_content(document, earlier.changed(**flags).document):
            raise CannotRun(
                f"{name} and an earlier one hold different content for version "
                "{}.{} of judge {}; pass only one".format(*saved.version, saved.judge["id"])
            )
        history[saved.version] = Saved(document, saved.files or earlier.files)
    return {judge_id: _settled(history) for judge_id, history in judges.items()}


def _is_same_content(one: Document, other: Document) -> bool:
    """Return whether two documents mean the same. `pull` sorts sets, and `get --json` does not."""
    models = [LookupResponse.from_dict(each, strict=False) for each in (one, other)]
    return bool(to_comparable_json(models[0]) == to_comparable_json(models[1]))


def _has(saved: Saved, flag: str) -> bool:
    return saved.judge.get(flag) is True


def _settled(history: Versions) -> Versions:
    """Files saved on different days may each claim a flag. The highest claimant keeps it."""
    history = dict(sorted(history.items()))
    for flag, fallback in ("is_latest", max(history)), ("is_production", None):
        claimants = [version for version, saved in history.items() if _has(saved, flag)]
        history = with_flag(history, flag, max(claimants, default=fallback))
    return history


def _each(sources: Iterable[Source]) -> Iterator[tuple[str, Saved]]:
    for index, source in enumerate(sources):
        if isinstance(source, Model):
            yield f"data[{index}]", Saved(_read(f"data[{index}]", source.to_dict()))
        elif isinstance(source, Mapping):
            yield f"data[{index}]", Saved(_read(f"data[{index}]", source))
        elif os.path.isdir(source):
            yield from _pulled(Path(source))
        else:
            name = repr(str(source))
            yield name, Saved(_read(name, _files.read(Path(source))))


def _pulled(folder: Path) -> Iterator[tuple[str, Saved]]:
    for path in pulled.required_files(folder).values():
        name = repr(str(path))
        source = pulled.read_source(pulled.source_folder(path))
        yield name, Saved(_read(name, _files.read(path)), source or None)


def _read(name: str, data: bytes | Mapping[str, Any]) -> Document:
    """Read as leniently as the client reads a saved file, so that whatever it saved is served."""
    try:
        response = LookupResponse.from_dict(
            json.loads(data) if isinstance(data, bytes) else data, strict=False
        )
        document: Document = json.loads(json.dumps(response.to_dict(), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise CannotRun(f"{name} is not a saved Get judge response: {reason}") from None
    if not is_judge_id(document["judge"]["id"]):
        raise CannotRun(f"{name}: judge.id is not a UUID, so no request could ask for it")
    if isinstance(definition := document["judge"].get("definition"), dict):
        definition.pop("code_url", None)
    return document
