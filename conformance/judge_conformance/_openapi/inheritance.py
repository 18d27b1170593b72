"""Respells OpenAPI's inheritance as a plain union.

There, one schema has two jobs. Where a field refers to it, it means "any of my children". Where a
child refers to it, it means "my own fields". JSON Schema reads the first as too little, or goes
round in circles. So the second job moves to a base of its own:

    Pet: {properties: ..., discriminator: ...}     PetBase: {properties: ...}
    Cat: {allOf: [Pet, ...]}                   ->  Pet: {oneOf: [Cat], discriminator: ...}
                                                   Cat: {allOf: [PetBase, ...]}
"""

from itertools import chain
from typing import Any, NamedTuple

from .references import SpecNode, place_of, reference_to

_COMPONENTS = ("components", "schemas")
_UNIONS = ("oneOf", "anyOf")
_STAYS_WITH_THE_UNION = (*_UNIONS, "discriminator", "title", "description", "nullable", "$anchor")


class _Family(NamedTuple):
    parent: str
    base: str
    """The name of the schema that takes over the parent's fields."""
    members: list[Any]
    links: list[list[SpecNode]]
    """For each member, the `$ref`s by which it inherits from the parent."""


def spell_out_inheritance(document: SpecNode) -> None:
    """It runs before the document is checked, so it passes over whatever is malformed."""
    schemas = _object(_object(document.get("components")).get("schemas"))
    # Each stage is finished before the next begins, since a child may be a parent too.
    families = [_family(schemas, name) for name in schemas]
    for family in filter(None, families):
        for link in chain.from_iterable(family.links):
            link.update(_reference(family.base))
    for family in filter(None, families):
        _split(schemas, family)


def _family(schemas: SpecNode, name: str) -> _Family | None:
    """Return None unless the schema is a parent."""
    parent = _object(schemas[name])
    if not _object(parent.get("discriminator")):
        return None
    members = _members(schemas, name)
    links = [_links_among_ancestors(schemas, name, member) for member in members]
    is_plain_union = not parent.keys().isdisjoint(_UNIONS) and not any(links)
    if is_plain_union or not members:
        return None
    base = f"{name}Base"
    while base in schemas:
        base += "_"
    return _Family(name, base, members, links)


def _members(schemas: SpecNode, parent_name: str) -> list[Any]:
    """Return the union's members: those that it lists, or else those that it maps or begets."""
    parent = schemas[parent_name]
    for keyword in _UNIONS:
        if keyword in parent:
            return _list(parent[keyword])
    targets = _object(parent["discriminator"].get("mapping")).values()
    names = [str(target).rpartition("/")[2] for target in targets]
    for name, schema in schemas.items():
        if _links_to(parent_name, schema) and _is_more_than_an_alias(schema, bool(targets)):
            names.append(name)
    return [_reference(name) for name in dict.fromkeys(names)]


def _is_more_than_an_alias(schema: SpecNode, others_are_mapped: bool) -> bool:
    """Beside a mapping, a schema that only renames the parent is not one more child."""
    adds_something = len(_list(schema.get("allOf"))) > 1 or "properties" in schema
    return adds_something or ("allOf" in schema and not others_are_mapped)


def _split(schemas: SpecNode, family: _Family) -> None:
    parent = schemas[family.parent]
    moved = [key for key in parent if key not in _STAYS_WITH_THE_UNION]
    schemas[family.base] = {key: parent.pop(key) for key in moved}
    if parent.keys().isdisjoint(_UNIONS):
        parent["oneOf"] = family.members
    if not all(family.links):  # The parent's fields also hold for members that do not inherit.
        parent["allOf"] = [_reference(family.base)]
    # The mapping may give the parent a tag of its own.
    mapping = _object(parent["discriminator"].get("mapping"))
    for tag, target in mapping.items():
        if str(target).rpartition("/")[2] == family.parent:
            mapping[tag] = _reference(family.base)["$ref"]


def _links_among_ancestors(schemas: SpecNode, parent_name: str, member: Any) -> list[SpecNode]:
    """Return the `$ref`s by which a member inherits from the parent, through any generation."""
    links = []
    visited = set()
    queue = [_object(member)]
    for schema in queue:
        name = _component_name(schema)
        if name == parent_name:
            links.append(schema)
        elif name is not None and name not in visited:
            visited.add(name)
            queue.append(_object(schemas.get(name)))
        queue += map(_object, _list(schema.get("allOf")))
    return links


def _links_to(parent_name: str, schema: Any) -> bool:
    own_parts = _object(schema), *_list(_object(schema).get("allOf"))
    return any(_component_name(_object(part)) == parent_name for part in own_parts)


def _component_name(schema: SpecNode) -> str | None:
    reference = str(schema.get("$ref"))
    place = place_of(reference)
    if reference.startswith("#") and place[:-1] == _COMPONENTS:
        return str(place[-1])
    return None


def _reference(name: str) -> SpecNode:
    return {"$ref": reference_to((*_COMPONENTS, name))}


def _object(value: Any) -> SpecNode:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
