# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_object, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class WebhookConfig(JsonObject):
    """The URL to call, and the secret that goes with the call."""

    url: str = field(metadata={"mask": "url"})
    """Any part of it may be a token, as the path is for Slack."""
    secret: str = field(repr=False, metadata={"mask": "secret"})

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            text = rest.pop("url")
            self.url = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("url", error, data)
        try:
            text = rest.pop("secret")
            self.secret = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("secret", error, data)
        self._unknown = rest or None
        return self
