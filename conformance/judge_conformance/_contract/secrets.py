"""The last guard on output. Reports avoid a response's values, but do repeat names and tags."""

import re
from typing import Any
from urllib.parse import parse_qsl

from .json_values import walk_json
from .operation import RESPONSE, error_schema
from .schema import Schema, all_schemas

_LONG = 8


def _is_secret(schema: Schema, seen: tuple[Schema, ...] = ()) -> bool:
    """Whether the mark is on the field, or on what it holds short of another object's fields."""
    inner = {*schema.members, schema.item(0), schema.field("")} - {schema, *seen}
    marked = True in schema.each("x-sensitive")
    return marked or any(_is_secret(each, (schema, *seen)) for each in inner)


SECRET_FIELDS = {
    name
    for body in {RESPONSE, *filter(None, map(error_schema, range(400, 600)))}
    for schema in all_schemas(body)
    for name, field in schema.fields.items()
    if _is_secret(field)
}


class Secrets:
    def __init__(self, *known: str) -> None:
        self._values = set(known)

    def learn(self, document: Any) -> None:
        """Remember every string under a field that the spec marks, however invalid its place."""
        for steps, value in walk_json(document):
            if isinstance(value, str) and value and not SECRET_FIELDS.isdisjoint(steps):
                query = parse_qsl(value.partition("?")[2])
                self._values.update([value], (part for _, part in query if len(part) >= _LONG))

    def mask(self, text: str) -> str:
        for secret in sorted((s for s in self._values if s in text), key=len, reverse=True):
            pattern = re.escape(secret)
            if len(secret) < _LONG:  # A short one may well be part of an innocent word.
                pattern = rf"(?<!\w){pattern}(?!\w)"
            text = re.sub(pattern, "***", text)
        return text
