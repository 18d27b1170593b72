"""Finds the free texts that have no `x-sensitive` mark, which the client treats with suspicion."""

from .shapes import Shape, Table


def note_unmarked(table: Table) -> None:
    """Note each field that may hold one. This must come before an enum is opened to any string."""
    shapes = list(table.reachable())
    for shape in shapes:
        shape.has_unmarked_text = _has_unmarked_text(shape, set())
    # A tag may be a plain string, if only the union's `mapping` lists its values.
    for union in shapes:
        if union.tag_field and union.other_fields:
            for variant in union.other_fields.options or ():
                variant.properties[union.tag_field].has_unmarked_text = False


def _has_unmarked_text(shape: Shape | None, visited: set[Shape]) -> bool:
    if shape is None:  # The spec says nothing of a list's items, or of a map's values.
        return True
    if shape in visited or shape.annotations.sensitive or shape.annotations.harmless:
        return False
    visited.add(shape)
    if shape.options == []:  # Any value is allowed.
        return True
    if shape.type == "string":
        return shape.enum is None

    inside: list[Shape | None] = [*(shape.options or ())]
    if shape.type == "array":
        inside = [*shape.prefix_items, shape.items]
    elif shape.type == "object" and not shape.properties:  # A class answers for its own fields.
        inside = [shape.other_fields]
    return any(_has_unmarked_text(inner, visited) for inner in inside)
