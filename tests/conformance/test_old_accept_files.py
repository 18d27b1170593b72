"""Files that 0.5.0 wrote, each with a full `--strict --renew` for one planted fault."""

import json
from pathlib import Path

import pytest
from test_faults import THREE, USUAL_EXAMPLES

from support import AGENT, CODE, save

FILES = {path.stem: path for path in sorted(Path(__file__).with_name("accepted_by_0_5").iterdir())}


@pytest.fixture
def gate(run, no_sockets, accept_file):
    def gate(*args, judges=THREE):
        return run("--strict", *USUAL_EXAMPLES, "--accept", str(accept_file), *args, judges=judges)

    return gate


def copy_with_notes(fault, path):
    """Copy a fault's file, with another note on each entry. Returns those notes."""
    document = json.loads(FILES[fault].read_text())
    for number, entry in enumerate(document["findings"]):
        entry["reason"] = f"ticket {number}"
    save(path, document)
    return {entry["reason"] for entry in document["findings"]}


def notes_in(path):
    notes = set()
    for entry in json.loads(path.read_text())["findings"]:
        reason = entry.get("reason", [])
        notes.update(reason if isinstance(reason, list) else [reason])
    return notes


@pytest.mark.parametrize("fault", FILES)
def test_it_needs_no_renewal_and_a_renewal_keeps_its_notes(gate, plant, accept_file, fault):
    plant(fault)
    notes = copy_with_notes(fault, accept_file)
    assert gate("--quick").status == 0
    renewing = gate("--renew")
    assert (renewing.json["exit_status"], renewing.json["accepted_but_gone"]) == (0, [])
    assert notes_in(accept_file) == notes
    assert '"format": 3' not in accept_file.read_text()


def test_it_outlasts_a_promotion_and_a_quick_renewal(gate, plant, mock, accept_file):
    plant("503_for_an_unknown_version")
    notes = copy_with_notes("503_for_an_unknown_version", accept_file)
    mock.judge(AGENT).promote()
    assert f"0 added, 0 dropped, {len(notes)} kept" in gate("--quick", "--renew").output
    assert gate().status == 0


def test_a_judges_entry_still_covers_no_other_judge(gate, plant, accept_file):
    plant("production_returns_latest")
    document = json.loads(FILES["production_returns_latest"].read_text())
    document["findings"] = [entry for entry in document["findings"] if entry["judge"] == CODE]
    save(accept_file, document)
    assert gate("--quick").having("failure") == {"version.production"}


def test_a_note_that_is_named_like_a_new_field_is_kept(gate, plant, accept_file):
    plant("count_of_0")
    document = json.loads(FILES["count_of_0"].read_text())
    document["findings"][0]["seen_in"] = "March"
    save(accept_file, document)
    assert gate("--renew").json["exit_status"] == 0
    assert '"note on seen_in": "March"' in accept_file.read_text()
