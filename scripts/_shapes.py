"""Reduces the spec's schemas to the few shapes that the templates turn into Python.

Every object, enum and tagged union becomes a named component, so no class is called `Type0`.
`allOf` is merged, and each tagged union gains an `Unknown...` variant. A field is then one of:

    {}                            any JSON value
    {type}                        a scalar (formats stay text, so that a round trip is exact)
    {type: array, items}
    {x-values}                    an object with free keys
    {$ref, x-name}                a component
    {oneOf}                       members of different JSON types, each named in `x-json`
    {x-tag}                       the fixed value that identifies a variant
"""

import copy
import keyword
from collections.abc import Iterator
from functools import reduce
from typing import Any

from openapi_python_client.strings import ClassName, PythonIdentifier, pascal_case

from _common import CannotRun, Schema, follow

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_UNIONS = ("oneOf", "anyOf")
# An attribute of one of these names would hide something that the class body needs.
_TAKEN = {"str", "int", "float", "bool", "list", "dict", "field", "self", "classmethod"}
_TAKEN |= {"to_dict", "from_dict", "additional_properties"}
_IMPORTED = {"Any", "Callable", "DecodeError", "JsonObject", "Literal", "Mapping", "Self", "Unset"}


class Shapes:
    """`spec` is the reduced document, and `schemas` its components by class name."""

    def __init__(self, source: Schema) -> None:
        self._source = copy.deepcopy(source)
        self._origins: dict[str, Schema] = {}
        self.schemas: dict[str, Schema] = {}
        self.operations: dict[str, Schema] = {}
        for name, schema in self._source["components"]["schemas"].items():
            _suggest_names(schema, name)
        for item in self._source["paths"].values():
            shared = item.pop("parameters", [])
            for operation in (each for each in item.values() if isinstance(each, dict)):
                self._reduce_operation(operation, shared)
        for schema in self.schemas.values():
            for variant in schema.get("x-variants", []):
                self._fix_tags(variant)
        for name, schema in self.schemas.items():
            uses = sorted(set(_names(schema)) - {name})
            cycles = [
                use for use in uses if "x-variants" not in schema and self._reaches(use, name)
            ]
            schema |= {"x-cycles": cycles, "x-uses": [use for use in uses if use not in cycles]}
        components = {"schemas": self.schemas}
        components["securitySchemes"] = source["components"]["securitySchemes"]
        self.spec = {**self._source, "components": components}

    def _reduce_operation(self, operation: Schema, shared: list[Schema]) -> None:
        name = operation["operationId"]
        self.operations[name] = operation
        parameters = [self._merged(each) for each in shared + operation.get("parameters", [])]
        if any(p["in"] != "path" and p.get("required") for p in parameters):
            raise CannotRun("the endpoint template sends no required parameter outside the path")
        operation["parameters"] = [
            {**p, "schema": _pick(self._merged(p["schema"]), "pattern") | {"type": "string"}}
            for p in parameters
        ]
        operation["requestBody"] = self._merged(operation["requestBody"])
        operation["responses"] = {"200": self._merged(operation["responses"]["200"])}
        for part, suffix in (operation["requestBody"], "Body"), (operation["responses"]["200"], ""):
            schema = part["content"]["application/json"]["schema"]
            _suggest_names(schema, pascal_case(name) + suffix)
            part["content"] = {"application/json": {"schema": self._shape(schema)}}

    def _merged(self, schema: Schema) -> Schema:
        """The schema with its `$ref` and `allOf` folded in."""
        parts = [follow(self._source, schema["$ref"])] if "$ref" in schema else []
        parts = [self._merged(part) for part in (*parts, *schema.get("allOf", []))]
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        return reduce(_merge, (*parts, own))

    def _alternatives(self, schema: Schema) -> Iterator[Schema]:
        """The schema as merged alternatives, each of one JSON type or of none."""
        schema = self._merged(schema)
        if members := schema.get("oneOf") or schema.get("anyOf"):
            shared = _pick(schema, "type", "properties", "required", "items")
            for member in members:
                yield from self._alternatives(_merge(shared, self._merged(member)))
            return
        values = [schema["const"]] if "const" in schema else schema.get("enum", [])
        implied = "object" if "properties" in schema else "array" if "items" in schema else None
        types = schema.get("type") or [_JSON_TYPES.get(type(v)) for v in values] or implied
        for kind in dict.fromkeys(types if isinstance(types, list) else [types]):
            known = [value for value in values if _JSON_TYPES.get(type(value)) == kind]
            yield {**schema, "type": kind, "enum": [None] if kind == "null" else known}

    def _shape(self, schema: Schema) -> Schema:
        groups: dict[str | None, list[Schema]] = {}
        for option in self._alternatives(schema):
            kind = "number" if option["type"] == "integer" else option["type"]
            groups.setdefault(kind, []).append(option)
        if None in groups:
            return {}
        whole = self._merged(schema)
        members = [{**self._member(whole, group), "x-json": kind} for kind, group in groups.items()]
        return {"oneOf": members} if len(members) > 1 else members[0]

    def _member(self, whole: Schema, options: list[Schema]) -> Schema:
        """The shape for all of a union's options that have one JSON type."""
        first = options[0]
        kind = first["type"] if all(o["type"] == first["type"] for o in options) else "number"
        if kind == "object" and (len(options) > 1 or "discriminator" in whole):
            return self._union(whole, options)
        if kind == "object" and first.get("properties"):
            return self._object(first)
        if kind == "object":
            values = first.get("additionalProperties")
            return {"x-values": self._shape(values) if isinstance(values, dict) else {}}
        if kind == "array":
            items = [option.get("items", {}) for option in options]
            return {"type": kind, "items": self._shape(items[0]) if len(items) == 1 else {}}
        if kind in ("string", "integer") and all(option["enum"] for option in options):
            if len(options) == 1 and "const" in first:
                return {"type": kind, "x-known": first["const"]}
            named = first if len(options) == 1 else whole
            known = list(dict.fromkeys(value for option in options for value in option["enum"]))
            self._declare(named, {"type": kind, "enum": known})
            return _reference(named)
        return {"type": kind}

    def _declare(self, source: Schema, component: Schema) -> bool:
        """Add a component under the source's name. False if it is there already."""
        name, origin = source["x-name"], _pick(source, "properties", "enum", *_UNIONS)
        origin = {key: value for key, value in origin.items() if value}
        if name in _IMPORTED or self._origins.setdefault(name, origin) != origin:
            raise CannotRun(
                f"two types would be called {name}; give the schema another name or `title`"
            )
        component |= _pick(source, "description")
        return self.schemas.setdefault(name, component) is component

    def _object(self, schema: Schema) -> Schema:
        fields: Schema = {}
        component = {"type": "object", "required": schema.get("required", []), "properties": fields}
        if self._declare(schema, component):
            for wire, source in schema["properties"].items():
                facts, attribute = self._merged(source), _attribute(wire)
                metadata = _pick(facts, "minimum", "maximum")
                fields[wire] = {
                    **self._shape(source),
                    **_pick(facts, "description"),
                    "x-sensitive": self._sensitive(source),
                    "x-attribute": attribute,
                    "x-metadata": metadata if attribute == wire else {**metadata, "wire": wire},
                }
        return _reference(schema)

    def _sensitive(self, schema: Schema) -> bool:
        """Whether the mark is on the field, or on what it may hold short of another object."""
        whole = self._merged(schema)
        inner = [whole.get("items"), whole.get("additionalProperties")]
        inner += [member for key in _UNIONS for member in whole.get(key, [])]
        marked = whole.get("x-sensitive") is True
        return marked or any(self._sensitive(each) for each in inner if isinstance(each, dict))

    def _union(self, whole: Schema, options: list[Schema]) -> Schema:
        name, tag = whole["x-name"], whole.get("discriminator", {}).get("propertyName")
        if tag is None:
            raise CannotRun(f"{name} is a union of objects, so it needs a `discriminator`")
        variants: list[Schema] = []
        if not self._declare(whole, {"type": "object", "x-tag-field": tag, "x-variants": variants}):
            return _reference(whole)
        for option in options:
            fixed = self._fixed(option)
            if tag not in fixed or not isinstance(fixed[tag], str | None):
                raise CannotRun(
                    f"every variant of {name} must require {tag!r} and give it a `const`"
                )
            if option["x-name"] == name:
                option["x-name"] = name + pascal_case(str(fixed[tag]))
            # Null names no variant, so that one is recognised by its other fixed strings too.
            marks = {k: v for k, v in fixed.items() if fixed[tag] is None and isinstance(v, str)}
            marks = {tag: fixed[tag], **marks}
            if any(variant["marks"] == marks for variant in variants):
                raise CannotRun(f"two variants of {name} have the tag {fixed[tag]!r}")
            variants.append({**self._object(option), "tag": fixed[tag], "marks": marks})
        self.schemas[name]["x-unknown"] = self._object(self._unknown(name, tag, options))
        return _reference(whole)

    def _fixed(self, option: Schema) -> Schema:
        """The required fields of an object that allow a single value, with that value."""
        allowed = {
            key: [choice["enum"] for choice in self._alternatives(source)]
            for key, source in option.get("properties", {}).items()
            if key in option.get("required", [])
        }
        return {key: each[0][0] for key, each in allowed.items() if list(map(len, each)) == [1]}

    def _unknown(self, name: str, tag: str, options: list[Schema]) -> Schema:
        """A variant with any tag, and the fields of the base that most known variants share."""
        shared = [
            base
            for key, base in self._source["components"]["schemas"].items()
            if sum(key in option.get("x-bases", []) for option in options)
            > max(len(options) / 2, 1)
        ]
        own = {
            "x-name": f"Unknown{name}",
            "description": f"A variant of `{name}` that the spec does not know. "
            "Its other fields are kept in `additional_properties`.",
            "required": [tag],
        }
        unknown = self._merged({"allOf": shared, **own})
        fields = {**unknown.get("properties", {}), tag: {"type": ["string", "null"]}}
        return {**unknown, "properties": fields}

    def _fix_tags(self, variant: Schema) -> None:
        fields = self.schemas[variant["x-name"]]["properties"]
        for key, value in variant["marks"].items():
            kept = _pick(fields[key], "description", "x-attribute", "x-metadata")
            fields[key] = {**kept, "x-tag": value}

    def _reaches(self, start: str, goal: str) -> bool:
        found = [start]
        for name in found:
            found.extend(set(_names(self.schemas[name])) - set(found))
        return goal in found


def _suggest_names(schema: Schema, name: str, top: bool = True) -> None:
    """Name each schema that could become a class after its place in the spec."""
    if top:
        schema["x-bases"] = [name]
    name = ClassName(name if top else schema.get("title", name), "Model")
    if {"properties", "enum", *_UNIONS} & set(schema) or len(schema.get("allOf", [])) > 1:
        schema["x-name"] = str(name)
    for key, child in schema.get("properties", {}).items():
        _suggest_names(child, name + pascal_case(key), False)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            _suggest_names(schema[key], name + "Item", False)
    for key in ("allOf", *_UNIONS):
        for child in schema.get(key, []):
            _suggest_names(child, name, False)


def _merge(base: Schema, extra: Schema) -> Schema:
    merged = {**base, **extra}
    for key in {"required", "x-bases"} & set(base) & set(extra):
        merged[key] = base[key] + extra[key]
    if "properties" in base and "properties" in extra:
        ours, theirs = base["properties"], extra["properties"]
        both = {key: {"allOf": [ours[key], theirs[key]]} for key in ours if key in theirs}
        merged["properties"] = ours | theirs | both
    return merged


def _attribute(wire: str) -> str:
    """The wire name if Python allows it, or else the generator's spelling of it."""
    if wire in _TAKEN or keyword.iskeyword(wire):
        return wire + "_"
    usable = wire.isidentifier() and not wire.startswith("_")
    return wire if usable else str(PythonIdentifier(wire, "field_"))


def _reference(schema: Schema) -> Schema:
    return {"$ref": f"#/components/schemas/{schema['x-name']}", "x-name": schema["x-name"]}


def _pick(schema: Schema, *keys: str) -> Schema:
    return {key: schema[key] for key in keys if key in schema}


def _names(node: Any) -> Iterator[str]:
    """The components that a reduced schema refers to."""
    if isinstance(node, dict) and "$ref" in node:
        yield node["x-name"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _names(child)
