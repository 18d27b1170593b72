# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_object, as_string, located, new_instance


@define(kw_only=True, repr=False, eq=False)
class User(JsonObject):
    """The person who last changed a version."""

    user_id: str
    first_name: str
    last_name: str
    user_email: str

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.user_id = (
                text if type(text := rest.pop(key := "user_id")) is str else as_string(text)
            )
            self.first_name = (
                text if type(text := rest.pop(key := "first_name")) is str else as_string(text)
            )
            self.last_name = (
                text if type(text := rest.pop(key := "last_name")) is str else as_string(text)
            )
            self.user_email = (
                text if type(text := rest.pop(key := "user_email")) is str else as_string(text)
            )
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
