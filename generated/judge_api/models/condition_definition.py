# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_object, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class ConditionDefinition(JsonObject):
    """The test that a Condition judge applies."""

    id: str = field(metadata={"identifies_version": True})
    expression: Any
    """Any JSON value. The vendor publishes no grammar."""

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            text = rest.pop("id")
            self.id = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("id", error, data)
        try:
            self.expression = rest.pop("expression")
        except (KeyError, DecodeError) as error:
            self._keep_broken("expression", error, data)
        self._unknown = rest or None
        return self
