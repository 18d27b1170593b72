# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""The base class of the models, and the way in which a model keeps a broken field.

With `strict=False`, a field that fails to decode is left unset, and its error is kept beside the
model. Python calls `__getattr__` only for an unset attribute, and that raises the error. So no
attribute ever holds a value that its annotation excludes.
"""

import enum
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Final, Literal, NamedTuple, Self

from attrs import NOTHING, Attribute, define, field, fields

from .decoders import IS_STRICT, Misfit
from .errors import DecodeError, located
from .masking import masked_secret, masked_unmarked
from .recognition import Place

Steps = tuple[str | int, ...]

new_instance: Final = object.__new__

_WAY_OUT: Final = "strict=False, or --no-strict for a command, reads the rest of the response"


class Unset(enum.Enum):
    """The type of `UNSET`, which marks an absent field. A null field is `None`."""

    UNSET = enum.auto()

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET


class BrokenField(NamedTuple):
    error: DecodeError
    value: Any
    """As it came, or `UNSET` if it was missing."""

    def __repr__(self) -> str:
        return f"BrokenField({self.error})"


class _WithBrokenFields:
    """Adds a slot that attrs does not count as a field. It stays unset in a sound model."""

    __slots__ = ("_broken",)

    _broken: dict[str, BrokenField] | None

    def _set_broken(self, fields_by_key: dict[str, BrokenField]) -> None:
        """Add or replace the entries of some fields, by their names on the wire."""
        if self._broken is None:
            self._broken = {}
        self._broken.update(fields_by_key)


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class JsonObject(_WithBrokenFields):
    """A JSON object with known fields.

    For speed, `_decode` sets a new model's fields without calling `__init__`, and all models share
    one `__eq__`, which attrs would otherwise compile for each of them on import.
    """

    _literals: ClassVar[dict[str, list[Any]]] = {}
    # Whether the spec gives `additionalProperties` a schema.
    _describes_other_fields: ClassVar[bool] = False
    # Whether that schema allows a text that has no `x-sensitive` mark.
    _other_fields_are_unmarked: ClassVar[bool] = False

    # None for none, since most objects have none and an empty dict would double their size.
    _unknown: dict[str, Any] | None = field(default=None, repr=False, alias="additional_properties")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], *, strict: bool = True) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault.

        With `strict=False`, a missing or wrongly typed field raises only when you read it.
        """
        try:
            return cls._decode(data)
        except DecodeError as error:
            first_error = error
        try:
            model = cls._decode_leniently(data)
        except DecodeError as essential_error:
            raise (first_error if strict else essential_error) from None
        if strict:
            first_error.add_note(_WAY_OUT)
            raise first_error
        return model

    @property
    def additional_properties(self) -> dict[str, Any]:
        """The fields that the spec does not know, as they came."""
        if self._unknown is None:
            self._unknown = {}
        return self._unknown

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that this stands for, with its secrets and unknown fields."""
        return {key: to_json(value) for key, value in self._fields().items() if value is not UNSET}

    @classmethod
    def _decode(cls, data: Any) -> Self:
        raise NotImplementedError

    @classmethod
    def _decode_leniently(cls, data: Any) -> Self:
        token = IS_STRICT.set(False)
        try:
            model = cls._decode(data)
        finally:
            IS_STRICT.reset(token)
        # Each error has its path within its own model so far. Put the rest of the path in front.
        for steps, inner in models_in(model):
            for key, broken in list((inner._broken or {}).items()):
                inner._set_broken({key: BrokenField(located(broken.error, *steps), broken.value)})
        model._set_broken({})  # Tells `broken_fields` that it is worth looking.
        return model

    def _keep_broken(
        self, key: str, error: KeyError | DecodeError, data: Mapping[str, Any]
    ) -> None:
        """Raise the error of a field, or keep it for whoever reads that field."""
        if IS_STRICT.get():
            raise located(error, key) from None
        value = to_json(data.get(key, UNSET))
        self._set_broken({key: BrokenField(located(error, key), value)})

    def _keep_unknown(self, error: DecodeError, rest: dict[str, Any]) -> None:
        """Like `_keep_broken`, for the fields outside `properties`. They are `Any`, so they can stay."""
        if IS_STRICT.get():
            raise error from None
        key = str(error._steps[0])
        self._set_broken({key: BrokenField(located(error), rest[key])})
        self._unknown = rest

    def _fields(self) -> dict[str, Any]:
        """Every value by its name on the wire. A broken field gives its value as it came."""
        values = {}
        for key, attribute in self._attributes().items():
            try:
                values[key] = getattr(self, attribute.name)
            except DecodeError:
                values[key] = (self._broken or {})[key].value
        return values | (self._unknown or {})

    @classmethod
    @cache
    def _attributes(cls) -> "dict[str, Attribute[Any]]":
        """The spec's fields, by their names on the wire."""
        known = fields(cls)[1:]  # The first is `_unknown`.
        return {each.metadata.get("wire", each.name): each for each in known}

    @classmethod
    def _misfit(cls, data: Mapping[str, Any]) -> Misfit:
        known = cls._attributes()
        unlisted = [
            key for key in cls._literals if key in data and data[key] not in cls._literals[key]
        ]
        missing = [key for key in known if known[key].default is NOTHING and key not in data]
        return Misfit(bool(unlisted), len(missing), len(data.keys() - known.keys()))

    if not TYPE_CHECKING:  # mypy would take any attribute's name for a right one.

        def __getattr__(self, name: str) -> Any:
            if name == "_broken":
                return None
            for key, attribute in self._attributes().items():
                if attribute.name == name and key in (self._broken or ()):
                    raise located(self._broken[key].error)
            message = f"{type(self).__name__!r} object has no attribute {name!r}"
            raise AttributeError(message, name=name, obj=self)

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = {} if self._broken is None else {"_broken": self._broken}
        for attribute in fields(type(self)):
            try:
                state[attribute.name] = getattr(self, attribute.name)
            except DecodeError:
                continue  # It stays unset in the copy.
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, JsonObject) or type(other) is not type(self):
            return NotImplemented
        return self._fields() == other._fields()

    def __repr__(self) -> str:
        shown = []
        for attribute in fields(type(self)):
            if not attribute.repr:
                continue
            try:
                text = repr(_as_shown(getattr(self, attribute.name), attribute))
            except DecodeError:
                text = "<broken>"
            shown.append(f"{attribute.name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"


def _as_shown(value: Any, attribute: "Attribute[Any]") -> Any:
    """Return what a `repr` shows for a field. The fields that are always secret are left out."""
    if attribute.metadata.get("mask") == "url":
        return masked_secret(to_json(value), is_url=True)
    if "unmarked" in attribute.metadata:
        return _with_texts_masked(value, Place().field(attribute.name))
    return value


def _with_texts_masked(value: Any, place: Place) -> Any:
    if isinstance(value, list):
        return [_with_texts_masked(item, place) for item in value]
    if isinstance(value, dict):
        return {key: _with_texts_masked(item, place.field(key)) for key, item in value.items()}
    if isinstance(value, str):
        return masked_unmarked(value, place, needs_a_mark=False, api_key="")
    return value


def to_json(value: Any) -> Any:
    """Return a copy of a value, in which each model has become a dictionary."""
    if isinstance(value, JsonObject):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return value


def broken_fields(model: JsonObject) -> list[DecodeError]:
    """Return the error of every broken field in a model that came straight from `from_dict`."""
    if model._broken is None:
        return []
    errors: list[DecodeError] = []
    for _, inner in models_in(model):
        errors += [broken.error for broken in (inner._broken or {}).values()]
    return errors


def unknown_fields(model: JsonObject) -> Iterator[Steps]:
    """Yield the path of each field in a model, at any depth, that the spec does not describe."""
    for steps, inner in models_in(model):
        if not inner._describes_other_fields:
            yield from ((*steps, key) for key in inner._unknown or ())


def models_in(value: Any, *steps: str | int) -> Iterator[tuple[Steps, JsonObject]]:
    """Yield every model in a value, with the path that leads to it."""
    if isinstance(value, JsonObject):
        yield steps, value
        value = value._fields()
    if isinstance(value, dict):
        for key, item in value.items():
            yield from models_in(item, *steps, key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from models_in(item, *steps, index)
