"""A model's fields and the client's keywords, each with the code that a template needs for it."""

import keyword
import unicodedata
from collections.abc import Collection
from typing import Any

from attrs import frozen
from openapi_python_client.parser.properties import ModelProperty
from openapi_python_client.parser.properties.protocol import PropertyProtocol

from .decoders import Decoders
from .prepare.shapes import Annotations, Shape

# An attribute of one of these names would hide something that the class body needs.
_NEEDED_IN_A_CLASS = {"str", "int", "float", "bool", "list", "dict", "field", "self", "classmethod"}
_NEEDED_IN_A_CLASS |= {"to_dict", "from_dict", "additional_properties"}


@frozen
class Field:
    name: str
    """In Python."""
    wire_name: str
    typed: PropertyProtocol
    """The generator's view of it."""
    shape: Shape
    _decoders: Decoders
    is_masked_for_lack_of_a_mark: bool

    @property
    def key(self) -> str:
        return repr(self.wire_name)

    @property
    def doc(self) -> str:
        return doc_text(self.shape.annotations)

    @property
    def declaration(self) -> str:
        """Its line in the class body."""
        declaration = f"{self.name}: {annotation(self.typed)}"
        options = self._field_options()
        if options and self._default:
            options.insert(0, f"default={self._default}")
        if options:
            return f"{declaration} = field({', '.join(options)})"
        return f"{declaration} = {self._default}" if self._default else declaration

    @property
    def is_required_text(self) -> bool:
        is_text = self._decoders.function(self.typed) == "as_string"
        return is_text and self.typed.required and not self.shape.is_tag

    @property
    def decoded(self) -> str:
        """The expression that takes its value out of the dictionary `rest`."""
        value = f"rest.pop({self.key})"
        if self.shape.is_tag:
            return f"as_tag({value}, {self.shape.tag!r})"
        decoded = self._decoders.expression(self.typed, value)
        return decoded if self.typed.required else f"{decoded} if {self.key} in rest else UNSET"

    @property
    def _default(self) -> str:
        if self.shape.is_tag:
            return repr(self.shape.tag)
        return "" if self.typed.required else "UNSET"

    def _field_options(self) -> list[str]:
        annotations = self.shape.annotations
        metadata: dict[str, Any] = {}
        if annotations.minimum is not None:
            metadata["minimum"] = annotations.minimum
        if annotations.maximum is not None:
            metadata["maximum"] = annotations.maximum
        if self.wire_name != self.name:
            metadata["wire"] = self.wire_name
        if annotations.sensitive:
            metadata["mask"] = "url" if annotations.masked_as_url else "secret"
        if self.shape.has_unmarked_text:
            metadata["unmarked"] = True
        if annotations.identifies_version:
            metadata["identifies_version"] = True
        if annotations.unordered:
            metadata["unordered"] = True
        if self.shape.only_value and not self.typed.required:
            metadata["only_value"] = self.shape.only_value[0]
        is_left_out = metadata.get("mask") == "secret" or self.is_masked_for_lack_of_a_mark
        options = ["repr=False"] if is_left_out else []
        if metadata:
            options.append(f"metadata={metadata!r}")
        return options


def fields_of(
    model: ModelProperty, shape: Shape, decoders: Decoders, masked: Collection[Shape] = ()
) -> list[Field]:
    """Return them in the spec's order. A field keeps its name on the wire if Python allows that."""
    properties = {}
    for each in *(model.required_properties or ()), *(model.optional_properties or ()):
        properties[each.name.get_untrusted_value()] = each
    taken = set(filter(is_usable_name, properties)) | _NEEDED_IN_A_CLASS
    fields = []
    for wire_name, field_shape in shape.properties.items():
        typed = properties[wire_name]
        name = wire_name
        if not is_usable_name(name) or name in _NEEDED_IN_A_CLASS:
            name = take_free_name(typed.python_name, taken)
        fields.append(Field(name, wire_name, typed, field_shape, decoders, field_shape in masked))
    return fields


def annotation(typed: PropertyProtocol, no_optional: bool = False) -> str:
    return str(typed.get_type_string(no_optional=no_optional).as_unembedded_code())


def doc_text(annotations: Annotations) -> str:
    prefix = "Deprecated. " if annotations.deprecated else ""
    return f"{prefix}{annotations.description or ''}".strip()


def is_usable_name(name: str) -> bool:
    if not name.isidentifier() or unicodedata.normalize("NFKC", name) != name:
        return False
    could_hide_a_class = name[0].isupper()
    return not (keyword.iskeyword(name) or name.startswith("_") or could_hide_a_class)


def take_free_name(name: str, taken: set[str]) -> str:
    name = unicodedata.normalize("NFKC", name)
    while name in taken:
        name += "_"
    taken.add(name)
    return name
