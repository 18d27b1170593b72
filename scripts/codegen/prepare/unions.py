"""Works out how to tell a union's objects apart.

The generator ignores `discriminator`, and takes the first member that parses.
"""

from collections import Counter
from typing import Any

from judge_conformance._openapi import CannotRun

from .shapes import Alias, Annotations, Shape, Table, TagCase, objects_among

_ABOUT_UNKNOWN = (
    "A variant that the spec does not know. Its other fields are kept in `additional_properties`."
)

Tags = list[str | None]


def name_tagged_unions(table: Table) -> None:
    """Turn objects that a field tells apart into one named union, and add an unknown variant.

       Action: {oneOf: [Email, Slack], discriminator: {propertyName: type}}
    -> Action = Email | Slack | UnknownAction, picked by `type`
    """
    unions: dict[Shape, Shape | None] = {}
    for shape in table.reachable():
        variants = objects_among(shape.options)
        if shape.origin is None or not variants:
            continue
        if shape.origin not in unions:
            unions[shape.origin] = _tagged_union(table, shape.origin, variants)
        if union := unions[shape.origin]:
            options = [union if option in variants else option for option in shape.options or ()]
            shape.options = list(dict.fromkeys(options))


def note_literals(table: Table) -> None:
    """Record the enum values of each member of a union, for the decoder to choose by.

       {anyOf: [{properties: {unit: {enum: [s]}}}, {properties: {unit: {enum: [ms]}}}]}
    -> each member notes its values, and the decoder picks the one that fits best
    """
    for shape in table.reachable():
        members = objects_among(shape.options)
        if shape.origin is None or len(members) < 2:
            continue
        for member in members:
            listed = {name: _listed_values(field) for name, field in member.properties.items()}
            member.literals = {name: values for name, values in listed.items() if values}


def _tagged_union(table: Table, origin: Shape, variants: list[Shape]) -> Shape | None:
    """Return the named union of the variants, or None if no field tells them apart."""
    if origin.discriminator:
        field = origin.discriminator.field
        tags = {variant: _tags_in_union(origin, variant) for variant in variants}
        for variant in variants:
            if not tags[variant] and not _listed_values(variant.properties.get(field)):
                raise CannotRun(
                    f"{origin.name} cannot tell its variant {variant.name} by {field!r}: give "
                    "that field a `const`, or list the variant in the discriminator's `mapping`"
                )
        # Tags that are not strings leave it a union with no tag.
        return _union(table, origin, field, tags) if all(tags.values()) else None

    if len(variants) > 1:
        for field in variants[0].required:
            tags = {variant: _own_tags(variant, field) for variant in variants}
            every_tag = [tag for each in tags.values() for tag in each]
            if all(tags.values()) and len(set(every_tag)) == len(every_tag):
                return _union(table, origin, field, tags)
    return None


def _union(table: Table, origin: Shape, field: str, tags: dict[Shape, Tags]) -> Shape:
    """Add a union to the table that picks its variant by `field`, and return it."""
    cases: list[TagCase] = []
    for variant, own_tags in tags.items():
        for tag in own_tags:
            marks = {field: tag}
            if tag is None:  # Null names no variant, so its other fixed strings must match too.
                marks |= _fixed_strings(variant)
            if any(case.marks == marks for case in cases):
                raise CannotRun(f"two variants of {origin.name} have the tag {tag!r}")
            cases.append(TagCase(variant, tag, marks))
        if len(own_tags) == 1 and _own_tags(variant, field) == own_tags:
            _close(table, variant, cases[-1].marks)
        if variant.name == origin.name:  # It is written inline.
            variant.title = f"{origin.name}.{own_tags[0]}"
    unknown = _unknown_variant(table, origin, field, list(tags))
    members = table.add(Shape(name=origin.name, options=[*tags, unknown]))
    union = Shape(
        name=origin.name,
        annotations=origin.annotations,
        type="object",
        alias=Alias.UNION,
        other_fields=members,  # This makes the generator import them.
        tag_field=field,
        cases=cases,
    )
    return table.add(union)


def _close(table: Table, variant: Shape, marks: dict[str, str | None]) -> None:
    """Make each tag field of a variant admit only its own value, and default to it."""
    for name, value in marks.items():
        only = Shape(name=variant.name, type="string", enum=[value], is_const=True)
        if value is None:
            only = Shape(name=variant.name, type="null", is_const=True)
        annotations = variant.properties[name].annotations
        field = Shape(name=variant.name, annotations=annotations, options=[table.add(only)])
        field.is_tag = True
        field.tag = value
        variant.properties[name] = table.add(field)


def _unknown_variant(table: Table, origin: Shape, field: str, variants: list[Shape]) -> Shape:
    """Make a variant with any tag, and the fields of the bases that most known variants share."""
    uses: Counter[Shape] = Counter()
    for variant in variants:
        uses.update(list(dict.fromkeys(variant.bases)))
    unknown = Shape(name=f"Unknown.{origin.name}", type="object", required=[field])
    unknown.annotations = Annotations(description=_ABOUT_UNKNOWN)
    for base, count in uses.items():
        if count > max(len(variants) / 2, 1):
            unknown.properties |= base.properties
            unknown.required += base.required
    any_tag = [table.add(Shape(name=origin.name, type=kind)) for kind in ("string", "null")]
    unknown.properties[field] = table.add(Shape(name=origin.name, options=any_tag))
    return table.add(unknown)


def _tags_in_union(union: Shape, variant: Shape) -> Tags:
    """Return the tags that select a variant in a union with a `discriminator`.

    They may come from the `mapping` alone, as a variant that is also used elsewhere may lack them.
    """
    assert union.discriminator is not None
    field = union.discriminator.field
    for member, pinned in union.discriminator.pinned.items():
        # If the union adds fields of its own, the variant is a copy that keeps the member's name.
        if variant in (member.options or ()) or variant.name == member.name:
            return _as_tags(pinned or _listed_values(variant.properties.get(field)))
    return _own_tags(variant, field)


def _own_tags(variant: Shape, field: str) -> Tags:
    if field not in variant.required:
        return []
    return _as_tags(_listed_values(variant.properties[field]))


def _as_tags(values: list[Any]) -> Tags:
    are_tags = all(isinstance(value, str | None) for value in values)
    return list(dict.fromkeys(values)) if are_tags else []


def _listed_values(field: Shape | None) -> list[Any]:
    """Return the values that a field allows, if the spec lists them all."""
    if field is None:
        return []
    values: list[Any] = []
    for option in field.options or ():
        if option.type == "null":
            values.append(None)
        elif option.enum:
            values += option.enum
        else:
            return []
    return values


def _fixed_strings(variant: Shape) -> dict[str, str | None]:
    fixed: dict[str, str | None] = {}
    for name in variant.required:
        values = _own_tags(variant, name)
        if len(values) == 1 and values[0]:
            fixed[name] = values[0]
    return fixed
