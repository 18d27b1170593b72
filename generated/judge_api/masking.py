# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Replaces secrets with masks, and recognises masks. Every mask is a URI, as the spec may ask."""

import hashlib
import re
from typing import Any, Final

MASK: Final = "redacted:***"
"""Stands in for a secret. It has no fingerprint, since people choose secrets that can be guessed."""

SENSITIVE: Final = frozenset[str](["code_url", "secret"])
"""The fields that the spec marks with `x-sensitive`, apart from those with `x-mask: url`."""

HOLDS_SECRETS: Final = frozenset[str](
    ["action_config", "action_groups", "actions", "config", "definition", "judge"]
)
"""The fields that have a marked field somewhere inside them."""

MASKS_UNKNOWN: Final = frozenset[str](["action_config"])
"""The fields with `x-mask: unknown`. Inside them, every text that the spec lacks is a secret."""

_FINGERPRINT_LENGTH: Final = 4

# These are not compiled here, since a plain lookup needs none of them.
_SOUNDS_SECRET = (
    r"(?i)secret(?!ar)|token(?!i[sz])|passw(or)?d|passphrase|credential|signature|authorization"
    r"|(api|private|access|signing)[_-]?key"
)
_SOUNDS_LIKE_A_PIN = r"(?i)(?<![a-z])(pin|pwd|pass|passcode)$"
_LONGEST_PIN: Final = 10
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


def masked_by_name(value: Any, name: str = "", masks_all: bool = False) -> Any:
    """Return the masked JSON of a field that the spec lacks, guessing by names what is secret.

    With `masks_all`, a text that no name marks as a secret is masked too, and gets a fingerprint.
    """
    if name in SENSITIVE:
        return masked_secret(value)
    if re.search(_SOUNDS_SECRET, name):
        return _with_all_texts_masked(value)  # `max_tokens` keeps its number.
    masks_all = masks_all or name in MASKS_UNKNOWN
    if isinstance(value, dict):
        return {key: masked_by_name(item, key, masks_all) for key, item in value.items()}
    if isinstance(value, list):
        return [masked_by_name(item, name, masks_all) for item in value]
    if not isinstance(value, str):
        return value
    if masks_all and 0 < len(value) <= _LONGEST_PIN and re.search(_SOUNDS_LIKE_A_PIN, name):
        return MASK  # It could be guessed from a fingerprint.
    # In a field that is named as a URL, any text is one, however badly it was pasted.
    if masks_all or _is_named_as_url(name) or re.match(rf"\s*{_SCHEME}", value):
        return masked_url(value)
    return with_urls_masked(value)


def is_mask(text: str, name: str = "") -> bool:
    """Return whether a saved text is a mask. `name` is that of the field that holds it."""
    if re.fullmatch(_ANY_MASK, text):
        return True
    is_url = _is_named_as_url(name) or re.fullmatch(rf"\s*{_SCHEME}\S*", text) is not None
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


def _is_named_as_url(name: str) -> bool:
    return name.lower().endswith(("url", "urls"))


def _with_all_texts_masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_all_texts_masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_all_texts_masked(item) for item in value]
    return MASK if isinstance(value, str) else value
