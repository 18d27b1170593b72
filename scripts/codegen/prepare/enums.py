"""Enums and constants."""

from .shapes import Shape, Table


def note_only_values(table: Table) -> None:
    """Note each choice that allows a single value, before the steps below widen it."""
    for shape in table.shapes:
        if shape.options and len(shape.options) == 1:
            (option,) = shape.options
            values = [None] if option.type == "null" else option.enum or []
            if len(values) == 1:
                shape.only_value = values


def drop_untypable(table: Table) -> None:
    """The generator has a `Literal` only for strings and integers.

       {type: number, enum: [0.5, 1.5]}
    -> {type: number}
    """
    for shape in table.shapes:
        if shape.enum is None:
            continue
        if shape.type == "string":
            shape.enum = list(dict.fromkeys(shape.enum))
        elif shape.type == "integer":
            shape.enum = list(dict.fromkeys(map(int, shape.enum)))  # JSON may spell 2 as 2.0.
        else:
            shape.enum = None


def admit_new_values(table: Table) -> None:
    """A value that the service adds tomorrow must not fail a lookup.

        {type: string, enum: [lite, high]}
     -> Literal["lite", "high"] | str

    What we send stays closed, apart from `version`, to which callers pass any `str`.
    """
    roots = [table.response]
    for body in table.request.options or ():
        if "version" in body.properties:
            roots.append(body.properties["version"])
    for shape in list(table.reachable(*roots)):
        if shape.is_tag or not shape.options:
            continue
        widened = []
        for option in shape.options:
            widened.append(option)
            if option.enum is not None:
                widened.append(table.add(Shape(name=shape.name, type=option.type)))
        shape.options = widened
