"""All that a caller can send apart from the two ids: the body's fields, and the parameters."""

from typing import Any

from attrs import Factory, evolve, frozen
from openapi_python_client.parser.openapi import Endpoint
from openapi_python_client.parser.properties.protocol import PropertyProtocol

from judge_conformance._openapi import SpecNode, field_parts, parts

from . import operation
from .fields import Field, annotation, doc_text, is_usable_name, take_free_name
from .prepare.document import location_for_generator
from .prepare.shapes import Annotations, Table

_SERIALIZATION = ["style", "explode"]
_BY_HAND = {"version", "include_code_url"}
_TAKEN_IN_A_CALL = {"self", "project_id", "judge_id", "destination", "exist_ok", *_BY_HAND}


@frozen
class Keyword:
    name: str
    wire_name: str
    location: str
    typed: PropertyProtocol
    annotations: Annotations
    defaults: list[Any]
    """Each `default` in its schema, the outermost first."""
    serialization: dict[str, Any] = Factory(dict)
    """A parameter's `style` and `explode`, if the spec gives them."""

    @property
    def is_by_hand(self) -> bool:
        """Whether the client's methods name it themselves, and do more than pass it on."""
        return self.location == "body" and self.wire_name in _BY_HAND

    @property
    def must_be_given(self) -> bool:
        """Whether a caller must give it. If it is required and has a default, that is sent."""
        return self.typed.required and not self.defaults

    @property
    def doc(self) -> str:
        return doc_text(self.annotations)

    @property
    def declaration(self) -> str:
        """Its line in a `TypedDict`."""
        value_type = annotation(self.typed, no_optional=True)
        if self.must_be_given:
            return f"{self.name}: {value_type}"
        return f"{self.name}: NotRequired[{value_type}]"

    @property
    def options(self) -> dict[str, Any]:
        """The optional arguments of the generated `Keyword`."""
        options: dict[str, Any] = {}
        if self.must_be_given:
            options["required"] = True
        elif self.typed.required:
            options["default"] = self.defaults[0]
        if self.annotations.deprecated:
            options["deprecated"] = True
        options |= self.serialization
        if self.annotations.description is not None:
            options["description"] = self.annotations.description
        return options


def keywords_of(
    endpoint: Endpoint, body_fields: list[Field], spec: SpecNode, table: Table
) -> list[Keyword]:
    wanted = []
    for field in body_fields:
        annotations = field.shape.annotations
        if annotations.read_only:
            continue
        defaults = _defaults_in(field_parts(spec, operation.request_schema(spec), field.wire_name))
        wanted.append(
            Keyword(field.name, field.wire_name, "body", field.typed, annotations, defaults)
        )
    wanted += _parameters(endpoint, spec, table)

    taken = set(_TAKEN_IN_A_CALL)
    keywords = []
    for keyword in wanted:
        if not keyword.is_by_hand:
            name = f"{keyword.name}_{keyword.location}" if keyword.name in taken else keyword.name
            keyword = evolve(keyword, name=take_free_name(name, taken))
        keywords.append(keyword)
    return keywords


def _parameters(endpoint: Endpoint, spec: SpecNode, table: Table) -> list[Keyword]:
    described = {}
    for written, shape in zip(operation.parameters(spec), table.parameters, strict=True):
        described[location_for_generator(written, shape), written["name"]] = written, shape
    keywords = []
    for location, typed in endpoint.iter_all_parameters():
        wire_name = typed.name.get_untrusted_value()
        written, shape = described[location.value, wire_name]
        if written["in"] == "path":
            continue
        keeps_its_name = is_usable_name(wire_name) and wire_name.islower()
        name = wire_name if keeps_its_name else str(typed.python_name)
        annotations = Annotations.combine([shape.annotations, Annotations.of(written)])
        serialization = {key: written[key] for key in _SERIALIZATION if key in written}
        defaults = _defaults_in(parts(spec, written["schema"]))
        keywords.append(
            Keyword(name, wire_name, written["in"], typed, annotations, defaults, serialization)
        )
    return keywords


def _defaults_in(schemas: list[SpecNode]) -> list[Any]:
    return [schema["default"] for schema in schemas if "default" in schema]
