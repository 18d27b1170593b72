"""Mask secrets in text that is about to be shown.

Reports quote no value of a response. But they do quote field names and tags, and a faulty server
could put a secret there. This is the last guard against that.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from judge_api.recognition import MASKS_UNKNOWN
from judge_client._redaction import redact

from .document import walk_objects
from .json_values import walk_json
from .operation import RESPONSE, error_schema, is_judge_id
from .schema import Schema, all_schemas

# A piece of a URL that may be a token. A plain word, such as "production", is none.
_TOKEN = re.compile(r"(?=.*\d).{8,}|.{20,}")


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
            for name, field in schema.fields.items():
                if _is_secret(field) and field.get("x-mask") != "url":
                    names.add(name)
    return names


SECRET_FIELDS = _secret_field_names()
"""Names that mark a secret wherever they stand. `url` is none, as error bodies may use it too."""


def secrets_in(document: Any) -> Iterator[str]:
    """Yield every string that stands under a secret field's name, and every webhook's URL."""
    for steps, value in walk_json(document):
        if isinstance(value, str) and value and not SECRET_FIELDS.isdisjoint(steps):
            yield value
    for node in walk_objects(RESPONSE, document):
        for name, field in node.schema.fields.items():
            value = node.value.get(name)
            if field.get("x-mask") == "url" and isinstance(value, str) and "/" in value:
                yield value


def _unmarked_texts(schema: Schema, value: Any) -> Iterator[str]:
    """Yield every string in a value that the spec neither lists nor marks harmless, nor a tag."""
    is_harmless = False in schema.narrow(value).values_of("x-sensitive")
    if isinstance(value, str) and not is_harmless and not schema.literals:
        yield value
    elif isinstance(value, list) and not is_harmless:
        for index, item in enumerate(value):
            yield from _unmarked_texts(schema.narrow(value).item(index), item)
    elif isinstance(value, dict):
        narrowed = schema.narrow(value)
        for name, item in value.items():
            if name != schema.tag_field:
                yield from _unmarked_texts(narrowed.field(name), item)


def _possible_tokens_in(document: Any) -> Iterator[str]:
    """Yield what may be a token among the texts that `x-mask: unknown` makes secret.

    Masking a plain word or a judge's id would spoil the report's own text.
    """
    for node in walk_objects(RESPONSE, document):
        for name in MASKS_UNKNOWN.intersection(node.value):
            for text in _unmarked_texts(node.schema.field(name), node.value[name]):
                if _TOKEN.fullmatch(text) and not is_judge_id(text):
                    yield text


class Secrets:
    """The secrets that were given, and those that documents have shown."""

    def __init__(self, *known: str) -> None:
        self._values = set(known)

    def learn(self, document: Any) -> set[str]:
        """Remember and return a document's secrets, even where their fields are invalid."""
        found = set(secrets_in(document))
        for value in found:
            self._values.add(value)
            if "/" in value:  # A URL's signature or token is a secret by itself too.
                pieces = map(unquote, re.split(r"[/?#&=.:@]", value))
                self._values.update(piece for piece in pieces if _TOKEN.fullmatch(piece))
        # These are masked but not returned, since an error that holds one proves no leak.
        self._values.update(_possible_tokens_in(document))
        return found

    def mask(self, text: str) -> str:
        return redact(text, self._values)
