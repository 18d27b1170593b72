"""The text that `diff` and `check` print: nothing, if two versions have the same content."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

from .. import _api, _content
from .._files.folders import Files
from .._files.pulled import Snapshot
from ..models import UNSET
from .line_diff import unified

_MAX_DIFF_LINES = 200_000


def differences(old: Snapshot, new: Snapshot, show_secrets: bool) -> Iterator[str]:
    settings = [_content.settings_of(each.response.judge) for each in (old, new)]
    shown = settings if show_secrets else map(_api.masked, settings)
    yield from _changes("", *settings, *shown)
    yield from _source_changes(old.source or {}, new.source or {})


def _changes(path: str, old: Any, new: Any, old_shown: Any, new_shown: Any) -> Iterator[str]:
    """Compare `old` with `new`, but print from the shown copies, in which secrets may be masked."""
    values = old, new, old_shown, new_shown
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{path}.{key}".lstrip("."), *(v.get(key, UNSET) for v in values))
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            items = (value[index] if index < len(value) else UNSET for value in values)
            yield from _changes(f"{path}[{index}]", *items)
    elif not _content.is_same(old, new):
        texts = isinstance(old, str) and isinstance(new, str)
        if texts and old_shown == new_shown:
            yield f"{path}: changed (masked)"
        elif texts and (path == "definition.prompt" or "\n" in old + new):
            yield from _text_changes(path, old_shown, new_shown)
        else:
            yield f"{path}: {_json(old_shown)} -> {_json(new_shown)}"


def _source_changes(old: Files, new: Files) -> Iterator[str]:
    for name in sorted({*old, *new}):
        label = f"bundle/{name}"
        if name not in old or name not in new:
            yield f"{label}: {'added' if name in new else 'removed'}"
        elif (before := _as_committed(old[name])) != (after := _as_committed(new[name])):
            texts = (content.decode(errors="replace") for content in (before, after))
            yield from _text_changes(label, *texts)


def _as_committed(content: bytes) -> bytes:
    """git and editors change these in a text file, and Python runs it all the same."""
    if b"\0" in content:
        return content
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _text_changes(label: str, old: str, new: str) -> Iterator[str]:
    yield f"{label}: changed"
    if old.count("\n") + new.count("\n") <= _MAX_DIFF_LINES and "\0" not in old + new:
        yield from unified(label, old.split("\n"), new.split("\n"))


def _json(value: Any) -> str:
    return "(absent)" if value is UNSET else json.dumps(value, ensure_ascii=False)
