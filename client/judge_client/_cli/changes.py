"""The lines in which `diff` and `check` describe how two versions differ."""

import json
from collections.abc import Iterator
from typing import Any

from .. import _content, _differences
from .._differences import Side
from .._files.folders import Files, as_committed
from .._files.pulled import Snapshot
from ..models import UNSET, LookupResponse
from .line_diff import unified
from .saved_masks import PROMPT, WITHHELD, SavedMasks
from .summary import version_of

_MAX_DIFF_LINES = 200_000
_MAX_DIFF_BYTES = 16 * 2**20
_NO_ACTIONS = (None, UNSET)


def title(old: LookupResponse, new: LookupResponse) -> str:
    before, after = old.judge.to_dict(), _content.masked_json(new)["judge"]
    return f"{after.get('name')}: {version_of(before)} -> {version_of(after)}"


def describe_changes(old: Snapshot, new: Snapshot, show_secrets: bool) -> list[str]:
    """Return a line for each difference in settings and source. There are none if they agree."""
    old_settings, new_settings = _settings(old), _settings(new)
    old_masks, new_masks = SavedMasks(old_settings.real), SavedMasks(new_settings.real)
    lines: list[str] = []
    for path, before, after in _differences.between(old_settings, new_settings):
        if path == "action_config" and before.real in _NO_ACTIONS and after.real in _NO_ACTIONS:
            continue
        if show_secrets:
            lines += _one_change(path, before.real, after.real)
        else:
            shown_before = new_masks.withhold(before.masked, path)
            shown_after = old_masks.withhold(after.masked, path)
            lines += _one_change(path, shown_before, shown_after)
    lines += _source_changes(old.source or {}, new.source or {})
    return lines


def changed_unknown_fields(old: Snapshot, new: Snapshot) -> set[str]:
    """Return the paths of the fields that the spec lacks, and in which two versions differ."""
    changed = set()
    for difference in _differences.between(_settings(old), _settings(new)):
        changed |= _differences.outwards(f"judge.{difference.path}")
    return changed & _content.unknown_paths(old.response)


def _settings(snapshot: Snapshot) -> Side:
    real = _content.stated_settings_of(snapshot.response)
    return Side(real, _content.stated_settings_of(snapshot.masked().response))


def _one_change(path: str, old: Any, new: Any) -> Iterator[str]:
    are_texts = isinstance(old, str) and isinstance(new, str)
    if are_texts and (old == new or WITHHELD in (old, new)):
        yield f"{path}: changed (masked)"
    elif are_texts and (path == PROMPT or "\n" in old + new):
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
        if before != after and not is_binary and len(before) + len(after) <= _MAX_DIFF_BYTES:
            yield from _text_changes(f"bundle/{name}", _lines_of(before), _lines_of(after))


def _lines_of(content: bytes) -> list[str]:
    return content.decode(errors="replace").split("\n") if content else []


def _text_changes(label: str, old: list[str], new: list[str]) -> Iterator[str]:
    if len(old) + len(new) <= _MAX_DIFF_LINES:
        yield from unified(label, old, new)


def _as_json(value: Any) -> str:
    return "(absent)" if value is UNSET else json.dumps(value, ensure_ascii=False)
