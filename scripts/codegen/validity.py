"""Refuses a spec that is not valid, and names the schema at fault.

openapi-spec-validator checks the document's frame. Its checks on schemas lose the place of a fault,
refuse valid patterns and defaults, and go round in circles on inheritance. So the schemas are
hidden from it, and checked by the validator that will use them.
"""

import copy
from typing import Any

import jsonschema_rs
from openapi_spec_validator import OpenAPIV31SpecValidator
from referencing.exceptions import Unresolvable

from judge_conformance._openapi import (
    CannotRun,
    SpecFile,
    SpecNode,
    field_parts,
    mapped_tags,
    parts,
)

from . import operation

_MAX_MESSAGE = 300


def check(written: SpecNode, file_name: str) -> None:
    frame = copy.deepcopy(written)
    file = SpecFile(frame, file_name)
    for error in file.unreadable_paths.values():
        raise error
    for each in file.operations:
        each.check()
    components = frame.get("components", {})
    file.checker.check(components, "list of components", "components")
    file.checker.check(components.get("schemas", {}), "list of schemas", "components/schemas")
    for name, schema in components.get("schemas", {}).items():
        file.checker.check(schema, "schema", f"#/components/schemas/{name}")

    # The innermost first, so that a fault is named by the nearest schema.
    for place, schema in reversed(file.checker.schemas):
        _check_schema(place, schema)
        schema.clear()
    _check_frame(frame)


def check_consistency(spec: SpecNode) -> None:
    """Refuse a shipped spec that contradicts itself in a way that only a lookup would show."""
    body = operation.request_schema(spec)
    for part in parts(spec, body):
        for name in part.get("required", ()):
            _check_default(spec, f"the body field {name}", field_parts(spec, body, name))
    for parameter in operation.parameters(spec):
        if parameter.get("required") and parameter["in"] != "path":
            name = f"the {parameter['in']} parameter {parameter['name']}"
            _check_default(spec, name, parts(spec, parameter["schema"]))
    for union in operation.all_schemas(spec):
        for member in *union.get("oneOf", ()), *union.get("anyOf", ()):
            if "discriminator" in union and isinstance(member, dict) and "$ref" in member:
                _check_mapping(spec, union, member)


def _check_default(spec: SpecNode, name: str, schemas: list[SpecNode]) -> None:
    """Refuse a required value's default that breaks its schema, as every lookup would send it."""
    defaults = [schema["default"] for schema in schemas if "default" in schema]
    if defaults and not _allows(spec, schemas, defaults[0]):
        raise CannotRun(f"the default of {name}, {defaults[0]!r}, breaks its own schema")


def _check_mapping(spec: SpecNode, union: SpecNode, member: SpecNode) -> None:
    """Refuse a further tag that the variant does not allow, as it would be read as unknown."""
    field = union["discriminator"]["propertyName"]
    tags = mapped_tags(union, member["$ref"])
    refused = [tag for tag in tags if not _allows(spec, field_parts(spec, member, field), tag)]
    if refused and len(tags) > 1:
        raise CannotRun(
            f"a `mapping` gives {member['$ref']} the tag {refused[0]!r}, which its field {field} "
            "does not allow; list all its tags there in an `enum`, or take that key out"
        )


def _allows(spec: SpecNode, schemas: list[SpecNode], value: Any) -> bool:
    root = {**spec, "allOf": [True, *schemas]}  # Their references start at the spec's root.
    return jsonschema_rs.Draft202012Validator(root, validate_formats=True).is_valid(value)


def _check_schema(place: str, schema: SpecNode) -> None:
    own: dict[str, Any] = {key: value for key, value in schema.items() if key != "$schema"}
    for keyword in "exclusiveMinimum", "exclusiveMaximum":
        if isinstance(own.get(keyword), bool):
            del own[keyword]  # OpenAPI 3.0's spelling, which `dialect` replaces.
    try:
        jsonschema_rs.meta.validate(own)
        for pattern in filter(None, [own.get("pattern"), *own.get("patternProperties", ())]):
            jsonschema_rs.Draft202012Validator({"pattern": pattern})
    except jsonschema_rs.ValidationError as error:
        where = "/".join([place, *map(str, error.instance_path)])
        raise CannotRun(f"the spec is invalid at {where}: {error.message[:_MAX_MESSAGE]}") from None


def _check_frame(frame: SpecNode) -> None:
    try:
        for error in OpenAPIV31SpecValidator(frame).iter_errors():
            reason = error.message[:_MAX_MESSAGE]
            raise CannotRun(f"the spec is invalid at {error.json_path}: {reason}")
    except Unresolvable as error:
        raise CannotRun(f"$ref {error.ref!r} points at nothing") from None
