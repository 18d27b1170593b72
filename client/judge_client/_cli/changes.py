"""The lines in which `diff` and `check` describe how two versions differ."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import _api, _content
from .._files.folders import Files, as_committed
from .._files.pulled import Snapshot
from ..models import UNSET, LookupResponse
from .line_diff import unified
from .summary import version_of

_MAX_DIFF_LINES = 200_000


class _Value(NamedTuple):
    """A value to compare, and the form in which it is printed, where secrets may be masked."""

    real: Any
    shown: Any

    def field(self, key: str) -> "_Value":
        return _Value(self.real.get(key, UNSET), self.shown.get(key, UNSET))

    def item(self, index: int) -> "_Value":
        if index >= len(self.real):
            return _Value(UNSET, UNSET)
        return _Value(self.real[index], self.shown[index])


def title(old: LookupResponse, new: LookupResponse) -> str:
    before, after = old.judge.to_dict(), new.judge.to_dict()
    return f"{after.get('name')}: {version_of(before)} -> {version_of(after)}"


def describe_changes(old: Snapshot, new: Snapshot, show_secrets: bool) -> list[str]:
    """Return a line for each difference in settings and source. There are none if they agree."""
    lines = list(_value_changes("", _settings(old, show_secrets), _settings(new, show_secrets)))
    lines += _source_changes(old.source or {}, new.source or {})
    return lines


def _settings(snapshot: Snapshot, show_secrets: bool) -> _Value:
    shown = snapshot if show_secrets else snapshot.masked()
    return _Value(_content.settings_of(snapshot.response), _content.settings_of(shown.response))


def _value_changes(path: str, old: _Value, new: _Value) -> Iterator[str]:
    if isinstance(old.real, dict) and isinstance(new.real, dict):
        for key in old.real | new.real:
            inner_path = f"{path}.{key}" if path else key
            yield from _value_changes(inner_path, old.field(key), new.field(key))
    elif isinstance(old.real, list) and isinstance(new.real, list):
        for index in range(max(len(old.real), len(new.real))):
            yield from _value_changes(f"{path}[{index}]", old.item(index), new.item(index))
    elif not _content.is_same(old.real, new.real) and not _one_masks_the_other(old.real, new.real):
        yield from _one_change(path, old.shown, new.shown)


def _one_masks_the_other(one: Any, other: Any) -> bool:
    """Return whether one value is a saved file's mask, and the other a value that it fits."""
    texts = [str(value) for value in (one, other) if type(value) in (str, int, float)]
    if len(texts) < 2 or texts[0] == texts[1]:
        return False
    return _api.is_mask_of(*texts) or _api.is_mask_of(*reversed(texts))


def _one_change(path: str, old: Any, new: Any) -> Iterator[str]:
    are_texts = isinstance(old, str) and isinstance(new, str)
    if are_texts and old == new:
        yield f"{path}: changed (masked)"
    elif are_texts and (path == "definition.prompt" or "\n" in old + new):
        yield f"{path}: changed"
        yield from _text_changes(path, old.split("\n"), new.split("\n"))
    else:
        yield f"{path}: {_as_json(old)} -> {_as_json(new)}"


def _source_changes(old: Files, new: Files) -> Iterator[str]:
    for name in sorted({*old, *new}):
        before, after = as_committed(old.get(name, b"")), as_committed(new.get(name, b""))
        if name not in old:
            state = "added"
        elif name not in new:
            state = "removed"
        elif before != after:
            state = "changed"
        else:
            continue
        yield f"bundle/{name}: {state}"
        is_binary = b"\0" in before or b"\0" in after
        if before != after and not is_binary:
            yield from _text_changes(f"bundle/{name}", _lines_of(before), _lines_of(after))


def _lines_of(content: bytes) -> list[str]:
    return content.decode(errors="replace").split("\n") if content else []


def _text_changes(label: str, old: list[str], new: list[str]) -> Iterator[str]:
    if len(old) + len(new) <= _MAX_DIFF_LINES:
        yield from unified(label, old, new)


def _as_json(value: Any) -> str:
    return "(absent)" if value is UNSET else json.dumps(value, ensure_ascii=False)
