# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import JsonObject, as_list, as_object, located, new_instance
from .action_group import ActionGroup


@define(kw_only=True, repr=False, eq=False)
class ActionConfig(JsonObject):
    """What happens after the judge gives a result."""

    action_groups: list[ActionGroup]

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.action_groups = as_list(rest.pop(key := "action_groups"), ActionGroup.from_dict)
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
