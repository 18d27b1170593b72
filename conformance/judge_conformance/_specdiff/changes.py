"""A change, and the path that leads to it."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

Verdict = Literal["breaking", "unjudged", "safe"]

_MAX_STEPS = 40


class Change(NamedTuple):
    verdict: Verdict
    path: str
    text: str


class Variants(NamedTuple):
    """A step into some of a union's variants."""

    tags: tuple[str, ...]
    total: int
    """How many the two specs share. A step into all of them is not shown."""

    def __str__(self) -> str:
        return "" if len(self.tags) == self.total > 1 else f"<{'|'.join(self.tags)}>"


Steps = tuple[str | Variants | int, ...]
"""A number stands for that many steps left out."""


def joined(steps: Steps, more: Steps) -> Steps:
    steps += more
    while len(steps) > _MAX_STEPS:
        left_out = steps[10] if isinstance(steps[10], int) else 1
        steps = (*steps[:10], left_out + 1, *steps[12:])
    return steps


def one_line_each(found: Iterable[tuple[Verdict, Steps, str]]) -> list[Change]:
    """The same change in several variants becomes one line."""
    groups: dict[tuple[Verdict, Steps, str], dict[Steps, None]] = {}
    for verdict, steps, text in found:
        untagged = tuple(Variants((), s.total) if isinstance(s, Variants) else s for s in steps)
        groups.setdefault((verdict, untagged, text), {})[steps] = None
    return [
        Change(
            verdict, "".join(f".({s} more)" if isinstance(s, int) else str(s) for s in steps), text
        )
        for (verdict, _, text), paths in groups.items()
        for steps in _merged(list(paths))
    ]


def _merged(paths: list[Steps]) -> list[Steps]:
    """One path for them all, unless it would take in a variant that has not changed."""

    def count(steps: Steps) -> int:
        return math.prod(len(step.tags) for step in steps if isinstance(step, Variants))

    merged = list(paths[0])
    for index, step in enumerate(merged):
        if isinstance(step, Variants):
            here = (each for path in paths if isinstance(each := path[index], Variants))
            tags = dict.fromkeys(tag for each in here for tag in each.tags)
            merged[index] = Variants(tuple(tags), step.total)
    return [tuple(merged)] if count(tuple(merged)) == sum(map(count, paths)) else paths
