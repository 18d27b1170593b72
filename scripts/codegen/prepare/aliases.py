"""Maps and lists that get a name but no class.

The generator makes a class of a map, mixes up `prefixItems`, and fails on a list of itself.

    Tree: {type: object, additionalProperties: {$ref: Tree}}
 -> Tree = dict[str, Tree]
"""

from collections import deque

from .shapes import Alias, Shape, Table


def name_maps_and_lists(table: Table) -> None:
    for shape in table.reachable():
        if shape.type == "object" and not shape.properties:
            shape.alias = shape.alias or Alias.MAP
        elif shape.prefix_items or (shape.items and _holds_itself(shape)):
            _disguise_list(shape)


def _disguise_list(shape: Shape) -> None:
    """The generator gives a module only to an object, so each position becomes a field."""
    shape.type = "object"
    shape.alias = Alias.LIST
    shape.properties = {f"item {index}": item for index, item in enumerate(shape.prefix_items)}
    shape.required = list(shape.properties)
    shape.other_fields = shape.items
    shape.prefix_items = []
    shape.items = None


def _holds_itself(start: Shape) -> bool:
    """Return whether a list holds itself with no object between, whose name would end the loop."""
    queue = deque(start.inner())
    visited = set()
    while queue:
        shape = queue.popleft()
        if shape is start:
            return True
        if shape.type != "object" and shape not in visited:
            visited.add(shape)
            queue.extend(shape.inner())
    return False
