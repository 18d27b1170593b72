"""Places in an OpenAPI document, and the `$ref`s that point at them."""

from typing import Any
from urllib.parse import quote, unquote

from .._errors import CannotRun

SpecNode = dict[str, Any]
"""An object of the document as it is written: a schema, a parameter, or the whole."""

Place = tuple[str | int, ...]
"""The keys that lead to a node."""


def place_of(reference: str) -> Place:
    steps = unquote(reference).split("/")[1:]
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)


def reference_to(place: Place) -> str:
    steps = (str(step).replace("~", "~0").replace("/", "~1") for step in place)
    return "#/" + "/".join(map(quote, steps))


def node_at(document: SpecNode, place: Place) -> Any:
    node: Any = document
    for step in place:
        node = node[int(step) if isinstance(node, list) else step]
    return node


def follow(document: SpecNode, reference: str) -> Any:
    """Return what a `$ref` points at."""
    if not reference.startswith("#"):
        raise CannotRun(f"$ref {reference!r} points outside its file, which is not supported")
    place = place_of(reference) if reference.startswith("#/") else anchor_place(document, reference)
    try:
        return node_at(document, place)
    except (LookupError, TypeError, ValueError):
        raise CannotRun(f"$ref {reference!r} points at nothing") from None


def anchor_place(document: SpecNode, reference: str) -> Place:
    """Return the place of the schema whose `$anchor` a reference such as `#label` names."""
    queue: list[tuple[Place, Any]] = [((), document)]
    for place, node in queue:
        if isinstance(node, list):
            queue += [((*place, index), child) for index, child in enumerate(node)]
        elif isinstance(node, dict):
            if node.get("$anchor") == reference[1:]:
                return place
            queue += [((*place, key), child) for key, child in node.items()]
    raise CannotRun(f"$ref {reference!r} points at nothing: no schema has that `$anchor`")


def resolved(document: SpecNode, node: SpecNode) -> SpecNode:
    """Return a path, parameter, body or response, wherever its `$ref` leads."""
    followed = set()
    while "$ref" in node:
        reference = node["$ref"]
        if reference in followed:
            raise CannotRun(f"$ref {reference!r} leads back to itself")
        followed.add(reference)
        node = follow(document, reference)
    return node


def mapped_tags(union: SpecNode, reference: str) -> list[str]:
    """Return the tags that a discriminator's `mapping` gives a variant, by `$ref` or by name."""
    spellings = reference, reference.rpartition("/")[2]
    mapping = union["discriminator"].get("mapping", {})
    return [tag for tag, target in mapping.items() if target in spellings]


def name_of(place: Place) -> str:
    """Name a place by its component and properties, such as `Frequency.count`."""
    is_component = place[:1] == ("components",)
    name = str(place[2]) if is_component else "the operation's body"
    inner_steps = iter(place[3:] if is_component else place)
    for step in inner_steps:
        if step == "properties":
            name += f".{next(inner_steps)}"
        elif step == "items":
            name += "[]"
    return name
