# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from .any_condition import AnyCondition
from .binary_condition import BinaryCondition
from .categorical_condition import CategoricalCondition
from .numeric_condition import NumericCondition
from .unknown_condition import UnknownCondition

Condition: TypeAlias = (
    AnyCondition | BinaryCondition | CategoricalCondition | NumericCondition | UnknownCondition
)
"""Which results set off an action group."""

_VARIANTS: dict[str, Callable[[Any], Condition]] = {
    "any": AnyCondition._decode,
    "binary": BinaryCondition._decode,
    "categorical": CategoricalCondition._decode,
    "numeric": NumericCondition._decode,
}


def decode_condition(data: Any) -> Condition:
    """Decode the variant that the tag selects, or keep the data as `UnknownCondition`."""
    try:
        decode = _VARIANTS[data["kind"]]
    except (KeyError, TypeError):
        # This also words the error if the tag is missing or the data is no object.
        decode = UnknownCondition._decode
    return decode(data)
