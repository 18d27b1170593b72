"""Our spec, as somebody else would write it."""

from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from judge_conformance._openapi import follow

S = "components.schemas"
POST = ("paths", PATH, "post")
REF = "#/components/schemas/"


def respelled(node, spec=SPEC):
    """The same meaning as a vendor's tool writes it: inlined, merged, reordered, with anyOf."""
    if isinstance(node, list):
        return [respelled(item, spec) for item in reversed(node)]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return respelled(follow(spec, node["$ref"]), spec)
    node = {
        k: v if k in ("examples", "default") else respelled(v, spec)
        for k, v in reversed(node.items())
    }
    node.pop("discriminator", None)
    for part in node.pop("allOf", []):
        node |= {
            "type": "object",
            "properties": node.get("properties", {}) | part["properties"],
            "required": node.get("required", []) + part.get("required", []),
        }
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if "enum" in node:
        return {"anyOf": [{"const": value} for value in node["enum"]]}
    if isinstance(node.get("type"), list):
        return {"anyOf": [{**node, "type": kind} for kind in node["type"]]}
    return node


def vendors(spec=SPEC):
    """Inline, and silent on statuses, secrets, credentials and defaults, like the vendor's."""

    def silent(node):
        if isinstance(node, list):
            return [silent(item) for item in node]
        if not isinstance(node, dict):
            return node
        return {k: silent(v) for k, v in node.items() if k not in ("default", "x-sensitive")}

    operation = silent(respelled(spec["paths"][PATH]["post"], spec))
    operation["operationId"] = "postLookup"
    operation["responses"] = {"200": operation["responses"]["200"]}
    return {"openapi": "3.1.0", "paths": {PATH: {"post": operation}}}
