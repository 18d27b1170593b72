"""A unified diff of two lists of lines.

difflib gives small diffs, but its time grows with the square of the length: half a minute for
10,000 lines. So it gets a text whole only up to `MAX_WHOLE` lines. A longer text is first cut, at
lines that occur once on each side, into stretches that difflib can manage.
"""

import difflib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match

MAX_WHOLE = 2000

_WINDOW = 400


def unified(label: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    yield f"--- a/{label}"
    yield f"+++ b/{label}"
    matcher = difflib.SequenceMatcher(None, old, new)
    if max(len(old), len(new)) > MAX_WHOLE:
        matcher = _KnownMatches(_matches_of_long_texts(old, new), len(old), len(new))
    for hunk in matcher.get_grouped_opcodes():
        _, old_start, _, new_start, _ = hunk[0]
        _, _, old_end, _, new_end = hunk[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@"
        for action, old_from, old_to, new_from, new_to in hunk:
            if action == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])


def _range(start: int, end: int) -> str:
    """Write a hunk's lines as `diff -u` does."""
    length = end - start
    if length == 1:
        return str(end)
    return f"{start + 1 if length else start},{length}"


class _KnownMatches(difflib.SequenceMatcher[str]):
    """Lets difflib group into hunks the matches that were found without it."""

    def __init__(self, matches: Iterator[Match], old_length: int, new_length: int) -> None:
        super().__init__(None, (), ())
        self._blocks = [Match(0, 0, 0)]
        for match in matches:
            last = self._blocks[-1]
            if (match.a, match.b) == (last.a + last.size, last.b + last.size):
                self._blocks[-1] = last._replace(size=last.size + match.size)
            elif match.size:
                self._blocks.append(match)
        self._blocks.append(Match(old_length, new_length, 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _matches_of_long_texts(old: Sequence[str], new: Sequence[str]) -> Iterator[Match]:
    old_at = new_at = 0
    for old_anchor, new_anchor in _anchors(old, new):
        yield from _matches_between(old, new, old_at, old_anchor, new_at, new_anchor)
        yield Match(old_anchor, new_anchor, 1)
        old_at, new_at = old_anchor + 1, new_anchor + 1
    yield from _matches_between(old, new, old_at, len(old), new_at, len(new))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Return the longest run of lines that occur once on each side, and in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    place_in_new = {line: index for index, line in enumerate(new)}
    pairs = []
    for index, line in enumerate(old):
        if old_counts[line] == new_counts[line] == 1:
            pairs.append((index, place_in_new[line]))

    # Patience sorting: `run_ends[n]` ends the best run of n + 1 pairs that has been seen so far.
    run_ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(run_ends, pair[1], key=lambda end: end[1])
        previous[pair] = run_ends[length - 1] if length else None
        run_ends[length : length + 1] = [pair]

    run = []
    last = run_ends[-1] if run_ends else None
    while last is not None:
        run.append(last)
        last = previous[last]
    return run[::-1]


def _matches_between(
    old: Sequence[str], new: Sequence[str], old_at: int, old_end: int, new_at: int, new_end: int
) -> Iterator[Match]:
    """Match a stretch that has no anchor. difflib sees one window of it at a time."""
    while old_at < old_end and new_at < new_end:
        if old[old_at] == new[new_at]:  # The usual case, which needs no window.
            yield Match(old_at, new_at, 1)
            old_at, new_at = old_at + 1, new_at + 1
            continue
        old_window = old[old_at : min(old_at + _WINDOW, old_end)]
        new_window = new[new_at : min(new_at + _WINDOW, new_end)]
        matcher = difflib.SequenceMatcher(None, old_window, new_window)
        *matches, _ = matcher.get_matching_blocks()
        for match in matches:
            yield Match(old_at + match.a, new_at + match.b, match.size)
        # Go on from the last match, so that the next windows line up. Move half a window at least.
        last = matches[-1] if matches else Match(0, 0, 0)
        old_step, new_step = last.a + last.size, last.b + last.size
        if max(old_step, new_step) < _WINDOW // 2:
            old_step = new_step = _WINDOW // 2
        old_at, new_at = old_at + old_step, new_at + new_step
