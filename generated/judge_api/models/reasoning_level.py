# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

ReasoningLevel: TypeAlias = Literal["lite", "normal", "high"]
"""How much reasoning an Agent judge spends."""
