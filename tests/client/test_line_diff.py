import difflib
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge_client._cli import line_diff
from judge_client._cli.line_diff import unified

LINES = st.lists(st.sampled_from("abcde "), max_size=30)


def patched(old, diff):
    result, position = [], 0
    for line in diff[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) if hunk[2] else int(hunk[1]) - 1
            result += old[position:start]
            position = start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + old[position:]


@given(LINES, LINES)
def test_a_diff_turns_the_old_text_into_the_new_and_is_no_larger_than_difflibs(old, new):
    diff = list(unified("x", old, new))
    assert patched(old, diff) == new
    assert len(diff) <= max(len(list(difflib.unified_diff(old, new))), 2)


@given(LINES, LINES)
def test_the_way_for_long_texts_is_right_too(old, new):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(line_diff, "MAX_WHOLE", 0)
        patch.setattr(line_diff, "_WINDOW", 8)
        assert patched(old, list(unified("x", old, new))) == new


@settings(max_examples=15)
@given(st.sampled_from([200, 3000]), st.integers(0, 99), st.integers(1, 10))
def test_a_diff_grows_with_the_edits_and_not_with_the_text(row_count, seed, edits):
    rows = [{"id": number, "even": number % 2 == 0} for number in range(row_count)]
    changed = [*rows[1:], {"id": -1}]
    chance = random.Random(seed)
    for _ in range(edits):
        del changed[chance.randrange(len(changed))]
    old, new = (json.dumps(each, indent=1).splitlines() for each in (rows, changed))
    diff = list(unified("x", old, new))
    assert patched(old, diff) == new
    assert len(diff) <= 20 * (edits + 2)


def test_a_long_diff_shows_only_the_edited_lines():
    old = [f"line {number}" for number in range(10_000)]
    new = [line + "!" * (number % 2) for number, line in enumerate(old)]
    marks = [line[0] for line in unified("x", old, new)][3:]
    assert marks == [" ", "-", "+"] * 5000
