# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define, field

from ..errors import DecodeError
from ..types import JsonObject, as_integer, as_object, located, new_instance


@define(kw_only=True, repr=False, eq=False)
class ExactVersion(JsonObject):
    """A version by its two numbers."""

    major: int = field(metadata={"minimum": 0, "maximum": 9007199254740991})
    minor: int = field(metadata={"minimum": 0, "maximum": 9007199254740991})

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.major = as_integer(rest.pop(key := "major"))
            self.minor = as_integer(rest.pop(key := "minor"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
