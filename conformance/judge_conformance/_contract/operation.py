"""The one operation of the spec: its path, parameters and bodies."""

import re
from functools import cache
from typing import Any

from .._errors import CannotRun
from .._openapi import Place, place_of
from .examples import alternatives
from .parameters import Parameter
from .schema import SPEC, Schema, node_at, schema_at

PATH: str = next(iter(SPEC["paths"]))
_PATH_ITEM = ("paths", PATH)
_OPERATION = (*_PATH_ITEM, "post")
_NOT_REFUSALS = {408, 429}  # They ask the caller to try again.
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


def _resolved(place: Place) -> Place:
    """Follow `$ref` until a place holds the thing itself."""
    node = node_at(place)
    return _resolved(place_of(node["$ref"])) if "$ref" in node else place


def _json_body(holder: Place) -> Schema | None:
    """Return the schema of a request's or a response's JSON content."""
    place = _resolved(holder)
    for media_type, content in node_at(place).get("content", {}).items():
        if media_type.partition(";")[0].endswith("json") and "schema" in content:
            return schema_at((*place, "content", media_type, "schema"))
    return None


def _parameters() -> dict[tuple[str, str], Parameter]:
    """Return the parameters by location and name. The operation's own replace its path's."""
    parameters = {}
    for holder in _PATH_ITEM, _OPERATION:
        for index in range(len(node_at(holder).get("parameters", ()))):
            parameter = Parameter.at(_resolved((*holder, "parameters", index)))
            parameters[parameter.location, parameter.name] = parameter
    return parameters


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


@cache
def response_headers(status: int) -> list[Parameter]:
    """Return the headers that the spec declares for a status."""
    key = response_key(status)
    if key is None:
        return []
    place = _resolved((*_OPERATION, "responses", key))
    names = node_at(place).get("headers", {})
    return [
        Parameter.at(_resolved((*place, "headers", name)), header_name=name)
        for name in names
        if name.lower() != "content-type"  # OpenAPI says to ignore it.
    ]


def is_assumed(status: int) -> bool:
    """Return whether the spec marks its response for a status as our own guess."""
    key = response_key(status)
    return key is None or bool(node_at(_resolved((*_OPERATION, "responses", key))).get("x-assumed"))


def usual_error_schema() -> Schema | None:
    """Return the body of the first 4xx that has one. A new status will likely share it."""
    for status in range(400, 500):
        if schema := error_schema(status):
            return schema
    return None


@cache
def refusal_statuses(kind: str) -> list[int]:
    """Return the statuses that the spec allows for a kind of refusal, such as "unknown judge".

    They are those that `x-refusals` gives this kind, and every listed 4xx that it gives no kind.
    """
    by_kind = node_at(_OPERATION).get("x-refusals", {})
    for_any_kind = set(range(400, 500)) - _NOT_REFUSALS
    for statuses in by_kind.values():
        for_any_kind -= set(map(int, statuses))
    allowed = [*map(int, by_kind.get(kind, ())), *sorted(for_any_kind)]
    return [status for status in allowed if response_key(status) is not None]


def is_judge_id(text: str) -> bool:
    return JUDGE_ID.allows(text)


def has_code(judge: Any) -> bool:
    """Return whether the spec gives this type of judge a bundle, whatever its tag is called."""
    return "code_url" in definition_of(judge).fields


def definition_of(judge: Any) -> Schema:
    """Return the schema of `definition` for this type of judge."""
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


def _require_known_forms_of_version() -> None:
    """Refuse a spec in which a version can be more than a listed name, or its two numbers."""
    for form in alternatives(VERSION):
        is_a_name = form.literals and all(isinstance(name, str) for name in form.literals)
        if not is_a_name and set(form.required) != {"major", "minor"}:
            fields = f" with {', '.join(form.fields)}" if form.fields else ""
            raise CannotRun(
                f"`version` has a new form, of type {form.get('type', 'any')}{fields}; "
                "client/ and conformance/ know only listed names and {major, minor}"
            )


def _require_known_fields() -> None:
    for path in "include_code_url", "version.major", "version.minor":
        _require(REQUEST, path)
    _require(RESPONSE, "judge")
    for variant in JUDGE.variants:
        for name in _FIELDS_OF_EVERY_JUDGE:
            _require(JUDGE.along_with(variant), name)
    # The client knows the Code judge by its class, and the suite knows it by its `code_url`.
    for variant in JUDGE.variants:
        if variant.name == "CodeJudge":
            _require(variant, "definition.code_url")
            _require(variant, "definition.entrypoint_path")


_ALL_PARAMETERS = _parameters()
_PROJECT_NAME, _JUDGE_NAME = re.findall(r"\{(.*?)\}", PATH)
PATH_TEMPLATE = PATH.format_map({_PROJECT_NAME: "{project_id}", _JUDGE_NAME: "{judge_id}"})
JUDGE_ID = _ALL_PARAMETERS["path", _JUDGE_NAME].schema
PARAMETERS = [each for each in _ALL_PARAMETERS.values() if each.location != "path"]
"""The query, header and cookie parameters."""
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
_require_known_forms_of_version()
