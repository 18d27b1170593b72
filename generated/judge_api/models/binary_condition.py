# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_boolean, as_object, as_tag, located, new_instance


@define(kw_only=True, repr=False, eq=False)
class BinaryCondition(JsonObject):
    """Holds when a binary result equals `value`."""

    kind: Literal["binary"] = "binary"
    value: bool

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.kind = as_tag(rest.pop(key := "kind"), "binary")
            self.value = as_boolean(rest.pop(key := "value"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
