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

from judge_conformance._openapi import CannotRun, SpecFile, SpecNode

_MAX_MESSAGE = 300


def check(written: SpecNode, file_name: str) -> None:
    frame = copy.deepcopy(written)
    file = SpecFile(frame, file_name)
    for error in file.unreadable_paths.values():
        raise error
    for operation in file.operations:
        operation.check()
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
