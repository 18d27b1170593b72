# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_integer, as_object
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class ExactVersion(JsonObject):
    """A version by its two numbers."""

    major: int = field(metadata={"minimum": 0, "maximum": 9007199254740991})
    minor: int = field(metadata={"minimum": 0, "maximum": 9007199254740991})

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.major = as_integer(rest.pop("major"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("major", error, data)
        try:
            self.minor = as_integer(rest.pop("minor"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("minor", error, data)
        self._unknown = rest or None
        return self
