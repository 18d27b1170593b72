"""Make values that fit a schema, and values on either side of its bounds.

Nothing here solves a schema. `example` tries a short list of likely values, and lets the validator
pick the first that fits. So an example is always valid, and a schema that is too particular for
the list (a pattern, say) needs `examples:` in the spec.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from .._errors import CannotRun
from .json_values import Steps, format_path
from .schema import Schema

EVERY_TYPE: list[Any] = [None, True, 0, 1, 1.5, "", "true", [], [True], {}]

_MAX_LENGTH = 2048  # A longer value would test the server's limit on requests, not the schema.
_WRONG_FOR_MOST_FIELDS: list[Any] = [[]]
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


_Enclosing = tuple[list[Schema], ...]
"""The `identity` of the schema of each value that is being made around this one."""


class NoExample(CannotRun):
    """No valid value can be made for a field."""


class _Endless(NoExample):
    """A value would have to hold another like itself, and so on for ever."""


def example(schema: Schema, *steps: str | int, given: Sequence[Any] = ()) -> Any:
    """Return a small valid value. One from `given` is preferred, and then one from the spec.

    `steps` are the path of the field that the value is for.
    """
    return _example(schema, steps, given, enclosing=())


def _example(schema: Schema, steps: Steps, given: Sequence[Any], enclosing: _Enclosing) -> Any:
    if schema.identity in enclosing:
        raise _Endless(f"no value can be made for {format_path(steps)}, since it requires itself")

    inner_errors = []
    for alternative in alternatives(schema):
        try:
            for candidate in _candidates(alternative, steps, given, (*enclosing, schema.identity)):
                if schema.allows(candidate):
                    return candidate
        except NoExample as error:
            inner_errors.append(error)
    if inner_errors:
        # It names the innermost field. That is the one to mend, unless it merely recurs.
        raise min(inner_errors, key=lambda error: isinstance(error, _Endless))
    raise NoExample(
        f"no valid value can be made for {format_path(steps)}; "
        "add `examples: [VALUE]` to its schema in the spec"
    )


def alternatives(schema: Schema) -> list[Schema]:
    """Split a union into one schema for each member. Each keeps what the union itself requires."""
    if not schema.members:
        return [schema]
    split = []
    for member in schema.members:
        for alternative in alternatives(member):  # A member may be a union too.
            split.append(schema.along_with(alternative))
    return split


def _candidates(
    schema: Schema, steps: Steps, given: Sequence[Any], enclosing: _Enclosing
) -> Iterator[Any]:
    """Yield values that may fit, the most telling first."""
    yield from given
    for examples in schema.values_of("examples"):
        yield from examples
    yield from schema.values_of("example")
    yield from schema.values_of("default")
    yield from schema.literals

    yield _likely_text(schema, steps)
    yield False
    yield 1
    yield from _numbers_near_bounds(schema)
    yield None

    def inner(inner_schema: Schema, step: str | int) -> Any:
        return _example(inner_schema, (*steps, step), (), enclosing)

    if schema.may_be("array"):
        length = schema.get("minItems", 0)
        yield [inner(schema.item(index), index) for index in range(length)]
        # With `uniqueItems`, the same example cannot stand twice.
        yield schema.item(0).literals[:length]
    if schema.may_be("object"):
        yield {name: inner(schema.field(name), name) for name in schema.required}


def _likely_text(schema: Schema, steps: Steps) -> str:
    # The vendor gives its timestamps no `format`, so only a name like `created_at` shows one.
    is_timestamp = bool(steps) and str(steps[-1]).endswith("_at")
    text_format = schema.get("format", "date-time" if is_timestamp else None)
    # The items of a list should differ, so those after the first are numbered.
    numbers = [str(step) for step in steps if isinstance(step, int) and step > 0]
    text = _FORMATS.get(text_format, "-".join(["example", *numbers]))
    long_enough = text.ljust(schema.get("minLength", 0), "x")
    return long_enough[: schema.get("maxLength")]


def _numbers_near_bounds(schema: Schema) -> list[float]:
    bounds = []
    for keyword in "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
        bounds += schema.values_of(keyword)

    numbers = []
    for bound in bounds:
        numbers += [bound, bound + 1, bound - 1]
    for step in schema.values_of("multipleOf"):
        for bound in 0, *bounds:
            multiple = math.floor(bound / step)
            numbers += [step * multiple, step * (multiple + 1)]

    # A narrow open range, such as 0 < x < 1, holds none of those.
    if len(bounds) > 1 and not any(map(schema.allows, numbers)):
        numbers.append((min(bounds) + max(bounds)) / 2)
    return numbers


def edge_values(schema: Schema, valid: Any, depth: int = 2) -> Iterator[Any]:
    """Yield values at and just past each bound of a schema, made by varying a valid value.

    Some are valid and some are not, and the caller asks the schema which. `depth` is how many
    levels of arrays and objects are varied.
    """
    for member in schema, *schema.members:
        yield from _literal_edges(member)
        yield from _numbers_near_bounds(member)
        yield from _text_edges(member, valid)
    if depth == 0:
        return
    if isinstance(valid, list):
        yield from _array_edges(schema.narrow(valid), valid, depth)
    if isinstance(valid, dict):
        yield from _object_edges(schema.narrow(valid), valid, depth)


def _literal_edges(schema: Schema) -> Iterator[Any]:
    """Yield every listed value, and a few that are nearly one of them."""
    yield from schema.literals
    words = [value for value in schema.literals if isinstance(value, str)]
    if words:
        yield f"{words[0]}x"
        yield words[0].swapcase()
    integers = [value for value in schema.literals if type(value) is int]  # Not the booleans.
    if integers:
        yield min(integers) - 1
        yield max(integers) + 1


def _text_edges(schema: Schema, valid: Any) -> Iterator[Any]:
    for length in _lengths_near_bounds(schema, "minLength", "maxLength"):
        yield str(valid).ljust(length, "x")[:length]
    if schema.get("pattern") or schema.get("format"):
        yield valid
        yield f"~{valid}~"  # A server that forgot to anchor its pattern takes this.


def _array_edges(schema: Schema, valid: list[Any], depth: int) -> Iterator[list[Any]]:
    item = valid[0] if valid else example(schema.item(0))
    yield [item, item]  # For `uniqueItems`.
    for length in _lengths_near_bounds(schema, "minItems", "maxItems"):
        yield [item] * length
    for edge in edge_values(schema.item(0), item, depth - 1):
        yield [edge]


def _object_edges(schema: Schema, valid: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    """Vary one field at a time: leave it out, give it a wrong type, and give it its own edges."""
    for name, field in schema.fields.items():
        without_field = dict(valid)
        without_field.pop(name, None)
        yield without_field
        yield valid | {name: _WRONG_FOR_MOST_FIELDS}
        value = valid[name] if name in valid else example(field, name)
        for edge in edge_values(field, value, depth - 1):
            yield valid | {name: edge}


def _lengths_near_bounds(schema: Schema, min_keyword: str, max_keyword: str) -> list[int]:
    lengths = []
    for shortest in schema.values_of(min_keyword):
        lengths += [shortest, shortest - 1]
    for longest in schema.values_of(max_keyword):
        lengths += [longest, longest + 1]
    return [length for length in lengths if 0 <= length <= _MAX_LENGTH]
