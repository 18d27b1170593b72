# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_boolean, as_object, as_string, as_tag, located, new_instance
from .webhook_config import WebhookConfig


@define(kw_only=True, repr=False, eq=False)
class WebhookAction(JsonObject):
    """Calls a URL."""

    id: str
    enabled: bool
    type: Literal["webhook"] = "webhook"
    config: WebhookConfig
    """The URL to call, and the secret that goes with the call."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = text if type(text := rest.pop(key := "id")) is str else as_string(text)
            self.enabled = as_boolean(rest.pop(key := "enabled"))
            self.type = as_tag(rest.pop(key := "type"), "webhook")
            self.config = WebhookConfig.from_dict(rest.pop(key := "config"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
