"""Goes through pairs of schemas breadth first, each once, so a change is told at its shortest path.

The other ways to it are not told, but they go into its digest. Otherwise, once the change had been
accepted, it could spread to another field unseen.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from .._errors import CannotRun
from .changes import Change, Difference, Owners, joined, one_line_each, path_text, short_digest
from .option import Conjunction
from .schemas import Pair, SchemaComparer, in_branch
from .sides import Sides

MAX_PAIRS = 500_000


@dataclass(eq=False)
class _Visit:
    pair: Pair
    """Its steps are the whole path."""
    parent: "_Visit | None"
    owners: Owners
    other_ways_in: list[str] = field(default_factory=list)


@dataclass
class _Told:
    difference: Difference
    visit: _Visit
    other_ways_in: list[str] = field(default_factory=list)


class Traversal:
    """For one direction: all that clients send, or all that they receive."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self._comparer = SchemaComparer(sides)
        self._queue: list[_Visit] = []
        self._visits: dict[Hashable, _Visit] = {}
        self._told: list[_Told] = []
        self._told_by_source: dict[Hashable, _Told] = {}

    def add(self, path: str, old: Conjunction, new: Conjunction) -> None:
        owners = self.sides.named.referred_to(self.sides.of_named(old, new))
        self._queue.append(_Visit(Pair(old, new, (path,)), None, owners))

    def changes(self) -> list[Change]:
        for visit in self._queue:  # It grows as the visits find further pairs.
            first = self._visits.setdefault(self._comparer.key(visit.pair), visit)
            if first is not visit:
                first.other_ways_in.append(path_text(visit.pair.steps) + visit.pair.branch)
            elif len(self._visits) > MAX_PAIRS:
                raise CannotRun(f"the specs have more than {MAX_PAIRS} pairs of schemas to compare")
            else:
                self._make(visit)
        return one_line_each(map(_with_other_ways, self._told))

    def _make(self, visit: _Visit) -> None:
        pair = visit.pair
        for found in self._comparer.compare(pair):
            # Behind a keyword of unknown effect, every change is the same one, at the same path.
            steps = pair.steps if pair.behind else joined(pair.steps, found.steps)
            if pair.behind and isinstance(found, Difference):
                found = pair.behind
            result = in_branch(replace(found, steps=steps), pair.branch)
            if isinstance(result, Pair):
                inner = replace(result, behind=pair.behind or result.behind)
                self._queue.append(_Visit(inner, visit, self._owners(inner) or visit.owners))
            else:
                self._tell(result, visit)

    def _owners(self, pair: Pair) -> Owners:
        if pair.behind:
            return ()
        return self.sides.named.declaration(self.sides.of_named(pair.old, pair.new))

    def _tell(self, difference: Difference, visit: _Visit) -> None:
        if not any(difference.owners):
            difference = replace(difference, owners=(visit.owners,))
        told = _Told(difference, visit)
        if difference.source is not None:
            first = self._told_by_source.setdefault((difference.source, difference.text), told)
            if first.visit is not visit:
                first.other_ways_in.append(path_text(difference.steps) + visit.pair.branch)
                return
        self._told.append(told)


def _with_other_ways(told: _Told) -> Difference:
    other_ways = set(told.other_ways_in)
    visit: _Visit | None = told.visit
    while visit is not None:
        other_ways.update(visit.other_ways_in)
        visit = visit.parent
    if not other_ways:
        return told.difference
    return replace(
        told.difference, unsaid=short_digest([told.difference.unsaid, *sorted(other_ways)])
    )
