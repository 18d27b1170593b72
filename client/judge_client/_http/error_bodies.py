"""Finds the reason in an error body. The vendor documents no shape, so we read the usual ones."""

import json
from typing import Any, NamedTuple

from .. import _api

_MESSAGE_FIELDS = ("detail", "message", "msg", "error_description", "error", "title")
_DETAIL_FIELDS = ("details", "errors", "issues")
# A validator repeats what it was given under these names, and that may be a secret.
_ECHOED_FIELDS = ("found", "expected", "input", "value")
_MAX_ITEMS = 20


class Reason(NamedTuple):
    code: str | None = None
    message: str | None = None
    hint: str | None = None
    details: str | None = None


def reason_in(body: Any) -> Reason:
    fields = _unwrapped(body)
    code, hint = _first_text(fields, "code", "error"), _first_text(fields, "hint")
    message, details = _first_text(fields, *_MESSAGE_FIELDS), _details(fields)
    if message:
        return Reason(code, message, hint, details)
    return Reason(code, details or _other_fields(fields), hint)


def _unwrapped(body: Any) -> dict[str, Any]:
    """Many servers wrap the reason, as in `{"error": {"message": ...}}`."""
    if not isinstance(body, dict):
        return {"detail": body}
    for wrapper in "error", "detail":
        if isinstance(body.get(wrapper), dict):
            return {**body, **body[wrapper]}
    return body


def _first_text(fields: dict[str, Any], *names: str) -> str | None:
    for name in names:
        value = fields.get(name)
        if value and isinstance(value, str):
            return value
    return None


def _details(fields: dict[str, Any]) -> str | None:
    """Return what a validator says of each field."""
    for name in ("detail", *_DETAIL_FIELDS, "message"):
        value = fields.get(name)
        if isinstance(value, list):
            texts = [text for text in map(_detail, value[:_MAX_ITEMS]) if text]
            if texts:
                return "; ".join(texts)
        elif value and name in _DETAIL_FIELDS:
            if isinstance(value, str):
                return value
            if isinstance(value, dict):
                return _detail(value) or json.dumps(_api.masked_by_name(value), ensure_ascii=False)
    return None


def _detail(item: Any) -> str | None:
    if not isinstance(item, dict):
        return item if isinstance(item, str) else None
    text = _first_text(item, *_MESSAGE_FIELDS)
    place = item.get("loc") or item.get("path") or item.get("field")
    if isinstance(place, list):
        place = ".".join(map(str, place))
    return f"{place}: {text}" if place and text else text


def _other_fields(fields: dict[str, Any]) -> str | None:
    """For a body with no message, list its plain fields, as in `type: validation, on: body`."""
    texts = []
    for name, value in _api.masked_by_name(fields).items():
        if isinstance(value, str | int | float) and name not in (*_ECHOED_FIELDS, "code", "hint"):
            texts.append(f"{name}: {value}")
    return ", ".join(texts[:_MAX_ITEMS]) or None
