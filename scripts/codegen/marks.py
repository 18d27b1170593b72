"""Finds the fields that the spec marks as secret, however deep in a response they lie."""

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
    holders = [shape for shape in shapes if _has_secret_field(shape)]
    for holder in holders:  # The list grows outwards while it is read.
        holders += [each for each in shapes if holder in each.inner() and each not in holders]
    fields = [item for shape in shapes for item in shape.properties.items()]
    return sorted({name for name, field in fields if field in holders})


def names_that_mask_unknown(table: Table) -> list[str]:
    """Return the names of the fields inside which whatever the spec lacks is secret."""
    fields = [item for shape in table.reachable() for item in shape.properties.items()]
    return sorted({name for name, field in fields if field.annotations.masks_unknown})


def _has_secret_field(shape: Shape) -> bool:
    return any(field.annotations.sensitive for field in shape.properties.values())
