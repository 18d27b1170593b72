# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define

from ..decoders import as_list, as_object
from ..errors import DecodeError
from ..types import JsonObject, new_instance
from .action_group import ActionGroup


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class ActionConfig(JsonObject):
    """What happens after the judge gives a result."""

    action_groups: list[ActionGroup]

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.action_groups = as_list(rest.pop("action_groups"), ActionGroup._decode)
        except (KeyError, DecodeError) as error:
            self._keep_broken("action_groups", error, data)
        self._unknown = rest or None
        return self
