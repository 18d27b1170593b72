"""Reads the operation's schemas into shapes, and names each after its place.

The generator follows a `$ref` only to a whole component, and calls an inline class `Type0`.

    JudgeBase: {properties: {limits: {properties: ...}}}
 -> the shapes `JudgeBase` and `JudgeBase.limits`, which becomes the class `JudgeBaseLimits`

Keywords that the client leaves to the suite, such as `pattern`, are not read.
"""

from typing import Any

from judge_conformance._openapi import CannotRun, SpecNode, follow

from .. import operation, tags
from .shapes import Annotations, Discriminator, Shape, Table

_UNSUPPORTED = ("$dynamicRef", "$recursiveRef", "$id")
_GIVES_A_SHAPE = {"$ref", "type", "properties", "allOf", "anyOf", "oneOf"}


def read_shapes(spec: SpecNode) -> Table:
    table = Table()
    read = _Reader(spec, table).read
    table.response = read(operation.response_schema(spec), operation.NAME)
    table.request = read(operation.request_schema(spec), f"{operation.NAME}.body")
    for parameter in operation.parameters(spec):
        table.parameters.append(read(parameter["schema"], f"{operation.NAME}.{parameter['name']}"))
    return table


class _Reader:
    def __init__(self, spec: SpecNode, table: Table) -> None:
        self._spec = spec
        self._table = table
        self._components = spec.get("components", {}).get("schemas", {})
        self._component_names = {id(schema): name for name, schema in self._components.items()}
        self._read: dict[int, Shape] = {}

    def read(self, written: Any, place: str) -> Shape:
        if not isinstance(written, dict):  # It is `true` or `false`.
            return self._table.add(Shape(name=place))
        if id(written) not in self._read:
            shape = self._table.add(_own_keywords(written, self._name(written, place)))
            self._read[id(written)] = shape  # Before its insides, which may refer back to it.
            self._read_parts(written, shape)
            self._read_insides(written, shape)
        return self._read[id(written)]

    def _name(self, written: SpecNode, place: str) -> str:
        if id(written) in self._component_names:
            return str(self._component_names[id(written)])
        title = written.get("title")
        return str(title) if title and title not in self._components else place

    def _read_reference(self, reference: str) -> Shape:
        return self.read(follow(self._spec, reference), reference.rpartition("/")[2])

    def _read_parts(self, written: SpecNode, shape: Shape) -> None:
        """A `$ref`, each part of an `allOf` and each union must all hold."""
        shape.all_of = [self.read(part, shape.name) for part in written.get("allOf", ())]
        if "$ref" in written:
            shape.all_of.insert(0, self._read_reference(written["$ref"]))
        for keyword in "oneOf", "anyOf":
            members = written.get(keyword)
            if not members or ("properties" in written and all(map(_only_restricts, members))):
                continue
            if "discriminator" in written:
                shape.discriminator = Discriminator(written["discriminator"]["propertyName"])
            options = [self._read_member(written, member, shape) for member in members]
            shape.all_of.append(self._table.add(Shape(name=shape.name, options=options)))

    def _read_member(self, written_union: SpecNode, member: Any, union: Shape) -> Shape:
        pinned = tags.pinned_tags(written_union, member)
        if pinned is None or union.discriminator is None:
            return self.read(member, union.name)
        # The union picks by the tag, so the variant can be the same class as it is elsewhere.
        variant = self._read_reference(member["$ref"])
        union.discriminator.pinned[variant] = pinned
        return variant

    def _read_insides(self, written: SpecNode, shape: Shape) -> None:
        for name, field in written.get("properties", {}).items():
            shape.properties[name] = self.read(field, f"{shape.name}.{name}")
        item_place = f"{shape.name}.item"
        shape.prefix_items = [
            self.read(each, item_place) for each in written.get("prefixItems", ())
        ]
        if isinstance(written.get("items"), dict):
            shape.items = self.read(written["items"], item_place)
        others = written.get("additionalProperties")
        # Beside `patternProperties` it says nothing of the fields that match a pattern.
        if others and isinstance(others, dict) and "patternProperties" not in written:
            shape.other_fields = self.read(others, item_place)


def _own_keywords(written: SpecNode, name: str) -> Shape:
    for keyword in _UNSUPPORTED:
        if keyword in written:
            raise CannotRun(f"{name} uses `{keyword}`, which is not supported; use a plain `$ref`")
    declared = written.get("type", [])
    return Shape(
        name=name,
        annotations=Annotations.of(written),
        declared_types=[declared] if isinstance(declared, str) else declared,
        enum=[written["const"]] if "const" in written else written.get("enum"),
        is_const="const" in written,
        required=list(written.get("required", ())),
    )


def _only_restricts(member: Any) -> bool:
    """As in "one of these fields is required", which should not make two classes of one."""
    return not isinstance(member, dict) or _GIVES_A_SHAPE.isdisjoint(member)
