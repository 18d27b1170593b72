"""`--accept` passes over the accepted faults, and over nothing else."""

import json
import random
import re

import pytest
from faults import BCRYPT, FAULTS
from test_faults import GENERATED, THREE

from support import save

ONLY_GENERATED = [name for name, fault in FAULTS.items() if fault.rule in GENERATED]
ONLY_GENERATED.append("odd_field_names_crash")
# Their answers change from one request to the next, or they need --forbidden.
UNPAIRED = ("lookup.repeatable", "lookup.forbidden")
NAMES = [name for name, fault in FAULTS.items() if fault.rule not in UNPAIRED]
NAMES.remove("always_404")  # With no 200 there is no verdict, accepted or not.
NAMES.remove("code_url_sticks")  # It changes the mock's judges for good.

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
    *((chance.choice(NAMES), chance.choice(ONLY_GENERATED)) for _ in range(12)),
    *(tuple(chance.sample(NAMES, 2)) for _ in range(20)),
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
            return run("--strict", *args, judges=THREE), replies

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
    assert run_with([first], "--accept", accepted)[0].status == 0
    result, with_both = run_with([first, second], "--accept", accepted)
    if result.status == 0 and (first, second) not in PAIRS[:8]:
        # A random pair may pass, but only if no reply of the server's could have told.
        assert not shows_through(run_with([second])[1], with_both, with_first, run_with([])[1])
    else:
        assert result.status == 1, result.output


@pytest.mark.parametrize("name", ["odd_field_names_refused", "inner_group_of_any_length"])
def test_an_accepted_generated_input_holds_for_another_seed(run_with, tmp_path, name):
    accepted = save(tmp_path / "accepted.json", run_with([name])[0].json)
    assert run_with([name], "--accept", str(accepted), "--seed", "5")[0].status == 0


def as_version_0_2_wrote_it(report):
    del report["detailed_kinds"]
    for finding in report["findings"]:
        finding["kind"] = re.sub(r" \(.*\)$", "", finding["kind"])
        finding.pop("oddities", None)
    return report


@pytest.mark.parametrize(
    "name",
    ["password_hash", "password_in_a_404", "an_hour_as_a_date", "two_in_production"],
)
def test_an_earlier_releases_report_still_accepts(run_with, tmp_path, name):
    report = as_version_0_2_wrote_it(run_with([name])[0].json)
    result, _ = run_with([name], "--accept", str(save(tmp_path / "accepted.json", report)))
    assert (result.status, result.json["accepted_but_gone"]) == (0, [])


@pytest.mark.parametrize("has_findings", [True, False])
def test_an_earlier_releases_hour_covers_no_week(run_with, tmp_path, has_findings):
    report = as_version_0_2_wrote_it(run_with(["an_hour_as_a_date"], "--quick")[0].json)
    if not has_findings:
        del report["findings"]
    accepted = "--accept", str(save(tmp_path / "accepted.json", report))
    assert run_with(["a_week"], "--quick", *accepted)[0].outcome("code-url.lifetime") == "failed"


def test_an_accepted_guess_covers_no_certain_leak(serve, run, tmp_path):
    serve({"judge.password_hash": "none"})
    accepted = str(save(tmp_path / "accepted.json", run("--quick").json))
    serve({"judge.password_hash": BCRYPT})
    result = run("--quick", "--accept", accepted)
    assert result.having("failure") == {"response.leaks"}
    assert BCRYPT not in json.dumps(result.json)
