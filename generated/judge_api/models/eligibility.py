# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_boolean, as_list, as_object, as_string, located, new_instance
from .blocker import Blocker


@define(kw_only=True, repr=False, eq=False)
class Eligibility(JsonObject):
    """Whether the configuration qualifies for optimistic evaluation, whatever the judge's
    toggle and script. Qualifying is no promise that the feature is available, allowed or
    accurate.
    """

    supported: bool
    """The verdict. It is not known to mean the same as an empty `blockers`."""
    byok_enabled: bool
    """Result of the bring-your-own-key check."""
    saas_runtime: bool
    """Result of the hosted-runtime check."""
    blockers: list[Blocker | str]
    """What stands in the way."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.supported = as_boolean(rest.pop(key := "supported"))
            self.byok_enabled = as_boolean(rest.pop(key := "byok_enabled"))
            self.saas_runtime = as_boolean(rest.pop(key := "saas_runtime"))
            self.blockers = as_list(rest.pop(key := "blockers"), as_string)
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
