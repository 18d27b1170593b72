"""Turn a parameter's value into the text of a query, header or cookie, and back."""

import json
import re
from collections.abc import Sequence
from typing import Any, Self

from attrs import frozen

from .._openapi import Place, serialization_of
from .examples import example
from .schema import Schema, node_at, schema_at

Pairs = Sequence[tuple[str, str]]
"""Names and texts, as they are sent."""

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}


@frozen
class Parameter:
    name: str
    location: str
    """One of path, query, header and cookie."""
    required: bool
    schema: Schema
    style: str
    explode: bool
    """Whether an array is sent as `a=1&a=2`, and not as `a=1,2`."""
    examples: tuple[Any, ...]

    @classmethod
    def at(cls, place: Place, header_name: str = "") -> Self:
        """Read a parameter from the spec, with OpenAPI's defaults for what it leaves out.

        A response's header is written like a parameter, but its name stands outside it.
        """
        node = node_at(place)
        if header_name:
            node = {**node, "name": header_name, "in": "header"}
        serialization = serialization_of(node)
        examples = [node["example"]] if "example" in node else []
        for named_example in node.get("examples", {}).values():
            if "value" in named_example:
                examples.append(named_example["value"])
        return cls(
            name=node["name"],
            location=node["in"],
            required=node.get("required", False),
            schema=schema_at((*place, "schema")) if "schema" in node else schema_at(),
            style=serialization["style"],
            explode=node["in"] == "query" and serialization["explode"],
            examples=tuple(examples),
        )

    @property
    def usual_value(self) -> Any:
        """A valid value. The default comes first, as that is what the client sends."""
        defaults = self.schema.values_of("default")
        return example(self.schema, self.name, given=[*defaults, *self.examples])

    def encode(self, value: Any) -> Pairs:
        """Return the names and texts to send for a value."""
        if isinstance(value, dict):
            return [(self._name_of(field), _as_text(item)) for field, item in value.items()]
        if not isinstance(value, list):
            return [(self.name, _as_text(value))]
        if self.explode:
            return [(self.name, _as_text(item)) for item in value]
        return [(self.name, self._separator.join(map(_as_text, value)))]

    def decode(self, sent: Pairs) -> list[Any]:
        """Return this parameter's values, given all that was sent in its location.

        The list is empty if it was not sent, and has several values if it was sent several times.
        """
        if self.schema.fields:
            return self._decode_object(sent)
        texts = [text for name, text in sent if self._is_named(name)]
        is_array = self.schema.may_be("array") and not self.schema.may_be("string")
        if texts and is_array:
            return [self._decode_array(texts)]
        return [_from_text(self.schema, text) for text in texts]

    def allows_text(self, text: str) -> bool:
        """Return whether a header's text spells a valid value."""
        if not self.schema.fields:
            return all(map(self.schema.allows, self.decode([(self.name, text)])))
        # An object is written as `a,1,b,2`, or exploded as `a=1,b=2`.
        words = [word.strip() for word in re.split("[,=]", text)]
        values = self._decode_object(list(zip(words[::2], words[1::2], strict=False)))
        return self.schema.allows(values[0] if values else {})

    def _decode_object(self, sent: Pairs) -> list[dict[str, Any]]:
        fields_by_name = {self._name_of(field): field for field in self.schema.fields}
        value = {}
        for name, text in sent:
            if name in fields_by_name:
                field = fields_by_name[name]
                value[field] = _from_text(self.schema.field(field), text)
        return [value] if value else []

    def _decode_array(self, texts: list[str]) -> list[Any]:
        if not self.explode:
            texts = [item.strip() for item in texts[0].split(self._separator) if texts[0]]
        return [_from_text(self.schema.item(index), text) for index, text in enumerate(texts)]

    @property
    def _separator(self) -> str:
        return _SEPARATORS.get(self.style, ",")

    def _name_of(self, field: str) -> str:
        """Return the name under which a field of an object is sent."""
        return f"{self.name}[{field}]" if self.style == "deepObject" else field

    def _is_named(self, name: str) -> bool:
        if self.location == "header":
            return name.lower() == self.name.lower()
        return name == self.name


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _from_text(schema: Schema, text: str) -> Any:
    """Return the number or boolean that the text spells, if the schema allows it. Else the text."""
    try:
        literal = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if isinstance(literal, int | float) and schema.allows(literal):
        return literal
    return text
