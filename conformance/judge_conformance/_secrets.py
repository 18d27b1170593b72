"""The last guard on output. Reports avoid a response's values, but do repeat names and tags."""

import re
from typing import Any
from urllib.parse import parse_qsl

from . import _spec
from ._document import everything

_FIELDS = {
    steps[-1]
    for steps, node in everything(_spec.SPEC)
    if isinstance(node, dict) and node.get("x-sensitive") is True
}
_LONG = 8


class Secrets:
    def __init__(self, *known: str) -> None:
        self._values = set(known)

    def learn(self, document: Any) -> None:
        """Remember every string under a field that the spec marks, however invalid its place."""
        for steps, value in everything(document):
            if isinstance(value, str) and value and not _FIELDS.isdisjoint(steps):
                query = parse_qsl(value.partition("?")[2])
                self._values.update([value], (part for _, part in query if len(part) >= _LONG))

    def scrub(self, text: str) -> str:
        """The text without secrets, and with its control characters escaped."""
        for secret in sorted((s for s in self._values if s in text), key=len, reverse=True):
            # A short one may well be part of an innocent word.
            pattern = (
                re.escape(secret) if len(secret) >= _LONG else rf"(?<!\w){re.escape(secret)}(?!\w)"
            )
            text = re.sub(pattern, "***", text)
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
