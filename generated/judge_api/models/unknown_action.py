# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import (
    UNSET,
    JsonObject,
    Unset,
    as_boolean,
    as_null,
    as_object,
    as_one_of,
    as_string,
    located,
    new_instance,
)


@define(kw_only=True, repr=False, eq=False)
class UnknownAction(JsonObject):
    """A variant that the spec does not know. Its other fields are kept in
    `additional_properties`.
    """

    id: str | Unset = UNSET
    enabled: bool | Unset = UNSET
    type: None | str

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = as_string(rest.pop(key)) if (key := "id") in rest else UNSET
            self.enabled = as_boolean(rest.pop(key)) if (key := "enabled") in rest else UNSET
            self.type = as_one_of(rest.pop(key := "type"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
