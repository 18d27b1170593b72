"""Answer questions about the schemas of the spec that ships in `judge_api`.

Several schemas can apply to one value. An Agent judge must satisfy `Judge`, its member
`AgentJudge`, and the `JudgeBase` that this brings in by `allOf`. So a `Schema` here is a list of
places in the spec, all of which apply. Nothing is merged or rewritten, and jsonschema_rs alone
decides what is valid.

jsonschema_rs's `evaluate` could also say which schemas apply where. But it lists every keyword of
every variant at every value, which takes up to a thousand times the size of an invalid document.
"""

import json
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
    """All that the spec says of one value. Get one from `schema_at`, which shares them."""

    def __init__(self, places: tuple[Place, ...]) -> None:
        self.places = places
        """Where its schemas stand in the spec. With no place, it allows anything."""

    def along_with(self, *others: "Schema") -> "Schema":
        """Return the schema of a value that must satisfy this one and the others."""
        places = list(self.places)
        for other in others:
            places += other.places
        return schema_at(*places)

    # Validity

    @cached_property
    def validator(self) -> jsonschema_rs.Validator:
        references = [{"$ref": _URI + reference_to(place)} for place in self.places]
        return jsonschema_rs.Draft202012Validator(
            {"allOf": references or [True]},
            registry=_REGISTRY,
            validate_formats=True,
            mask="the value",  # Its messages reach reports, and a value may be a secret.
        )

    def allows(self, value: Any) -> bool:
        try:
            return self.validator.is_valid(value)
        except UnicodeError:  # Half a surrogate pair, which the validator's strings cannot hold.
            return False

    # Keywords

    @cached_property
    def parts(self) -> dict[Place, dict[str, Any]]:
        """The schemas at its places, and those that their `$ref` and `allOf` bring in."""
        return _openapi.parts_by_place(SPEC, self.places)

    def values_of(self, keyword: str) -> list[Any]:
        """Return the keyword's value in every part that has it."""
        return [part[keyword] for part in self.parts.values() if keyword in part]

    def get(self, keyword: str, default: Any = None) -> Any:
        """Return the keyword's value in the first part that has it."""
        values = self.values_of(keyword)
        return values[0] if values else default

    @cached_property
    def name(self) -> str:
        """The component's name. A schema that is written inline goes by its title or its tag."""
        for place in self.parts:
            if place[:2] == ("components", "schemas") and len(place) == 3:
                return str(place[2])
        if title := self.get("title"):
            return str(title)
        for field in self.fields.values():
            if constants := field.values_of("const"):
                return str(constants[0])
        return "a variant"

    @cached_property
    def is_anything(self) -> bool:
        """Whether it has no keyword that restricts the value."""
        for part in self.parts.values():
            for keyword in part:
                if keyword not in _ANNOTATIONS and not keyword.startswith(("x-", "$")):
                    return False
        return True

    def may_be(self, kind: str) -> bool:
        """Return whether a value of this JSON type can be valid. An integer counts as a number."""
        for declared in self.values_of("type"):
            kinds = {declared} if isinstance(declared, str) else set(declared)
            if "integer" in kinds:
                kinds.add("number")
            if kind not in kinds:
                return False
        for union in self._unions:
            if not any(member.may_be(kind) for member in union):
                return False
        return True

    @cached_property
    def literals(self) -> list[Any]:
        """The valid values that it or its members list by `const` or `enum`, each once."""
        listed = self.values_of("const")
        for enum in self.values_of("enum"):
            listed += enum
        for member in self.members:
            listed += member.literals
        # As JSON text, `1` and `true` differ, and a list can be a key.
        by_text = {json.dumps(value): value for value in listed if self.allows(value)}
        return list(by_text.values())

    def allows_only(self, value: Any) -> bool:
        """Return whether this is the one value that `const` or `enum` allows."""
        is_closed = bool(self.values_of("const") or self.values_of("enum"))
        return is_closed and self.literals == [value]

    # Objects and arrays

    @cached_property
    def fields(self) -> dict[str, "Schema"]:
        """The fields that `properties` names."""
        fields = {}
        for properties in self.values_of("properties"):
            for name in properties:
                fields[name] = self._find_field(name)
        return fields

    @cached_property
    def required(self) -> list[str]:
        names = []
        for required in self.values_of("required"):
            names += required
        return list(dict.fromkeys(names))

    def field(self, name: str) -> "Schema":
        """Return the schema of a field. It has no places if the spec says nothing of the field."""
        return self.fields.get(name) or self._find_field(name)

    def _find_field(self, name: str) -> "Schema":
        places = []
        for place, part in self.parts.items():
            places += _places_of_field(name, place, part)
        return schema_at(*places)

    def item(self, index: int) -> "Schema":
        """Return the schema of an array's item."""
        places: list[Place] = []
        for place, part in self.parts.items():
            if index < len(part.get("prefixItems", ())):
                places.append((*place, "prefixItems", index))
            elif "items" in part:
                places.append((*place, "items"))
        return schema_at(*places)

    # Unions. A union's alternatives are its members. In a union that a tag field tells apart,
    # the members that have that field are its variants.

    @cached_property
    def _unions(self) -> list[list["Schema"]]:
        """The members of each `oneOf` and `anyOf`. A value must satisfy a member of each."""
        unions = []
        for place, part in self.parts.items():
            for keyword in "oneOf", "anyOf":
                if keyword in part:
                    indexes = range(len(part[keyword]))
                    unions.append([schema_at((*place, keyword, index)) for index in indexes])
        return unions

    @cached_property
    def members(self) -> list["Schema"]:
        members = []
        for union in self._unions:
            members += union
        return members

    @property
    def identity(self) -> list["Schema"]:
        """A value by which a walk can tell that it has met this schema before.

        Every reference to a union is a schema of its own, but they all have the same members.
        """
        return self.members or [self]

    @cached_property
    def tag_field(self) -> str | None:
        """The `discriminator`, or else a required field whose listed values differ by member."""
        if not self.members:
            return None
        if discriminator := self.get("discriminator"):
            return str(discriminator["propertyName"])
        objects = [member for member in self.members if member.may_be("object")]
        if len(objects) < 2:
            return None
        return next((name for name in objects[0].required if _tells_apart(name, objects)), None)

    @cached_property
    def variants(self) -> list["Schema"]:
        return [member for member in self.members if self.tag_field in member.fields]

    def tags(self, variant: "Schema") -> list[Any]:
        """Return the values of the tag field that select one of this union's variants."""
        return variant.field(self.tag_field or "").literals

    @cached_property
    def all_tags(self) -> list[Any]:
        tags = []
        for variant in self.variants:
            tags += self.tags(variant)
        return tags

    def variant_of(self, value: Any) -> "Schema | None":
        """Return the variant that the value's tag selects, whether or not the value is valid."""
        field = self.tag_field
        if not field or not isinstance(value, dict) or field not in value:
            return None
        tag = value[field]
        selected = [variant for variant in self.variants if variant.field(field).allows(tag)]
        if not selected:
            return None
        return prefer_valid(selected, value)[0]

    def narrow(self, value: Any) -> "Schema":
        """Return this schema together with the members of its unions that the value is meant as.

        `JUDGE.narrow({"judge_type": "prompt"})` has the fields of an Agent judge. Narrowing by `{}`
        chooses the object in a union such as "a User, or null".
        """
        members = [member.narrow(value) for member in self._members_meant_by(value)]
        return self.along_with(*members) if members else self

    def _members_meant_by(self, value: Any) -> list["Schema"]:
        if self.variants and isinstance(value, dict):
            variant = self.variant_of(value)
            return [variant] if variant else []
        meant = []
        for union in self._unions:
            if any(member.is_anything for member in union):
                continue  # Beside "anything", the other members are only hints.
            of_that_type = [member for member in union if member.may_be(json_type(value))]
            meant += prefer_valid(of_that_type, value)
        return meant


def _tells_apart(field: str, members: list[Schema]) -> bool:
    """Return whether every member requires the field, and lists values that no other does."""
    if not all(field in each.required and each.field(field).literals for each in members):
        return False
    tags = [json.dumps(tag) for each in members for tag in each.field(field).literals]
    return len(set(tags)) == len(tags)


def prefer_valid(schemas: list[Schema], value: Any) -> list[Schema]:
    """Return the schemas that allow the value. If none does, return them all."""
    if len(schemas) <= 1:
        return schemas  # Spares a validation that could change nothing.
    valid = [schema for schema in schemas if schema.allows(value)]
    return valid or schemas


def _places_of_field(name: str, place: Place, part: dict[str, Any]) -> list[Place]:
    """Return where one object schema speaks of a field."""
    places: list[Place] = []
    if name in part.get("properties", ()):
        places.append((*place, "properties", name))
    for pattern in part.get("patternProperties", ()):
        if _matcher(pattern).is_valid(name):
            places.append((*place, "patternProperties", pattern))
    if not places and isinstance(part.get("additionalProperties"), dict):
        places.append((*place, "additionalProperties"))
    return places


@cache
def _matcher(pattern: str) -> jsonschema_rs.Validator:
    # Python's `re` lacks some of JSON Schema's syntax, such as `\p{L}`.
    return jsonschema_rs.Draft202012Validator({"pattern": pattern})


@cache
def schema_at(*places: Place) -> Schema:
    """Return the one `Schema` for these places, so that its validator is built only once."""
    return Schema(places)


def all_schemas(root: Schema) -> list[Schema]:
    """Return every schema that can apply somewhere inside a value of `root`."""
    schemas = [root]
    for schema in schemas:  # The list grows while it is read, until nothing new turns up.
        unnamed_fields = schema.field("")
        for inner in *schema.fields.values(), unnamed_fields, schema.item(0), *schema.members:
            if inner not in schemas:
                schemas.append(inner)
    return schemas
