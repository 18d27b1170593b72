# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define, field

from ..errors import DecodeError
from ..types import (
    JsonObject,
    as_boolean,
    as_integer,
    as_list,
    as_object,
    as_string,
    located,
    new_instance,
)
from .action import Action, decode_action
from .condition import Condition, decode_condition
from .frequency import Frequency


@define(kw_only=True, repr=False, eq=False)
class ActionGroup(JsonObject):
    """Actions that share a condition and a rate."""

    id: str
    name: str
    """May be empty, and the group is then shown by its position."""
    enabled: bool
    environment_names: list[str]
    """Where the group applies. Empty means everywhere."""
    when: Condition
    """Which results set off an action group."""
    frequency: Frequency
    """A number of results within a window of time."""
    cooldown_seconds: int = field(metadata={"minimum": 0, "maximum": 9007199254740991})
    actions: list[Action]

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = text if type(text := rest.pop(key := "id")) is str else as_string(text)
            self.name = text if type(text := rest.pop(key := "name")) is str else as_string(text)
            self.enabled = as_boolean(rest.pop(key := "enabled"))
            self.environment_names = as_list(rest.pop(key := "environment_names"), as_string)
            self.when = decode_condition(rest.pop(key := "when"))
            self.frequency = Frequency.from_dict(rest.pop(key := "frequency"))
            self.cooldown_seconds = as_integer(rest.pop(key := "cooldown_seconds"))
            self.actions = as_list(rest.pop(key := "actions"), decode_action)
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
