# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_list, as_object, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class RunBehaviorConfig(JsonObject):
    """The judges to run."""

    judge_ids: list[str]

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.judge_ids = as_list(rest.pop("judge_ids"), as_string)
        except (KeyError, DecodeError) as error:
            self._keep_broken("judge_ids", error, data)
        self._unknown = rest or None
        return self
