# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_boolean, as_object, as_one_of, as_string
from ..errors import DecodeError
from ..types import UNSET, JsonObject, Unset, new_instance
from .exact_version import ExactVersion
from .named_version import NamedVersion


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class LookupRequest(JsonObject):
    """Which version to read, and whether to link to its source code."""

    include_code_url: bool | Unset = UNSET
    """Ask for a link to a Code judge's source bundle. Has no effect on other judges."""
    version: ExactVersion | NamedVersion | str | Unset = UNSET
    """A named version or an exact one. Left out, it means the latest."""

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.include_code_url = (
                as_boolean(rest.pop("include_code_url")) if "include_code_url" in rest else UNSET
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("include_code_url", error, data)
        try:
            self.version = (
                as_one_of(rest.pop("version"), string=as_string, object=ExactVersion._decode)
                if "version" in rest
                else UNSET
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("version", error, data)
        self._unknown = rest or None
        return self
