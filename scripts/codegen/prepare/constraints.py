"""What an option says of a value, and which of that bears on which JSON type."""

from typing import Any

from .shapes import Shape

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", list: "array", dict: "object"}


def type_of(value: Any) -> str:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return _JSON_TYPES.get(type(value), "null")


def is_of_type(value: Any, kind: str | None) -> bool:
    return kind == type_of(value) or (kind == "number" and type_of(value) == "integer")


def as_option(source: Shape, kind: str | None, enum: list[Any] | None) -> Shape:
    """Return a new option of one type, with those of the source's keywords that bear on it."""
    option = Shape(name=source.name, type=kind, enum=enum, is_const=source.is_const)
    if kind in ("object", None):
        option.properties = dict(source.properties)
        option.required = list(source.required)
        option.other_fields = source.other_fields
    if kind in ("array", None):
        option.prefix_items = list(source.prefix_items)
        option.items = source.items
    return option


def forget_constraints(shape: Shape) -> None:
    shape.declared_types = []
    shape.enum = None
    shape.is_const = False
    shape.properties = {}
    shape.required = []
    shape.other_fields = None
    shape.prefix_items = []
    shape.items = None


def say_the_same(a: Shape, b: Shape) -> bool:
    return _constraints(a) == _constraints(b)


def _constraints(option: Shape) -> tuple[object, ...]:
    of_values = option.type, option.enum, option.is_const
    of_fields = option.properties, option.required, option.other_fields
    return of_values, of_fields, option.prefix_items, option.items
