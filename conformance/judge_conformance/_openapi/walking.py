"""Ways through the schemas of a document. Each visits a schema once, so recursion is harmless."""

from collections.abc import Callable, Iterable
from typing import Any

from .references import Place, SpecNode, follow, node_at, place_of
from .structure import subschemas


def parts(document: SpecNode, schema: SpecNode) -> list[SpecNode]:
    """Return the schema, and all that its `$ref` and `allOf` bring in."""
    return _walk(document, [schema], lambda each: each.get("allOf", ()))


def parts_by_place(document: SpecNode, places: Iterable[Place]) -> dict[Place, SpecNode]:
    """Return the same as `parts`, for those who need to know where each part stands."""
    found: dict[Place, SpecNode] = {}
    queue = list(places)
    for place in queue:
        node = node_at(document, place)
        if not isinstance(node, dict) or place in found:
            continue
        found[place] = node
        if "$ref" in node:
            queue.append(place_of(node["$ref"]))
        queue += [(*place, "allOf", index) for index in range(len(node.get("allOf", ())))]
    return found


def field_parts(document: SpecNode, schema: SpecNode, name: str) -> list[SpecNode]:
    """Return every schema that holds for one field of an object."""
    found = []
    for part in parts(document, schema):
        if field := part.get("properties", {}).get(name):
            found += parts(document, field)
    return found


def reachable(document: SpecNode, *roots: SpecNode) -> list[SpecNode]:
    """Return the schemas, and all that they hold or refer to."""
    return _walk(document, list(roots), lambda each: [child.node for child in subschemas(each)])


def _walk(
    document: SpecNode, queue: list[Any], inside: Callable[[SpecNode], Iterable[Any]]
) -> list[SpecNode]:
    visited: dict[int, SpecNode] = {}
    for schema in queue:
        if not isinstance(schema, dict) or id(schema) in visited:
            continue
        visited[id(schema)] = schema
        if "$ref" in schema:
            queue.append(follow(document, schema["$ref"]))
        queue += inside(schema)
    return list(visited.values())
