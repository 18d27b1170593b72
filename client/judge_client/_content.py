"""The content of a version: what the judge does, apart from which version it is."""

from typing import Any

from . import _api
from .models import Judge, LookupResponse


def settings_of(response: LookupResponse) -> dict[str, Any]:
    """Return the judge's JSON, without the fields that only identify a version."""
    document = without_code_url(response.to_dict())
    for path in _api.VERSION_IDENTITY:
        _remove(document, path)
    settings: dict[str, Any] = document["judge"]
    settings.setdefault("action_config", None)  # Absent and null both mean no actions.
    return settings


def _remove(value: Any, path: tuple[str, ...]) -> None:
    """Remove the field at a path. Where the path meets a list, it goes on in every item."""
    if isinstance(value, list):
        for item in value:
            _remove(item, path)
    elif isinstance(value, dict):
        if len(path) == 1:
            value.pop(path[0], None)
        else:
            _remove(value.get(path[0]), path[1:])


def number_of(judge: Judge) -> tuple[float, float]:
    return judge.judge_major_version, judge.judge_minor_version


def without_code_url(document: dict[str, Any]) -> dict[str, Any]:
    """Remove the signed URL from a response's JSON, in place. A server may send it unasked."""
    _remove(document, ("judge", "definition", "code_url"))
    return document


def is_same(one: Any, other: Any) -> bool:
    """Compare two JSON values. Unlike in Python, 1 is not true. As in Python, 1 is 1.0."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return bool(one == other)
