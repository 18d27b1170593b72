"""Makes documents fit the spec, so that a spec edit needs no edit in the mock."""

import uuid
from collections.abc import Mapping
from typing import Any

from .._contract.document import mismatches, unknown_fields
from .._contract.examples import example
from .._contract.schema import Schema


def fitted(schema: Schema, value: Any, *steps: str | int) -> Any:
    """Bend one of the mock's own values to a schema. `steps` name the value in an error.

    Fields that the spec lacks are dropped. Whatever is missing or invalid becomes an example.
    """
    if isinstance(value, dict):
        value = _retagged(schema.narrow(value), value)
    narrow = schema.narrow(value)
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


def _retagged(union: Schema, value: dict[str, Any]) -> dict[str, Any]:
    """If the spec has renamed a tag, the fields say which variant was meant."""
    if not union.variants or union.variant_of(value):
        return value

    def distance(variant: Schema) -> int:
        return len([*mismatches(variant, value), *unknown_fields(variant, value)])

    nearest = min(union.variants, key=distance)
    return {**value, union.tag_field or "": union.tags(nearest)[0]}


def completed(schema: Schema, value: Any, defaults: Mapping[str, Any], *steps: str | int) -> Any:
    """Add the required fields that a test has left out of a value, at every depth.

    Unlike `fitted`, this keeps all that was given, so that a mistake in it can be reported.
    """
    if isinstance(value, dict):
        value = _with_inferred_tag(schema.narrow(value), value)
    narrow = schema.narrow(value)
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


def _with_inferred_tag(union: Schema, value: dict[str, Any]) -> dict[str, Any]:
    """Give a value with no tag that of the first variant which has all its fields."""
    if union.tag_field is None or union.tag_field in value:
        return value
    for variant in union.variants:
        if not any(unknown_fields(variant, value)):
            return {**value, union.tag_field: union.tags(variant)[0]}
    return value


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
