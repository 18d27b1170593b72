"""From a difference between a response and the spec, to the edit that would allow it."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

from judge_api.masking import masked_by_name
from judge_api.recognition import MASKS_UNKNOWN, Place

from .._openapi import name_of
from .document import TAG, Mismatch, Node
from .json_values import Parsed, describe_type, generic_path, json_type, walk_json

_MAX_KEYS = 24
_MAX_KEY_DEPTH = 3
_MARK = ", with `x-sensitive: true` on a secret and `false` on a harmless string"


class Correction(NamedTuple):
    where: str
    """A component and its property, such as `User.last_name`."""
    edit: str
    """It may hold `{seen}`, so that one edit can cover several types that were seen there."""
    seen: str


Objects = Mapping[tuple[str | int, ...], Node]
"""The objects of a document, by their steps."""


def for_mismatch(mismatch: Mismatch, objects: Objects) -> Correction | None:
    """Return None where no edit makes sense, as for an object with another variant's tag."""
    keyword, seen = mismatch.keyword, mismatch.seen
    holder_of_keyword = name_of(mismatch.schema_place)
    masks_unknown = not MASKS_UNKNOWN.isdisjoint(mismatch.steps)
    if keyword == TAG:
        marks = _MARK if masks_unknown else ""
        return Correction(holder_of_keyword, "add a variant whose tag is {seen}" + marks, seen)
    if mismatch.about_tag:
        return None
    if keyword == "required":
        where = f"{holder_of_keyword}.{mismatch.steps[-1]}"
        return Correction(where, "take it out of `required`", seen)
    if keyword == "enum":
        value = "{seen}" if seen.startswith('"') else "the value, which is not safe to print,"
        return Correction(holder_of_keyword, f"add {value} to its `enum`", seen)
    if keyword in ("type", "const"):
        # The type may be that of a shared component, which should not change for everyone.
        where = _declaration(mismatch.steps, objects) or holder_of_keyword
        may_hold_text = seen in ("a string", "an array", "an object")
        marks = _MARK if masks_unknown and may_hold_text else ""
        return Correction(where, "also allow {seen}" + marks, seen)
    return Correction(holder_of_keyword, f"loosen or remove `{keyword}`", seen)


def for_unknown_field(node: Node, name: str) -> Correction:
    """Propose the field for the base that all variants share, if the object has one."""
    with_fields = [place for place, part in node.schema.parts.items() if "properties" in part]
    holder = min(with_fields, key=len)
    seen = describe_type(node.value[name])
    marks = _MARK if _is_masked(node, name) else ""
    return Correction(f"{name_of(holder)}.{name}", "add this property, as {seen}" + marks, seen)


def _is_masked(node: Node, name: str) -> bool:
    """Return whether the client masks something in a new field, until the spec marks it."""
    value = node.value[name]
    if value in (None, "", [], {}):
        value = "a text that it may hold tomorrow"
    names = [step for step in (*node.steps, name) if isinstance(step, str)]
    place = reduce(Place.field, names, Place())
    if isinstance(value, str) and place.needs_a_mark:
        return True
    return bool(masked_by_name(value, place) != value)


def _declaration(steps: tuple[str | int, ...], objects: Objects) -> str | None:
    """Name the property that holds the value at these steps, perhaps as an item of its list."""
    for depth in reversed(range(len(steps))):
        node = objects.get(steps[:depth])
        name = steps[depth]
        if node and isinstance(name, str) and name in node.schema.fields:
            items = "[]" * (len(steps) - depth - 1)
            return name_of(node.schema.fields[name].places[0]) + items
    return None


class BodyShapes:
    """The keys and JSON types in the error bodies of each status. It keeps no value."""

    def __init__(self) -> None:
        self.by_status: dict[int, dict[str, list[str]]] = {}

    def add(self, status: int, body: Parsed) -> None:
        shape = self.by_status.setdefault(status, {})
        for path, kind in keys_and_types(body).items():
            if path in shape or len(shape) < _MAX_KEYS:
                kinds = shape.setdefault(path, [])
                if kind not in kinds:
                    kinds.append(kind)


def keys_and_types(body: Parsed) -> dict[str, str]:
    """Return the JSON type at each path near the top of a body, outermost first."""
    if not body.readable:
        return {"the body": "not JSON"}
    if not isinstance(body.value, dict) or not body.value:
        return {"the body": json_type(body.value)}
    by_depth: list[dict[str, Any]] = [{} for _ in range(_MAX_KEY_DEPTH)]
    for steps, value in walk_json(body.value):
        if 0 < len(steps) <= _MAX_KEY_DEPTH and len(by_depth[len(steps) - 1]) < _MAX_KEYS:
            by_depth[len(steps) - 1].setdefault(generic_path(steps), json_type(value))
    outermost_first = [pair for level in by_depth for pair in level.items()]
    return dict(outermost_first[:_MAX_KEYS])
