# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import (
    UNSET,
    JsonObject,
    Unset,
    as_boolean,
    as_object,
    as_one_of,
    as_string,
    located,
    new_instance,
)
from .exact_version import ExactVersion
from .named_version import NamedVersion


@define(kw_only=True, repr=False, eq=False)
class LookupRequest(JsonObject):
    """Which version to read, and whether to link to its source code."""

    include_code_url: bool | Unset = UNSET
    """Ask for a link to a Code judge's source bundle. Has no effect on other judges."""
    version: ExactVersion | NamedVersion | str | Unset = UNSET
    """A named version or an exact one. Left out, it means the latest."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.include_code_url = (
                as_boolean(rest.pop(key)) if (key := "include_code_url") in rest else UNSET
            )
            self.version = (
                as_one_of(rest.pop(key), string=as_string, object=ExactVersion.from_dict)
                if (key := "version") in rest
                else UNSET
            )
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
