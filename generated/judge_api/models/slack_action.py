# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, Self

from attrs import define

from ..decoders import as_boolean, as_object, as_string, as_tag
from ..errors import DecodeError
from ..types import JsonObject, new_instance
from .slack_config import SlackConfig


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class SlackAction(JsonObject):
    """Posts to Slack."""

    id: str
    enabled: bool
    type: Literal["slack"] = "slack"
    config: SlackConfig
    """Where to post, and what. Every field may be absent."""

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
            self.enabled = as_boolean(rest.pop("enabled"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("enabled", error, data)
        try:
            self.type = as_tag(rest.pop("type"), "slack")
        except (KeyError, DecodeError) as error:
            self._keep_broken("type", error, data)
        try:
            self.config = SlackConfig._decode(rest.pop("config"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("config", error, data)
        self._unknown = rest or None
        return self
