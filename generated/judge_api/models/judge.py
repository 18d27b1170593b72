# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from .agent_judge import AgentJudge
from .code_judge import CodeJudge
from .condition_judge import ConditionJudge
from .external_judge import ExternalJudge
from .unknown_judge import UnknownJudge

Judge: TypeAlias = AgentJudge | CodeJudge | ConditionJudge | ExternalJudge | UnknownJudge
"""One version of a judge, of any type."""

_VARIANTS: dict[str, Callable[[Any], Judge]] = {
    "prompt": AgentJudge._decode,
    "custom": CodeJudge._decode,
    "deterministic": ConditionJudge._decode,
}


def decode_judge(data: Any) -> Judge:
    """Decode the variant that the tag selects, or keep the data as `UnknownJudge`."""
    if (
        isinstance(data, Mapping)
        and {"judge_type": None, "execution_mode": "external"}.items() <= data.items()
    ):
        return ExternalJudge._decode(data)
    try:
        decode = _VARIANTS[data["judge_type"]]
    except (KeyError, TypeError):
        # This also words the error if the tag is missing or the data is no object.
        decode = UnknownJudge._decode
    return decode(data)
