# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_boolean, as_null, as_object, as_one_of, as_string
from ..errors import DecodeError
from ..types import UNSET, JsonObject, Unset, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class UnknownAction(JsonObject):
    """A variant that the spec does not know. Its other fields are kept in
    `additional_properties`.
    """

    id: str | Unset = UNSET
    enabled: bool | Unset = UNSET
    type: None | str

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = as_string(rest.pop("id")) if "id" in rest else UNSET
        except (KeyError, DecodeError) as error:
            self._keep_broken("id", error, data)
        try:
            self.enabled = as_boolean(rest.pop("enabled")) if "enabled" in rest else UNSET
        except (KeyError, DecodeError) as error:
            self._keep_broken("enabled", error, data)
        try:
            self.type = as_one_of(rest.pop("type"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("type", error, data)
        self._unknown = rest or None
        return self
