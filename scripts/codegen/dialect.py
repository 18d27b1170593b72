"""OpenAPI's own keywords, respelled in JSON Schema, which is all that a validator reads."""

from judge_conformance._openapi import (
    SpecNode,
    anchor_place,
    field_parts,
    parts,
    reachable,
    reference_to,
)

from . import operation

_COMBINING = {"$ref", "allOf", "anyOf", "oneOf", "const"}
# These describe the field whether or not it is null.
_ABOUT_THE_FIELD = {"description", "deprecated", "readOnly", "writeOnly", "default"}
_ABOUT_THE_FIELD |= {"x-sensitive", "x-mask", "x-unordered", "x-essential", "x-identifies-version"}


def replace_anchors(spec: SpecNode) -> None:
    """Later steps move schemas and name them by their place, which an anchor does not give.

       Label: {$anchor: label, type: string}
       name: {$ref: '#label'}
    -> name: {$ref: '#/components/schemas/Label'}
    """
    for schema in operation.all_schemas(spec):
        reference = schema.get("$ref", "#/")
        if not reference.startswith("#/"):
            schema["$ref"] = reference_to(anchor_place(spec, reference))


def spell_out_nullable(spec: SpecNode) -> None:
    """`nullable` is OpenAPI 3.0's. In 3.1 it has no effect, which no author intends.

       {type: string, nullable: true}
    -> {type: [string, 'null']}
    """
    for schema in operation.all_schemas(spec):
        if schema.pop("nullable", None) is not True:
            continue
        if "type" in schema and _COMBINING.isdisjoint(schema):
            _add_null_type(schema)
        else:
            moved = [key for key in schema if key not in _ABOUT_THE_FIELD]
            not_null = {key: schema.pop(key) for key in moved}
            schema["anyOf"] = [not_null, {"type": "null"}]


def _add_null_type(schema: SpecNode) -> None:
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    schema["type"] = list(dict.fromkeys([*types, "null"]))
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"].append(None)


def spell_out_exclusive_limits(spec: SpecNode) -> None:
    """OpenAPI 3.0 makes a limit exclusive with a flag, which a 3.1 validator refuses.

       {minimum: 0, exclusiveMinimum: true}
    -> {exclusiveMinimum: 0}
    """
    pairs = ("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")
    for schema in operation.all_schemas(spec):
        for inclusive, exclusive in pairs:
            if not isinstance(schema.get(exclusive), bool):
                continue
            is_exclusive = schema.pop(exclusive)
            if is_exclusive and inclusive in schema:
                schema[exclusive] = schema.pop(inclusive)


def excuse_one_way_fields(spec: SpecNode) -> None:
    """A `writeOnly` field is required of requests alone, and a `readOnly` one of responses.

    in a response: {required: [id, password], properties: {password: {writeOnly: true}}}
                -> {required: [id], properties: {password: {writeOnly: true}}}
    """
    for schema in reachable(spec, *operation.response_schemas(spec)):
        _excuse(spec, schema, "writeOnly")
    for schema in reachable(spec, operation.request_schema(spec)):
        _excuse(spec, schema, "readOnly")


def _excuse(spec: SpecNode, schema: SpecNode, keyword: str) -> None:
    for part in parts(spec, schema):
        for name in list(part.get("required", ())):
            if any(each.get(keyword) for each in field_parts(spec, schema, name)):
                part["required"].remove(name)
