# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, Self

from attrs import define

from ..decoders import as_boolean, as_object, as_tag
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class BinaryCondition(JsonObject):
    """Holds when a binary result equals `value`."""

    kind: Literal["binary"] = "binary"
    value: bool

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.kind = as_tag(rest.pop("kind"), "binary")
        except (KeyError, DecodeError) as error:
            self._keep_broken("kind", error, data)
        try:
            self.value = as_boolean(rest.pop("value"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("value", error, data)
        self._unknown = rest or None
        return self
