"""A unified diff in time close to linear. difflib alone takes half a minute on 10,000 lines."""

import difflib
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

_MAX_GAP = 10_000
"""difflib is given a stretch between anchors if its two lengths multiply to no more than this."""


def unified(label: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    yield from (f"--- a/{label}", f"+++ b/{label}")
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@"
        for action, old_from, old_to, new_from, new_to in hunk:
            mark = " " if action == "equal" else "-"
            yield from (mark + line for line in old[old_from:old_to])
            yield from ("+" + line for line in new[new_from:new_to] if action != "equal")


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _Matcher(difflib.SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, (), ())
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks: list[difflib.Match] = []
        for a, b in _same_lines(self._old, self._new):
            if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == (
                a,
                b,
            ):
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(difflib.Match(a, b, 1))
        return [*blocks, difflib.Match(len(self._old), len(self._new), 0)]


def _same_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The positions of the lines that stay, in order."""
    a, b = 0, 0
    for next_a, next_b in [*_anchors(old, new), (len(old), len(new))]:
        if 0 < (next_a - a) * (next_b - b) <= _MAX_GAP:
            matcher = difflib.SequenceMatcher(None, old[a:next_a], new[b:next_b], autojunk=False)
            for gap_a, gap_b, size in matcher.get_matching_blocks():
                yield from ((a + gap_a + n, b + gap_b + n) for n in range(size))
        if next_a < len(old):
            yield next_a, next_b
        a, b = next_a + 1, next_b + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pair each line's nth occurrences, and keep the longest run of pairs that are in order."""
    shortest = min(len(old), len(new))
    tail = next((n for n in range(shortest) if old[-1 - n] != new[-1 - n]), shortest)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for b, line in enumerate(new[: len(new) - tail]):
        places[line].append(b)
    lines = enumerate(old[: len(old) - tail])
    pairs = [(a, places[line].popleft()) for a, line in lines if places[line]]
    ends: list[tuple[int, int]] = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = [(len(old) - n, len(new) - n) for n in range(1, tail + 1)]
    last = ends[-1] if ends else None
    while last:
        run.append(last)
        last = before[last]
    return run[::-1]
