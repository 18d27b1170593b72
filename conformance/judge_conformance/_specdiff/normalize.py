"""What a schema allows, in a form that no longer shows how it was spelled.

A schema becomes a list of options, each of one JSON type. `$ref`, `allOf`, `oneOf`, `anyOf`,
`discriminator`, type lists and `nullable` are all gone. Nested schemas stay unread until asked
for, so recursion is no trouble.

jsonschema_rs's `canonicalize` drops `deprecated`, `readOnly`, number formats and fields that allow
anything, all of which we report, and its `covers` has no verdict on a whole response.
"""

import hashlib
import json
import math
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice
from typing import Any

from .._contract.json_values import json_type
from .._errors import CannotRun
from .loading import Schema, follow, mapped_tags
from .structure import held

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
NOTES = ("default", "deprecated", "x-sensitive", "readOnly", "writeOnly")
WIDER_FORMAT = {'"int32"': '"int64"', '"float"': '"double"'}
_DEMANDS = {"pattern": ["string"], "format": ["string", "number"]}
_DEMANDS |= {"uniqueItems": ["array"], "multipleOf": ["number"]}
_COMBINING = {"$ref", "allOf", "oneOf", "anyOf"}
_UNDERSTOOD = {*LOWER, *UPPER, *_DEMANDS, *NOTES, *_COMBINING, "type", "nullable", "const", "enum"}
_UNDERSTOOD |= {"items", "properties", "required", "additionalProperties"}
_PROSE = {"title", "description", "summary", "example", "examples", "externalDocs", "$comment"}
_PROSE |= {"$schema", "$defs", "definitions"}


@dataclass(frozen=True)
class Option:
    type: str
    values: frozenset[str] | None = None
    """The only values allowed, as JSON."""
    limits: dict[str, float] = field(default_factory=dict)
    demands: frozenset[tuple[str, str]] = frozenset()
    """Keywords that can only narrow, with their values as JSON."""
    unjudged: frozenset[tuple[str, str]] = frozenset()
    """Keywords whose effect is not known here, with their values as JSON."""
    opaque: tuple[tuple[str, Any], ...] = ()
    """The schemas that such keywords hold, each with its place."""
    items: Conjunction = ()
    properties: dict[str, Conjunction] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    others: Conjunction = ()
    """What holds for the fields that `properties` does not name."""
    notes: dict[str, str] = field(default_factory=dict, compare=False)
    """Keywords that inform and do not validate, with their values as JSON."""
    sources: frozenset[int] = field(default=frozenset(), compare=False)
    """Which written schemas it comes from. Two uses of a shared schema have the same."""
    bases: tuple[Schema, ...] = field(default=(), compare=False)
    """Those of them that list fields."""


_ANYTHING = [Option(kind) for kind in _TYPES]


class NormalForm:
    def __init__(self, spec: Schema) -> None:
        self._spec = spec
        self._options: dict[tuple[int, ...], list[Option]] = {}
        self._digests: dict[tuple[object, ...], str] = {}

    def options(self, schemas: Conjunction) -> list[Option]:
        key = tuple(map(id, schemas))
        if key not in self._options:
            if len(schemas) == 1:
                factors = self._factors(schemas[0])
            else:
                factors = [self.options((schema,)) for schema in schemas]
            self._options[key] = _simplified(reduce(_product, factors or [_ANYTHING]))
        return self._options[key]

    def values(self, schemas: Conjunction) -> frozenset[str]:
        """The values allowed, as JSON. None, unless all are listed."""
        each = [{"null"} if o.type == "null" else o.values or set() for o in self.options(schemas)]
        return frozenset[str]().union(*each) if all(each) else frozenset()

    def digest(self, option: Option, depth: int) -> str:
        """The same for options that mean the same, down to a depth."""
        key = option.type, option.sources, option.values, depth
        if key not in self._digests:
            inner = {f".{name}": schemas for name, schemas in option.properties.items()}
            inner |= {"[]": option.items, "*": option.others}
            inner |= {f"{n}{place}": (s,) for n, (place, s) in enumerate(option.opaque)}
            below = {
                name: sorted(self.digest(each, depth - 1) for each in self.options(schemas))
                for name, schemas in inner.items()
                if depth and schemas
            }
            sets: Any = option.values or (), option.demands, option.unjudged, option.required
            facts = option.type, option.limits, sorted(option.properties), *map(sorted, sets), below
            self._digests[key] = hashlib.sha256(_json(facts).encode()).hexdigest()
        return self._digests[key]

    def _factors(self, schema: Any) -> list[list[Option]]:
        """The choices that its own keywords, its references and its unions each leave."""
        if isinstance(schema, bool):
            return [] if schema else [[]]
        parts = [follow(self._spec, schema["$ref"])] if "$ref" in schema else []
        factors = [self.options((part,)) for part in (*parts, *schema.get("allOf", ()))]
        for members in filter(None, (schema.get("oneOf"), schema.get("anyOf"))):
            factors.append([option for each in members for option in self._member(schema, each)])
        if not factors or _meaningful(schema) - _COMBINING:
            declared = schema.get("type", _TYPES)
            names = [declared] if isinstance(declared, str) else list(declared)
            names = [name for name in names if name != "integer" or "number" not in names]
            factors.insert(0, [option for name in names if (option := _own(schema, name))])
        if schema.get("nullable") is True:
            null = Option("null", notes=_notes(schema), sources=frozenset([id(schema)]))
            return [[*reduce(_product, factors), null]]
        return factors

    def _member(self, union: Schema, member: Any) -> list[Option]:
        """With the tag that a discriminator gives it, where it has no `const` of its own."""
        options = self.options((member,))
        if "discriminator" not in union or not isinstance(member, dict) or "$ref" not in member:
            return options
        name, reference = union["discriminator"]["propertyName"], member["$ref"]
        mapped = sorted(mapped_tags(union, reference))
        found = []
        for option in options:
            own, tags = self.values(option.properties.get(name, ())), set(map(_json, mapped))
            pin: Schema = {"required": [name]}
            if own and not tags <= own:
                pin["mapping"] = mapped  # It contradicts the variant, so it is left unjudged.
            elif not own or (tags and tags < own):
                pin["properties"] = {name: {"enum": mapped or [reference.rpartition("/")[2]]}}
            pinned = _own(pin, "object") if option.type == "object" else None
            pinned = pinned and replace(pinned, sources=frozenset([id(member)]), bases=())
            found += _product([option], [pinned]) if pinned else [option]
        return found


def _own(schema: Schema, name: str) -> Option | None:
    """What the schema's own keywords say about one type. None if they rule it out."""
    kind = "number" if name == "integer" else name
    listed = [[schema["const"]]] if "const" in schema else []
    listed += [schema["enum"]] if "enum" in schema else []
    sets = [frozenset(_json(v) for v in values if json_type(v) == kind) for values in listed]
    if sets and not frozenset.intersection(*sets):
        return None
    demands = {(k, _json(schema[k])) for k in _DEMANDS if kind in _DEMANDS[k] and schema.get(k)}
    demands |= {(k, WIDER_FORMAT[v]) for k, v in demands if k == "format" and v in WIDER_FORMAT}
    tagging = {"discriminator"} if {"oneOf", "anyOf"} & set(schema) else set()
    strange = _meaningful(schema) - _UNDERSTOOD - tagging
    inner = [each for each in held(schema, "schema") if each[0] in strange and each[1] == "schema"]
    plain = strange - {each[0] for each in inner}
    is_object = kind == "object"
    return Option(
        kind,
        values=frozenset.intersection(*sets) if sets else None,
        limits=_limits(schema, kind),
        demands=frozenset(demands | ({("type", "integer")} if name == "integer" else set())),
        unjudged=frozenset((key, _json(schema[key])) for key in plain),
        opaque=tuple((f"{key}/{place}", child) for key, _, place, child in inner),
        items=_held(schema, "items") if kind == "array" else (),
        properties={k: (sub,) for k, sub in schema.get("properties", {}).items() if is_object},
        required=frozenset(map(str, schema.get("required", ())) if is_object else ()),
        others=_held(schema, "additionalProperties") if is_object else (),
        notes=_notes(schema),
        sources=frozenset([id(schema)]),
        bases=(schema,) if is_object and "properties" in schema else (),
    )


def _meaningful(schema: Schema) -> set[str]:
    return {key for key in schema if key not in _PROSE and (key[:2] != "x-" or key in NOTES)}


def _limits(schema: Schema, kind: str) -> dict[str, float]:
    limits = {
        key: int(schema[key])
        if isinstance(schema[key], float) and schema[key].is_integer()
        else schema[key]
        for key, (applies, silent) in (LOWER | UPPER).items()
        if applies == kind and schema.get(key, silent) != silent and schema[key] is not False
    }
    for key in "minimum", "maximum":  # OpenAPI 3.0 spells an exclusive limit as a flag.
        if limits.get(exclusive := f"exclusive{key.title()}") is True:
            del limits[exclusive]
            if key in limits:
                limits[exclusive] = limits.pop(key)
    return limits


def _notes(schema: Schema) -> dict[str, str]:
    return {k: _json(schema[k]) for k in NOTES if k in schema and (k == "default" or schema[k])}


def _held(schema: Schema, key: str) -> Conjunction:
    return () if schema.get(key, True) in (True, {}) else (schema[key],)


def _json(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(
        int(value) if whole else value, sort_keys=True, ensure_ascii=not isinstance(value, str)
    )


def _product(left: list[Option], right: list[Option]) -> list[Option]:
    pairs = (_both(a, b) for a in left for b in right if a.type == b.type)
    return _capped(list(islice(filter(None, pairs), MAX_OPTIONS + 1)))


def _capped(options: list[Option]) -> list[Option]:
    if len(options) > MAX_OPTIONS:
        raise CannotRun(f"a schema has more than {MAX_OPTIONS} alternatives")
    return options


def _both(a: Option, b: Option) -> Option | None:
    values = a.values & b.values if a.values and b.values else a.values or b.values
    if values is not None and not values:
        return None
    shared = a.limits.keys() & b.limits.keys()
    tighter = {key: (max if key in LOWER else min)(a.limits[key], b.limits[key]) for key in shared}
    opaque = {(place, id(schema)): (place, schema) for place, schema in (*a.opaque, *b.opaque)}
    return Option(
        a.type,
        values,
        a.limits | b.limits | tighter,
        a.demands | b.demands,
        a.unjudged | b.unjudged,
        tuple(sorted(opaque.values(), key=lambda each: each[0])),
        _joined(a.items, b.items),
        {
            key: _joined(a.properties.get(key, a.others), b.properties.get(key, b.others))
            for key in a.properties | b.properties
        },
        a.required | b.required,
        _joined(a.others, b.others),
        b.notes | a.notes,
        a.sources | b.sources,
        _joined(a.bases, b.bases),
    )


def _joined(a: Conjunction, b: Conjunction) -> Conjunction:
    return tuple({id(schema): schema for schema in (*a, *b)}.values())


def _simplified(options: list[Option]) -> list[Option]:
    """Pool listed values, and drop what an unrestricted option of the same type covers."""
    if len({option.type for option in options}) == len(options):
        return list(map(_plain, options))
    pooled: list[Option] = []
    for option in map(_plain, _capped(options)):
        rest = replace(option, values=None)
        same = (
            n
            for n, other in enumerate(pooled)
            if other.type == rest.type and replace(other, values=None) == rest
        )
        if (index := next(same, None)) is None:
            pooled.append(option)
            continue
        twin = pooled[index]
        values = twin.values | option.values if twin.values and option.values else None
        notes, sources = option.notes | twin.notes, twin.sources | option.sources
        pooled[index] = _plain(replace(twin, values=values, notes=notes, sources=sources))
    free = {option.type for option in pooled if option == Option(option.type)}
    return [option for option in pooled if option.type not in free or option == Option(option.type)]


def _plain(option: Option) -> Option:
    """One spelling for what has several."""
    if sorted(option.values or ()) in (["null"], ["false", "true"]):
        return replace(option, values=None)
    if (
        option.type == "number"
        and option.values
        and all(v.lstrip("-").isdigit() for v in option.values)
    ):
        option = replace(option, demands=option.demands | {("type", "integer")})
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
