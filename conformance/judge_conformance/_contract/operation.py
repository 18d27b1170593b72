"""The one operation of the spec: its path, parameters and bodies."""

import json
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from .._errors import CannotRun
from .._openapi import Place, place_of
from .schema import SPEC, Schema, node_at, schema_at

PATH: str = next(iter(SPEC["paths"]))
_OPERATION = ("paths", PATH, "post")
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}
_NOT_REFUSALS = (408, 429)  # They ask the caller to try again.
_FIELDS_OF_EVERY_JUDGE = (
    "id",
    "judge_version_id",
    "judge_major_version",
    "judge_minor_version",
    "is_latest",
    "is_production",
    "version_created_at",
    "version_updated_at",
)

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


def response_key(status: int) -> str | None:
    """Return the entry of the operation's `responses` that covers a status."""
    keys = {key.upper(): key for key in node_at((*_OPERATION, "responses"))}
    for candidate in str(status), f"{status // 100}XX", "DEFAULT":
        if candidate in keys:
            return str(keys[candidate])
    return None


def error_schema(status: int) -> Schema | None:
    """Return the body that the spec gives an error status, if it gives one."""
    key = response_key(status)
    return None if key is None else _json_body((*_OPERATION, "responses", key))


def error_media_types(status: int) -> list[str]:
    """Return the media types that the spec gives an error status."""
    key = response_key(status)
    if key is None:
        return []
    return list(node_at(_resolved((*_OPERATION, "responses", key))).get("content", {}))


def usual_error_schema() -> Schema | None:
    """Return the body of the first 4xx that has one. A new status will likely share it."""
    return next(filter(None, map(error_schema, range(400, 500))), None)


def refusal_statuses(kind: str) -> list[int]:
    """Return the statuses that the spec allows for a kind of refusal, such as "unknown judge".

    They are those that `x-refusals` gives this kind, and every listed 4xx that it gives no kind.
    """
    by_kind = node_at(_OPERATION).get("x-refusals", {})
    own = [int(status) for status in by_kind.get(kind, ())]
    assigned = {int(status) for statuses in by_kind.values() for status in statuses}
    free = [status for status in range(400, 500) if status not in {*assigned, *_NOT_REFUSALS}]
    return [status for status in (*own, *free) if response_key(status) is not None]


def is_judge_id(text: str) -> bool:
    return JUDGE_ID.allows(text)


def has_code(judge: Any) -> bool:
    """Whether the spec gives this type of judge a bundle, whatever its tag is called."""
    return "code_url" in definition_of(judge).fields


def definition_of(judge: Any) -> Schema:
    return JUDGE.narrow(judge).field("definition").narrow({})


def _require(schema: Schema, path: str) -> None:
    """Refuse a spec that lacks a field whose meaning hand-written code relies on."""
    for name in path.split("."):
        schema = schema.narrow({})
        if name not in schema.fields:
            raise CannotRun(
                f"the spec has no field {path}, whose meaning the client, the suite or the mock "
                "relies on; rename it in client/ and conformance/ too"
            )
        schema = schema.fields[name]


def _require_known_fields() -> None:
    for path in "include_code_url", "version.major", "version.minor":
        _require(REQUEST, path)
    _require(RESPONSE, "judge")
    for variant in JUDGE.variants:
        for name in _FIELDS_OF_EVERY_JUDGE:
            _require(JUDGE.along_with(variant), name)
    # The client knows the Code judge by its class, and the suite knows it by its `code_url`.
    code_judges = [variant for variant in JUDGE.variants if variant.name == "CodeJudge"]
    for variant in code_judges:
        _require(variant, "definition.code_url")
        _require(variant, "definition.entrypoint_path")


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

_require_known_fields()
