"""What each kind of OpenAPI object holds, and a check that names a fault by its place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._errors import CannotRun
from .references import SpecNode, follow

# What each kind of object holds: one of a kind, a [list] of it, or a {map} of it.
_CONTENT = {"schema": "schema", "content": {"media"}}
_HOLDS: dict[str, dict[str, Any]] = {
    "operation": {
        "parameters": ["parameter"],
        "requestBody": "body",
        "responses": {"response"},
        "servers": ["server"],
        "security": ["requirement"],
    },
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


class Child(NamedTuple):
    """An object that another one holds."""

    keyword: str
    name: str
    """Its name or position under the keyword. It is empty if the keyword holds just one."""
    kind: str
    node: Any


class Checker:
    def __init__(self, document: SpecNode, file: str) -> None:
        self.schemas: list[tuple[str, SpecNode]] = []
        """Every schema that has been checked, with its place."""
        self._document = document
        self._file = file
        self._seen: set[tuple[int, str]] = set()

    def check(self, node: Any, kind: str, place: str) -> None:
        """Check an object, and all that it holds or refers to."""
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
            yield follow(self._document, str(node["$ref"])), kind, node["$ref"]
            if kind != "schema":
                return
        for key in _NEEDS_TEXT.get(kind, ()):
            if not isinstance(node.get(key), str):
                raise CannotRun(f"a {kind} needs a `{key}`")
        if kind == "schema":
            _check_keywords(node)
            self.schemas.append((place, node))
        for child in _children(node, kind):
            steps = filter(None, (place, child.keyword, child.name))
            yield child.node, child.kind, "/".join(steps)


def subschemas(schema: SpecNode) -> list[Child]:
    """Return the schemas that are written inside a schema. It does not follow `$ref`."""
    return [child for child in _children(schema, "schema") if child.kind == "schema"]


def _children(node: SpecNode, kind: str) -> Iterator[Child]:
    for keyword, form in _HOLDS.get(kind, {}).items():
        if keyword not in node:
            continue
        value = node[keyword]
        if isinstance(form, str):
            yield Child(keyword, "", form, value)
            continue
        (inner_kind,) = form
        if isinstance(form, list):
            if not isinstance(value, list):
                raise CannotRun(f"{keyword} must be a list")
            value = dict(enumerate(value))
        elif not isinstance(value, dict):
            raise CannotRun(f"{keyword} must be an object")
        for name, child in value.items():
            is_extension = keyword == "responses" and name.startswith("x-")
            if not is_extension:
                yield Child(keyword, str(name), inner_kind, child)


def _check_keywords(schema: SpecNode) -> None:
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
