"""The content of a version: what the judge does, apart from which version it is."""

import os
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from . import _api, _inputs
from .models import LookupResponse


def settings_of(response: LookupResponse) -> dict[str, Any]:
    """Return the settings to compare. An absent `action_config` is null: both mean no actions."""
    return {"action_config": None} | stated_settings_of(response)


def stated_settings_of(response: LookupResponse) -> dict[str, Any]:
    """Return the judge's JSON, without the fields that only identify a version."""
    document = without_code_url(_api.to_comparable_json(response, with_identity=False))
    settings: dict[str, Any] = document["judge"]
    return settings


def without_new_fields(
    response: LookupResponse, earlier: LookupResponse
) -> tuple[LookupResponse, set[str]]:
    """Return a response without the fields that the server has gained, and the paths of those.

    A field is new if neither the spec nor the earlier response has it, in any item of a list.
    """
    seen = unknown_paths(earlier)
    document: Any = response.to_dict()
    new_fields = set()
    for steps in _api.unknown_fields(response):
        path = _path_without_indexes(steps)
        if path not in seen:
            new_fields.add(path)
            holder = reduce(getitem, steps[:-1], document)
            del holder[steps[-1]]
    return _api.parse_response(document, strict=False), new_fields


def unknown_paths(response: LookupResponse) -> set[str]:
    """Return the path of each field that the spec lacks, without the indexes of lists."""
    return set(map(_path_without_indexes, _api.unknown_fields(response)))


def _path_without_indexes(steps: tuple[str | int, ...]) -> str:
    return ".".join(step for step in steps if isinstance(step, str))


def number_of(judge: Mapping[str, Any]) -> tuple[float, float]:
    """Return the major and the minor version number in a judge's JSON."""
    return judge["judge_major_version"], judge["judge_minor_version"]


def number_text(judge: Mapping[str, Any]) -> str:
    """Return a text such as `2.10`, even for numbers that are not whole."""
    return ".".join(str(part).removesuffix(".0") for part in number_of(judge))


def is_same_version(one: LookupResponse, other: LookupResponse) -> bool:
    return number_of(one.judge.to_dict()) == number_of(other.judge.to_dict())


def masked_json(response: LookupResponse) -> dict[str, Any]:
    """Return a response's JSON as a command shows it. A command's key is the environment's."""
    api_key = os.environ.get(_inputs.API_KEY_VARIABLE, "").strip()
    document: dict[str, Any] = _api.to_masked_json(response, api_key)
    return document


def secrets_of(response: LookupResponse) -> list[str]:
    """Return each text in a response that masking would hide or change."""
    shown = set(texts_in(_api.to_masked_json(response)))
    return [text for text in texts_in(response.to_dict()) if text and text not in shown]


def texts_in(value: Any) -> Iterator[str]:
    """Yield every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def without_code_url(document: dict[str, Any]) -> dict[str, Any]:
    """Remove the signed URL from a response's JSON, in place. A server may send it unasked."""
    definition = document["judge"].get("definition")
    if isinstance(definition, dict):
        definition.pop("code_url", None)
    return document


def is_same(one: Any, other: Any) -> bool:
    """Compare two JSON values. Unlike in Python, 1 is not true. As in Python, 1 is 1.0."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return bool(one == other)
