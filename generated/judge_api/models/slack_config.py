# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import UNSET, JsonObject, Unset, as_list, as_object, as_string, located, new_instance


@define(kw_only=True, repr=False, eq=False)
class SlackConfig(JsonObject):
    """Where to post, and what. Every field may be absent."""

    team_id: str | Unset = UNSET
    channel_id: str | Unset = UNSET
    message: str | Unset = UNSET
    custom_attribute_keys: list[str] | Unset = UNSET

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.team_id = as_string(rest.pop(key)) if (key := "team_id") in rest else UNSET
            self.channel_id = as_string(rest.pop(key)) if (key := "channel_id") in rest else UNSET
            self.message = as_string(rest.pop(key)) if (key := "message") in rest else UNSET
            self.custom_attribute_keys = (
                as_list(rest.pop(key), as_string)
                if (key := "custom_attribute_keys") in rest
                else UNSET
            )
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
