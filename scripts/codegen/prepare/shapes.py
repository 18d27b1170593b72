"""What the steps work on. Everything that one step tells a later one is an attribute here."""

from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any, Self

from attrs import Factory, define, frozen

from judge_conformance._openapi import SpecNode


@frozen(kw_only=True)
class Annotations:
    """What the spec says of a value, beyond its type."""

    description: str | None = None
    deprecated: bool = False
    read_only: bool = False
    sensitive: bool = False
    harmless: bool = False
    masked_as_url: bool = False
    masks_unknown: bool = False
    unordered: bool = False
    essential: bool = False
    identifies_version: bool = False
    minimum: float | None = None
    maximum: float | None = None

    @classmethod
    def of(cls, written: SpecNode) -> Self:
        return cls(
            description=written.get("description"),
            deprecated=bool(written.get("deprecated")),
            read_only=bool(written.get("readOnly")),
            sensitive=written.get("x-sensitive") is True,
            harmless=written.get("x-sensitive") is False,
            masked_as_url=written.get("x-mask") == "url",
            masks_unknown=written.get("x-mask") == "unknown",
            unordered=bool(written.get("x-unordered")),
            essential=bool(written.get("x-essential")),
            identifies_version=bool(written.get("x-identifies-version")),
            minimum=written.get("minimum"),
            maximum=written.get("maximum"),
        )

    @classmethod
    def combine(cls, each: list["Annotations"]) -> Self:
        """Keep every flag, the last description and the tightest bounds."""
        descriptions = [one.description for one in each if one.description is not None]
        return cls(
            description=descriptions[-1] if descriptions else None,
            deprecated=any(one.deprecated for one in each),
            read_only=any(one.read_only for one in each),
            sensitive=any(one.sensitive for one in each),
            harmless=any(one.harmless for one in each),
            masked_as_url=any(one.masked_as_url for one in each),
            masks_unknown=any(one.masks_unknown for one in each),
            unordered=any(one.unordered for one in each),
            essential=any(one.essential for one in each),
            identifies_version=any(one.identifies_version for one in each),
            minimum=max((one.minimum for one in each if one.minimum is not None), default=None),
            maximum=min((one.maximum for one in each if one.maximum is not None), default=None),
        )


class Alias(Enum):
    """A type that has a name but is no class. The generator is told that it is an object."""

    MAP = "map"
    LIST = "list"
    UNION = "union"


@frozen
class TagCase:
    """How a tagged union recognises one variant."""

    variant: "Shape"
    tag: str | None
    marks: dict[str, str | None]
    """The fields that must have these values. Only a null tag needs more than the tag itself."""


@frozen
class Discriminator:
    field: str
    pinned: dict["Shape", list[Any]] = Factory(dict)
    """The tags of the members that are also used elsewhere, and so do not carry them."""


@define(eq=False, repr=False, kw_only=True)
class Shape:
    """A schema, as far as it bears on Python types.

    After `all_of.merge`, each is either a *choice*, which has `options`, or an *option*, which has
    one JSON type. Fields and items are always choices.
    """

    name: str
    """Where it stands, as in `JudgeBase.limits`. Several shapes may stand at one place."""
    annotations: Annotations = Annotations()

    # What an option says of a value
    type: str | None = None
    enum: list[Any] | None = None
    is_const: bool = False
    properties: dict[str, "Shape"] = Factory(dict)
    required: list[str] = Factory(list)
    other_fields: "Shape | None" = None
    prefix_items: list["Shape"] = Factory(list)
    items: "Shape | None" = None

    # How a choice is made up
    declared_types: list[str] = Factory(list)
    """As written. `simplify.separate_types` makes an option of each."""
    all_of: list["Shape"] = Factory(list)
    options: list["Shape"] | None = None
    """It is empty if any value is allowed."""
    discriminator: Discriminator | None = None

    # From `all_of`
    origin: "Shape | None" = None
    """The choice that first brought these objects together, and after which a union is named."""
    bases: list["Shape"] = Factory(list)
    """The objects that were merged into this one."""
    refines: "Shape | None" = None
    """An object that this one only narrows. Its class is kept, even if no field holds it."""

    # From `enums`
    only_value: list[Any] = Factory(list)
    """It has one item if the spec allows just that value."""

    # From `unions`
    is_tag: bool = False
    tag: str | None = None
    tag_field: str = ""
    cases: list[TagCase] = Factory(list)
    literals: dict[str, list[Any]] = Factory(dict)
    """The listed values of each field, in a member of a union that has no tag."""

    # From `texts`
    has_unmarked_text: bool = False
    """Whether it may hold a free text of which no `x-sensitive` says if it is secret."""

    # From `unions`, `aliases` and `names`
    alias: Alias | None = None
    title: str = ""

    @property
    def is_object(self) -> bool:
        return self.type == "object" or bool(self.properties)

    @property
    def has_module(self) -> bool:
        return self.type == "object" or (self.enum is not None and not self.is_const)

    def inner(self) -> list["Shape"]:
        """Return the shapes that it holds."""
        held = [*self.properties.values(), *self.all_of, *(self.options or ()), *self.prefix_items]
        return held + [each for each in (self.items, self.other_fields) if each is not None]

    def __repr__(self) -> str:
        return f"<Shape {self.name}>"


class Table:
    """All the shapes side by side, in the order of their making, so that each step is one loop."""

    response: Shape
    request: Shape

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.parameters: list[Shape] = []

    def add(self, shape: Shape) -> Shape:
        self.shapes.append(shape)
        return shape

    def reachable(self, *roots: Shape) -> Iterator[Shape]:
        """Yield what the roots, or else the operation, use. The caller may change each in turn."""
        queue = list(dict.fromkeys(roots or (self.response, self.request, *self.parameters)))
        seen = set(queue)
        for shape in queue:
            yield shape
            for inner in *shape.inner(), shape.refines:
                if inner is not None and inner not in seen:
                    seen.add(inner)
                    queue.append(inner)


def objects_among(options: Iterable[Shape] | None) -> list[Shape]:
    return [option for option in options or () if option.is_object]
