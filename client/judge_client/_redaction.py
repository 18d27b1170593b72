"""Takes known secrets out of a text. The client and the suite both go by these rules."""

import re
from collections.abc import Iterable, Mapping

_SHORTEST_HEADER_SECRET = 4
_SHORTEST_DISTINCT = 8
"""A shorter secret may well occur by chance inside another word."""


def sent_secrets(api_key: str, headers: Mapping[str, str]) -> list[str]:
    """Return the secrets that a lookup carries, any of which a server may echo."""
    secrets = [api_key]
    for value in headers.values():
        # A value such as "Bearer abc" has its secret last.
        parts = value, value.rpartition(" ")[2]
        secrets += [part for part in parts if len(part) >= _SHORTEST_HEADER_SECRET]
    return secrets


def redact(text: str, secrets: Iterable[str]) -> str:
    """Return the text with `***` in the place of each secret."""
    present = [secret for secret in secrets if secret in text]
    # The longest goes first, since it may contain another.
    for secret in sorted(present, key=len, reverse=True):
        pattern = re.escape(secret)
        if len(secret) < _SHORTEST_DISTINCT:
            pattern = rf"(?<!\w){pattern}(?!\w)"  # Only as a whole word.
        text = re.sub(pattern, "***", text)
    return text
