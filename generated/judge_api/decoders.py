# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""One function for each JSON type. Each checks a value and returns it, or raises `DecodeError`."""

import itertools
import math
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, Final, NamedTuple, TypeVar

from .errors import DecodeError, located

T = TypeVar("T")

IS_STRICT: Final = ContextVar("is_strict", default=True)
"""False while a model may keep a broken field. It is read only after a field has failed."""

_JSON_TYPES: Final = {
    type(None): "null",
    bool: "boolean",
    str: "string",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
    Mapping: "object",
}


def _json_type(value: object) -> str:
    if name := _JSON_TYPES.get(type(value)):
        return name
    for python_type, name in _JSON_TYPES.items():
        if isinstance(value, python_type):
            return name
    return type(value).__name__


def _wrong_type(value: object, expected: str) -> DecodeError:
    return DecodeError(f"expected {expected}, got {_json_type(value)}")


def as_any(value: object) -> Any:
    return value


def as_object(value: object) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    raise _wrong_type(value, "object")


def as_string(value: object) -> str:
    if isinstance(value, str):
        return value
    raise _wrong_type(value, "string")


def as_boolean(value: object) -> bool:
    if value is True or value is False:
        return value
    raise _wrong_type(value, "boolean")


def as_null(value: object) -> Any:
    if value is not None:
        raise _wrong_type(value, "null")


def as_number(value: object) -> float:
    if type(value) is int:
        return value
    if not isinstance(value, float):
        raise _wrong_type(value, "number")
    if not math.isfinite(value):
        raise DecodeError("expected number, got NaN or infinity")
    return value


def as_integer(value: object) -> int:
    if type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    raise _wrong_type(value, "integer")


def as_string_literal(value: object) -> Any:
    """The same check as `as_string`. Its result is `Any`, so that a `Literal` field takes it."""
    return as_string(value)


def as_integer_literal(value: object) -> Any:
    return as_integer(value)


def as_tag(value: object, tag: T) -> T:
    if value == tag:
        return tag
    raise DecodeError(f"expected the tag {tag!r}, got a different value ({_json_type(value)})")


def as_list(value: object, decode: Callable[[Any], T]) -> list[T]:
    if not isinstance(value, list):
        raise _wrong_type(value, "array")
    items: list[T] = []
    try:
        for item in value:
            items.append(decode(item))
    except DecodeError as error:
        raise located(error, len(items)) from None
    return items


def as_tuple(value: object, *decoders: Callable[[Any], Any]) -> list[Any]:
    """Each item has a decoder of its own, and the last decoder takes all that remain."""
    each = itertools.chain(decoders, itertools.repeat(decoders[-1]))
    return as_list(value, lambda item: next(each)(item))


def as_map(value: object, decode: Callable[[Any], T]) -> dict[str, T]:
    items = as_object(value)
    try:
        for key, item in items.items():
            items[key] = decode(item)
    except DecodeError as error:
        raise located(error, key) from None
    return items


def as_one_of(value: object, **by_json_type: Callable[[Any], Any]) -> Any:
    """Decode a member of a union, with the decoder for the value's JSON type."""
    if decode := by_json_type.get(_json_type(value)):
        return decode(value)
    raise _wrong_type(value, " or ".join(by_json_type))


class Misfit(NamedTuple):
    """How badly an object fits a model. The smallest is the best fit."""

    has_unlisted_value: bool
    missing_fields: int
    unknown_fields: int


def as_best_fit(value: Any, *decoders: Callable[[Any], Any]) -> Any:
    """Decode a member of a union that has no tag, trying the closest member first."""
    misfits = {decode: _misfit(decode, value) for decode in decoders}
    # Enums are open, so a member with other values would take this one too. It is a last resort.
    listed = [decode for decode in decoders if not misfits[decode].has_unlisted_value]
    candidates = sorted(listed or decoders, key=misfits.__getitem__)

    errors = []
    token = IS_STRICT.set(True)  # Otherwise the first candidate would always succeed.
    try:
        for decode in candidates:
            try:
                return decode(value)
            except DecodeError as error:
                errors.append(error)
    finally:
        IS_STRICT.reset(token)
    if IS_STRICT.get():
        raise errors[0]
    return candidates[0](value)


def _misfit(decode: Callable[[Any], Any], value: Any) -> Misfit:
    model = getattr(decode, "__self__", None)
    if model is None:  # A map or a list, which loses only to a model that fits exactly.
        return Misfit(False, 0, 1)
    misfit: Misfit = model._misfit(value)
    return misfit
