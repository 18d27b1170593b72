"""Values that fit a schema, and values on either side of its bounds."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from .._errors import CannotRun
from .json_values import format_path
from .schema import Schema

EVERY_TYPE: list[Any] = [None, True, 0, 1, 1.5, "", "true", [], [True], {}]

_MAX_DEPTH = 30
_MAX_LENGTH = 2048
_FORMATS = {
    "date-time": "2026-09-01T08:30:00Z",
    "date": "2026-09-01",
    "time": "08:30:00Z",
    "duration": "P1D",
    "email": "someone@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "uuid": "6a1f0c3e-94b2-4d78-8c05-2e7b9d41f6a3",
}


class NoExample(CannotRun):
    """No valid value can be made for a field."""


def example(schema: Schema, *steps: str | int, given: Sequence[Any] = ()) -> Any:
    """A small valid value, from `given` or the spec's examples if they fit. `steps` name it."""
    inner: NoExample | None = None
    for choice in alternatives(schema):
        try:
            for candidate in _candidates(choice, steps, given):
                if schema.allows(candidate):
                    return candidate
        except NoExample as error:
            inner = inner or error
    raise inner or NoExample(
        f"no valid value can be made for {format_path(steps)}; "
        "add `examples: [VALUE]` to its schema in the spec"
    )


def alternatives(schema: Schema) -> list[Schema]:
    """The schema once for each member that a value of it may be."""
    return [schema.along_with(member) for member in _leaves(schema)] or [schema]


def _leaves(schema: Schema) -> list[Schema]:
    """The members of a union, with nested unions opened."""
    return [
        member.along_with(leaf) for member in schema.members for leaf in _leaves(member) or [member]
    ]


def _candidates(schema: Schema, steps: Sequence[str | int], given: Sequence[Any]) -> Iterator[Any]:
    yield from given
    for listed in schema.each("examples"):
        yield from listed
    yield from (*schema.each("example"), *schema.each("default"), *schema.literals)
    text = _FORMATS.get(schema.get("format"), "example")
    yield text.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
    yield from (False, 1, *_numbers(schema), None)
    if len(steps) >= _MAX_DEPTH:
        return
    if schema.may_be("array"):
        count = schema.get("minItems", 0)
        yield [example(schema.item(index), *steps, index) for index in range(count)]
        yield schema.item(0).literals[:count]
    if schema.may_be("object"):
        yield {name: example(schema.field(name), *steps, name) for name in schema.required}


def _numbers(schema: Schema) -> list[float]:
    keywords = "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"
    bounds = [bound for keyword in keywords for bound in schema.each(keyword)]
    numbers = [bound + offset for bound in bounds for offset in (0, 1, -1)]
    for step in schema.each("multipleOf"):
        numbers += [step * (math.floor(bound / step) + n) for bound in (0, *bounds) for n in (0, 1)]
    if len(bounds) > 1 and not any(map(schema.allows, numbers)):
        numbers.append((min(bounds) + max(bounds)) / 2)
    return numbers


def edge_values(schema: Schema, valid: Any, depth: int = 2) -> Iterator[Any]:
    """Values at and just past each bound of a schema, made by varying a valid one."""
    for each in schema, *schema.members:
        yield from each.literals
        words = [value for value in each.literals if isinstance(value, str)]
        yield from (near for word in words[:1] for near in (f"{word}x", word.swapcase()))
        whole = [value for value in each.literals if type(value) is int]
        yield from [min(whole) - 1, max(whole) + 1] if whole else []
        yield from _numbers(each)
        for length in _lengths(each, "minLength", "maxLength"):
            yield str(valid).ljust(length, "x")[:length]
        if each.get("pattern") or each.get("format"):
            yield from (valid, f"~{valid}~")
    schema = schema.narrow(valid)
    if depth and isinstance(valid, list):
        item = valid[0] if valid else example(schema.item(0))
        yield from ([item] * length for length in (2, *_lengths(schema, "minItems", "maxItems")))
        yield from ([edge] for edge in edge_values(schema.item(0), item, depth - 1))
    if depth and isinstance(valid, dict):
        for name, field in schema.fields.items():
            yield {key: value for key, value in valid.items() if key != name}
            edges: list[Any] = [[[]]]  # Of the wrong type for nearly any field.
            edges += edge_values(field, valid.get(name, example(field, name)), depth - 1)
            yield from ({**valid, name: edge} for edge in edges)


def _lengths(schema: Schema, lowest: str, highest: str) -> list[int]:
    lengths = [n for low in schema.each(lowest) for n in (low, low - 1)]
    lengths += [n for high in schema.each(highest) for n in (high, high + 1)]
    return [length for length in lengths if 0 <= length <= _MAX_LENGTH]
