# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

ScorerType: TypeAlias = Literal["example", "trace"]
"""What a Code judge takes as its input."""
