"""Look-ups in the spec that ships in `judge_api`: all that the mock and the checks share."""

import json
from importlib.resources import files
from typing import Any

import jsonschema_rs

Schema = dict[str, Any]

SPEC: Schema = json.loads(files("judge_api").joinpath("openapi.json").read_bytes())

ANYTHING: Schema = {}

# Keyed by identity. Each entry holds its schema, so that the id stays taken.
_resolved: dict[int, tuple[Schema, Schema]] = {}
_validators: dict[int, tuple[Schema, jsonschema_rs.Validator]] = {}


def at(steps: list[Any]) -> Any:
    node: Any = SPEC
    for step in steps:
        node = node[step]
    return node


def _followed(node: Schema) -> Schema:
    target: Schema = at(node["$ref"].split("/")[1:]) if "$ref" in node else node
    return target


def resolve(schema: Schema) -> Schema:
    """The schema with its `$ref` and `allOf` folded in."""
    if id(schema) not in _resolved:
        parts = [_followed(schema)] if "$ref" in schema else []
        whole: Schema = {"properties": {}, "required": []}
        for part in (*map(resolve, (*parts, *schema.get("allOf", []))), schema):
            properties = whole["properties"] | part.get("properties", {})
            required = whole["required"] + part.get("required", [])
            whole |= part | {"properties": properties, "required": required}
        whole = {key: value for key, value in whole.items() if key not in ("$ref", "allOf")}
        _resolved[id(schema)] = schema, whole
    return _resolved[id(schema)][1]


def members(schema: Schema) -> list[Schema]:
    """A union's alternatives; none for any other schema."""
    return resolve(schema).get("oneOf") or resolve(schema).get("anyOf") or []


def tag_field(schema: Schema) -> str | None:
    name: str | None = resolve(schema).get("discriminator", {}).get("propertyName")
    return name


def tags(union: Schema) -> list[Any]:
    """The tag of each of a tagged union's members, in their order. One may be null."""
    fields = (resolve(member)["properties"].get(tag_field(union)) for member in members(union))
    return [next(iter(literals(field or ANYTHING)), None) for field in fields]


def literals(schema: Schema) -> list[Any]:
    """The values that the schema or its alternatives list by `const` or `enum`."""
    whole = resolve(schema)
    own = [whole["const"]] if "const" in whole else whole.get("enum", [])
    return [*own, *(value for member in members(whole) for value in literals(member))]


def validator(schema: Schema) -> jsonschema_rs.Validator:
    """Its messages never quote the value. Unlike Python's, its `$` and its integers are JSON's."""
    if id(schema) not in _validators:
        root = {**SPEC, "allOf": [schema]}
        compiled = jsonschema_rs.Draft202012Validator(root, validate_formats=True, mask="the value")
        _validators[id(schema)] = schema, compiled
    return _validators[id(schema)][1]


def is_judge_id(text: str) -> bool:
    """The pattern allows only ASCII, and the validator raises on half a surrogate pair."""
    return text.isascii() and validator(JUDGE_ID).is_valid(text)


def _json_schema(holder: Schema) -> Schema:
    schema: Schema = _followed(holder)["content"]["application/json"]["schema"]
    return schema


PATH: str = next(iter(SPEC["paths"]))
_OPERATION = SPEC["paths"][PATH]["post"]
REQUEST = _json_schema(_OPERATION["requestBody"])
RESPONSE = _json_schema(_OPERATION["responses"]["200"])
ERROR = _json_schema(_OPERATION["responses"]["404"])
_PARAMETERS = _OPERATION.get("parameters", []) + SPEC["paths"][PATH].get("parameters", [])
JUDGE_ID: Schema = next(
    parameter["schema"]
    for parameter in map(_followed, _PARAMETERS)
    if parameter["name"] == "judgeId"
)
ORGANIZATION_HEADER: str = SPEC["components"]["securitySchemes"]["OrganizationId"]["name"]
