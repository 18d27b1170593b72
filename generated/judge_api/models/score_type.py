# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

ScoreType: TypeAlias = Literal["numeric", "binary", "categorical"]
"""The kind of result that a judge gives."""
