# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define, field

from ..errors import DecodeError
from ..types import JsonObject, as_object, as_string, located, new_instance


@define(kw_only=True, repr=False, eq=False)
class WebhookConfig(JsonObject):
    """The URL to call, and the secret that goes with the call."""

    url: str
    secret: str = field(repr=False)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.url = text if type(text := rest.pop(key := "url")) is str else as_string(text)
            self.secret = (
                text if type(text := rest.pop(key := "secret")) is str else as_string(text)
            )
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
