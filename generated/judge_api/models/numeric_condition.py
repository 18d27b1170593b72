# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, Self

from attrs import define

from ..decoders import as_number, as_object, as_string, as_tag
from ..errors import DecodeError
from ..types import JsonObject, new_instance
from .operator import Operator


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class NumericCondition(JsonObject):
    """Holds when the score compares with `value` as `operator` says."""

    kind: Literal["numeric"] = "numeric"
    operator: Operator | str
    """A comparison of two numbers."""
    value: float

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.kind = as_tag(rest.pop("kind"), "numeric")
        except (KeyError, DecodeError) as error:
            self._keep_broken("kind", error, data)
        try:
            text = rest.pop("operator")
            self.operator = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("operator", error, data)
        try:
            self.value = as_number(rest.pop("value"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("value", error, data)
        self._unknown = rest or None
        return self
