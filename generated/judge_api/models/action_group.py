# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_boolean, as_integer, as_list, as_object, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance
from .action import Action, decode_action
from .condition import Condition, decode_condition
from .frequency import Frequency


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class ActionGroup(JsonObject):
    """Actions that share a condition and a rate."""

    id: str
    name: str
    """May be empty, and the group is then shown by its position."""
    enabled: bool
    environment_names: list[str] = field(metadata={"unordered": True})
    """Where the group applies. Empty means everywhere. Assumed to come in no fixed order."""
    when: Condition
    """Which results set off an action group."""
    frequency: Frequency
    """A number of results within a window of time."""
    cooldown_seconds: int = field(metadata={"minimum": 0, "maximum": 9007199254740991})
    actions: list[Action]

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            text = rest.pop("id")
            self.id = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("id", error, data)
        try:
            text = rest.pop("name")
            self.name = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("name", error, data)
        try:
            self.enabled = as_boolean(rest.pop("enabled"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("enabled", error, data)
        try:
            self.environment_names = as_list(rest.pop("environment_names"), as_string)
        except (KeyError, DecodeError) as error:
            self._keep_broken("environment_names", error, data)
        try:
            self.when = decode_condition(rest.pop("when"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("when", error, data)
        try:
            self.frequency = Frequency._decode(rest.pop("frequency"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("frequency", error, data)
        try:
            self.cooldown_seconds = as_integer(rest.pop("cooldown_seconds"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("cooldown_seconds", error, data)
        try:
            self.actions = as_list(rest.pop("actions"), decode_action)
        except (KeyError, DecodeError) as error:
            self._keep_broken("actions", error, data)
        self._unknown = rest or None
        return self
