"""Walks two specs' schemas side by side, and collects the changes.

The walk is breadth first and compares each pair of schemas once, so a change is reported at its
shortest path. Its other paths go into its digest. Otherwise an accepted change could spread to
another field unseen.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._errors import CannotRun
from .changes import (
    Change,
    ChangePath,
    Difference,
    Owners,
    differ_only_in_variants,
    joined,
    one_line_each,
    path_text,
    short_digest,
)
from .option import Conjunction
from .schemas import Pair, SchemaComparer, in_branch, pair_in_branch
from .sides import Sides

MAX_PAIRS = 500_000


class _Way(NamedTuple):
    """A path to something that was first reached by another."""

    steps: ChangePath
    branch: str


@dataclass(eq=False)
class _Visit:
    """A pair of schemas, and how the walk came to it."""

    pair: Pair
    """Its steps are the whole path."""
    parent: "_Visit | None"
    owners: Owners
    other_ways_in: list[_Way] = field(default_factory=list)


@dataclass
class _Found:
    """A difference that will be reported, and the visit that found it."""

    difference: Difference
    visit: _Visit
    other_ways_in: list[_Way] = field(default_factory=list)


class Traversal:
    """Compares the schemas of one direction: all that clients send, or all that they receive."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self._comparer = SchemaComparer(sides)
        self._queue: list[_Visit] = []
        self._visits: dict[Hashable, _Visit] = {}
        self._found: list[_Found] = []
        self._found_by_source: dict[Hashable, _Found] = {}

    def add(self, path: str, old: Conjunction, new: Conjunction) -> None:
        """Queue the old and the new schema of a body, a parameter or a header."""
        owners = self.sides.components_of(old, new)
        self._queue.append(_Visit(Pair(old, new, (path,)), None, owners))

    def changes(self) -> list[Change]:
        """Compare the queued schemas and all that they hold. Return the lines of the report."""
        for visit in self._queue:  # It grows as the visits find further pairs.
            first = self._visits.setdefault(self._comparer.key(visit.pair), visit)
            if first is not visit:
                first.other_ways_in.append(_Way(visit.pair.steps, visit.pair.branch))
            elif len(self._visits) > MAX_PAIRS:
                raise CannotRun(f"the specs have more than {MAX_PAIRS} pairs of schemas to compare")
            else:
                self._compare(visit)
        return one_line_each(map(_with_other_ways, self._found))

    def _compare(self, visit: _Visit) -> None:
        """Record how the two schemas of a pair differ, and queue the pairs that they hold."""
        pair = visit.pair
        for result in self._comparer.compare(pair):
            # Inside a keyword such as `not`, every change is the same one, at the same path.
            steps = pair.steps if pair.is_opaque else joined(pair.steps, result.steps)
            if isinstance(result, Pair):
                stand_in = pair.stand_in or result.stand_in
                inner = pair_in_branch(replace(result, steps=steps, stand_in=stand_in), pair.branch)
                self._queue.append(_Visit(inner, visit, self._owners(inner) or visit.owners))
            else:
                difference = pair.stand_in or result
                self._record(in_branch(replace(difference, steps=steps), pair.branch), visit)

    def _owners(self, pair: Pair) -> Owners:
        """Return the properties of our spec at which a pair's schemas are written."""
        if pair.is_opaque:
            return ()
        our_schemas = self.sides.in_ours(pair.old, pair.new)
        return self.sides.ours.declaration(our_schemas)

    def _record(self, difference: Difference, visit: _Visit) -> None:
        """Keep a difference for the report. If it is known already, keep only its further path."""
        if not any(difference.owners):
            difference = replace(difference, owners=(visit.owners,))
        found = _Found(difference, visit)
        if difference.source is not None:
            first = self._found_by_source.setdefault((difference.source, difference.text), found)
            if first.visit is not visit:
                first.other_ways_in.append(_Way(difference.steps, visit.pair.branch))
                return
        self._found.append(found)


def _with_other_ways(found: _Found) -> Difference:
    """Return the difference, with its other paths in its digest and in `in_other_variants`."""
    difference = found.difference
    forks = [(difference.steps, way) for way in found.other_ways_in]
    visit: _Visit | None = found.visit
    while visit is not None:
        forks += [(visit.pair.steps, way) for way in visit.other_ways_in]
        visit = visit.parent
    if not forks:
        return difference

    other_ways = {path_text(way.steps) + way.branch for _, way in forks}
    in_other_variants = []
    for first_way, way in forks:
        is_whole = difference.steps[: len(first_way)] == first_way  # A long path loses its middle.
        if is_whole and differ_only_in_variants(first_way, way.steps):
            in_other_variants.append(way.steps + difference.steps[len(first_way) :])
    return replace(
        difference,
        details=short_digest([difference.details, *sorted(other_ways)]),
        in_other_variants=tuple(in_other_variants),
    )
