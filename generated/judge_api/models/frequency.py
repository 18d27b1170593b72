# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_integer, as_object
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class Frequency(JsonObject):
    """A number of results within a window of time."""

    count: int = field(metadata={"minimum": 1, "maximum": 9007199254740991})
    window_seconds: int = field(metadata={"minimum": 1, "maximum": 9007199254740991})

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.count = as_integer(rest.pop("count"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("count", error, data)
        try:
            self.window_seconds = as_integer(rest.pop("window_seconds"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("window_seconds", error, data)
        self._unknown = rest or None
        return self
