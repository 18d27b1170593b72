"""The OpenAPI document that the generator is given."""

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema

from . import operation
from .names import has_module
from .reading import parts
from .table import Table, annotations

_FOR_TEMPLATES = ("x-alias", "x-field", "x-cases", "x-literals", "x-tag")


def assemble(spec: Schema, table: Table) -> Schema:
    """Only the 200 response is in it. An error's body reaches the caller as plain JSON."""
    written = operation.get_judge(spec)
    listed = zip(operation.parameters(spec), table.parameters, strict=True)
    kept = [key for key in ("summary", "description", "deprecated") if key in written]
    post: Schema = {key: written[key] for key in kept} | {
        "operationId": operation.NAME,
        "tags": ["judges"],
        "parameters": [_parameter(spec, table, parameter, key) for parameter, key in listed],
        "requestBody": {"required": True, **_content(table, table.request, "request body")},
        "responses": {"200": {"description": "", **_content(table, table.response, "response")}},
    }
    modules = (schema for _, schema in table.reachable() if has_module(schema))
    return {
        **{key: spec[key] for key in ("openapi", "info")},
        "paths": {next(iter(spec["paths"])): {"post": post}},
        "components": {"schemas": {each["title"]: _component(table, each) for each in modules}},
    }


def _parameter(spec: Schema, table: Table, written: Schema, key: str) -> Schema:
    kept = ("name", "in", "required", "description", "deprecated", "style", "explode")
    parameter = annotations(table[key]) | {word: written[word] for word in kept if word in written}
    if written["in"] == "path":  # An id is text to the client, whatever else the spec says of it.
        patterns = (part["pattern"] for part in parts(spec, written["schema"]) if "pattern" in part)
        return parameter | {"schema": {"type": "string", "pattern": next(patterns, "")}}
    schema = _use(table, key)
    # The generator allows no list or constant in a header. As a cookie, it types them the same.
    if written["in"] == "header" and {"items", "const"} & set(schema):
        parameter |= {"in": "cookie", "x-in": "header"}
    return parameter | {"schema": schema}


def _content(table: Table, key: str, what: str) -> Schema:
    options = [table[option] for option in table[key]["anyOf"]]
    if len(options) != 1 or "properties" not in options[0] or "x-alias" in options[0]:
        raise CannotRun(f"the {what} must be one object with `properties`")
    return {"content": {"application/json": {"schema": _option(table, options[0])}}}


def _component(table: Table, schema: Schema) -> Schema:
    kept = ("type", "title", "enum", "required", "description", "deprecated", *_FOR_TEMPLATES)
    component = {keyword: schema[keyword] for keyword in kept if keyword in schema}
    if "properties" in schema:
        component["properties"] = {n: _use(table, key) for n, key in schema["properties"].items()}
    if "additionalProperties" in schema:
        component["additionalProperties"] = _use(table, schema["additionalProperties"])
    return component


def _use(table: Table, key: str) -> Schema:
    """The schema of a field, an item or a parameter."""
    schema = table[key]
    facts = annotations(schema) | {word: schema[word] for word in _FOR_TEMPLATES if word in schema}
    options = [_option(table, table[option]) for option in schema["anyOf"]]
    if len(options) == 1 and "$ref" not in options[0]:
        return options[0] | facts
    return {"anyOf": options, **facts}


def _option(table: Table, schema: Schema) -> Schema:
    if has_module(schema):
        return {"$ref": f"#/components/schemas/{schema['title']}"}
    if schema["type"] == "array":
        return {"type": "array", "items": _use(table, schema["items"]) if "items" in schema else {}}
    return {"type": schema["type"]} | ({"const": schema["enum"][0]} if "enum" in schema else {})
