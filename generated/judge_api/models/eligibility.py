# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_boolean, as_list, as_object, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance
from .blocker import Blocker


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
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
    blockers: list[Blocker | str] = field(metadata={"unordered": True})
    """What stands in the way. Assumed to come in no fixed order."""

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.supported = as_boolean(rest.pop("supported"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("supported", error, data)
        try:
            self.byok_enabled = as_boolean(rest.pop("byok_enabled"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("byok_enabled", error, data)
        try:
            self.saas_runtime = as_boolean(rest.pop("saas_runtime"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("saas_runtime", error, data)
        try:
            self.blockers = as_list(rest.pop("blockers"), as_string)
        except (KeyError, DecodeError) as error:
            self._keep_broken("blockers", error, data)
        self._unknown = rest or None
        return self
