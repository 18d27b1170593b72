"""The operation's schemas side by side, so that each later step is one loop.

A schema holds others by their keys. A key says where the schema stands, as in `JudgeBase.limits`,
and becomes its class's name. Keywords that the client leaves to the suite are not copied.
"""

from collections.abc import Iterator
from typing import Any

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema, follow

from . import operation

ANNOTATIONS: tuple[str, ...] = (
    "description",
    "deprecated",
    "readOnly",
    "x-sensitive",
    "minimum",
    "maximum",
)
ANNOTATIONS += ("x-essential", "x-identifies-version")
_COPIED = ("type", "enum", "required", "discriminator", *ANNOTATIONS)
_UNSUPPORTED = ("$dynamicRef", "$recursiveRef", "$id")


class Table(dict[str, Schema]):
    def __init__(self) -> None:
        super().__init__()
        self.request = self.response = ""
        self.parameters: list[str] = []

    def add(self, place: str, schema: Schema) -> str:
        """Schemas at one place, such as a union and its members, differ by trailing marks."""
        while place in self:
            place += "'"
        self[place] = schema
        return place

    def reachable(self, *roots: str) -> Iterator[tuple[str, Schema]]:
        """What the roots or else the operation use. The caller may change each as it comes."""
        queue = list(dict.fromkeys(roots or (self.response, self.request, *self.parameters)))
        seen = set(queue)
        for key in queue:
            yield key, self[key]
            new = [each for each in dict.fromkeys(held(self[key])) if each not in seen]
            seen.update(new)
            queue += new

    def objects(self, keys: list[str]) -> list[str]:
        return [
            key for key in keys if self[key].get("type") == "object" or "properties" in self[key]
        ]


def place(key: str) -> str:
    return key.rstrip("'")


def annotations(schema: Schema) -> Schema:
    return {keyword: schema[keyword] for keyword in ANNOTATIONS if keyword in schema}


def held(schema: Schema) -> Iterator[str]:
    yield from schema.get("properties", {}).values()
    for keyword in "allOf", "anyOf", "prefixItems", "x-refines":
        yield from schema.get(keyword, ())
    for keyword in "items", "additionalProperties":
        if keyword in schema:
            yield schema[keyword]


def list_schemas(spec: Schema) -> Table:
    """The generator follows only a `$ref` to a whole component, and names a class `Type0`."""
    table = Table()
    components = spec.get("components", {}).get("schemas", {})
    names = {id(schema): name for name, schema in components.items()}
    keys: dict[int, str] = {}

    def visit(written: Any, where: str) -> str:
        if not isinstance(written, dict):  # `true` or `false`.
            return table.add(where, {})
        if id(written) in keys:
            return keys[id(written)]
        title = written.get("title")
        where = names.get(id(written)) or (title if title and title not in components else where)
        schema = _own_keywords(written, where)
        key = keys[id(written)] = table.add(where, schema)
        every = [visit(each, where) for each in written.get("allOf", ())]
        if reference := written.get("$ref"):
            every.insert(0, visit(follow(spec, reference), reference.rpartition("/")[2]))
        for members in filter(None, map(written.get, ("oneOf", "anyOf"))):
            if not ("properties" in written and all(map(_only_restricts, members))):
                every.append(table.add(where, {"anyOf": [visit(m, where) for m in members]}))
        if every:
            schema["allOf"] = every
        if fields := written.get("properties"):
            schema["properties"] = {n: visit(f, f"{where}.{n}") for n, f in fields.items()}
        if prefix := written.get("prefixItems"):
            schema["prefixItems"] = [visit(each, f"{where}.item") for each in prefix]
        if isinstance(written.get("items"), dict):
            schema["items"] = visit(written["items"], f"{where}.item")
        others = written.get("additionalProperties")
        if others and isinstance(others, dict) and "patternProperties" not in written:
            schema["additionalProperties"] = visit(others, f"{where}.item")
        return key

    table.response = visit(operation.response_schema(spec), operation.NAME)
    table.request = visit(operation.request_schema(spec), f"{operation.NAME}.body")
    for parameter in operation.parameters(spec):
        table.parameters.append(visit(parameter["schema"], f"{operation.NAME}.{parameter['name']}"))
    return table


def _own_keywords(written: Schema, where: str) -> Schema:
    for keyword in _UNSUPPORTED:
        if keyword in written:
            raise CannotRun(f"{where} uses `{keyword}`, which is not supported; use a plain `$ref`")
    schema = {keyword: written[keyword] for keyword in _COPIED if keyword in written}
    if "const" in written:
        schema |= {"enum": [written["const"]], "x-const": True}
    return schema


def _only_restricts(member: Any) -> bool:
    """As in "one of these fields is required", which should not make two classes of one."""
    shapes = {"$ref", "type", "properties", "allOf", "anyOf", "oneOf"}
    return not isinstance(member, dict) or not shapes & set(member)
