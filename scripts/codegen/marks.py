"""Finds the fields that the spec marks as secret, however deep in a response they lie."""

from collections import deque
from typing import Any

from .prepare.shapes import Shape, Table


def secret_names(table: Table) -> list[str]:
    """Return the names that mark a secret anywhere. That of a URL, being common, is none."""
    names = set()
    for shape in table.reachable():
        for name, field in shape.properties.items():
            if field.annotations.sensitive and not field.annotations.masked_as_url:
                names.add(name)
    return sorted(names)


def names_that_hold_secrets(table: Table) -> list[str]:
    """Return the names of the fields that have a secret somewhere inside them."""
    shapes = list(table.reachable())
    holders = set()
    queue = deque(filter(_has_secret_field, shapes))
    while queue:
        holder = queue.popleft()
        if holder not in holders:
            holders.add(holder)
            queue.extend(outer for outer in shapes if holder in outer.inner())
    fields = [item for shape in shapes for item in shape.properties.items()]
    return sorted({name for name, field in fields if field in holders})


def names_that_mask_unknown(table: Table) -> list[str]:
    """Return the names of the fields inside which whatever the spec lacks is secret."""
    fields = [item for shape in table.reachable() for item in shape.properties.items()]
    return sorted({name for name, field in fields if field.annotations.masks_unknown})


def masked_for_lack_of_a_mark(table: Table, outermost: Any) -> set[Shape]:
    """Return the fields whose texts are masked, whatever they hold, until the spec marks them.

    `outermost` is a `Place` of the new `recognition` module, which alone knows the suspect names.
    """
    masked = set()
    queue = deque([(table.response, outermost)])
    visited = set()
    while queue:
        shape, place = queue.popleft()
        if (shape, place) in visited or shape.annotations.sensitive:
            continue
        visited.add((shape, place))
        fields = {} if shape.alias else shape.properties
        inside = [(field, place.field(name)) for name, field in fields.items()]
        if fields and shape.other_fields:
            inside.append((shape.other_fields, place.field("")))
        for field, its_place in inside:
            if field.has_unmarked_text and its_place.needs_a_mark:
                masked.add(field)
        queue.extend(inside)
        if not fields:  # A union's members and a list's items stand at its own place.
            queue.extend((inner, place) for inner in shape.inner())
    return masked


def _has_secret_field(shape: Shape) -> bool:
    return any(field.annotations.sensitive for field in shape.properties.values())
