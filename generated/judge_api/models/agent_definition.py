# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Self

from attrs import define, field

from ..decoders import as_null, as_number, as_object, as_one_of, as_string
from ..errors import DecodeError
from ..types import JsonObject, new_instance
from .reasoning_level import ReasoningLevel


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class AgentDefinition(JsonObject):
    """The prompt, model and score range of an Agent judge."""

    id: str = field(metadata={"identifies_version": True})
    description: None | str
    prompt: str
    reasoning_level: ReasoningLevel | str
    """How much reasoning an Agent judge spends."""
    min_score: float
    max_score: float
    model: str
    threshold: float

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
            self.description = as_one_of(rest.pop("description"), string=as_string, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("description", error, data)
        try:
            text = rest.pop("prompt")
            self.prompt = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("prompt", error, data)
        try:
            text = rest.pop("reasoning_level")
            self.reasoning_level = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("reasoning_level", error, data)
        try:
            self.min_score = as_number(rest.pop("min_score"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("min_score", error, data)
        try:
            self.max_score = as_number(rest.pop("max_score"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("max_score", error, data)
        try:
            text = rest.pop("model")
            self.model = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("model", error, data)
        try:
            self.threshold = as_number(rest.pop("threshold"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("threshold", error, data)
        self._unknown = rest or None
        return self
