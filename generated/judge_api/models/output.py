# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_object, as_string, located


@define(kw_only=True, repr=False, eq=False)
class Output(JsonObject):
    """A label that the judge can give."""

    behavior_id: str
    name: str
    description: str

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = cls.__new__(cls)
        rest = as_object(data)
        try:
            self.behavior_id = as_string(rest.pop(key := "behavior_id"))
            self.name = as_string(rest.pop(key := "name"))
            self.description = as_string(rest.pop(key := "description"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
