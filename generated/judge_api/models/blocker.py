# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

Blocker: TypeAlias = Literal[
    "unsupported_runtime",
    "byok_enabled",
    "unsupported_judge_type",
    "unsupported_output_type",
    "missing_categorical_outputs",
    "session_scope",
]
"""An obstacle to optimistic evaluation. The vendor publishes only the names."""
