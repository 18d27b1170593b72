"""Finds the fields that the spec marks, however deep in a response they lie."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from .prepare.shapes import Annotations, Shape, Table

IsMarked = Callable[[Annotations], bool]


def marked_names(table: Table, is_marked: IsMarked) -> list[str]:
    names = set()
    for shape in table.reachable():
        names |= {name for name, field in shape.properties.items() if is_marked(field.annotations)}
    return sorted(names)


def names_that_hold_marked(table: Table, is_marked: IsMarked) -> list[str]:
    """Return the names of the fields that have a marked field somewhere inside them."""
    holders = _holders_of_marked(table, is_marked)
    names = set()
    for shape in table.reachable():
        names |= {name for name, field in shape.properties.items() if field in holders}
    return sorted(names)


def marked_paths(table: Table, is_marked: IsMarked) -> list[tuple[str, ...]]:
    """Return the path from the top of the response to each marked field, without indexes."""
    holders = _holders_of_marked(table, is_marked)

    def paths_in(shape: Shape, around: tuple[Shape, ...]) -> Iterator[tuple[str, ...]]:
        if shape not in holders or shape in around:
            return
        around = (*around, shape)
        for name, field in shape.properties.items():
            if is_marked(field.annotations):
                yield (name,)
            for path in paths_in(field, around):
                yield (name, *path)
        for inner in shape.inner():
            if inner not in shape.properties.values():
                yield from paths_in(inner, around)

    return sorted(set(paths_in(table.response, ())))


def _holders_of_marked(table: Table, is_marked: IsMarked) -> set[Shape]:
    """Start at the objects that have a marked field, and go outwards."""
    outer_shapes: dict[Shape, list[Shape]] = defaultdict(list)
    queue = []
    for shape in table.reachable():
        for inner in shape.inner():
            outer_shapes[inner].append(shape)
        if any(is_marked(field.annotations) for field in shape.properties.values()):
            queue.append(shape)
    holders = set(queue)
    for shape in queue:
        queue += set(outer_shapes[shape]) - holders
        holders.update(outer_shapes[shape])
    return holders
