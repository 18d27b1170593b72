"""Small steps on either side of `all_of.merge`."""

from attrs import evolve

from .constraints import as_option, forget_constraints, is_of_type, type_of
from .shapes import Annotations, Shape, Table


def inherit_annotations(table: Table) -> None:
    """A mark on a component would be lost on the fields that refer to it.

       Pin: {type: string, x-sensitive: true}
       pins: {type: array, items: {$ref: Pin}}
    -> pins is sensitive too
    """
    inherited = {}
    for shape in table.shapes:
        inherited[shape] = evolve(_with_bases(shape, ()), sensitive=_holds_a_secret(shape))
    for shape, annotations in inherited.items():
        shape.annotations = annotations


def _with_bases(shape: Shape, descendants: tuple[Shape, ...]) -> Annotations:
    of_bases = []
    for base in shape.all_of:
        if base not in descendants:
            of_bases.append(_with_bases(base, (*descendants, shape)))
    return Annotations.combine([*of_bases, shape.annotations])


def _holds_a_secret(start: Shape) -> bool:
    """An object's fields do not count, since its own class hides those."""
    queue = [start]
    for shape in queue:
        if shape.annotations.sensitive:
            return True
        inside = [*shape.all_of, *(shape.options or ()), *shape.prefix_items]
        for inner in *inside, shape.items, shape.other_fields:
            if inner is not None and inner not in queue:
                queue.append(inner)
    return False


def separate_types(table: Table) -> None:
    """The generator ignores keywords beside a `$ref`, and misreads a list of types.

       {$ref: Base, type: [object, 'null'], required: [id]}
    -> {allOf: [Base, {anyOf: [{type: object, required: [id]}, {type: 'null'}]}]}
    """
    for shape in list(table.shapes):
        if shape.options is not None:
            continue
        options = [table.add(option) for option in _one_option_for_each_type(shape)]
        forget_constraints(shape)
        shape.all_of.append(table.add(Shape(name=shape.name, options=options)))


def _one_option_for_each_type(shape: Shape) -> list[Shape]:
    kinds: list[str | None] = [*shape.declared_types]
    if not kinds:
        kinds = [type_of(value) for value in shape.enum or ()] or [None]
    options = []
    for kind in dict.fromkeys(kinds):
        values = None
        if shape.enum is not None:
            values = [value for value in shape.enum if is_of_type(value, kind)]
            if not values:
                continue
        option = as_option(shape, kind, values)
        option.annotations = shape.annotations
        options.append(option)
    return options


def imply_types(table: Table) -> None:
    """Authors leave out a `type` that goes without saying, and the generator then says `Any`.

    {properties: ...}             -> {type: object, properties: ...}
    {items: ...}                  -> {type: array, items: ...}
    {anyOf: [{}, {type: string}]} -> {}
    """
    for shape in table.shapes:
        if shape.type is None and shape.properties:
            shape.type = "object"
        elif shape.type is None and (shape.items or shape.prefix_items):
            shape.type = "array"
    for shape in table.shapes:
        if shape.origin and any(option.type is None for option in shape.options or ()):
            shape.options = []


def declare_required_fields(table: Table) -> None:
    """The generator forgets a required field that `properties` does not list.

       {type: object, required: [id]}
    -> {type: object, required: [id], properties: {id: {}}}
    """
    for shape in list(table.shapes):
        if shape.type != "object":
            continue
        for name in shape.required:
            if name not in shape.properties:
                anything = Shape(name=shape.name, options=[])
                shape.properties[name] = shape.other_fields or table.add(anything)
