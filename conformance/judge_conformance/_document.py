"""Holds one response body to the spec. No message quotes the body, apart from names and tags."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from . import _spec
from ._spec import Schema

MAX_DEPTH = 200
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"[A-Za-z][A-Za-z_ -]{0,24}[0-9]?")

Steps = tuple[str | int, ...]


class Node(NamedTuple):
    """An object in a document. `variant` is its name, if it is a member of a tagged union."""

    steps: Steps
    schema: Schema
    value: dict[str, Any]
    variant: str | None


class Problem(NamedTuple):
    text: str
    about_tag: bool = False


class Document:
    """`flaws` are the ways in which the bytes are not strict JSON. `value` is a lenient reading."""

    def __init__(self, data: bytes) -> None:
        self.flaws: list[str] = []
        self.value: Any = None
        self.readable = False
        try:
            value = json.loads(data, parse_constant=self._constant, object_pairs_hook=self._object)
            if any(len(steps) > MAX_DEPTH for steps, _ in everything(value)):
                raise RecursionError
            self.value, self.readable = value, True
        except RecursionError:
            self.flaws.append(f"it is nested more than {MAX_DEPTH} deep")
        except ValueError as error:
            self.flaws.append(f"it is not JSON: {error}")

    def _constant(self, name: str) -> float:
        self.flaws.append(f"it holds {name}, which JSON does not allow")
        return float(name)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            self.flaws.append("an object has the same key twice")
        return fields

    @cached_property
    def nodes(self) -> list[Node]:
        """The objects that the spec describes, following tags."""
        return list(_walk(_spec.RESPONSE, self.value, (), None))

    @cached_property
    def problems(self) -> list[Problem]:
        return problems(_spec.RESPONSE, self.value) if self.readable else []

    @cached_property
    def undocumented(self) -> list[str]:
        return _extras(self.nodes)

    @cached_property
    def facts(self) -> dict[Steps, Any]:
        """The documented values by place, without the URL, which is new each time."""
        places = {node.steps: node for node in self.nodes}
        facts: dict[Steps, Any] = {}
        for steps, node in places.items():
            for key in node.value.keys() & node.schema["properties"].keys() - {"code_url"}:
                value, place = node.value[key], (*steps, key)
                if place not in places:
                    facts[place] = len(value) if (*place, 0) in places else value
        return facts


def everything(value: Any) -> Iterator[tuple[Steps, Any]]:
    """Every value in a JSON document, with its place."""
    stack: list[tuple[Steps, Any]] = [((), value)]
    while stack:
        steps, node = stack.pop()
        yield steps, node
        if isinstance(node, dict | list):
            children = node.items() if isinstance(node, dict) else enumerate(node)
            stack.extend(((*steps, key), child) for key, child in children)


def spelled(steps: Sequence[str | int]) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return text.removeprefix(".") or "the document"


def variant_name(member: Schema) -> str:
    """The component's name, or for a variant written in place its title or its tag."""
    fields = _spec.resolve(member)["properties"].values()
    tag = next((field["const"] for field in fields if "const" in field), None)
    return str(member.get("$ref") or member.get("title") or tag).rpartition("/")[2]


def _selected(union: Schema, value: Any) -> Schema | None:
    """The member that the value's tag names."""
    field, tags = _spec.tag_field(union), _spec.tags(union)
    if isinstance(value, dict) and field in value and value[field] in tags:
        return _spec.members(union)[tags.index(value[field])]
    return None


def _walk(schema: Schema, value: Any, steps: Steps, variant: str | None) -> Iterator[Node]:
    if not isinstance(value, dict | list):
        return
    whole, members = _spec.resolve(schema), _spec.members(schema)
    if _spec.tag_field(schema):
        if member := _selected(schema, value):
            yield from _walk(member, value, steps, variant_name(member))
    elif members:
        if {} not in members:  # Beside "anything", no shape is promised.
            for member in members:
                yield from _walk(member, value, steps, variant)
    elif isinstance(value, list):
        for index, item in enumerate(value if "items" in whole else ()):
            yield from _walk(whole["items"], item, (*steps, index), None)
    elif whole["properties"]:
        yield Node(steps, whole, value, variant)
        for key, item in value.items():
            yield from _walk(
                whole["properties"].get(key, _spec.ANYTHING), item, (*steps, key), None
            )


def _extras(nodes: Iterable[Node]) -> list[str]:
    return [
        spelled((*node.steps, key))
        for node in nodes
        for key in node.value
        if key not in node.schema["properties"]
    ]


def problems(schema: Schema, value: Any) -> list[Problem]:
    """How the value breaks the schema, with each path inside the variant that its tag selects."""
    try:
        errors = list(_spec.validator(schema).iter_errors(value))
    except UnicodeError:  # JSON allows half a surrogate pair. The validator's strings do not.
        text = _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))
        return problems(schema, json.loads(text))
    return list(dict.fromkeys(problem for error in errors for problem in _explain(error)))


def _explain(error: ValidationError) -> Iterator[Problem]:
    steps, kind, value = error.instance_path, error.kind.name, error.instance
    branches: list[list[ValidationError]] = getattr(error.kind, "context", [])
    if kind == "required":
        yield Problem(
            f"{spelled([*steps, error.kind.as_dict()['property']])}: required, but missing"
        )
    elif kind not in ("oneOf", "anyOf") or not all(branches):
        got = (
            _described(value, kind in ("enum", "const"))
            if kind in ("type", "enum", "const")
            else ""
        )
        yield Problem(f"{spelled(steps)}: {error.message}" + (got and f" (got {got})"))
    elif (field := _spec.tag_field(union := _spec.at(error.schema_path[:-1]))) and isinstance(
        value, dict
    ):
        yield from _explain_tagged(union, field, error, branches)
    else:
        fitting = [b for b in branches if not any(_wrong_type(e, steps) for e in b)]
        for inner in (fitting or branches)[0]:
            yield from _explain(inner)


def _wrong_type(error: ValidationError, steps: list[str | int]) -> bool:
    return error.kind.name == "type" and error.instance_path == steps


def _explain_tagged(
    union: Schema, field: str, error: ValidationError, branches: list[list[ValidationError]]
) -> Iterator[Problem]:
    value: Any = error.instance
    where = spelled([*error.instance_path, field])
    members, tags = _spec.members(union), _spec.tags(union)
    member = _selected(union, value)
    if member is None:
        got = _described(value[field], True) if field in value else "no tag"
        yield Problem(f"{where}: the tag must be one of {json.dumps(tags)} (got {got})", True)
        return
    for other, tag in zip(members, tags, strict=True):
        retagged = {**value, field: tag}
        if _spec.validator(other).is_valid(retagged) and not _extras(
            _walk(other, retagged, (), None)
        ):
            says, fits = variant_name(member), variant_name(other)
            yield Problem(f"{where}: the tag says {says}, but the fields are those of {fits}", True)
    for inner in branches[members.index(member)]:
        yield from _explain(inner)


def _described(value: Any, may_quote: bool) -> str:
    """A value's JSON type. A plain word is quoted, where the spec expects one from a list."""
    if may_quote and isinstance(value, str) and _WORD.fullmatch(value):
        return json.dumps(value)
    names = {dict: "an object", list: "an array", str: "a string", bool: "a boolean"}
    return "null" if value is None else names.get(type(value), "a number")
