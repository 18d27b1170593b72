"""Makes documents fit the spec, so that a spec edit needs no edit in the mock."""

import uuid
from collections.abc import Mapping
from typing import Any

from .._contract.document import mismatches, unknown_fields
from .._contract.examples import alternatives, example
from .._contract.json_values import json_type
from .._contract.schema import Schema, prefer_valid


def fitted(schema: Schema, value: Any, *steps: str | int) -> Any:
    """Bend one of the mock's own values to a schema. `steps` name the value in an error.

    Fields that the spec lacks are dropped. Whatever is missing or invalid becomes an example.
    """
    narrow = _nearest_alternative(schema, value)
    if isinstance(value, list):
        value = [fitted(narrow.item(n), item, *steps, n) for n, item in enumerate(value)]
    elif isinstance(value, dict) and narrow.fields:
        fields = {}
        for name, item in value.items():
            if narrow.field(name).places:
                fields[name] = fitted(narrow.field(name), item, *steps, name)
        for name in narrow.required:
            if name not in fields:
                fields[name] = example(narrow.field(name), *steps, name)
        value = fields
    return value if schema.allows(value) else example(schema, *steps)


def completed(schema: Schema, value: Any, defaults: Mapping[str, Any], *steps: str | int) -> Any:
    """Add the required fields that a test has left out of a value, at every depth.

    Unlike `fitted`, this keeps all that was given, so that a mistake in it can be reported.
    """
    narrow = _nearest_alternative(schema, value)
    if isinstance(value, list):
        return [
            completed(narrow.item(n), item, defaults, *steps, n) for n, item in enumerate(value)
        ]
    if not isinstance(value, dict):
        return value
    fields = dict(value)
    for name in narrow.required:
        if name not in fields:
            fields[name] = _default(narrow.field(name), name, defaults, (*steps, name))
    return {
        name: completed(narrow.field(name), item, defaults, *steps, name)
        for name, item in fields.items()
    }


def _nearest_alternative(schema: Schema, value: Any) -> Schema:
    """Return the one member of a union that a value is meant as, or the schema if it is no union.

    The value may lack fields, and its tag may be absent or one that the spec has since renamed.
    """
    of_that_type = [each for each in alternatives(schema) if each.may_be(json_type(value))]
    candidates = prefer_valid(of_that_type, value) or [schema]
    if len(candidates) == 1 or not isinstance(value, dict):
        return candidates[0]

    def distance(candidate: Schema) -> tuple[int, int]:
        listing = [name for name in value if candidate.field(name).literals]
        wrong_tags = [name for name in listing if not candidate.field(name).allows(value[name])]
        wrong = [each for each in mismatches(candidate, value) if each.keyword != "required"]
        return len(wrong_tags), len([*wrong, *unknown_fields(candidate, value)])

    return min(candidates, key=distance)


def _default(
    schema: Schema, name: str, defaults: Mapping[str, Any], steps: tuple[str | int, ...]
) -> Any:
    if schema.fields and not schema.allows(None):
        return {}  # `completed` fills it in next.
    is_an_id = name == "id" or name.endswith("_id")
    preferred = [str(uuid.uuid4())] if is_an_id else []  # No two items of a list share an id.
    if name in defaults:
        preferred.append(defaults[name])
    return example(schema, *steps, given=preferred)
