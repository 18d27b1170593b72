"""Writes the Python expression that checks and converts a value of one of the generator's types.

The functions that it names are in `openapi/templates/decoders.py.jinja`.
"""

from collections.abc import Mapping

from openapi_python_client.parser.properties import AnyProperty, LiteralEnumProperty, ModelProperty
from openapi_python_client.parser.properties.boolean import BooleanProperty
from openapi_python_client.parser.properties.const import ConstProperty
from openapi_python_client.parser.properties.float import FloatProperty
from openapi_python_client.parser.properties.int import IntProperty
from openapi_python_client.parser.properties.list_property import ListProperty
from openapi_python_client.parser.properties.none import NoneProperty
from openapi_python_client.parser.properties.protocol import PropertyProtocol
from openapi_python_client.parser.properties.string import StringProperty
from openapi_python_client.parser.properties.union import UnionProperty

from .prepare.shapes import Alias, Shape

# The JSON type, and the function that checks it.
_SCALARS: dict[type, tuple[str, str]] = {
    BooleanProperty: ("boolean", "as_boolean"),
    FloatProperty: ("number", "as_number"),
    IntProperty: ("number", "as_integer"),
    NoneProperty: ("null", "as_null"),
    StringProperty: ("string", "as_string"),
}
_WIDEST_FIRST = ("as_string", "as_number", "as_integer")


class Decoders:
    def __init__(self, shapes: Mapping[str, Shape]) -> None:
        self._shapes = shapes

    def expression(self, property: PropertyProtocol, value: str) -> str:
        """Return code that decodes `value`, which is code too."""
        if isinstance(property, AnyProperty):
            return value
        if isinstance(property, ListProperty):
            return f"as_list({value}, {self.function(property.inner_property)})"
        if isinstance(property, UnionProperty) and not self._is_one_scalar(property):
            by_type = self._members_by_json_type(property)
            choices = [f"{kind}={self._choice(kind, members)}" for kind, members in by_type.items()]
            return f"as_one_of({value}, {', '.join(choices)})"
        return f"{self.function(property)}({value})"

    def function(self, property: PropertyProtocol) -> str:
        """Return code for a function that decodes its argument."""
        if isinstance(property, AnyProperty):
            return "as_any"
        if type(property) in _SCALARS:
            return _SCALARS[type(property)][1]
        if isinstance(property, ConstProperty | LiteralEnumProperty):
            # Only the type is checked. In a response, the union with `str` or `int` says so.
            is_text = self._json_type(property) == "string"
            return "as_string_literal" if is_text else "as_integer_literal"
        if isinstance(property, ModelProperty):
            if self._shapes[property.class_info.name].alias:
                return f"decode_{property.class_info.module_name}"
            return f"{property.class_info.name}._decode"
        if isinstance(property, UnionProperty) and self._is_one_scalar(property):
            ((kind, members),) = self._members_by_json_type(property).items()
            return self._choice(kind, members)
        if isinstance(property, ListProperty | UnionProperty):
            return f"lambda value: {self.expression(property, 'value')}"
        raise TypeError(f"there is no decoder for a {type(property).__name__}")

    def _json_type(self, property: PropertyProtocol) -> str:
        if isinstance(property, ConstProperty):
            return "string" if isinstance(property.value.raw_value, str) else "number"
        if isinstance(property, LiteralEnumProperty):
            return "string" if property.value_type is str else "number"
        if isinstance(property, ListProperty):
            return "array"
        if isinstance(property, ModelProperty):
            is_list = self._shapes[property.class_info.name].alias is Alias.LIST
            return "array" if is_list else "object"
        return _SCALARS[type(property)][0]

    # In a union, a value's JSON type selects the members that it may be.

    def _members_by_json_type(self, union: UnionProperty) -> dict[str, list[PropertyProtocol]]:
        by_type: dict[str, list[PropertyProtocol]] = {}
        for member in union.inner_properties:
            by_type.setdefault(self._json_type(member), []).append(member)
        return by_type

    def _is_one_scalar(self, union: UnionProperty) -> bool:
        return list(self._members_by_json_type(union)) in (["string"], ["number"])

    def _choice(self, json_type: str, members: list[PropertyProtocol]) -> str:
        """Among scalars the widest type decides. Objects and arrays are tried in turn."""
        functions = [self.function(member) for member in members]
        if json_type in ("object", "array") and len(functions) > 1:
            return f"lambda value: as_best_fit(value, {', '.join(functions)})"
        return next((each for each in _WIDEST_FIRST if each in functions), functions[0])
