# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_object, as_string, located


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
        self = cls.__new__(cls)
        rest = as_object(data)
        try:
            self.user_id = as_string(rest.pop(key := "user_id"))
            self.first_name = as_string(rest.pop(key := "first_name"))
            self.last_name = as_string(rest.pop(key := "last_name"))
            self.user_email = as_string(rest.pop(key := "user_email"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
