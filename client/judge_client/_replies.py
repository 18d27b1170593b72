"""Turns a reply into a model, or into the error that it stands for."""

import json
import math
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from . import _api
from ._errors import BY_STATUS, InvalidResponseError, StatusError, printable
from ._http import Reply
from .models import DecodeError, LookupResponse

MAX_DEPTH = 200
_MAX_TEXT = 300


def lookup_response(reply: Reply) -> LookupResponse:
    try:
        return _api.parse_response(_document(reply))
    except DecodeError as error:
        failure = InvalidResponseError(f"invalid response: {error}", error.path)
    except ValueError as error:
        failure = InvalidResponseError(f"invalid response: {error}")
    raise failure  # Outside the handlers, whose errors hold the body and its secrets.


def status_error(reply: Reply, api_key: str) -> StatusError:
    try:
        body = _document(reply)
    except ValueError:
        body = None

    def text(*keys: str) -> str | None:
        values = map(body.get, keys) if isinstance(body, dict) else ()
        found = next((value for value in values if value and isinstance(value, str)), None)
        return found and printable(found.replace(api_key, "***")[:_MAX_TEXT])

    kind = BY_STATUS.get(reply.status, StatusError)
    code, message = text("code", "error"), text("detail", "message", "error")
    return kind(reply.status, code, message, text("hint"), retry_after(reply))


def retry_after(reply: Reply) -> float | None:
    """The seconds that the server asks us to wait, given as a number or as a date."""
    value = reply.headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else float(value)
    except (ValueError, OverflowError):
        return None
    return None if math.isnan(seconds) else max(seconds, 0)


def _document(reply: Reply) -> Any:
    if reply.flaw:
        raise ValueError(reply.flaw)
    try:
        document = _DECODER.decode(reply.body.decode("utf-8-sig"))
        # Counting brackets clears most bodies without a walk.
        if reply.body.count(b"[") + reply.body.count(b"{") <= MAX_DEPTH or _shallow(document):
            return document
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"the body is not JSON: {error}") from None
    except RecursionError:
        pass
    raise ValueError(f"the body is nested more than {MAX_DEPTH} deep")


def _finite(text: str) -> float:
    if math.isfinite(number := float(text)):
        return number
    raise ValueError("the body holds NaN or Infinity, which JSON does not allow")


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def _shallow(document: Any) -> bool:
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for each in children for child in each if isinstance(child, (dict, list))]
        if not level:
            return True
    return False
