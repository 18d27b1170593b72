# Generated from the OpenAPI spec by `make generate`. Do not edit.

from typing import Literal, TypeAlias

Operator: TypeAlias = Literal["lt", "lte", "eq", "gte", "gt"]
"""A comparison of two numbers."""
