# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_null, as_object, as_one_of, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class UnknownCondition(JsonObject):
    """A variant that the spec does not know. Its other fields are kept in
    `additional_properties`.
    """

    kind: None | str

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.kind = as_one_of(rest.pop("kind"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("kind", error, data)
        self._unknown = rest or None
        return self
