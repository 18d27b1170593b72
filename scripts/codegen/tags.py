"""Spells out what a `discriminator` demands, since a validator ignores that keyword.

It makes each variant require its tag, and its mapping may be alone in saying what the tag is:

    Pet: {oneOf: [Cat], discriminator: {propertyName: kind, mapping: {cat: Cat}}}
    Cat: {properties: {kind: {type: string}}}
 -> Cat: {properties: {kind: {type: string, const: cat}}, required: [kind]}

If `Cat` is used anywhere else, it must not change there. The demand then goes beside the union's
`$ref` to it.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from judge_conformance._openapi import SpecNode, field_parts, follow, mapped_tags, parts

from . import operation


class _Demand(NamedTuple):
    """What one union asks of one variant, beyond what the variant says itself."""

    field: str
    must_require: bool
    tags: tuple[str, ...]


def pin(spec: SpecNode) -> None:
    schemas = operation.all_schemas(spec)
    demands: dict[int, _Demand] = {}  # By the id of the union's member.
    for union in schemas:
        if "discriminator" not in union:
            continue
        for member in *union.get("oneOf", ()), *union.get("anyOf", ()):
            if demand := _demand(spec, union, member):
                demands[id(member)] = demand

    # What each use of a schema demands of it. A use outside a union demands None.
    of_each_use: dict[int, set[_Demand | None]] = defaultdict(set)
    for schema in schemas:
        if "$ref" in schema:
            of_each_use[id(follow(spec, schema["$ref"]))].add(demands.get(id(schema)))

    for member in schemas:
        if demand := demands.get(id(member)):
            variant = _variant(spec, member)
            all_uses_agree = len(of_each_use[id(variant)]) <= 1
            _apply(demand, variant if all_uses_agree else member)


def pinned_tags(union: SpecNode, member: Any) -> list[Any] | None:
    """Return the tags that `pin` has put beside a member's `$ref`, or None if it put nothing.

    The list is empty if the variant has tags of its own, and only had to require them.
    """
    if "discriminator" not in union or not isinstance(member, dict) or "$ref" not in member:
        return None
    field = union["discriminator"]["propertyName"]
    beside = member.keys() & {"required", "properties"}
    names = {*member.get("required", ()), *member.get("properties", ())}
    if not beside or names != {field}:
        return None
    pinned = member.get("properties", {}).get(field, {})
    return [pinned["const"]] if "const" in pinned else list(pinned.get("enum", ()))


def _variant(spec: SpecNode, member: Any) -> Any:
    return follow(spec, member["$ref"]) if isinstance(member, dict) and "$ref" in member else member


def _demand(spec: SpecNode, union: SpecNode, member: Any) -> _Demand | None:
    field = union["discriminator"]["propertyName"]
    own_parts = parts(spec, member)
    if not any("properties" in part for part in own_parts):
        return None  # It is null, or another union.
    is_required = any(field in part.get("required", ()) for part in own_parts)
    tags = _tags_to_pin(spec, union, member, field) if "$ref" in member else []
    if is_required and not tags:
        return None
    return _Demand(field, not is_required, tuple(tags))


def _tags_to_pin(spec: SpecNode, union: SpecNode, member: SpecNode, field: str) -> list[str]:
    """The variant's own `const` stands. A list that the variants share is narrowed."""
    said = field_parts(spec, member, field)
    if any("const" in part for part in said):
        return []
    component_name = member["$ref"].rpartition("/")[2]
    tags = mapped_tags(union, member["$ref"]) or [component_name]
    lists = [part["enum"] for part in said if "enum" in part]
    if lists and not any(set(tags) < set(values) for values in lists):
        return []
    return tags


def _apply(demand: _Demand, schema: SpecNode) -> None:
    if demand.must_require and demand.field not in schema.get("required", ()):
        schema.setdefault("required", []).append(demand.field)
    if demand.tags:
        own = schema.setdefault("properties", {}).setdefault(demand.field, {})
        if len(demand.tags) == 1:
            own["const"] = demand.tags[0]
        else:
            own["enum"] = list(demand.tags)
