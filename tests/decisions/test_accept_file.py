"""Which changes an earlier `spec-diff` report passes over."""

import json

import pytest

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.accepting import AcceptFile, Entry, Standing
from judge_conformance._specdiff.changes import Change

CHANGE = Change("safe", "judge.x", "new optional field", "abc")
WRITTEN = {"verdict": "safe", "path": "judge.x", "text": "new optional field", "digest": "abc"}
ENTRY = Entry(**WRITTEN)
OLD_ENTRY = ENTRY._replace(digest=None)


@pytest.mark.parametrize(
    ("entries", "changes", "standing"),
    [
        ([ENTRY], {}, Standing.ACCEPTED),
        ([ENTRY._replace(digest="other"), ENTRY], {}, Standing.ACCEPTED),
        ([ENTRY], {"path": "judge.y"}, Standing.NEW),
        ([ENTRY], {"text": "new required field"}, Standing.NEW),
        ([ENTRY], {"can_be_accepted": False}, Standing.NEW),
        ([ENTRY], {"digest": "other"}, Standing.CHANGED),
        ([ENTRY], {"verdict": "breaking"}, Standing.CHANGED),
        ([OLD_ENTRY], {}, Standing.CHANGED),
    ],
)
def test_standing(entries, changes, standing):
    assert AcceptFile(entries).standing(CHANGE._replace(**changes)) is standing


def test_an_entry_that_matches_no_line_no_longer_applies():
    gone = ENTRY._replace(path="judge.y")
    assert AcceptFile([ENTRY, gone]).no_longer_applying([CHANGE._replace(digest="new")]) == [gone]


def read(tmp_path, report):
    path = tmp_path / "accepted.json"
    path.write_text(report if isinstance(report, str) else json.dumps(report))
    return AcceptFile.read(path)


def test_entries_are_read_with_or_without_a_digest(tmp_path):
    old = {key: value for key, value in WRITTEN.items() if key != "digest"}
    file = read(tmp_path, {"format": 1, "changes": [WRITTEN, old]})
    assert file.entries == [ENTRY, OLD_ENTRY]
    assert read(tmp_path, {"format": 2, "changes": [ENTRY.as_json()]}).entries == [ENTRY]


NEEDS = "it lacks a field, or has one of the wrong type$"


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("{,", "it is not JSON"),
        ('{"format": 2, "changes": [], "changes": []}', "an object has the same key twice"),
        ({"format": 3}, "it has another `format`"),
        ([], NEEDS),
        ({"format": 1}, NEEDS),
        ({"format": 1, "changes": [WRITTEN | {"verdict": "fine"}]}, NEEDS),
        ({"format": 1, "changes": [WRITTEN | {"path": 1}]}, NEEDS),
        ({"format": 1, "changes": [WRITTEN | {"digest": 1}]}, NEEDS),
    ],
)
def test_any_other_file_is_refused_with_its_cause(tmp_path, report, cause):
    with pytest.raises(CannotRun, match=rf"accepted\.json' is not .* `spec-diff`: {cause}"):
        read(tmp_path, report)


def test_a_change_replaces_an_earlier_state_of_its_own_line():
    others = ENTRY._replace(path="judge.y"), ENTRY._replace(text="gone")
    assert [ENTRY.replaces(old) for old in (OLD_ENTRY, *others)] == [True, False, False]
