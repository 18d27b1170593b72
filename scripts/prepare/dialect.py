"""OpenAPI's own keywords, respelled in JSON Schema, which is all that a validator reads."""

from judge_conformance._specdiff.loading import Schema, follow, mapped_tags

from . import operation
from .reading import field_parts, parts, reachable

_ANNOTATIONS: tuple[str, ...] = (
    "description",
    "deprecated",
    "readOnly",
    "writeOnly",
    "default",
    "x-sensitive",
)
_ANNOTATIONS += ("x-essential", "x-identifies-version")


def spell_out_nullable(spec: Schema) -> None:
    """`nullable` is OpenAPI 3.0's. In 3.1 it has no effect, which no author intends."""
    for schema in _all_schemas(spec):
        if schema.pop("nullable", None) is not True:
            continue
        if "type" in schema and not {"$ref", "allOf", "anyOf", "oneOf", "const"} & set(schema):
            types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
            schema["type"] = list(dict.fromkeys([*types, "null"]))
            if None not in schema.get("enum", [None]):
                schema["enum"].append(None)
        else:
            inner = {key: schema.pop(key) for key in list(schema) if key not in _ANNOTATIONS}
            schema["anyOf"] = [inner, {"type": "null"}]


def excuse_one_way_fields(spec: Schema) -> None:
    """A `writeOnly` field is required of requests alone, and a `readOnly` one of responses."""
    sides = {
        "writeOnly": operation.response_schemas(spec),
        "readOnly": [operation.request_schema(spec)],
    }
    for keyword, roots in sides.items():
        for schema in reachable(spec, *roots):
            for part in parts(spec, schema):
                for name in list(part.get("required", ())):
                    if any(each.get(keyword) for each in field_parts(spec, schema, name)):
                        part["required"].remove(name)


def pin_tags(spec: Schema) -> None:
    """A `discriminator` makes each variant require its tag, and may be alone in giving it."""
    for union in _all_schemas(spec):
        if "discriminator" not in union:
            continue
        field = union["discriminator"]["propertyName"]
        for member in (*union.get("oneOf", ()), *union.get("anyOf", ())):
            variant = follow(spec, member["$ref"]) if "$ref" in member else member
            if not any("properties" in part for part in parts(spec, variant)):
                continue  # Null, or another union.
            if not any(field in part.get("required", ()) for part in parts(spec, variant)):
                variant.setdefault("required", []).append(field)
            if "$ref" in member:
                _pin(spec, variant, field, mapped_tags(union, member["$ref"]), member["$ref"])


def _pin(spec: Schema, variant: Schema, field: str, mapped: list[str], reference: str) -> None:
    """The variant's own `const` stands. A list that the variants share is narrowed."""
    said = field_parts(spec, variant, field)
    lists = [part["enum"] for part in said if "enum" in part]
    if any("const" in part for part in said):
        return
    if lists and not any({*mapped} < {*values} for values in lists if mapped):
        return
    tags = mapped or [reference.rpartition("/")[2]]
    own = variant.setdefault("properties", {}).setdefault(field, {})
    own.update({"const": tags[0]} if len(tags) == 1 else {"enum": tags})


def _all_schemas(spec: Schema) -> list[Schema]:
    sent = [operation.request_schema(spec), *(p["schema"] for p in operation.parameters(spec))]
    return reachable(spec, *sent, *operation.response_schemas(spec))
