"""The text that `judge-client diff` prints: nothing, if two versions have the same content."""

import difflib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .models import UNSET, Judge

# These tell which version this is, not what it does.
_BOOKKEEPING = {
    "judge_version_id",
    "judge_major_version",
    "judge_minor_version",
    "is_latest",
    "is_production",
    "version_created_at",
    "version_updated_at",
    "updated_by",
}
_MAX_DIFF_LINES = 20_000


def content(judge: Judge) -> dict[str, Any]:
    fields = {key: value for key, value in judge.to_dict().items() if key not in _BOOKKEEPING}
    if isinstance(definition := fields.get("definition"), dict):
        fields["definition"] = {k: v for k, v in definition.items() if k not in ("id", "code_url")}
    fields.setdefault("action_config", None)  # Absent and null both mean no actions.
    return fields


def changes(path: str, old: Any, new: Any, old_shown: Any, new_shown: Any) -> Iterator[str]:
    """Compare `old` with `new`, but print from the shown copies, in which secrets may be masked."""
    values = old, new, old_shown, new_shown
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(f"{path}.{key}".lstrip("."), *(v.get(key, UNSET) for v in values))
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            items = (value[index] if index < len(value) else UNSET for value in values)
            yield from changes(f"{path}[{index}]", *items)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        texts = isinstance(old, str) and isinstance(new, str)
        if texts and old_shown == new_shown:
            yield f"{path}: changed (masked)"
        elif texts and (path == "definition.prompt" or "\n" in old + new):
            yield from _unified(path, old_shown, new_shown)
        else:
            yield f"{path}: {_json(old_shown)} -> {_json(new_shown)}"


def source_changes(old: Path, new: Path) -> Iterator[str]:
    """Compare two extracted bundles."""
    names = {p.relative_to(top) for top in (old, new) for p in top.rglob("*") if p.is_file()}
    for name in sorted(names):
        before, after = (p.read_bytes() if p.is_file() else None for p in (old / name, new / name))
        label = f"bundle/{name.as_posix()}"
        if before is None or after is None:
            yield f"{label}: {'added' if before is None else 'removed'}"
        elif before != after:
            yield from _unified(
                label, before.decode(errors="replace"), after.decode(errors="replace")
            )


def _unified(label: str, old: str, new: str) -> Iterator[str]:
    yield f"{label}: changed"
    before, after = old.split("\n"), new.split("\n")
    if len(before) + len(after) <= _MAX_DIFF_LINES and "\0" not in old + new:
        yield from difflib.unified_diff(before, after, f"a/{label}", f"b/{label}", lineterm="")


def _json(value: Any) -> str:
    return "(absent)" if value is UNSET else json.dumps(value, ensure_ascii=False)
