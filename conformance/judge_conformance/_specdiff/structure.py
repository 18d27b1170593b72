"""Checks the form of what is to be compared, so that a fault is named by its place."""

from collections.abc import Iterator
from typing import Any

from .._errors import CannotRun
from .loading import Schema, follow

# What each kind of object holds: one of a kind, a [list] of it, or a {map} of it.
_CONTENT = {"schema": "schema", "content": {"media"}}
_HOLDS: dict[str, dict[str, Any]] = {
    "operation": {"parameters": ["parameter"], "requestBody": "body", "responses": {"response"}}
    | {"servers": ["server"], "security": ["requirement"]},
    "parameter": _CONTENT,
    "header": _CONTENT,
    "body": _CONTENT,
    "media": {"schema": "schema"},
    "response": {**_CONTENT, "headers": {"header"}},
    "schema": {
        **dict.fromkeys(("items", "contains", "unevaluatedItems", "contentSchema"), "schema"),
        **dict.fromkeys(("additionalProperties", "unevaluatedProperties"), "schema"),
        **dict.fromkeys(("propertyNames", "not", "if", "then", "else"), "schema"),
        **{key: ["schema"] for key in ("allOf", "anyOf", "oneOf", "prefixItems")},
        **{key: {"schema"} for key in ("properties", "patternProperties", "dependentSchemas")},
        "discriminator": "discriminator",
    },
}
_NEEDS_TEXT = {
    "parameter": ("name", "in"),
    "server": ("url",),
    "discriminator": ("propertyName",),
    "scheme": ("type",),
}
_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength")
_SIZES = ("minItems", "maxItems", "minProperties", "maxProperties")


class Checker:
    def __init__(self, spec: Schema, file: str) -> None:
        self._spec, self._file = spec, file
        self._seen: set[tuple[int, str]] = set()

    def check(self, node: Any, kind: str, place: str) -> None:
        queue = [(node, kind, place)]
        for node, kind, place in queue:
            if (id(node), kind) in self._seen or (kind == "schema" and isinstance(node, bool)):
                continue
            self._seen.add((id(node), kind))
            try:
                queue += self._inside(node, kind, place)
            except CannotRun as error:
                raise CannotRun(f"{self._file} is not valid OpenAPI at {place}: {error}") from None

    def _inside(self, node: Any, kind: str, place: str) -> Iterator[tuple[Any, str, str]]:
        if not isinstance(node, dict):
            raise CannotRun(f"this {kind} must be an object")
        if "$ref" in node:
            yield follow(self._spec, str(node["$ref"])), kind, node["$ref"]
            if kind != "schema":
                return
        for key in _NEEDS_TEXT.get(kind, ()):
            if not isinstance(node.get(key), str):
                raise CannotRun(f"a {kind} needs a `{key}`")
        if kind == "schema":
            _check_keywords(node)
        for key, inner, name, child in held(node, kind):
            yield child, inner, "/".join(filter(None, (place, key, name)))


def held(node: Schema, kind: str) -> Iterator[tuple[str, str, str, Any]]:
    """What an object holds: the keyword, the kind, the name or position if any, and the thing."""
    for key, form in _HOLDS.get(kind, {}).items():
        if key not in node:
            continue
        if isinstance(form, str):
            yield key, form, "", node[key]
        elif not isinstance(node[key], list if isinstance(form, list) else dict):
            raise CannotRun(f"{key} must be {'a list' if isinstance(form, list) else 'an object'}")
        else:
            for name, child in (
                enumerate(node[key]) if isinstance(form, list) else node[key].items()
            ):
                if not (key == "responses" and str(name).startswith("x-")):
                    yield key, next(iter(form)), str(name), child


def _check_keywords(schema: Schema) -> None:
    for key in (*_LIMITS, *_SIZES):
        if not isinstance(schema.get(key, 0), int | float):
            raise CannotRun(f"{key} must be a number")
    for key in "enum", "required":
        if not isinstance(schema.get(key, []), list):
            raise CannotRun(f"{key} must be a list")
    declared = schema.get("type", [])
    for name in declared if isinstance(declared, list) else [declared]:
        if name not in _TYPES:
            raise CannotRun(f"{name!r} is not a JSON Schema type")
