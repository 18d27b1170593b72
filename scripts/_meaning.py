"""What a schema allows, in a form that no longer shows how it was spelled.

A schema becomes a list of options, each of one JSON type. `$ref`, `allOf`, `oneOf`, `anyOf`,
type lists and `nullable` are all gone. Nested schemas stay unread until asked for, so recursion
is no trouble.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from _common import CannotRun, Schema, follow

MAX_OPTIONS = 500

Conjunction = tuple[Any, ...]
"""Schemas that must all hold. With none, anything goes."""

_TYPES = ("null", "boolean", "number", "string", "array", "object")
# Each limit, with the type that it applies to and the value at which it says nothing.
LOWER = {"minimum": ("number", -math.inf), "exclusiveMinimum": ("number", -math.inf)}
LOWER |= {"minLength": ("string", 0), "minItems": ("array", 0), "minProperties": ("object", 0)}
UPPER = {"maximum": ("number", math.inf), "exclusiveMaximum": ("number", math.inf)}
UPPER |= {"maxLength": ("string", math.inf), "maxItems": ("array", math.inf)}
UPPER |= {"maxProperties": ("object", math.inf)}
NOTES = ("default", "deprecated", "x-sensitive")
_DEMANDS = {"pattern": "string", "format": "string", "uniqueItems": "array", "multipleOf": "number"}
_UNDERSTOOD = {*LOWER, *UPPER, *_DEMANDS, *NOTES, "type", "nullable", "const", "enum", "items"}
_UNDERSTOOD |= {"properties", "required", "additionalProperties", "$ref", "allOf", "oneOf", "anyOf"}
_PROSE = {"title", "description", "summary", "example", "examples", "externalDocs", "$comment"}
_PROSE |= {"discriminator", "$schema", "$defs", "definitions"}


@dataclass(frozen=True)
class Option:
    type: str
    values: frozenset[str] | None = None
    """The only values allowed, as JSON."""
    limits: dict[str, float] = field(default_factory=dict)
    demands: frozenset[tuple[str, str]] = frozenset()
    """Keywords that can only narrow, with their values as JSON."""
    unjudged: frozenset[tuple[str, str]] = frozenset()
    items: Conjunction = ()
    properties: dict[str, Conjunction] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    others: Conjunction = ()
    """What holds for the fields that `properties` does not name."""


class Meaning:
    def __init__(self, spec: Schema) -> None:
        self._spec = spec
        self._known: dict[int, list[Option]] = {}

    def options(self, schemas: Conjunction) -> list[Option]:
        options = [Option(kind) for kind in _TYPES]
        for schema in schemas:
            if id(schema) not in self._known:
                self._known[id(schema)] = self._read(schema)
            options = _product(options, self._known[id(schema)])
        return _simplified(options)

    def notes(self, schemas: Iterable[Any]) -> Schema:
        """The keywords that inform and do not validate."""
        found: Schema = {}
        for schema in schemas:
            if isinstance(schema, dict):
                found |= self.notes(self._parts(schema))
                found |= {key: schema[key] for key in NOTES if key in schema}
        return found

    def _parts(self, schema: Schema) -> Conjunction:
        target = [follow(self._spec, schema["$ref"])] if "$ref" in schema else []
        return (*target, *schema.get("allOf", ()))

    def _read(self, schema: Any) -> list[Option]:
        if isinstance(schema, bool):
            return self.options(()) if schema else []
        declared = schema.get("type", _TYPES)
        names = [declared] if isinstance(declared, str) else list(declared)
        if unknown := set(names) - {*_TYPES, "integer"}:
            raise CannotRun(f"{unknown.pop()!r} is not a JSON Schema type")
        options = [option for name in names if (option := self._own(schema, name))]
        options = _product(options, self.options(self._parts(schema)))
        for members in filter(None, (schema.get("oneOf"), schema.get("anyOf"))):
            options = _product(options, [o for member in members for o in self.options((member,))])
        return [*options, Option("null")] if schema.get("nullable") is True else options

    def _own(self, schema: Schema, name: str) -> Option | None:
        """What the schema's own keywords say about one type. None if they rule it out."""
        kind = "number" if name == "integer" else name
        listed = [[schema["const"]]] if "const" in schema else []
        listed += [schema["enum"]] if "enum" in schema else []
        sets = [frozenset(_json(v) for v in values if _type_of(v) == kind) for values in listed]
        if sets and not frozenset.intersection(*sets):
            return None
        limits = {
            key: schema[key]
            for key, (applies, silent) in (LOWER | UPPER).items()
            if applies == kind and schema.get(key, silent) != silent and schema[key] is not False
        }
        for key, limit in limits.items():
            if not isinstance(limit, int | float):
                raise CannotRun(f"{key} must be a number, not {limit!r}")
        for key in "minimum", "maximum":  # OpenAPI 3.0 spells an exclusive limit as a flag.
            if limits.get(exclusive := f"exclusive{key.title()}") is True:
                limits[exclusive] = limits.pop(key)
        demands = {
            (k, _json(schema[k])) for k, t in _DEMANDS.items() if t == kind and schema.get(k)
        }
        option = Option(
            kind,
            values=frozenset.intersection(*sets) if sets else None,
            limits=limits,
            demands=frozenset(demands | ({("type", "integer")} if name == "integer" else set())),
            unjudged=frozenset(
                (key, _json(self._expanded(value, ())))
                for key, value in schema.items()
                if key not in _UNDERSTOOD and key not in _PROSE and not key.startswith("x-")
            ),
        )
        if kind == "array":
            return replace(option, items=_held(schema, "items"))
        if kind == "object":
            return replace(
                option,
                properties={key: (sub,) for key, sub in schema.get("properties", {}).items()},
                required=frozenset(schema.get("required", ())),
                others=_held(schema, "additionalProperties"),
            )
        return option

    def _expanded(self, node: Any, within: tuple[str, ...]) -> Any:
        """With references inlined, so that a change behind one is noticed."""
        if isinstance(node, list):
            return [self._expanded(item, within) for item in node]
        if not isinstance(node, dict):
            return node
        reference = node.get("$ref")
        if isinstance(reference, str) and reference not in within:
            rest = {key: value for key, value in node.items() if key != "$ref"}
            return self._expanded(follow(self._spec, reference) | rest, (*within, reference))
        return {str(key): self._expanded(value, within) for key, value in node.items()}


def _held(schema: Schema, key: str) -> Conjunction:
    return () if schema.get(key, True) in (True, {}) else (schema[key],)


def _type_of(value: Any) -> str:
    kinds = {type(None): "null", bool: "boolean", str: "string", list: "array", dict: "object"}
    return kinds.get(type(value), "number")


def _json(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(int(value) if whole else value, sort_keys=True)


def _product(left: list[Option], right: list[Option]) -> list[Option]:
    pairs = (_both(a, b) for a in left for b in right if a.type == b.type)
    options = list(islice(filter(None, pairs), MAX_OPTIONS + 1))
    if len(options) > MAX_OPTIONS:
        raise CannotRun(f"a schema has more than {MAX_OPTIONS} alternatives")
    return options


def _both(a: Option, b: Option) -> Option | None:
    values = a.values & b.values if a.values and b.values else a.values or b.values
    if values is not None and not values:
        return None
    shared = a.limits.keys() & b.limits.keys()
    tighter = {key: (max if key in LOWER else min)(a.limits[key], b.limits[key]) for key in shared}
    return Option(
        a.type,
        values,
        a.limits | b.limits | tighter,
        a.demands | b.demands,
        a.unjudged | b.unjudged,
        _joined(a.items, b.items),
        {
            key: _joined(a.properties.get(key, a.others), b.properties.get(key, b.others))
            for key in a.properties | b.properties
        },
        a.required | b.required,
        _joined(a.others, b.others),
    )


def _joined(a: Conjunction, b: Conjunction) -> Conjunction:
    return tuple({id(schema): schema for schema in (*a, *b)}.values())


def _simplified(options: list[Option]) -> list[Option]:
    """Pool listed values, and drop what an unrestricted option of the same type covers."""
    pooled: list[Option] = []
    for option in map(_plain, options):
        rest = replace(option, values=None)
        twin = next((other for other in pooled if replace(other, values=None) == rest), None)
        if twin is None:
            pooled.append(option)
        else:
            values = twin.values | option.values if twin.values and option.values else None
            pooled[pooled.index(twin)] = _plain(replace(twin, values=values))
    free = {option.type for option in pooled if option == Option(option.type)}
    return [option for option in pooled if option.type not in free or option == Option(option.type)]


def _plain(option: Option) -> Option:
    """One spelling for what has several."""
    if sorted(option.values or ()) in (["null"], ["false", "true"]):
        return replace(option, values=None)
    if ("type", "integer") not in option.demands:
        return option
    limits = dict(option.limits)
    if "exclusiveMinimum" in limits:
        low = math.floor(limits.pop("exclusiveMinimum")) + 1
        limits["minimum"] = max(low, limits.get("minimum", low))
    if "exclusiveMaximum" in limits:
        high = math.ceil(limits.pop("exclusiveMaximum")) - 1
        limits["maximum"] = min(high, limits.get("maximum", high))
    return replace(option, limits=limits)
