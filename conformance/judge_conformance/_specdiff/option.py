"""One alternative of a schema in normal form, and how two of them combine."""

import json
import math
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from .._errors import CannotRun
from .._openapi import SpecNode

MAX_OPTIONS = 500

Conjunction = tuple[Any, ...]
"""Written schemas that must all hold. With none, anything goes."""


class Limit(NamedTuple):
    type: str
    """The JSON type that it applies to."""
    is_lower: bool
    silent: float
    """The value at which it says nothing."""


LIMITS = {
    "minimum": Limit("number", True, -math.inf),
    "exclusiveMinimum": Limit("number", True, -math.inf),
    "minLength": Limit("string", True, 0),
    "minItems": Limit("array", True, 0),
    "minProperties": Limit("object", True, 0),
    "maximum": Limit("number", False, math.inf),
    "exclusiveMaximum": Limit("number", False, math.inf),
    "maxLength": Limit("string", False, math.inf),
    "maxItems": Limit("array", False, math.inf),
    "maxProperties": Limit("object", False, math.inf),
}
INTEGER = ("type", "integer")
"""The demand that makes a number an integer."""


@dataclass(frozen=True)
class Option:
    """All that a schema says about the values of one JSON type."""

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
    """The ids of the written schemas that it comes from. Two uses of one schema have the same."""
    bases: tuple[SpecNode, ...] = field(default=(), compare=False)
    """Those of them that list fields."""

    @property
    def identity(self) -> tuple[str, frozenset[int]]:
        return self.type, self.sources

    def schemas_of(self, name: str) -> Conjunction:
        """Return what holds for a field, whether or not `properties` names it."""
        return self.properties.get(name, self.others)


def as_json(value: Any) -> str:
    """Spell a value so that equal values are equal texts."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, sort_keys=True, ensure_ascii=not isinstance(value, str))


def intersect(left: list[Option], right: list[Option]) -> list[Option]:
    """Return the options for the values that both lists allow."""
    merged = (_both(a, b) for a in left for b in right if a.type == b.type)
    return _capped(list(islice(filter(None, merged), MAX_OPTIONS + 1)))


def _capped(options: list[Option]) -> list[Option]:
    if len(options) > MAX_OPTIONS:
        raise CannotRun(f"a schema has more than {MAX_OPTIONS} alternatives")
    return options


def _both(a: Option, b: Option) -> Option | None:
    values = a.values or b.values
    if a.values and b.values:
        values = a.values & b.values
        if not values:
            return None
    limits = a.limits | b.limits
    for keyword in a.limits.keys() & b.limits.keys():
        tighter = max if LIMITS[keyword].is_lower else min
        limits[keyword] = tighter(a.limits[keyword], b.limits[keyword])
    properties = {}
    for name in a.properties | b.properties:
        properties[name] = _joined(a.schemas_of(name), b.schemas_of(name))
    opaque = {(place, id(schema)): (place, schema) for place, schema in (*a.opaque, *b.opaque)}
    return Option(
        a.type,
        values=values,
        limits=limits,
        demands=a.demands | b.demands,
        unjudged=a.unjudged | b.unjudged,
        opaque=tuple(sorted(opaque.values(), key=lambda each: each[0])),
        items=_joined(a.items, b.items),
        properties=properties,
        required=a.required | b.required,
        others=_joined(a.others, b.others),
        notes=b.notes | a.notes,
        sources=a.sources | b.sources,
        bases=_joined(a.bases, b.bases),
    )


def _joined(a: Conjunction, b: Conjunction) -> Conjunction:
    return tuple({id(schema): schema for schema in (*a, *b)}.values())


def simplified(options: list[Option]) -> list[Option]:
    """Pool listed values, and drop what an unrestricted option of the same type covers."""
    options = [_in_one_spelling(option) for option in options]
    if len({option.type for option in options}) == len(options):
        return options
    pooled: list[Option] = []
    for option in _capped(options):
        for index, earlier in enumerate(pooled):
            if _differ_only_in_values(earlier, option):
                pooled[index] = _pooled(earlier, option)
                break
        else:
            pooled.append(option)
    free_types = {option.type for option in pooled if _is_unrestricted(option)}
    return [each for each in pooled if each.type not in free_types or _is_unrestricted(each)]


def _is_unrestricted(option: Option) -> bool:
    return option == Option(option.type)


def _differ_only_in_values(a: Option, b: Option) -> bool:
    return a.type == b.type and replace(a, values=None) == replace(b, values=None)


def _pooled(a: Option, b: Option) -> Option:
    values = a.values | b.values if a.values and b.values else None
    pooled = replace(a, values=values, notes=b.notes | a.notes, sources=a.sources | b.sources)
    return _in_one_spelling(pooled)


def _in_one_spelling(option: Option) -> Option:
    values = sorted(option.values or ())
    if values in (["null"], ["false", "true"]):
        return replace(option, values=None)  # The list holds every value of its type.
    if option.type == "number" and values and all(v.lstrip("-").isdigit() for v in values):
        option = replace(option, demands=option.demands | {INTEGER})
    if INTEGER not in option.demands:
        return option
    # Among integers, an exclusive limit is an inclusive one on the next integer.
    limits = dict(option.limits)
    if "exclusiveMinimum" in limits:
        low = math.floor(limits.pop("exclusiveMinimum")) + 1
        limits["minimum"] = max(low, limits.get("minimum", low))
    if "exclusiveMaximum" in limits:
        high = math.ceil(limits.pop("exclusiveMaximum")) - 1
        limits["maximum"] = min(high, limits.get("maximum", high))
    return replace(option, limits=limits)
