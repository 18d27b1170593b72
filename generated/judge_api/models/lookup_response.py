# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_object, located, new_instance
from .eligibility import Eligibility
from .judge import Judge, decode_judge


@define(kw_only=True, repr=False, eq=False)
class LookupResponse(JsonObject):
    """One version of a judge, and whether it qualifies for optimistic evaluation."""

    optimistic_eval_eligibility: Eligibility
    """Whether the configuration qualifies for optimistic evaluation, whatever the judge's
    toggle and script. Qualifying is no promise that the feature is available, allowed or
    accurate.
    """
    judge: Judge
    """One version of a judge, of any type."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.optimistic_eval_eligibility = Eligibility.from_dict(
                rest.pop(key := "optimistic_eval_eligibility")
            )
            self.judge = decode_judge(rest.pop(key := "judge"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
