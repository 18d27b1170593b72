# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_object, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class User(JsonObject):
    """The person who last changed a version."""

    user_id: str
    first_name: str
    last_name: str
    user_email: str

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            text = rest.pop("user_id")
            self.user_id = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("user_id", error, data)
        try:
            text = rest.pop("first_name")
            self.first_name = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("first_name", error, data)
        try:
            text = rest.pop("last_name")
            self.last_name = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("last_name", error, data)
        try:
            text = rest.pop("user_email")
            self.user_email = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("user_email", error, data)
        self._unknown = rest or None
        return self
