# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from .dataset_action import DatasetAction
from .email_action import EmailAction
from .run_behavior_action import RunBehaviorAction
from .slack_action import SlackAction
from .unknown_action import UnknownAction
from .webhook_action import WebhookAction

Action: TypeAlias = (
    WebhookAction | EmailAction | SlackAction | DatasetAction | RunBehaviorAction | UnknownAction
)
"""One thing that an action group does."""

_VARIANTS: dict[str, Callable[[Any], Action]] = {
    "webhook": WebhookAction._decode,
    "email": EmailAction._decode,
    "slack": SlackAction._decode,
    "dataset": DatasetAction._decode,
    "run_behavior": RunBehaviorAction._decode,
}


def decode_action(data: Any) -> Action:
    """Decode the variant that the tag selects, or keep the data as `UnknownAction`."""
    try:
        decode = _VARIANTS[data["type"]]
    except (KeyError, TypeError):
        # This also words the error if the tag is missing or the data is no object.
        decode = UnknownAction._decode
    return decode(data)
