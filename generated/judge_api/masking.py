# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Keeps secrets out of reprs, printed output and saved files."""

import re
from typing import Any, Final

MASK: Final = "redacted:***"
"""Stands in for a secret. It is also a URI, so a masked response still meets the spec."""

SENSITIVE: Final = frozenset[str](["code_url", "secret"])
"""The fields that the spec marks with `x-sensitive`."""

HOLDS_SECRETS: Final = frozenset[str](
    ["action_config", "action_groups", "actions", "config", "definition", "judge"]
)
"""The fields that have a marked field somewhere inside them."""

# These are not compiled here, since a plain lookup needs none of them.
_SOUNDS_SECRET = (
    r"(?i)secret(?!ar)|token(?!i[sz])|passw(or)?d|passphrase|credential|signature|authorization"
    r"|(api|private|access|signing)[_-]?key"
)
# The groups of both patterns are the scheme, the login, the host with the path, and the query.
_URL = r"(?i)(\s*[a-z][a-z0-9+.-]*://)([^/?#\s]*@)?([^?#\s]*)([?#]\S+)?\s*"
_ANY_TEXT_AS_A_URL = r"(?s)([^/?#@]*//|)([^/?#]*@)?([^?#]*)([?#].+)?"


def masked(value: Any, name: str = "", secret: bool = False) -> Any:
    """Return a copy of a JSON value without its secrets.

    Secrets are the strings under a field that the spec marks or whose name suggests a credential,
    and the login and query of a URL. Going by name also covers variants that the spec lacks.

    Args:
        name: That of the field that holds the value.
        secret: Whether the value lies inside a secret field.
    """
    if isinstance(value, dict):
        return {key: masked(item, key, secret or _is_secret(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, name, secret) for item in value]
    if isinstance(value, str):
        return MASK if secret else _masked_url(value, name)
    if name in SENSITIVE and type(value) in (int, float):
        return MASK  # A secret of the wrong type is still a secret.
    return value


def _is_secret(name: str) -> bool:
    return name in SENSITIVE or re.search(_SOUNDS_SECRET, name) is not None


def _masked_url(text: str, name: str) -> str:
    # In a field that is named as a URL, any text is one, however badly it was pasted.
    is_named_as_url = name.lower().endswith(("url", "urls"))
    match = re.fullmatch(_ANY_TEXT_AS_A_URL if is_named_as_url else _URL, text)
    if match is None:
        return text
    scheme, login, location, query = match.groups()
    if not login and not query:
        return text
    return f"{scheme}{'***@' if login else ''}{location}{'?***' if query else ''}"
