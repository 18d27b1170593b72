"""Reads the keywords that a schema has itself, apart from those that combine other schemas."""

from typing import Any

from .._contract.json_values import json_type
from .._openapi import SpecNode, subschemas
from .option import INTEGER, LIMITS, Conjunction, Option, as_json

TYPES = ("null", "boolean", "number", "string", "array", "object")
NOTES = ("default", "deprecated", "x-sensitive", "readOnly", "writeOnly")
WIDER_FORMAT = {'"int32"': '"int64"', '"float"': '"double"'}

# Each of these can only narrow the values of its types.
_DEMANDS = {
    "pattern": ["string"],
    "format": ["string", "number"],
    "uniqueItems": ["array"],
    "multipleOf": ["number"],
}
_COMBINING = {"$ref", "allOf", "oneOf", "anyOf"}
_STRUCTURAL = {"type", "nullable", "const", "enum", "items", "properties", "required"}
_UNDERSTOOD = {*LIMITS, *_DEMANDS, *NOTES, *_COMBINING, *_STRUCTURAL, "additionalProperties"}
_PROSE = {"title", "description", "summary", "example", "examples", "externalDocs", "$comment"}
_PROSE |= {"$schema", "$defs", "definitions", "$anchor"}


def only_combines(schema: SpecNode) -> bool:
    return _meaningful(schema) <= _COMBINING


def own_options(schema: SpecNode) -> list[Option]:
    """Return an option for each type that the schema's own keywords allow."""
    declared = schema.get("type", TYPES)
    names = [declared] if isinstance(declared, str) else list(declared)
    if "number" in names:
        names = [name for name in names if name != "integer"]
    options = (_option(schema, name) for name in names)
    return [option for option in options if option is not None]


def notes(schema: SpecNode) -> dict[str, str]:
    """A flag that is false says nothing. A default that is false does."""
    stated = [key for key in NOTES if key in schema and (key == "default" or schema[key])]
    return {key: as_json(schema[key]) for key in stated}


def _option(schema: SpecNode, type_name: str) -> Option | None:
    kind = "number" if type_name == "integer" else type_name
    values = _listed_values(schema, kind)
    if values is not None and not values:
        return None
    unjudged, opaque = _not_understood(schema)
    structure: dict[str, Any] = {}
    if kind == "object":
        structure = _fields(schema)
    elif kind == "array":
        structure = {"items": _subschema(schema, "items")}
    return Option(
        kind,
        values=values,
        limits=_limits(schema, kind),
        demands=_demands(schema, kind) | ({INTEGER} if type_name == "integer" else set()),
        unjudged=unjudged,
        opaque=opaque,
        notes=notes(schema),
        sources=frozenset([id(schema)]),
        **structure,
    )


def _listed_values(schema: SpecNode, kind: str) -> frozenset[str] | None:
    """Return the values of one type that `const` and `enum` leave, or None if neither is there."""
    lists = [schema["enum"]] if "enum" in schema else []
    if "const" in schema:
        lists.append([schema["const"]])
    allowed = None
    for values in lists:
        of_this_type = frozenset(as_json(value) for value in values if json_type(value) == kind)
        allowed = of_this_type if allowed is None else allowed & of_this_type
    return allowed


def _limits(schema: SpecNode, kind: str) -> dict[str, float]:
    limits = {}
    for keyword, limit in LIMITS.items():
        value = schema.get(keyword, limit.silent)
        if limit.type != kind or value == limit.silent or value is False:
            continue
        limits[keyword] = int(value) if isinstance(value, float) and value.is_integer() else value
    # OpenAPI 3.0 spells an exclusive limit as a flag beside the inclusive one.
    for inclusive, exclusive in ("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum"):
        if limits.get(exclusive) is True:
            del limits[exclusive]
            if inclusive in limits:
                limits[exclusive] = limits.pop(inclusive)
    return limits


def _demands(schema: SpecNode, kind: str) -> frozenset[tuple[str, str]]:
    demands = set()
    for keyword, kinds in _DEMANDS.items():
        if kind not in kinds or not schema.get(keyword):
            continue
        value = as_json(schema[keyword])
        demands.add((keyword, value))
        if keyword == "format" and value in WIDER_FORMAT:
            demands.add((keyword, WIDER_FORMAT[value]))  # Every int32 is an int64 too.
    return frozenset(demands)


def _not_understood(
    schema: SpecNode,
) -> tuple[frozenset[tuple[str, str]], tuple[tuple[str, Any], ...]]:
    """Return the keywords of unknown effect: those with plain values, and those with schemas."""
    keywords = _meaningful(schema) - _UNDERSTOOD
    if "oneOf" in schema or "anyOf" in schema:
        keywords.discard("discriminator")  # It is understood as the members' tags.
    children = [child for child in subschemas(schema) if child.keyword in keywords]
    plain = keywords - {child.keyword for child in children}
    return (
        frozenset((keyword, as_json(schema[keyword])) for keyword in plain),
        tuple((f"{child.keyword}/{child.name}", child.node) for child in children),
    )


def _fields(schema: SpecNode) -> dict[str, Any]:
    return {
        "properties": {name: (field,) for name, field in schema.get("properties", {}).items()},
        "required": frozenset(map(str, schema.get("required", ()))),
        "others": _subschema(schema, "additionalProperties"),
        "bases": (schema,) if "properties" in schema else (),
    }


def _subschema(schema: SpecNode, keyword: str) -> Conjunction:
    allows_anything = schema.get(keyword, True) in (True, {})
    return () if allows_anything else (schema[keyword],)


def _meaningful(schema: SpecNode) -> set[str]:
    extensions = {key for key in schema if key.startswith("x-") and key not in NOTES}
    return set(schema) - _PROSE - extensions
