"""Settings and ids, cleaned and checked before any request. No message repeats a credential."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from uuid import UUID

import httpx

from . import _api
from ._errors import InvalidInputError

API_KEY_VARIABLE = "JUDGMENT_API_KEY"
MAX_LENGTH = 4096
MAX_TIMEOUT = 86_400

_JUDGE_ID = re.compile(_api.JUDGE_ID_PATTERN)
_HEADER_NAME = r"(?a)[\w!#$%&'*+.^`|~-]+"
_CREDENTIALS = {"authorization", _api.ORGANIZATION_HEADER.lower()}
_FRAMING = {"content-length", "content-type", "transfer-encoding", "accept-encoding"}


def _text(name: str, value: object, variable: str | None = None, default: str = "") -> str:
    """Return the argument without the space around it. For None, take the variable instead."""
    if value is None and variable:
        value = os.environ.get(variable, "").strip() or default
        name = f"{name} ({variable})" if value else name
    if not isinstance(value, str | UUID):
        raise InvalidInputError(f"{name} must be a string, not {type(value).__name__}")
    text = str(value).strip()
    if not text:
        advice = f": pass it or set {variable}" if variable else ""
        raise InvalidInputError(f"{name} is missing{advice}")
    if len(text) > MAX_LENGTH:
        raise InvalidInputError(f"{name} is longer than {MAX_LENGTH} characters")
    if not text.isprintable():
        raise InvalidInputError(f"{name} holds a line break or an invisible character")
    return text


def credential(name: str, value: object, variable: str | None = None) -> str:
    text = _text(name, value, variable)
    if not text.isascii() or " " in text:
        where = f"; see {variable}" if variable else ""
        raise InvalidInputError(f"{name} must be ASCII, with no space inside it{where}")
    return text


def server_url(name: str, value: object) -> str:
    text = _text(name, value, "JUDGMENT_API_URL", _api.SERVER_URL)
    if "?" in text or "#" in text:
        raise InvalidInputError(f"{name} must not have a query or a fragment")
    url = web_url(text)
    if url is None:
        raise InvalidInputError(f"{name} must be an http:// or https:// URL with a valid host")
    if url.userinfo:
        raise InvalidInputError(f"{name} must not hold a user name or a password")
    return str(url).rstrip("/")


def has_doubled_prefix(base_url: str) -> bool:
    """Whether a base URL ends in the /v1 with which a lookup's path begins."""
    return base_url.endswith("/v1")


def web_url(text: str, base: httpx.URL | None = None) -> httpx.URL | None:
    """Parse a URL. Returns None unless a request can go to it."""
    try:
        url = base.join(text) if base else httpx.URL(text)
        host = url.host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        return None
    if url.scheme not in ("http", "https"):
        return None
    if not host or b"%" in host:
        return None
    if url.port is not None and not 0 <= url.port < 2**16:
        return None
    return url


def account(api_key: object, organization_id: object, base_url: object) -> _api.Client:
    return _api.Client(
        api_key=credential("api_key", api_key, API_KEY_VARIABLE),
        organization_id=credential("organization_id", organization_id, "JUDGMENT_ORG_ID"),
        base_url=server_url("base_url", base_url),
    )


def project_id(value: object) -> str:
    text = _text("project_id", value, "JUDGMENT_PROJECT_ID")
    if text in (".", ".."):
        raise InvalidInputError(f"project_id cannot be {text!r}, which would change the path")
    return text


@lru_cache(maxsize=1024)  # The pattern is slow beside the rest of a cache hit.
def is_judge_id(text: str) -> bool:
    return bool(_JUDGE_ID.search(text)) and text not in (".", "..")


def judge_id(value: object) -> str:
    text = _text("judge_id", value)
    if not is_judge_id(text):
        raise InvalidInputError(
            "judge_id must be a UUID, like 5b0e7c52-8d1f-4a36-9c47-e2f1a6b3d908"
        )
    return text


def seconds(name: str, value: float) -> float:
    if type(value) is bool or not isinstance(value, int | float) or not 0 < value <= MAX_TIMEOUT:
        raise InvalidInputError(f"{name} must be a number of seconds above 0, up to {MAX_TIMEOUT}")
    return value


def count(name: str, value: int, least: int) -> int:
    if type(value) is not int or value < least:
        raise InvalidInputError(f"{name} must be a whole number, {least} or more")
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InvalidInputError(f"{name} must be True or False")
    return value


def headers(given: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InvalidInputError("headers must be a mapping of names to strings")
    for name, value in given.items():
        if not isinstance(name, str) or not re.fullmatch(_HEADER_NAME, name):
            raise InvalidInputError("headers has a name that HTTP does not allow")
        if name.lower() in _CREDENTIALS | _FRAMING:
            raise InvalidInputError(f"headers cannot hold {name}, which is set for you")
        if not isinstance(value, str) or not _api.is_header_text(value.strip()):
            raise InvalidInputError(f"the header {name} must be a string of printable ASCII")
    return {name.lower(): value.strip() for name, value in given.items()}


def check_transport(transport: object, kind: type) -> None:
    if transport is not None and not isinstance(transport, kind):
        raise InvalidInputError(f"transport must be an httpx.{kind.__name__}")
