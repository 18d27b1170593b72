# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_number, as_object, as_string, as_tag, located, new_instance
from .operator import Operator


@define(kw_only=True, repr=False, eq=False)
class NumericCondition(JsonObject):
    """Holds when the score compares with `value` as `operator` says."""

    kind: Literal["numeric"] = "numeric"
    operator: Operator | str
    """A comparison of two numbers."""
    value: float

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.kind = as_tag(rest.pop(key := "kind"), "numeric")
            self.operator = (
                text if type(text := rest.pop(key := "operator")) is str else as_string(text)
            )
            self.value = as_number(rest.pop(key := "value"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
