"""Says which variant a field of a response belongs to."""

from typing import Any

from .json_values import Steps
from .operation import RESPONSE
from .schema import Schema


def variant_at(document: Any, steps: Steps) -> str:
    """Return the name of the variant that a path needs to stand for one field of the spec, or "".

    `judge.definition` needs one, as each type of judge has a `definition` of its own.
    `judge.name` needs none, as all share it. Nor does `judge.definition.prompt`, which only an
    Agent judge has. Inside several unions, a path may need several names.
    """
    names = []
    schema, value = RESPONSE, document
    for depth, step in enumerate(steps):
        variant = schema.variant_of(value)
        if variant and _needs_name(schema, variant, steps[depth:]):
            names.append(variant.name)
        schema = _inside(schema.narrow(value), step)
        try:
            value = value[step]
        except (LookupError, TypeError):
            break  # The field is missing.
    return ", ".join(names)


def _needs_name(union: Schema, variant: Schema, steps: Steps) -> bool:
    """Return whether a path inside one of a union's variants could mean another variant's field."""
    fields = [_inside(each, steps[0]) for each in union.variants]
    is_shared = all(field.parts == fields[0].parts for field in fields)
    if is_shared:
        return False
    having_the_path = [each for each in union.variants if _has_path(each, steps)]
    return having_the_path != [variant]


def _has_path(schema: Schema, steps: Steps) -> bool:
    for step in steps:
        holder: Any = [] if isinstance(step, int) else {}
        schema = _inside(schema.narrow(holder), step)
    return bool(schema.places)


def _inside(schema: Schema, step: str | int) -> Schema:
    return schema.item(step) if isinstance(step, int) else schema.field(step)
