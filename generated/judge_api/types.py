# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""What the models share: their base class, and one checker for each JSON type."""

import enum
import itertools
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Final, Literal, TypeVar

from attrs import NOTHING, define, field, fields

from .errors import DecodeError

T = TypeVar("T")

MASK: Final = "redacted:***"
"""Stands in for a secret. It is also a URI, so a masked response still meets the spec."""

_SENSITIVE: Final = frozenset[str](["code_url", "secret"])
# Not compiled here, as a plain lookup needs none of them.
_SOUNDS_SECRET = r"(?i)(secret|token|password|api[_-]?key|signature|authorization)$"
_URL = r"(?i)(\s*https?://)([^/?#\s]*@)?([^?#\s]*)([?#]\S+)?\s*"
# In a field that is named as a URL, any text is one, however badly it was pasted.
_ANY_URL = r"(?s)([^/?#@]*//|)([^/?#]*@)?([^?#]*)([?#].+)?"


class Unset(enum.Enum):
    """The type of `UNSET`, which marks an absent field. A null field is `None`."""

    UNSET = enum.auto()

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET

new_instance: Final = object.__new__


@define(kw_only=True, repr=False, eq=False)
class JsonObject:
    """A JSON object with known fields.

    For speed, `from_dict` sets a new model's fields without calling `__init__`, and all models
    share one `__eq__`, which attrs would otherwise compile for each on import.
    """

    _literals: ClassVar[dict[str, list[Any]]] = {}

    # None for none, since most objects have none and an empty dict would double their size.
    _unknown: dict[str, Any] | None = field(default=None, repr=False, alias="additional_properties")

    @property
    def additional_properties(self) -> dict[str, Any]:
        """The fields that the spec does not know, as they came."""
        if self._unknown is None:
            self._unknown = {}
        return self._unknown

    def to_dict(self) -> dict[str, Any]:
        """The JSON object that this stands for, secrets and unknown fields included."""
        return {key: to_json(value) for key, value in self._fields().items() if value is not UNSET}

    def _fields(self) -> dict[str, Any]:
        known = fields(type(self))[1:]
        values = {each.metadata.get("wire", each.name): getattr(self, each.name) for each in known}
        return values | (self._unknown or {})

    @classmethod
    def _misfit(cls, data: Mapping[str, Any]) -> tuple[bool, int, int]:
        """Whether a value is unlisted, how many required fields are absent, and how many are new."""
        known = {each.metadata.get("wire", each.name): each for each in fields(cls)[1:]}
        missing = [key for key in known if known[key].default is NOTHING and key not in data]
        unlisted = (data[key] not in cls._literals[key] for key in cls._literals if key in data)
        return any(unlisted), len(missing), len(data.keys() - known.keys())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, JsonObject) or type(other) is not type(self):
            return NotImplemented
        return self._fields() == other._fields()

    def __repr__(self) -> str:
        names = (attribute.name for attribute in fields(type(self)) if attribute.repr)
        shown = ", ".join(f"{name}={masked(getattr(self, name), name)!r}" for name in names)
        return f"{type(self).__name__}({shown})"


def to_json(value: Any) -> Any:
    if isinstance(value, JsonObject):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return value


def masked(value: Any, name: str = "", secret: bool = False) -> Any:
    """A copy of a JSON value without its secrets. `name` is that of the field that holds it.

    Masks the strings under fields that the spec marks or whose names suggest a credential, and
    the login and query of a URL. Going by name also covers variants that the spec does not know.
    """
    if isinstance(value, dict):
        return {
            key: masked(
                item, key, secret or key in _SENSITIVE or bool(re.search(_SOUNDS_SECRET, key))
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [masked(item, name, secret) for item in value]
    if isinstance(value, str):
        if secret:
            return MASK
        url = re.fullmatch(_ANY_URL if name.lower().endswith(("url", "urls")) else _URL, value)
        if url and (url[2] or url[4]):
            return url[1] + ("***@" if url[2] else "") + url[3] + ("?***" if url[4] else "")
    return value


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
    return _JSON_TYPES.get(type(value)) or next(
        (name for kind, name in _JSON_TYPES.items() if isinstance(value, kind)),
        type(value).__name__,
    )


def _wrong_type(value: object, expected: str) -> DecodeError:
    return DecodeError(f"expected {expected}, got {_json_type(value)}")


def located(error: KeyError | DecodeError, step: str | int) -> DecodeError:
    """Put `step` in front of the error's path. Building paths on the way out keeps success cheap."""
    if isinstance(error, KeyError):
        error = DecodeError("this required field is missing")
    error._steps.insert(0, step)
    return error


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
    if decode := by_json_type.get(_json_type(value)):
        return decode(value)
    raise _wrong_type(value, " or ".join(by_json_type))


def as_best_fit(value: Any, *decoders: Callable[[Any], Any]) -> Any:
    """For a union with no tag. The closest member is tried first, and words the error.

    A member whose enums lack one of the values is tried only if every member's do.
    """
    models = {decode: getattr(decode, "__self__", None) for decode in decoders}
    misfits = {
        each: model._misfit(value) if model else (False, 0, 1) for each, model in models.items()
    }
    listed = [decode for decode in decoders if not misfits[decode][0]]
    errors = []
    for decode in sorted(listed or decoders, key=misfits.__getitem__):
        try:
            return decode(value)
        except DecodeError as error:
            errors.append(error)
    raise errors[0]
