"""A change, the path that leads to it, and how the same change in several variants is one line."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .normalize import digest_of

Effect = Literal["breaking", "unjudged", "safe"]

_MAX_STEPS = 40
_STEPS_KEPT = 10
_DIGEST_LENGTH = 16


class Change(NamedTuple):
    """One line of a report."""

    verdict: Effect
    path: str
    text: str
    digest: str = ""
    """Of all that the line does not spell out, such as the schema of a new field."""
    component: str = ""
    """Where in our own spec the edit belongs."""
    can_be_accepted: bool = True


class Variants(NamedTuple):
    """A step into some of a union's variants."""

    tags: tuple[str, ...]
    total: int
    """How many the two specs share."""

    @property
    def are_all(self) -> bool:
        return len(self.tags) == self.total > 1

    def __str__(self) -> str:
        return "" if self.are_all else f"<{'|'.join(self.tags)}>"


class NewVariant(NamedTuple):
    """A step into a variant that only the new spec has."""

    tag: str

    def __str__(self) -> str:
        return f"<{self.tag}>"


ChangePath = tuple[str | Variants | NewVariant | int, ...]
"""A number stands for that many steps left out."""

Owners = tuple[str, ...]
"""The names in our spec that an edit could go under, from the most shared to the most specific."""


@dataclass(frozen=True)
class Difference:
    """A change at one path through the schemas."""

    verdict: Effect
    text: str
    steps: ChangePath = ()
    details: str = ""
    """A digest of what the text does not describe, and no other difference will."""
    source: Hashable = None
    """What it is about, if it may be met again by another path."""
    owners: tuple[Owners, ...] = field(default=(), compare=False)
    """For each variant in which it was found."""
    in_other_variants: tuple[ChangePath, ...] = field(default=(), compare=False)
    """Its further paths that differ from `steps` only in their variants."""


def short_digest(value: object) -> str:
    return digest_of(value)[:_DIGEST_LENGTH]


def joined(steps: ChangePath, more: ChangePath) -> ChangePath:
    """Join two paths, leaving out the middle of a very long one."""
    steps += more
    while len(steps) > _MAX_STEPS:
        # Replace two steps with their count. The first may be a count already.
        first = steps[_STEPS_KEPT]
        left_out = first if isinstance(first, int) else 1
        steps = (*steps[:_STEPS_KEPT], left_out + 1, *steps[_STEPS_KEPT + 2 :])
    return steps


def path_text(steps: ChangePath) -> str:
    return "".join(f".({step} more)" if isinstance(step, int) else str(step) for step in steps)


def one_line_each(differences: Iterable[Difference]) -> list[Change]:
    """Turn differences into lines. Those that differ only in their variants share a line."""
    alike: dict[Hashable, list[Difference]] = {}
    for difference in differences:
        untagged = tuple(map(_without_tags, difference.steps))
        alike.setdefault((difference.verdict, untagged, difference.text), []).append(difference)
    lines = []
    for group in alike.values():
        lines += _lines(group)

    # A new variant that differs from ours just as all the others do is no news.
    told = {(change.path, change.text) for change, _ in lines}
    changes = []
    for change, steps in lines:
        in_general = tuple(step for step in steps if not isinstance(step, NewVariant))
        if in_general == steps or (path_text(in_general), change.text) not in told:
            changes.append(change)
    return changes


def differ_only_in_variants(one: ChangePath, another: ChangePath) -> bool:
    return list(map(_without_tags, one)) == list(map(_without_tags, another))


def _without_tags(step: object) -> object:
    return Variants((), step.total) if isinstance(step, Variants) else step


def _lines(group: list[Difference]) -> list[tuple[Change, ChangePath]]:
    """Return one line for the group, unless its path would take in a variant that is unchanged."""
    paths = list(dict.fromkeys(difference.steps for difference in group))
    if merged := _merged(paths):
        return [_line(merged, group)]
    lines = []
    for path in paths:
        at_this_path = [each for each in group if each.steps == path]
        lines.append(_line(path, at_this_path))
    return lines


def _merged(paths: list[ChangePath]) -> ChangePath | None:
    """Merge `judge<a>.name` and `judge<b>.name` into `judge<a|b>.name`.

    Return None if that would take in a combination of variants which none of the paths has.
    """
    merged = []
    for steps_here in zip(*paths, strict=True):
        step = steps_here[0]
        if isinstance(step, Variants):
            tags = [tag for each in steps_here if isinstance(each, Variants) for tag in each.tags]
            step = Variants(tuple(dict.fromkeys(tags)), step.total)
        merged.append(step)
    is_exact = _count(tuple(merged)) == sum(map(_count, paths))
    return tuple(merged) if is_exact else None


def _count(steps: ChangePath) -> int:
    """Return how many combinations of variants a path stands for."""
    return math.prod(len(step.tags) for step in steps if isinstance(step, Variants))


def _line(steps: ChangePath, group: list[Difference]) -> tuple[Change, ChangePath]:
    details = {each.details for each in group}
    if len(details) > 1:  # Then it matters which variant has which.
        details = {path_text(each.steps) + each.details for each in group}
    first = group[0]
    digest = short_digest(sorted(details))
    elsewhere = [path for each in group for path in each.in_other_variants]
    everywhere = _merged(list(dict.fromkeys([steps, *elsewhere]))) or steps
    change = Change(first.verdict, path_text(everywhere), first.text, digest, _owner(steps, group))
    return change, steps


def _owner(steps: ChangePath, group: list[Difference]) -> str:
    """Name the base that all variants share if all have changed, and otherwise each variant."""
    by_variant: list[Owners] = []
    for difference in group:
        by_variant += filter(None, difference.owners)
    if not by_variant:
        return ""

    unions = [step for step in steps if isinstance(step, Variants)]
    if unions and unions[-1].are_all:
        for name in reversed(by_variant[0]):  # The most specific first.
            if all(name in owners for owners in by_variant):
                return name
    most_specific = [owners[-1] for owners in by_variant]
    return ", ".join(dict.fromkeys(most_specific))
