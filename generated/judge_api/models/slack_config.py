# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_list, as_object, as_string
from ..errors import DecodeError
from ..types import UNSET, JsonObject, Unset, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class SlackConfig(JsonObject):
    """Where to post, and what. Every field may be absent."""

    team_id: str | Unset = UNSET
    channel_id: str | Unset = UNSET
    message: str | Unset = UNSET
    custom_attribute_keys: list[str] | Unset = UNSET

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.team_id = as_string(rest.pop("team_id")) if "team_id" in rest else UNSET
        except (KeyError, DecodeError) as error:
            self._keep_broken("team_id", error, data)
        try:
            self.channel_id = as_string(rest.pop("channel_id")) if "channel_id" in rest else UNSET
        except (KeyError, DecodeError) as error:
            self._keep_broken("channel_id", error, data)
        try:
            self.message = as_string(rest.pop("message")) if "message" in rest else UNSET
        except (KeyError, DecodeError) as error:
            self._keep_broken("message", error, data)
        try:
            self.custom_attribute_keys = (
                as_list(rest.pop("custom_attribute_keys"), as_string)
                if "custom_attribute_keys" in rest
                else UNSET
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("custom_attribute_keys", error, data)
        self._unknown = rest or None
        return self
