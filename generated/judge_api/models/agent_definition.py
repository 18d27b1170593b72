# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from attrs import define

from ..errors import DecodeError
from ..types import (
    JsonObject,
    as_null,
    as_number,
    as_object,
    as_one_of,
    as_string,
    located,
    new_instance,
)
from .reasoning_level import ReasoningLevel


@define(kw_only=True, repr=False, eq=False)
class AgentDefinition(JsonObject):
    """The prompt, model and score range of an Agent judge."""

    id: str
    description: None | str
    prompt: str
    reasoning_level: ReasoningLevel | str
    """How much reasoning an Agent judge spends."""
    min_score: float
    max_score: float
    model: str
    threshold: float

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = text if type(text := rest.pop(key := "id")) is str else as_string(text)
            self.description = as_one_of(
                rest.pop(key := "description"), string=as_string, null=as_null
            )
            self.prompt = (
                text if type(text := rest.pop(key := "prompt")) is str else as_string(text)
            )
            self.reasoning_level = (
                text if type(text := rest.pop(key := "reasoning_level")) is str else as_string(text)
            )
            self.min_score = as_number(rest.pop(key := "min_score"))
            self.max_score = as_number(rest.pop(key := "max_score"))
            self.model = text if type(text := rest.pop(key := "model")) is str else as_string(text)
            self.threshold = as_number(rest.pop(key := "threshold"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
