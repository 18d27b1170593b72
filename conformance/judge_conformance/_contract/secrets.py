"""Mask secrets in text that is about to be shown.

Reports quote no value of a response. But they do quote field names and tags, and a faulty server
could put a secret there. This is the last guard against that.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from .json_values import walk_json
from .operation import RESPONSE, error_schema
from .schema import Schema, all_schemas

SECRET_NAME = re.compile(r"(?i)secret|passw(?:or)?d|api_?key|private_?key|credential|token$")
"""Finds a field's name that suggests a secret."""

_SHORTEST_DISTINCT = 8
"""Shorter text may well occur by chance."""


def _is_secret(schema: Schema, outer: tuple[Schema, ...] = ()) -> bool:
    """Return whether a field is marked `x-sensitive`, or is a list, map or union of what is."""
    if True in schema.values_of("x-sensitive"):
        return True
    outer = (*outer, schema)
    for inner in *schema.members, schema.item(0), schema.field(""):
        # A schema may hold itself.
        if inner not in outer and _is_secret(inner, outer):
            return True
    return False


def _secret_field_names() -> set[str]:
    bodies = {RESPONSE}
    for status in range(400, 600):
        if body := error_schema(status):
            bodies.add(body)
    names = set()
    for body in bodies:
        for schema in all_schemas(body):
            names |= {name for name, field in schema.fields.items() if _is_secret(field)}
    return names


SECRET_FIELDS = _secret_field_names()


def secrets_in(document: Any) -> Iterator[str]:
    """Yield every string that stands under a secret field's name."""
    for steps, value in walk_json(document):
        if isinstance(value, str) and value and not SECRET_FIELDS.isdisjoint(steps):
            yield value


class Secrets:
    """The secrets that were given, and those that documents have shown."""

    def __init__(self, *known: str) -> None:
        self._values = set(known)

    def learn(self, document: Any) -> None:
        """Remember every string under a secret field's name, even where that field is invalid."""
        for value in secrets_in(document):
            self._values.add(value)
            # A signed URL's signature is a secret by itself too.
            for _, part in parse_qsl(value.partition("?")[2]):
                if len(part) >= _SHORTEST_DISTINCT:
                    self._values.add(part)

    def mask(self, text: str) -> str:
        present = [secret for secret in self._values if secret in text]
        # The longest goes first, since it may contain another.
        for secret in sorted(present, key=len, reverse=True):
            pattern = re.escape(secret)
            if len(secret) < _SHORTEST_DISTINCT:
                pattern = rf"(?<!\w){pattern}(?!\w)"  # Only as a whole word.
            text = re.sub(pattern, "***", text)
        return text
