"""Turns a reply into a model, or into the error that it stands for."""

import json
import re
from typing import Any

from .. import _api, _json
from .._errors import BY_STATUS, InvalidResponseError, StatusError, printable
from ..models import DecodeError, LookupResponse
from .attempt import Reply
from .retries import retry_after

_MAX_TEXT = 300
_MESSAGE_FIELDS = ("detail", "message", "msg", "error_description", "error", "title")
_DETAIL_FIELDS = ("detail", "details", "errors", "issues")
_URL = r"https?://[^\s\"']+"


def lookup_response(reply: Reply) -> LookupResponse:
    document = None
    try:
        document = _document(reply)
        return _api.parse_response(document)
    except DecodeError as error:
        failure = InvalidResponseError(printable(f"invalid response: {error}"), error.path)
    except ValueError as error:
        failure = InvalidResponseError(f"invalid response: {error}")
    except RecursionError:
        failure = InvalidResponseError("invalid response: it is nested too deeply for the models")
    failure.body = document
    raise failure  # Outside the handlers, whose errors hold the body and its secrets.


def status_error(reply: Reply, secrets: tuple[str, ...]) -> StatusError:
    """`secrets` are what we sent and the server may echo."""

    def shown(text: str | None) -> str | None:
        if not text:
            return None
        for secret in secrets:
            text = text.replace(secret, "***")
        return printable(re.sub(_URL, lambda url: _api.masked(url[0]), text[:4096])[:_MAX_TEXT])

    try:
        body = _document(reply)
        fields = _fields(body)
    except ValueError:
        body, fields = None, {"message": _plain_text(reply)}
    message, details = _first_text(fields, *_MESSAGE_FIELDS), _details(fields)
    error = BY_STATUS.get(reply.status, StatusError)(
        reply.status,
        shown(_first_text(fields, "code", "error")),
        shown(message or details),
        shown(_first_text(fields, "hint")),
        retry_after(reply),
    )
    error.body = body
    error._notes = list(filter(None, [shown(message and details)]))
    return error


def _document(reply: Reply) -> Any:
    if reply.cut_short:
        raise ValueError(reply.cut_short)
    return _json.parse(reply.body)


def _plain_text(reply: Reply) -> str | None:
    """A gateway's page of HTML gives no reason."""
    text = " ".join(reply.body[:4096].decode(errors="replace").split())
    return text if len(reply.body) <= _MAX_TEXT and not text.startswith(("<", "{", "[")) else None


def _fields(body: Any) -> dict[str, Any]:
    """Many servers wrap the reason, as in `{"error": {"message": ...}}`."""
    if not isinstance(body, dict):
        return {"detail": body}
    wrapped = (body[key] for key in ("error", "detail") if isinstance(body.get(key), dict))
    return {**body, **next(wrapped, {})}


def _first_text(fields: dict[str, Any], *names: str) -> str | None:
    values = map(fields.get, names)
    return next((value for value in values if value and isinstance(value, str)), None)


def _details(fields: dict[str, Any]) -> str | None:
    """What a validator says of each field. The inputs that it repeats are left out."""
    for name in (*_DETAIL_FIELDS, "message"):
        value = fields.get(name)
        if isinstance(value, list) and (texts := list(filter(None, map(_detail, value[:20])))):
            return "; ".join(texts)
        if value and isinstance(value, str) and name in _DETAIL_FIELDS[1:]:
            return value
        if value and isinstance(value, dict) and name in _DETAIL_FIELDS[1:]:
            return _detail(value) or json.dumps(_api.masked(value), ensure_ascii=False)
    return None


def _detail(item: Any) -> str | None:
    if not isinstance(item, dict):
        return item if isinstance(item, str) else None
    place = item.get("loc") or item.get("path") or item.get("field")
    place = ".".join(map(str, place)) if isinstance(place, list) else place
    text = _first_text(item, *_MESSAGE_FIELDS)
    return f"{place}: {text}" if place and text else text
