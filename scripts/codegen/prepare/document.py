"""Writes the shapes out as the OpenAPI document that the generator is given.

It holds only types. Descriptions and marks reach the templates through `context`.
"""

from judge_conformance._openapi import CannotRun, SpecNode

from .. import operation
from .shapes import Shape, Table


def assemble(spec: SpecNode, table: Table) -> SpecNode:
    """Only the 200 response is in it. An error's body reaches the caller as plain JSON."""
    parameters = zip(operation.parameters(spec), table.parameters, strict=True)
    post = {
        "operationId": operation.NAME,
        "tags": ["judges"],
        "parameters": [_parameter(written, shape) for written, shape in parameters],
        "requestBody": {"required": True, "content": _content(table.request, "request body")},
        "responses": {"200": {"description": "", "content": _content(table.response, "response")}},
    }
    components = {shape.title: _component(shape) for shape in table.reachable() if shape.has_module}
    return {
        "openapi": spec["openapi"],
        "info": spec["info"],
        "paths": {next(iter(spec["paths"])): {"post": post}},
        "components": {"schemas": components},
    }


def location_for_generator(written: SpecNode, shape: Shape) -> str:
    """The generator allows no list or constant in a header. As a cookie, it types them the same."""
    if written["in"] == "header" and not {"items", "const"}.isdisjoint(_choice(shape)):
        return "cookie"
    return str(written["in"])


def _parameter(written: SpecNode, shape: Shape) -> SpecNode:
    # An id is text to the client, whatever else the spec says of it.
    schema = {"type": "string"} if written["in"] == "path" else _choice(shape)
    return {
        "name": written["name"],
        "in": location_for_generator(written, shape),
        "required": written.get("required", False),
        "schema": schema,
    }


def _content(body: Shape, what: str) -> SpecNode:
    options = body.options or []
    if len(options) != 1 or not options[0].properties or options[0].alias:
        raise CannotRun(f"the {what} must be one object with `properties`")
    return {"application/json": {"schema": _option(options[0])}}


def _component(shape: Shape) -> SpecNode:
    component: SpecNode = {"type": shape.type, "title": shape.title}
    if shape.enum is not None:
        component["enum"] = shape.enum
    if shape.properties:
        component["properties"] = {name: _choice(each) for name, each in shape.properties.items()}
        component["required"] = shape.required
    if shape.other_fields:
        component["additionalProperties"] = _choice(shape.other_fields)
    return component


def _choice(shape: Shape) -> SpecNode:
    """Return the schema of a field, an item or a parameter."""
    options = [_option(option) for option in shape.options or ()]
    if len(options) == 1 and "$ref" not in options[0]:
        return options[0]
    return {"anyOf": options}


def _option(shape: Shape) -> SpecNode:
    if shape.has_module:
        return {"$ref": f"#/components/schemas/{shape.title}"}
    if shape.type == "array":
        return {"type": "array", "items": _choice(shape.items) if shape.items else {}}
    if shape.enum:
        return {"type": shape.type, "const": shape.enum[0]}
    return {"type": shape.type}
