# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, Self

from attrs import define, field

from ..decoders import as_list, as_object, as_string, as_tag
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class CategoricalCondition(JsonObject):
    """Holds when the result's output name is among `values`."""

    kind: Literal["categorical"] = "categorical"
    values: list[str] = field(metadata={"unordered": True})
    """Assumed to come in no fixed order."""

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.kind = as_tag(rest.pop("kind"), "categorical")
        except (KeyError, DecodeError) as error:
            self._keep_broken("kind", error, data)
        try:
            self.values = as_list(rest.pop("values"), as_string)
        except (KeyError, DecodeError) as error:
            self._keep_broken("values", error, data)
        self._unknown = rest or None
        return self
