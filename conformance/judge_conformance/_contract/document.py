"""Holds a document to a schema. No message quotes the document, apart from names and tags."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from .json_values import format_path, json_type
from .schema import Schema, schema_at

_WORD = re.compile(r"[A-Za-z][A-Za-z_ -]{0,24}[0-9]?")


class Mismatch(NamedTuple):
    """One way in which a value breaks a schema. `about_tag` also covers what a wrong tag causes."""

    text: str
    about_tag: bool = False


class Node(NamedTuple):
    """An object in a document, and all that the spec says of it."""

    steps: tuple[str | int, ...]
    schema: Schema
    value: dict[str, Any]


def walk_objects(schema: Schema, value: Any, *steps: str | int) -> Iterator[Node]:
    """The objects whose fields the spec lists, inside the variants that their tags select."""
    if not isinstance(value, dict | list) or not schema.places:
        return
    schema = schema.narrow(value)
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk_objects(schema.item(index), item, *steps, index)
        return
    if schema.fields:
        yield Node(steps, schema, value)
    for name, item in value.items():
        if isinstance(item, dict | list):
            yield from walk_objects(schema.field(name), item, *steps, name)


def unknown_fields(schema: Schema, value: Any) -> Iterator[str]:
    for node in walk_objects(schema, value):
        for name in node.value:
            if not node.schema.field(name).places:
                yield format_path((*node.steps, name))


def mismatches(schema: Schema, value: Any) -> list[Mismatch]:
    """How the value breaks the schema, with each path inside the variant that its tag selects."""
    errors = schema.validator.iter_errors(value)
    return list(dict.fromkeys(mismatch for error in errors for mismatch in _explain(error)))


def _explain(error: ValidationError) -> Iterator[Mismatch]:
    steps, keyword = error.instance_path, error.kind.name
    if keyword == "required":
        place = format_path([*steps, error.kind.as_dict()["property"]])
        yield Mismatch(f"{place}: required, but missing")
    elif keyword in ("type", "enum", "const"):
        got = _describe(error.instance, may_quote=keyword != "type")
        yield Mismatch(f"{format_path(steps)}: {error.message} (got {got})")
    elif keyword in ("oneOf", "anyOf") and all(branches := getattr(error.kind, "context", [[]])):
        yield from _explain_union(error, branches)
    else:
        yield Mismatch(f"{format_path(steps)}: {error.message}")


def _explain_union(
    error: ValidationError, branches: list[list[ValidationError]]
) -> Iterator[Mismatch]:
    """Blame the member that the value stands for, and not all the others."""
    union = schema_at(tuple(error.schema_path[:-1]))
    value: Any = error.instance
    wrong_tags = []
    if union.variants and isinstance(value, dict):
        member = union.variant_of(value)
        wrong_tags = list(_explain_tag(union, member, value, error.instance_path))
    else:
        fitting = (member for member in union.members if member.may_be(json_type(value)))
        member = next(fitting, union.members[0])
    yield from wrong_tags
    for inner in branches[int(member.places[0][-1]) % len(branches)] if member else ():
        for mismatch in _explain(inner):
            yield mismatch._replace(about_tag=True) if wrong_tags else mismatch


def _explain_tag(
    union: Schema, variant: Schema | None, value: dict[str, Any], steps: list[str | int]
) -> Iterator[Mismatch]:
    field = union.tag_field or ""
    place = format_path([*steps, field])
    if variant is None:
        tags = json.dumps(union.all_tags)
        got = _describe(value[field], may_quote=True) if field in value else "no tag"
        yield Mismatch(f"{place}: the tag must be one of {tags} (got {got})", about_tag=True)
        return
    for other in union.variants:
        for tag in union.tags(other)[:1]:
            retagged = {**value, field: tag}
            if other.allows(retagged) and not any(unknown_fields(other, retagged)):
                text = f"the tag says {variant.name}, but the fields are those of {other.name}"
                yield Mismatch(f"{place}: {text}", about_tag=True)


def _describe(value: Any, may_quote: bool) -> str:
    """A value's JSON type. A plain word is quoted, where the spec expects one from a list."""
    if may_quote and isinstance(value, str) and _WORD.fullmatch(value):
        return json.dumps(value)
    kind = json_type(value)
    return kind if kind == "null" else f"an {kind}" if kind[0] in "ao" else f"a {kind}"
