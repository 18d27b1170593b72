# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

EvaluationMode: TypeAlias = Literal["continuous", "on_demand"]
"""Whether online evaluation runs by itself or waits to be asked."""
