"""Settings and ids, cleaned and checked before any request. No message repeats a credential."""

import os
import re
import ssl
from uuid import UUID

import httpx

from . import _api
from ._errors import InvalidInputError

MAX_LENGTH = 4096
MAX_TIMEOUT = 86_400

_JUDGE_ID = re.compile(_api.JUDGE_ID_PATTERN)

Trust = bool | str | os.PathLike[str] | ssl.SSLContext


def _text(name: str, value: object, variable: str | None = None, default: str = "") -> str:
    """The argument, or if that is None the environment variable, trimmed."""
    if value is None and variable:
        value = os.environ.get(variable, "").strip() or default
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


def _header(name: str, value: object, variable: str) -> str:
    text = _text(name, value, variable)
    if not text.isascii() or " " in text:
        raise InvalidInputError(f"{name} ({variable}) must be ASCII, with no space inside it")
    return text


def _base_url(value: object) -> str:
    text = _text("base_url", value, "JUDGMENT_API_URL", _api.SERVER_URL)
    if "?" in text or "#" in text:
        raise InvalidInputError("base_url must not have a query or a fragment")
    url = web_url(text)
    if url is None:
        raise InvalidInputError("base_url must be an http:// or https:// URL with a valid host")
    if url.userinfo:
        raise InvalidInputError("base_url must not hold a user name or a password")
    return str(url).rstrip("/")


def web_url(text: str) -> httpx.URL | None:
    """The URL, if it is one that a request can go to."""
    try:
        url = httpx.URL(text)
        host = url.host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        return None
    usable = url.scheme in ("http", "https") and host and b"%" not in host
    return url if usable and 0 <= (url.port or 0) < 2**16 else None


def account(api_key: object, organization_id: object, base_url: object) -> _api.Client:
    return _api.Client(
        api_key=_header("api_key", api_key, "JUDGMENT_API_KEY"),
        organization_id=_header("organization_id", organization_id, "JUDGMENT_ORG_ID"),
        base_url=_base_url(base_url),
    )


def project_id(value: object) -> str:
    text = _text("project_id", value, "JUDGMENT_PROJECT_ID")
    if text in (".", ".."):
        raise InvalidInputError(f"project_id cannot be {text!r}, which would change the path")
    return text


def judge_id(value: object) -> str:
    text = _text("judge_id", value)
    if not _JUDGE_ID.fullmatch(text):
        raise InvalidInputError(
            "judge_id must be a UUID, like 5b0e7c52-8d1f-4a36-9c47-e2f1a6b3d908"
        )
    return text


def check_limits(timeout: float, max_retries: int) -> None:
    if (
        type(timeout) is bool
        or not isinstance(timeout, int | float)
        or not 0 < timeout <= MAX_TIMEOUT
    ):
        raise InvalidInputError(f"timeout must be a number of seconds above 0, up to {MAX_TIMEOUT}")
    if type(max_retries) is not int or max_retries < 0:
        raise InvalidInputError("max_retries must be a whole number, 0 or more")


def trust(verify: Trust) -> bool | ssl.SSLContext:
    if isinstance(verify, bool | ssl.SSLContext):
        return verify
    try:
        path = os.fspath(verify)
        folder = os.path.isdir(path)
        return ssl.create_default_context(
            cafile=None if folder else os.path.abspath(path), capath=path if folder else None
        )
    except (OSError, TypeError, ValueError) as error:
        raise InvalidInputError(
            f"verify: cannot load certificates from {verify!r}: {error}"
        ) from None
