"""Compare a document with a schema. No message quotes the document, apart from names and tags."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from .._openapi import Place
from .json_values import describe_type, format_path, json_type
from .schema import Schema, schema_at

# What looks like a tag or an enum value, and not like a secret: a few short words.
_WORD = re.compile(r"[A-Za-z][A-Za-z_ -]{0,24}[0-9]?|[a-z]{1,16}(_[a-z]{1,16}[0-9]{0,2}){1,6}")

TAG = "discriminator"
"""The keyword of a mismatch whose tag names no variant."""
WRONG_VARIANT = "variant"
"""The keyword of a mismatch whose tag names one variant, and whose fields are another's."""


class Mismatch(NamedTuple):
    """One way in which a value breaks a schema."""

    steps: tuple[str | int, ...]
    keyword: str
    """The keyword of the schema that is broken."""
    seen: str
    """What stood there: its type, or a short word where the spec lists the words."""
    problem: str
    schema_place: Place
    """Where in the spec the keyword stands."""
    about_tag: bool = False
    """The tag is wrong, or this follows from a wrong tag."""

    @property
    def text(self) -> str:
        return f"{format_path(self.steps)}: {self.problem}"


class Node(NamedTuple):
    """An object in a document, and all that the spec says of it."""

    steps: tuple[str | int, ...]
    schema: Schema
    value: dict[str, Any]


def walk_objects(schema: Schema, value: Any, *steps: str | int) -> Iterator[Node]:
    """Yield the objects whose fields the spec lists, inside the variants that their tags select."""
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


def unknown_names(node: Node) -> list[str]:
    """Return the names of an object's fields that the spec lacks."""
    return [name for name in node.value if not node.schema.field(name).places]


def unknown_fields(schema: Schema, value: Any) -> Iterator[str]:
    """Yield the path of every field in a document that the spec lacks."""
    for node in walk_objects(schema, value):
        for name in unknown_names(node):
            yield format_path((*node.steps, name))


def mismatches(schema: Schema, value: Any) -> list[Mismatch]:
    """Return how the value breaks the schema, inside the variants that its tags select."""
    by_text: dict[str, Mismatch] = {}
    for error in schema.validator.iter_errors(value):
        for mismatch in _explain(error):
            by_text.setdefault(mismatch.text, mismatch)
    # A value of the wrong type is in no list of values either. Saying the first is enough.
    wrong_types = {each.steps for each in by_text.values() if each.keyword == "type"}
    return [
        mismatch
        for mismatch in by_text.values()
        if mismatch.keyword not in ("enum", "const") or mismatch.steps not in wrong_types
    ]


def _explain(error: ValidationError) -> Iterator[Mismatch]:
    steps = tuple(error.instance_path)
    keyword = error.kind.name
    place = tuple(error.schema_path[:-1])
    branches = getattr(error.kind, "context", [[]])
    if keyword == "required":
        name = error.kind.as_dict()["property"]
        yield Mismatch((*steps, name), keyword, "nothing", "required, but missing", place)
    elif keyword in ("type", "enum", "const"):
        seen = _describe(error.instance, may_quote=keyword != "type")
        yield Mismatch(steps, keyword, seen, f"{error.message} (got {seen})", place)
    elif keyword in ("oneOf", "anyOf") and all(branches):
        yield from _explain_union(error, branches)
    else:
        yield Mismatch(steps, keyword, describe_type(error.instance), error.message, place)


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
        fitting = [member for member in union.members if member.may_be(json_type(value))]
        member = (fitting or union.members)[0]
    yield from wrong_tags
    if member is None:
        return
    position = int(member.places[0][-1]) % len(branches)
    for inner in branches[position]:
        for mismatch in _explain(inner):
            yield mismatch._replace(about_tag=True) if wrong_tags else mismatch


def _explain_tag(
    union: Schema, variant: Schema | None, value: dict[str, Any], steps: list[str | int]
) -> Iterator[Mismatch]:
    field = union.tag_field or ""
    tag_steps = (*steps, field)
    if variant is None:
        seen = _describe(value[field], may_quote=True) if field in value else "no tag"
        problem = f"the tag must be one of {json.dumps(union.all_tags)} (got {seen})"
        yield Mismatch(tag_steps, TAG, seen, problem, union.places[0], about_tag=True)
        return
    for other in union.variants:
        for tag in union.tags(other)[:1]:
            retagged = {**value, field: tag}
            if other.allows(retagged) and not any(unknown_fields(other, retagged)):
                seen = f"the fields of {other.name}"
                problem = f"the tag says {variant.name}, but the fields are those of {other.name}"
                yield Mismatch(tag_steps, WRONG_VARIANT, seen, problem, union.places[0], True)


def _describe(value: Any, may_quote: bool) -> str:
    if may_quote and isinstance(value, str) and _WORD.fullmatch(value):
        return json.dumps(value)
    return describe_type(value)
