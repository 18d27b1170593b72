"""Replaces each `allOf` by the options that satisfy all its parts.

The generator combines only objects, and lets one part's field replace or alter another's.

    {allOf: [{anyOf: [A, B]}, {required: [id]}]}
 -> {anyOf: [A with id required, B with id required]}
"""

from itertools import product, zip_longest

from judge_conformance._openapi import CannotRun

from .constraints import as_option, is_of_type, say_the_same
from .shapes import Annotations, Shape, Table, objects_among

MAX_OPTIONS = 500


def merge(table: Table) -> None:
    """Resolve every `allOf` in the table, in place. Refuses a schema that no value can satisfy."""
    merger = _Merger(table)
    for shape in table.reachable():
        if _is_a_choice(shape) and not merger.options(shape):
            raise CannotRun(f"no value can satisfy {shape.name}: its types or values conflict")
    # An unknown variant may take its fields from a base that nothing else uses any more.
    for base in merger.bases:
        for shape in table.reachable(base):
            merger.options(shape)


def _is_a_choice(shape: Shape) -> bool:
    """Return whether a shape is an `allOf` or a union, and so stands for other shapes."""
    return bool(shape.all_of) or shape.options is not None


class _Merger:
    def __init__(self, table: Table) -> None:
        self.bases: list[Shape] = []
        self._table = table
        self._in_progress: set[Shape] = set()
        self._combinations: dict[frozenset[Shape], Shape] = {}
        self._combined_from: dict[Shape, list[Shape]] = {}

    def options(self, shape: Shape) -> list[Shape]:
        """Return the shape's options, working them out the first time."""
        if not _is_a_choice(shape):
            return [shape]
        if shape.origin is None:
            if shape in self._in_progress:
                raise CannotRun(f"{shape.name} is defined by itself, with no field or item between")
            self._in_progress.add(shape)
            self._resolve(shape)
            self._in_progress.remove(shape)
        return list(shape.options or ())

    def _resolve(self, shape: Shape) -> None:
        """Replace a shape's `allOf` or nested unions with a flat list of options."""
        members = shape.all_of or shape.options or []
        options_of = {member: self.options(member) for member in members}
        if shape.all_of:
            # Each part may be a union, so merge every combination of their options.
            options = options_of[members[0]]
            for member in members[1:]:
                options = self._merge_combinations(shape, options, options_of[member])
        else:
            options = [option for member in members for option in options_of[member]]
        shape.all_of = []
        shape.options = list(dict.fromkeys(options))
        shape.origin = _origin(shape, options_of)

    def _merge_combinations(
        self, holder: Shape, left: list[Shape], right: list[Shape]
    ) -> list[Shape]:
        """Return each left option merged with each right one, without the pairs that conflict."""
        if len(left) * len(right) > MAX_OPTIONS:
            raise CannotRun(f"{holder.name} has more than {MAX_OPTIONS} alternatives")
        left_is_union = len(objects_among(left)) > 1
        right_is_union = len(objects_among(right)) > 1
        merged = []
        for a, b in product(left, right):
            # A union's variants keep their names when something is added to them all.
            named_after = holder
            if left_is_union:
                named_after = a
            elif right_is_union:
                named_after = b
            if both := self._merge_two(a, b, named_after):
                merged.append(both)
        return merged

    def _merge_two(self, a: Shape, b: Shape, named_after: Shape) -> Shape | None:
        """Return the option that satisfies both, added to the table, or None if they conflict."""
        both = self._intersection(a, b)
        if both is None:
            return None
        for option in a, b:
            if say_the_same(both, option):
                return option  # The other adds nothing, so no new class is needed.
        both.name = named_after.name
        both.annotations = named_after.annotations
        if _is_narrower_form_of(a, b, both):
            both.refines = a
        self._record_bases(both, a, b)
        return self._table.add(both)

    def _record_bases(self, merged: Shape, *parts: Shape) -> None:
        """Note which parts have given a merged option fields, in the option and in `bases`."""
        for part in parts:
            if not part.properties:
                continue
            merged.bases += [*part.bases, part]
            if part not in self.bases:
                self.bases.append(part)

    def _intersection(self, a: Shape, b: Shape) -> Shape | None:
        """Return a new option with the constraints of both, or None if they conflict."""
        kinds = {a.type, b.type} - {None}
        if kinds == {"integer", "number"}:
            kinds = {"integer"}
        if len(kinds) > 1:
            return None
        kind = kinds.pop() if kinds else None
        enum = None
        if lists := [option.enum for option in (a, b) if option.enum is not None]:
            enum = [value for value in lists[0] if value in lists[-1] and is_of_type(value, kind)]
            if not enum:
                return None

        both = Shape(name=a.name, is_const=a.is_const or b.is_const)
        both.required = list(dict.fromkeys([*a.required, *b.required]))
        for name in a.properties | b.properties:
            in_a = a.properties.get(name, a.other_fields)
            in_b = b.properties.get(name, b.other_fields)
            both.properties[name] = self._combine(in_a, in_b)
        for in_a, in_b in zip_longest(a.prefix_items, b.prefix_items):
            both.prefix_items.append(self._combine(in_a or a.items, in_b or b.items))
        if a.items or b.items:
            both.items = self._combine(a.items, b.items)
        if a.other_fields or b.other_fields:
            both.other_fields = self._combine(a.other_fields, b.other_fields)
        return as_option(both, kind, enum)

    def _combine(self, *shapes: Shape | None) -> Shape:
        """Return an `allOf` of these shapes, to be resolved later.

        The same shapes always give the same object, so a schema that holds itself comes to an end.
        """
        given = [shape for shape in dict.fromkeys(shapes) if shape is not None]
        if len(given) == 1:
            return given[0]
        parts: dict[Shape, None] = {}
        for shape in given:
            parts.update(dict.fromkeys(self._combined_from.get(shape, [shape])))
        if frozenset(parts) not in self._combinations:
            annotations = Annotations.combine([part.annotations for part in parts])
            combined = Shape(name=given[-1].name, annotations=annotations, all_of=list(parts))
            self._combinations[frozenset(parts)] = self._table.add(combined)
            self._combined_from[combined] = list(parts)
        return self._combinations[frozenset(parts)]


def _is_narrower_form_of(original: Shape, addition: Shape, merged: Shape) -> bool:
    """Return whether a merged option is an object that was only restricted, under a new name.

    An example is `{allOf: [User, {required: [email]}]}`, which has just the fields of `User`.
    """
    if not original.properties or addition.properties:
        return False
    has_the_same_fields = merged.properties.keys() == original.properties.keys()
    return has_the_same_fields and merged.name != original.name


def _origin(shape: Shape, options_of: dict[Shape, list[Shape]]) -> Shape:
    """Return the union that first brought a shape's objects together, which may be the shape.

    Action: {oneOf: [Email, Slack]}       its origin is Action
    retry:  {anyOf: [Action, null]}       its origin is Action too, so it needs no new class
    """
    if shape.discriminator is None:
        for member, options in options_of.items():
            if objects_among(options) == objects_among(shape.options):
                return member.origin or shape
    return shape
