"""`--accept` passes over the accepted faults, and over nothing else."""

import json
import random
import re
from pathlib import Path

import pytest
from faults import BCRYPT, FAULTS
from test_faults import FOUND_BY_GENERATED_INPUTS, THREE, USUAL_EXAMPLES

from support import ROOT, WORDS_IN_ACCEPT_FILES, save

# Their answers change from one request to the next, or they need --forbidden.
UNPAIRED = ("lookup.repeatable", "lookup.forbidden")
NAMES = [name for name, fault in FAULTS.items() if fault.rule not in UNPAIRED]
for name in "always_404", "created_for_ok":  # With no 200 there is no verdict, accepted or not.
    NAMES.remove(name)
NAMES = [name for name in NAMES if "sticks" not in name]  # These change the mock for good.

chance = random.Random(0)
PAIRS = [
    ("body_is_optional", "odd_field_names_refused"),
    ("an_hour_as_s3_says_it", "a_week"),
    ("500_for_a_wrong_organization", "odd_field_names_crash"),
    ("booleans_accepted", "version_unchecked_beside_the_flag"),
    ("uuid_version_9_accepted", "upper_case_variant_in_some_versions_only"),
    ("charset_refused", "odd_field_names_refused"),
    ("parts_read_by_position", "odd_field_names_refused"),
    ("path_out_of_the_folder", "stored_with_content_encoding"),
    *((chance.choice(NAMES), chance.choice(FOUND_BY_GENERATED_INPUTS)) for _ in range(3)),
    *(tuple(chance.sample(NAMES, 2)) for _ in range(5)),
]


@pytest.fixture
def run_with(mock, plant, run, no_sockets):
    """Runs the suite with these faults alone. It also gives the server's reply to each request."""

    def run_with(names, *args):
        replies = {}
        with pytest.MonkeyPatch.context() as patch:
            for name in names:
                FAULTS[name].plant(mock._service, patch)
            answer = mock._service.answer

            def recording(method, path, query, headers, content):
                reply = answer(method, path, query, headers, content)
                timeless = re.sub(rb"(?i)(expires|at|signature|token)=[\w.-]{8,}", b"", reply.body)
                key = path, bool(query), repr(headers), content
                replies[key] = reply.status, timeless, dict(reply.headers)
                return reply

            patch.setattr(mock._service, "answer", recording)
            return run("--strict", *USUAL_EXAMPLES, *args, judges=THREE), replies

    return run_with


def shows_through(second, both, first, clean):
    """Whether the second fault alone spoils some reply, even with the first one planted too."""
    for key in both.keys() & second.keys() & first.keys() & clean.keys():
        if first[key] == clean[key] and both[key] == second[key] != clean[key]:
            return True
    return False


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_an_accepted_fault_hides_no_other(run_with, tmp_path, first, second):
    alone, with_first = run_with([first])
    accepted = str(save(tmp_path / "accepted.json", alone.json))
    assert not run_with([first], "--accept", accepted)[0].having("failure")
    result, with_both = run_with([first, second], "--accept", accepted)
    if result.status != 1 and (first, second) not in PAIRS[:8]:
        # A random pair may pass, but only if no reply of the server's could have told.
        assert not shows_through(run_with([second])[1], with_both, with_first, run_with([])[1])
    else:
        assert result.status == 1, result.output


@pytest.mark.parametrize("name", ["odd_field_names_refused", "inner_group_of_any_length"])
def test_an_accepted_generated_input_holds_for_another_seed(run_with, tmp_path, name):
    accepted = save(tmp_path / "accepted.json", run_with([name])[0].json)
    assert run_with([name], "--accept", str(accepted), "--seed", "5")[0].status == 0


@pytest.fixture
def accept(tmp_path):
    return "--accept", str(tmp_path / "accepted.json")


def as_0_2_wrote_it(report):
    for finding in report["findings"]:
        finding["kind"] = re.sub(r" \(.*\)$", "", finding["kind"])
        for key in "oddities", "seen_in", "judge":
            finding.pop(key, None)
    return {"format": 1} | {key: report[key] for key in ("seed", "rules", "findings")}


def as_0_1_wrote_it(report):
    return {"format": 1} | {key: report[key] for key in ("seed", "rules")}


@pytest.mark.parametrize(
    ("as_written", "name", "is_exact"),
    [
        (as_0_1_wrote_it, "missing_field", False),
        (as_0_2_wrote_it, "missing_field", True),
        (as_0_2_wrote_it, "password_in_a_404", False),
        (as_0_2_wrote_it, "an_hour_as_a_date", False),
        (as_0_2_wrote_it, "odd_field_names_refused", False),
    ],
)
def test_an_old_report_counts_only_where_it_is_exact(run_with, accept, as_written, name, is_exact):
    report = run_with([name])[0].json
    save(Path(accept[1]), as_written(report))
    result, _ = run_with([name], *accept)
    assert (result.status, "--renew" in result.output) == ((0, False) if is_exact else (1, True))
    assert run_with([name], *accept, "--renew")[0].status == 0
    renewed = Path(accept[1]).read_text()
    Path(accept[1]).unlink()
    run_with([name], *accept, "--renew")
    assert renewed == Path(accept[1]).read_text()
    assert run_with([name], *accept)[0].status == 0


@pytest.mark.parametrize("name", ["anonymous_access", "inner_group_of_any_length"])
def test_only_a_whole_full_run_drops_an_entry(run_with, accept, name):
    path = Path(accept[1])
    result, _ = run_with([name], *accept, "--renew")
    assert (result.status, f"added: {FAULTS[name].rule}" in result.output) == (0, True)
    before = path.read_bytes()
    assert len(before) < 1000
    for names, flags in (
        ([name], []),
        ([], ["--quick"]),
        ([], ["--skip", "body", "fuzz"]),
        ([], ["--only", "auth", "uuid"]),
        ([], ["--max-requests", "20"]),
        (["always_404"], []),
    ):
        result, _ = run_with(names, *accept, "--renew", *flags)
        assert (path.read_bytes(), result.json["accepted_but_gone"]) == (before, [])
    run_with([], *accept, "--quick", "--json", accept[1])
    assert run_with([name], *accept)[0].status == 0
    assert "dropped: " in run_with([], *accept, "--renew")[0].output
    assert json.loads(path.read_text()) == {"format": 4, "findings": []}


def test_the_words_that_accept_files_hold_are_not_reworded():
    """Each run of these tests checks its findings against the list. This finds the rarer words."""
    folders = ROOT / "conformance", ROOT / "generated"
    source = "".join(path.read_text() for each in folders for path in each.rglob("*.py"))
    # A kind may be put together from several texts.
    joints = r"\*|[()]|\bholds\b|\bcompressed\b|\bits\b"
    for words in WORDS_IN_ACCEPT_FILES:
        for part in re.split(joints, words.removeprefix("text/")):
            assert part.strip() in source, words


def test_renew_needs_a_file_and_overwrites_no_other(run, accept):
    Path(accept[1]).write_text("mine")
    assert run("--renew").status == run(*accept, "--renew").status == 2
    assert Path(accept[1]).read_text() == "mine"


def test_rules_that_an_accepted_fault_leaves_untestable_give_no_verdict(serve, run, accept):
    serve({"judge.judge_minor_version": "9"})
    assert run("--quick", *accept, "--renew").status == 0
    result = run("--quick", *accept)
    assert result.status == 2
    assert re.search(r"Not run: version\.latest, .* version that can be read", result.output)
    assert {result.outcome(each) for each in ("auth.key-wrong", "uuid.hex")} == {"passed"}
    assert run("--quick", *accept, "--only", "auth", "uuid", "lookup.[!o]*").status == 0


def test_an_accepted_guess_covers_no_certain_leak(serve, run, tmp_path):
    serve({"judge.password_hash": "none"})
    accepted = str(save(tmp_path / "accepted.json", run("--quick").json))
    serve({"judge.password_hash": BCRYPT})
    result = run("--quick", "--accept", accepted)
    assert result.having("failure") == {"response.leaks"}
    assert BCRYPT not in json.dumps(result.json)
