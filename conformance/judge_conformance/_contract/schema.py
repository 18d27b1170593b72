"""The schemas of the spec that ships in `judge_api`, as written.

Nothing is merged or rewritten. jsonschema_rs decides what is valid, and so which member of a union
a value is. Its `evaluate` would also say which schemas apply where, but it lists every keyword of
every variant at every value, which takes up to a thousand times the size of an invalid document.
"""

import json
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import jsonschema_rs

from .. import _openapi
from .._openapi import Place, reference_to
from .json_values import json_type

SPEC: dict[str, Any] = json.loads(files("judge_api").joinpath("openapi.json").read_bytes())

_URI = "urn:judge-client:spec"
_REGISTRY = jsonschema_rs.Registry([(_URI, SPEC)], draft=jsonschema_rs.Draft202012)
_ANNOTATIONS = {"title", "description", "example", "examples", "default", "deprecated"}


def node_at(place: Place) -> Any:
    return _openapi.node_at(SPEC, place)


class Schema:
    """The schemas at some places of the spec, all of which hold. Make one with `schema_at`."""

    def __init__(self, places: tuple[Place, ...]) -> None:
        self.places = places

    @cached_property
    def validator(self) -> jsonschema_rs.Validator:
        """Its messages never quote a value. Unlike Python's, its `$` and integers are JSON's."""
        references = [{"$ref": _URI + reference_to(place)} for place in self.places]
        return jsonschema_rs.Draft202012Validator(
            {"allOf": references or [True]},
            registry=_REGISTRY,
            validate_formats=True,
            mask="the value",
        )

    def allows(self, value: Any) -> bool:
        try:
            return self.validator.is_valid(value)
        except UnicodeError:  # Half a surrogate pair, which the validator's strings cannot hold.
            return False

    @cached_property
    def parts(self) -> dict[Place, dict[str, Any]]:
        """The schemas themselves, and those that their `$ref` and `allOf` bring in."""
        return _openapi.parts_by_place(SPEC, self.places)

    def each(self, keyword: str) -> list[Any]:
        """The keyword's value in every part that has it."""
        return [node[keyword] for node in self.parts.values() if keyword in node]

    def get(self, keyword: str, default: Any = None) -> Any:
        return next(iter(self.each(keyword)), default)

    @cached_property
    def name(self) -> str:
        """The component's name, or for a schema written in place its title or its tag."""
        for place in self.parts:
            if place[:2] == ("components", "schemas") and len(place) == 3:
                return str(place[2])
        tags = (tag for field in self.fields.values() for tag in field.each("const"))
        return str(self.get("title") or next(tags, "a variant"))

    @cached_property
    def is_anything(self) -> bool:
        keywords = (keyword for node in self.parts.values() for keyword in node)
        return all(key in _ANNOTATIONS or key.startswith(("x-", "$")) for key in keywords)

    def may_be(self, kind: str) -> bool:
        """Whether a value of this JSON type can be valid. An integer counts as a number."""
        for declared in self.each("type"):
            names = [declared] if isinstance(declared, str) else declared
            if kind not in ("number" if name == "integer" else name for name in names):
                return False
        return all(any(member.may_be(kind) for member in union) for union in self._unions.values())

    @cached_property
    def literals(self) -> list[Any]:
        """The valid values that it or its members list by `const` or `enum`."""
        listed = [*self.each("const"), *(value for enum in self.each("enum") for value in enum)]
        listed += [value for member in self.members for value in member.literals]
        return list({json.dumps(value): value for value in listed if self.allows(value)}.values())

    # Objects and arrays

    @cached_property
    def fields(self) -> dict[str, "Schema"]:
        names = (name for properties in self.each("properties") for name in properties)
        return {name: self._field(name) for name in names}

    @cached_property
    def required(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.each("required") for name in names))

    def field(self, name: str) -> "Schema":
        """What holds for a field, whether or not `properties` names it."""
        return self.fields.get(name) or self._field(name)

    def _field(self, name: str) -> "Schema":
        places: list[Place] = []
        for place, node in self.parts.items():
            own = [(*place, "properties", name)] if name in node.get("properties", ()) else []
            for pattern in node.get("patternProperties", ()):
                if _matcher(pattern).is_valid(name):
                    own.append((*place, "patternProperties", pattern))
            if not own and isinstance(node.get("additionalProperties"), dict):
                own.append((*place, "additionalProperties"))
            places += own
        return schema_at(*places)

    def item(self, index: int) -> "Schema":
        places: list[Place] = []
        for place, node in self.parts.items():
            if index < len(node.get("prefixItems", ())):
                places.append((*place, "prefixItems", index))
            elif "items" in node:
                places.append((*place, "items"))
        return schema_at(*places)

    # Unions

    @cached_property
    def _unions(self) -> dict[Place, list["Schema"]]:
        return {
            (*place, keyword): [schema_at((*place, keyword, n)) for n in range(len(node[keyword]))]
            for place, node in self.parts.items()
            for keyword in ("oneOf", "anyOf")
            if keyword in node
        }

    @cached_property
    def members(self) -> list["Schema"]:
        """A union's alternatives; none for any other schema."""
        return [member for union in self._unions.values() for member in union]

    @cached_property
    def tag_field(self) -> str | None:
        name: str | None = self.get("discriminator", {}).get("propertyName")
        return name if self.members else None

    @cached_property
    def variants(self) -> list["Schema"]:
        """The members of a tagged union that have the tag."""
        return [member for member in self.members if self.tag_field in member.fields]

    def tags(self, variant: "Schema") -> list[Any]:
        return variant.field(self.tag_field or "").literals

    @cached_property
    def all_tags(self) -> list[Any]:
        return [tag for variant in self.variants for tag in self.tags(variant)]

    def variant_of(self, value: Any) -> "Schema | None":
        """The variant that the value's tag names."""
        field = self.tag_field
        if not (field and isinstance(value, dict) and field in value):
            return None
        named = [each for each in self.variants if each.field(field).allows(value[field])]
        if len(named) > 1:
            named = [each for each in named if each.allows(value)] or named
        return named[0] if named else None

    def narrow(self, value: Any) -> "Schema":
        """This schema, with the members of its unions that the value stands for."""
        chosen = [member.narrow(value) for member in self._chosen(value)]
        return self.along_with(*chosen) if chosen else self

    def along_with(self, *others: "Schema") -> "Schema":
        return schema_at(*(place for each in (self, *others) for place in each.places))

    def _chosen(self, value: Any) -> Iterator["Schema"]:
        if self.variants and isinstance(value, dict):
            if variant := self.variant_of(value):
                yield variant
            return
        for union in self._unions.values():
            if any(member.is_anything for member in union):
                continue  # Beside "anything", no shape is promised.
            fitting = [member for member in union if member.may_be(json_type(value))]
            if len(fitting) > 1:
                fitting = [member for member in fitting if member.allows(value)] or fitting
            yield from fitting


@cache
def _matcher(pattern: str) -> jsonschema_rs.Validator:
    """Python's `re` lacks some of JSON Schema's syntax, such as `\\p{L}`."""
    return jsonschema_rs.Draft202012Validator({"pattern": pattern})


@cache
def schema_at(*places: Place) -> Schema:
    return Schema(places)


def all_schemas(root: Schema) -> list[Schema]:
    """Every schema that can apply somewhere inside a value of `root`."""
    found = [root]
    for schema in found:
        inner = [*schema.fields.values(), schema.field(""), schema.item(0), *schema.members]
        found += [each for each in dict.fromkeys(inner) if each not in found]
    return found
