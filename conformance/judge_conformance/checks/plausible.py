"""Values that the schema allows, and that no consumer could use."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from .._contract.document import Node
from .._contract.json_values import Steps
from .._contract.operation import definition_of
from .._contract.schema import Schema
from .._engine.exchange import Exchange, Response
from .._engine.findings import Finding, Premise
from .._engine.request import Request
from .._engine.rules import response_rule
from .._engine.settings import Target

_ISO_START = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d")
# What JavaScript makes of a value that was not meant to become text.
_ACCIDENTS = ("[object Object]", "undefined", "NaN", "Invalid Date")
# UTF-8 that was read as Latin-1 or as Windows-1252.
_GARBLED = re.compile("\u00c3[\u0080-\u00bf]|\u00e2\u20ac|\u00e2\u0080")
_NEVER_EMPTY = ("id", "judge_version_id", "behavior_id", "prompt", "model", "entrypoint_path")
_ITEM_KEYS = ("id", "behavior_id")
_READS = (
    *("supported", "blockers", "min_score", "max_score", "behavior_id", "prompt", "model"),
    *("judge.online_sampling_rate", "judge.score_type", "judge.outputs", "definition.expression"),
)


@response_rule(
    "response.plausible",
    "assumed",
    explained_by=[Premise.VALID_DOCUMENT, Premise.RIGHT_TAGS],
    can_judge=Exchange.has_fields,
    reads=_READS,
)
def plausible(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """Values make sense: unique ids, ISO 8601 timestamps, consistent flags, no JSON in a string."""
    for node in response.objects:
        for name, schema in node.schema.fields.items():
            if name in node.value:
                yield from _check_field((*node.steps, name), schema, node.value[name])
        yield from _check_order(node, "min_score", "max_score")
        yield from _check_eligibility(node)
    yield from _check_judge(response.judge)


def _check_field(steps: Steps, schema: Schema, value: Any) -> Iterator[Finding]:
    if isinstance(value, list):
        yield from _check_list(steps, schema, value)
    if not isinstance(value, str):
        return
    name = str(steps[-1])
    if name.endswith("_at") and _timestamp(value) is None:
        yield Finding.at(steps, "not an ISO 8601 timestamp")
    elif name in _NEVER_EMPTY and not value.strip():
        yield Finding.at(steps, "empty")
    elif value in _ACCIDENTS:
        yield Finding.at(steps, "a value that was turned into text by accident")
    elif _GARBLED.search(value):
        yield Finding.at(steps, "text in the wrong encoding")
    elif schema.allows({}) and _is_json(value):  # Free text, such as a prompt, may be JSON.
        yield Finding.at(steps, "JSON inside a string")


def _check_list(steps: Steps, schema: Schema, items: list[Any]) -> Iterator[Finding]:
    texts = [item for item in items if isinstance(item, str)]
    if any(map(_is_json, texts)):
        yield Finding.at(steps, "JSON inside a string")
    if schema.allows({}) or schema.item(0).is_anything:
        return  # The items have no published meaning, so a repeat may be right.
    if len(set(texts)) < len(texts):
        yield Finding.at(steps, "a value is listed twice")
    objects = [item for item in items if isinstance(item, dict)]
    for key in _ITEM_KEYS:
        ids = [item[key] for item in objects if isinstance(item.get(key), str)]
        if len(set(ids)) < len(ids):
            yield Finding.at(steps, f"two items have the same {key}")


def _check_order(node: Node, low_name: str, high_name: str) -> Iterator[Finding]:
    low, high = node.value.get(low_name), node.value.get(high_name)
    if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
        yield Finding.at((*node.steps, low_name), f"above {high_name}")


def _check_eligibility(node: Node) -> Iterator[Finding]:
    blockers = node.value.get("blockers")
    if "blockers" not in node.schema.fields or not isinstance(blockers, list):
        return
    if node.value.get("supported") is True and blockers:
        yield Finding.at((*node.steps, "supported"), "true, although there are blockers")
    if node.value.get("supported") is False and not blockers:
        yield Finding.at((*node.steps, "supported"), "false, although there are no blockers")


def _check_judge(judge: dict[str, Any]) -> Iterator[Finding]:
    rate = judge.get("online_sampling_rate")
    if isinstance(rate, int | float) and not 0 <= rate <= 100:
        text = "online_sampling_rate is not a percentage"
        yield Finding("judge.online_sampling_rate", "not a percentage", text)

    for name in "judge_major_version", "judge_minor_version":
        number = judge.get(name)
        if isinstance(number, int | float) and (number < 0 or number % 1):
            yield Finding.at(("judge", name), "a number that no request can ask for")

    created = _timestamp(judge.get("version_created_at"))
    updated = _timestamp(judge.get("version_updated_at"))
    # Two clocks may have stamped them, so only a gap of a minute counts.
    if created is not None and updated is not None and updated < created - 60:
        yield Finding.at(("judge", "version_updated_at"), "before version_created_at")

    outputs = judge.get("outputs")
    is_condition_judge = "expression" in definition_of(judge).fields
    if is_condition_judge and isinstance(outputs, list):
        text = "a Condition judge is not categorical with two outputs"
        if len(outputs) != 2:
            yield Finding("judge.outputs", "not two in a Condition judge", text)
        elif judge.get("score_type") != "categorical":
            yield Finding("judge.score_type", "not categorical in a Condition judge", text)


def _timestamp(value: Any) -> float | None:
    if not isinstance(value, str) or not _ISO_START.match(value):
        return None
    try:
        return datetime.fromisoformat(value).timestamp()
    except (ValueError, OverflowError):
        return None


def _is_json(text: str) -> bool:
    """Whether the text spells a JSON object or array."""
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
