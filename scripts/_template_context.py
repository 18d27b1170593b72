"""What the templates need to know, and the generator's objects do not say by themselves."""

import keyword
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from openapi_python_client.parser import GeneratorData
from openapi_python_client.parser.openapi import Endpoint
from openapi_python_client.parser.properties import LiteralEnumProperty, ModelProperty, Property
from openapi_python_client.strings import snake_case

from judge_conformance._specdiff.loading import Schema
from judge_conformance._specdiff.operations import server_url
from prepare import operation

# An attribute of one of these names would hide something that the class body needs.
_IN_A_CLASS = {"str", "int", "float", "bool", "list", "dict", "field", "self", "classmethod"}
_IN_A_CLASS |= {"to_dict", "from_dict", "additional_properties"}
# The client's methods take these by hand.
_BY_HAND = {"version", "include_code_url"}
_IN_A_CALL = {"self", "project_id", "judge_id", "destination", "exist_ok", *_BY_HAND}


class Field(NamedTuple):
    """A property under its two names, with what the spec says of it beyond its type."""

    name: str
    wire: str
    property: Property
    facts: Schema


class TemplateContext:
    def __init__(self, spec: Schema, prepared: Schema, parsed: GeneratorData) -> None:
        self.server_url = server_url(next(iter(spec.get("servers", ())), {"url": ""}))
        self.organization_header = operation.organization_header(spec)
        self.operation = operation.get_judge(prepared)
        self._schemas = prepared["components"]["schemas"]
        self._models = {f"from ..{model.self_import}": model for model in parsed.models}

    def template_of(self, property: Property) -> str:
        """The generator's own `template` is the same for a string, a null and anything."""
        return f"properties/{snake_case(type(property).__name__).removesuffix('_property')}.jinja"

    def facts(self, named: ModelProperty | LiteralEnumProperty) -> Schema:
        schema: Schema = self._schemas[named.class_info.name]
        return schema

    def fields(self, model: ModelProperty) -> list[Field]:
        """In the spec's order. A field keeps its name on the wire if Python allows that."""
        model = self._models[f"from ..{model.self_import}"]
        found = [*(model.required_properties or ()), *(model.optional_properties or ())]
        properties = {each.name.get_untrusted_value(): each for each in found}
        taken = {wire for wire in properties if _is_usable(wire)} | _IN_A_CLASS
        fields = []
        for wire, facts in self.facts(model).get("properties", {}).items():
            name = wire
            if not _is_usable(wire) or wire in _IN_A_CLASS:
                name = _free(properties[wire].python_name, taken)
            fields.append(Field(name, wire, properties[wire], facts))
        return fields

    def sensitive_fields(self) -> list[str]:
        fields = (field for model in self._models.values() for field in self.fields(model))
        return sorted({field.wire for field in fields if field.facts.get("x-sensitive")})

    def fields_that_hold_secrets(self) -> list[str]:
        names = set()
        for component in self._schemas.values():
            for name, field in component.get("properties", {}).items():
                if any(self._marked_paths(field, "x-sensitive")):
                    names.add(name)
        return sorted(names)

    def version_identity(self, response: ModelProperty) -> list[tuple[str, ...]]:
        return sorted(set(self._marked_paths(self.facts(response), "x-identifies-version")))

    def _marked_paths(
        self, schema: Schema, mark: str, inside: tuple[str, ...] = ()
    ) -> Iterable[tuple[str, ...]]:
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name not in inside:
                yield from self._marked_paths(self._schemas[name], mark, (*inside, name))
        for name, field in schema.get("properties", {}).items():
            if field.get(mark):
                yield (name,)
            for path in self._marked_paths(field, mark, inside):
                yield (name, *path)
        held = [schema[key] for key in ("items", "additionalProperties") if key in schema]
        for each in (*schema.get("anyOf", ()), *held):
            yield from self._marked_paths(each, mark, inside)

    def keywords(self, endpoint: Endpoint) -> list[Field]:
        """All that a caller can send apart from the two ids. `in` says where each goes."""
        body = endpoint.bodies[0].prop
        assert isinstance(body, ModelProperty)
        wanted = [
            field._replace(facts={**field.facts, "in": "body"})
            for field in self.fields(body)
            if not field.facts.get("readOnly")
        ]
        described = {(each["in"], each["name"]): each for each in self.operation["parameters"]}
        for location, property in endpoint.iter_all_parameters():
            wire = property.name.get_untrusted_value()
            facts = described[location.value, wire]
            name = wire if _is_usable(wire) and wire.islower() else property.python_name
            if location.value != "path":
                wanted.append(
                    Field(name, wire, property, facts | {"in": facts.get("x-in", facts["in"])})
                )
        keywords, taken = [], set(_IN_A_CALL)
        for field in wanted:
            if field.facts["in"] == "body" and field.wire in _BY_HAND:
                keywords.append(field._replace(facts=field.facts | {"x-by-hand": True}))
            else:
                name = f"{field.name}_{field.facts['in']}" if field.name in taken else field.name
                keywords.append(field._replace(name=_free(name, taken)))
        return keywords

    def judge_id_pattern(self, endpoint: Endpoint) -> Any:
        name = endpoint.path_parameters[1].name.get_untrusted_value()
        in_path = (each for each in self.operation["parameters"] if each["in"] == "path")
        return next(each["schema"]["pattern"] for each in in_path if each["name"] == name)

    def models_in(self, imports: Iterable[str]) -> list[ModelProperty]:
        """The models that the generator's import lines name."""
        lines = (line.replace("from ...", "from ..") for line in sorted(imports))
        return [self._models[line] for line in lines if line in self._models]

    def leads_back(self, start: ModelProperty, goal: ModelProperty) -> bool:
        """Whether importing `start` at the top of `goal` would make a cycle."""
        found = {f"from ..{start.self_import}"}
        queue = list(found)
        for line in queue:
            queue += (self._models[line].lazy_imports or set()) - found
            found.update(queue)
        return f"from ..{goal.self_import}" in found


def _is_usable(name: str) -> bool:
    """A capital could hide a class that an annotation names."""
    plain = name.isidentifier() and unicodedata.normalize("NFKC", name) == name
    return plain and not (keyword.iskeyword(name) or name[0] == "_" or name[0].isupper())


def _free(name: str, taken: set[str]) -> str:
    name = unicodedata.normalize("NFKC", name)
    while name in taken:
        name += "_"
    taken.add(name)
    return name
