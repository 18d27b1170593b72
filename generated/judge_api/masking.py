# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Replaces secrets with masks, and recognises masks. Every mask is a URI, as the spec may ask."""

import hashlib
import re
from typing import Any, Final

from .recognition import (
    SENSITIVE,
    Place,
    Secrecy,
    holds_a_key,
    holds_api_key,
    is_named_as_url,
    is_pin,
    may_grant_access,
)

MASK: Final = "redacted:***"
"""Stands in for a secret. It has no fingerprint, since people choose secrets that can be guessed."""

_FINGERPRINT_LENGTH: Final = 4
_OUTERMOST: Final = Place()

# These are not compiled here, since a plain lookup needs none of them.
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,30}://"
_URL_IN_A_TEXT = rf'{_SCHEME}[^\s"]+'
_HOST_OF_A_URL = rf"\s*{_SCHEME}(?:[^/?#\\]*@)?([\w.-]{{1,253}})(?::\d*)?(?:[/?#]|\s*$)"
_SERVICE_IN_A_HOST = (
    r"^\d+(\.\d+){3}$"  # An IP address.
    r"|(?<![^.])[^.]+\.(ac|co|com|edu|gov|net|org)\.[a-z]{2}$"  # Such as example.co.uk.
    r"|(?<![^.])[^.]+(\.[^.]+)?$"
)
_ANY_MASK = r"redacted:(?:[\w.-]{1,253}/)?\*\*\*(?:#[0-9a-f]{4})?"
# Saved files may also hold a URL in which only the login and the query are masked. The groups are
# the scheme, the login, the host with the path, and the query.
_PARTS_OF_A_URL = r"(?s)([^/?#@]*//|)([^/?#]*@)?([^?#]*)([?#].+)?"


def masked_url(url: str) -> str:
    """Return a mask such as `redacted:slack.com/***#1f3a`, with the service and a fingerprint.

    The fingerprint shows that a URL has changed, and is too short to recover a token from. A text
    that names no service gets the fingerprint alone, as in `redacted:***#1f3a`.
    """
    if not url or re.fullmatch(_ANY_MASK, url):
        return url
    fingerprint = hashlib.sha256(url.encode(errors="replace")).hexdigest()[:_FINGERPRINT_LENGTH]
    host = re.match(_HOST_OF_A_URL, url)
    service = host and re.search(_SERVICE_IN_A_HOST, host[1].lower().rstrip("."))
    if not service:
        return f"{MASK}#{fingerprint}"
    return f"redacted:{service[0]}/***#{fingerprint}"


def with_urls_masked(text: str) -> str:
    """Return a text in which each URL is masked."""
    return re.sub(_URL_IN_A_TEXT, lambda url: masked_url(url[0]), text)


def masked_secret(value: Any, is_url: bool = False) -> Any:
    """Return the masked JSON of a field that is known to be secret."""
    if type(value) in (int, float):
        return MASK  # A secret of the wrong type is still a secret.
    if isinstance(value, list):
        return [masked_secret(item, is_url) for item in value]
    if is_url and isinstance(value, str):
        return masked_url(value)
    return _with_all_texts_masked(value)


def masked_by_name(value: Any, place: Place = _OUTERMOST, api_key: str = "") -> Any:
    """Return the masked JSON of a field that the spec lacks. Names and shapes tell what is secret."""
    if place.name in SENSITIVE:
        return masked_secret(value)
    if place.secrecy is Secrecy.PASSWORDS:
        return _with_all_texts_masked(value)  # `max_tokens` keeps its number.
    if isinstance(value, dict):
        return {key: masked_by_name(item, place.field(key), api_key) for key, item in value.items()}
    if isinstance(value, list):
        return [masked_by_name(item, place, api_key) for item in value]
    if not isinstance(value, str):
        return value
    if place.secrecy is Secrecy.ALL_TEXTS:
        # A PIN could be guessed from a fingerprint.
        return MASK if is_pin(value, place.name) else masked_url(value)
    # In a field that is named as a URL, any text is one, however badly it was pasted.
    if is_named_as_url(place.name) or re.match(rf"\s*{_SCHEME}", value):
        return masked_url(value)
    # What lies in a URL goes with that URL, and is no reason to hide the sentence around it.
    around_urls = re.sub(_URL_IN_A_TEXT, " ", value)
    if holds_api_key(around_urls, api_key) or holds_a_key(around_urls, place):
        return masked_url(value)
    return with_urls_masked(value)


def masked_unmarked(text: str, place: Place, needs_a_mark: bool, api_key: str) -> str:
    """Return the mask of a string that the spec describes, but gives no `x-sensitive` mark."""
    as_if_unknown: str = masked_by_name(text, place, api_key)
    if needs_a_mark:
        return as_if_unknown if has_mask_inside(as_if_unknown) else masked_url(text)
    if is_mask(as_if_unknown) or holds_api_key(text, api_key) or holds_a_key(text, _OUTERMOST):
        return as_if_unknown
    if any(map(may_grant_access, re.findall(_URL_IN_A_TEXT, text))):
        return as_if_unknown
    return text  # A sentence keeps its plain links, as a prompt does.


def is_mask(text: str, name: str = "") -> bool:
    """Return whether a saved text is a mask. `name` is that of the field that holds it."""
    if re.fullmatch(_ANY_MASK, text):
        return True
    is_url = is_named_as_url(name) or re.fullmatch(rf"\s*{_SCHEME}\S*", text) is not None
    return is_url and (text.endswith("?***") or "***@" in text)


def has_mask_inside(text: str) -> bool:
    """Return whether a part of a text is a mask, as after `with_urls_masked`."""
    return re.search(_ANY_MASK, text) is not None


def is_mask_of(mask: str, text: str) -> bool:
    """Return whether a saved text is the other text with its URLs masked, by any release."""
    if mask in (masked_url(text), with_urls_masked(text)):
        return True
    parts = re.fullmatch(_PARTS_OF_A_URL, text.rstrip())
    if parts is None or "***" not in mask:
        return False
    scheme, login, location, query = parts.groups()
    return mask.rstrip() == f"{scheme}{'***@' if login else ''}{location}{'?***' if query else ''}"


def _with_all_texts_masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_all_texts_masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_all_texts_masked(item) for item in value]
    return MASK if isinstance(value, str) else value
