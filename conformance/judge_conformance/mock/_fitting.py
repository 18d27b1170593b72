"""Bends the mock's own documents to the spec, so that a spec edit needs no edit here."""

from typing import Any

from .._contract.document import mismatches, unknown_fields
from .._contract.examples import example
from .._contract.schema import Schema


def fitted(schema: Schema, value: Any, *steps: str | int) -> Any:
    """The value without fields that the spec lacks, and with examples where it falls short."""
    if isinstance(value, dict):
        value = _retagged(schema.narrow(value), value)
    narrow = schema.narrow(value)
    if isinstance(value, list):
        value = [fitted(narrow.item(n), item, *steps, n) for n, item in enumerate(value)]
    elif isinstance(value, dict) and narrow.fields:
        known = [name for name in value if narrow.field(name).places]
        value = {name: fitted(narrow.field(name), value[name], *steps, name) for name in known}
        missing = [name for name in narrow.required if name not in value]
        value |= {name: example(narrow.field(name), *steps, name) for name in missing}
    return value if schema.allows(value) else example(schema, *steps)


def _retagged(union: Schema, value: dict[str, Any]) -> dict[str, Any]:
    """If the spec has renamed a tag, the fields say which variant was meant."""
    if not union.variants or union.variant_of(value):
        return value

    def distance(variant: Schema) -> int:
        return len([*mismatches(variant, value), *unknown_fields(variant, value)])

    nearest = min(union.variants, key=distance)
    return {**value, union.tag_field or "": union.tags(nearest)[0]}
