"""The one operation of the spec: its path, parameters and bodies."""

import json
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from .._errors import CannotRun
from .schema import SPEC, Place, Schema, all_schemas, node_at, place_of, schema_at

PATH: str = next(iter(SPEC["paths"]))
_OPERATION = ("paths", PATH, "post")
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}

Pairs = Sequence[tuple[str, str]]


def _resolved(place: Place) -> Place:
    node = node_at(place)
    return _resolved(place_of(node["$ref"])) if "$ref" in node else place


def _json_body(holder: Place) -> Schema | None:
    place = _resolved(holder)
    for media_type, content in node_at(place).get("content", {}).items():
        if media_type.partition(";")[0].endswith("json") and "schema" in content:
            return schema_at((*place, "content", media_type, "schema"))
    return None


@frozen
class Parameter:
    """Its `location` is path, query, header or cookie."""

    name: str
    location: str
    required: bool
    schema: Schema
    style: str
    explode: bool
    examples: tuple[Any, ...]

    def encode(self, value: Any) -> Pairs:
        """The names and texts that stand for a value."""
        if isinstance(value, dict):
            return [(self._key(name), _text(item)) for name, item in value.items()]
        texts = [_text(item) for item in (value if isinstance(value, list) else [value])]
        if not self.explode:
            texts = [_SEPARATORS.get(self.style, ",").join(texts)]
        return [(self.name, text) for text in texts]

    def decode(self, sent: Pairs) -> list[Any]:
        """Its values among the names and texts of its location: none if it is absent."""
        if fields := {self._key(name): name for name in self.schema.fields}:
            found = {fields[key]: text for key, text in sent if key in fields}
            value = {name: _value(self.schema.field(name), text) for name, text in found.items()}
            return [value] if value else []
        texts = [text for key, text in sent if self._is_named(key)]
        if not texts or self.schema.may_be("string") or not self.schema.may_be("array"):
            return [_value(self.schema, text) for text in texts]
        if not self.explode:
            texts = [item.strip() for item in texts[0].split(_SEPARATORS.get(self.style, ","))]
        return [[_value(self.schema.item(index), text) for index, text in enumerate(texts)]]

    def _key(self, field: str) -> str:
        return f"{self.name}[{field}]" if self.style == "deepObject" else field

    def _is_named(self, key: str) -> bool:
        return key.lower() == self.name.lower() if self.location == "header" else key == self.name


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _value(schema: Schema, text: str) -> Any:
    """The text, or the number or boolean that it spells if the schema wants one."""
    try:
        literal = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return literal if isinstance(literal, int | float) and schema.allows(literal) else text


def _parameters() -> dict[tuple[str, str], Parameter]:
    found = {}
    for holder in _OPERATION[:-1], _OPERATION:
        for index in range(len(node_at(holder).get("parameters", ()))):
            place = _resolved((*holder, "parameters", index))
            node = node_at(place)
            style = node.get("style", "form" if node["in"] == "query" else "simple")
            examples = [node["example"]] if "example" in node else []
            examples += [e["value"] for e in node.get("examples", {}).values() if "value" in e]
            found[node["in"], node["name"]] = Parameter(
                name=node["name"],
                location=node["in"],
                required=node.get("required", False),
                schema=schema_at((*place, "schema")),
                style=style,
                explode=node["in"] == "query" and node.get("explode", style == "form"),
                examples=tuple(examples),
            )
    return found


def error_schema(status: int) -> Schema | None:
    """The body that the spec gives an error status, if it gives one."""
    responses = {key.upper(): key for key in node_at((*_OPERATION, "responses"))}
    for key in str(status), f"{status // 100}XX", "DEFAULT":
        if key in responses:
            return _json_body((*_OPERATION, "responses", responses[key]))
    return None


def is_judge_id(text: str) -> bool:
    return JUDGE_ID.allows(text)


def has_code(judge: Any) -> bool:
    """Whether the spec gives this type of judge a bundle, whatever its tag is called."""
    return "code_url" in definition_of(judge).fields


def definition_of(judge: Any) -> Schema:
    return JUDGE.narrow(judge).field("definition").narrow({})


def _require(schema: Schema, *names: str) -> None:
    """The suite and the mock know these fields by name, and would go blind without one."""
    known = {name for each in all_schemas(schema) for name in each.fields}
    if missing := [name for name in names if name not in known]:
        raise CannotRun(
            f"the spec has no field {missing[0]}, whose meaning the suite and the mock rely on; "
            "rename it in conformance/judge_conformance too"
        )


_ALL_PARAMETERS = _parameters()
_PROJECT_NAME, _JUDGE_NAME = (step[1:-1] for step in PATH.split("/") if step.startswith("{"))
PATH_TEMPLATE = PATH.format_map({_PROJECT_NAME: "{project_id}", _JUDGE_NAME: "{judge_id}"})
JUDGE_ID = _ALL_PARAMETERS["path", _JUDGE_NAME].schema
PARAMETERS = [each for each in _ALL_PARAMETERS.values() if each.location != "path"]
REQUEST = _json_body((*_OPERATION, "requestBody")) or schema_at()
RESPONSE = _json_body((*_OPERATION, "responses", "200")) or schema_at()
JUDGE = RESPONSE.field("judge")
VERSION = REQUEST.field("version")
VERSION_NAMES: list[str] = VERSION.literals
VERSION_PARTS = VERSION.narrow({}).fields
ORGANIZATION_HEADER: str = next(
    scheme["name"] for scheme in SPEC["components"]["securitySchemes"].values() if "name" in scheme
)

_require(REQUEST, "version", "major", "minor", "include_code_url")
_require(JUDGE, "id", "judge_major_version", "judge_minor_version", "is_latest", "is_production")
_require(JUDGE, "judge_version_id", "version_created_at", "version_updated_at", "definition")
_require(JUDGE, "code_url", "entrypoint_path")
