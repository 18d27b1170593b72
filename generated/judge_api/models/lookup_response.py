# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_object
from ..errors import DecodeError, located
from ..types import JsonObject, new_instance
from .eligibility import Eligibility
from .judge import Judge, decode_judge


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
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
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.optimistic_eval_eligibility = Eligibility._decode(
                rest.pop("optimistic_eval_eligibility")
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("optimistic_eval_eligibility", error, data)
        try:
            self.judge = decode_judge(rest.pop("judge"))
        except (KeyError, DecodeError) as error:
            raise located(error, "judge") from None
        self._unknown = rest or None
        return self
