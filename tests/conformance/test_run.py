import gzip
import os
import re
import socket
import subprocess
import time

import pytest

from judge_conformance._cli import main
from judge_conformance._engine.request import Request
from judge_conformance._engine.settings import Target
from judge_conformance.checks import RULES
from support import AGENT, BUILT_IN, CODE, HANG, edited, python, save
from wire import Wire, drip, hang_up, reply, silence


def test_a_run_ignores_the_host_repository_and_writes_only_its_report(tmp_path):
    host = {
        "conftest.py": "raise SystemExit('conftest')",
        "pytest.ini": "[pytest]\naddopts = --no-such-flag",
        "schemathesis.toml": "not toml",
    }
    for name, text in host.items():
        (tmp_path / name).write_text(text)
    hostile = {"PYTEST_ADDOPTS": "-k nothing", "PYTEST_PLUGINS": "nothing", "CI": "true"}
    hostile["HTTP_PROXY"] = "http://127.0.0.1:9"
    args = "-m", "judge_conformance", "run", "--examples", 3, "--junit", "out/report.xml"
    result = python(*args, cwd=tmp_path, env=os.environ | hostile)
    assert (result.returncode, result.stderr) == (0, "")
    assert f"PASS: {len(RULES) - 1} passed" in result.stdout
    assert result.stdout.count("only made-up ids were tried") == 1
    assert {path.name for path in tmp_path.rglob("*")} == {*host, "out", "report.xml"}


def test_a_failure_can_be_repeated_from_its_curl_line(run, plant):
    plant("key_matched_by_prefix")
    output = run("--only", "auth.key-wrong", "--seed", "5").output
    assert re.search(
        r"rule: .*\n  expected: .*\n  actual: .*\n  input: .*\n.*\n  seed: +5\n", output
    )
    line = re.search(r"repeat: +(curl .*)", output)[1]
    answer = subprocess.run(["sh", "-c", line], capture_output=True, text=True, timeout=HANG)
    assert answer.stdout.startswith("HTTP/1.1 200")


def test_a_body_of_several_gzip_members_is_read_whole(run, mock, monkeypatch):
    encode = mock._service.encode

    def in_two_members(status, document):
        plain = encode(status, document)
        body = gzip.compress(plain.body[:9]) + gzip.compress(plain.body[9:])
        return plain._replace(body=body, headers={**plain.headers, "Content-Encoding": "gzip"})

    monkeypatch.setattr(mock._service, "encode", in_two_members)
    assert run("--quick", "--strict").status == 0


def test_a_generated_input_is_shrunk_and_seeded(run, plant):
    plant("odd_field_names_refused")
    inputs = [re.findall(r"input: .*", run("--only", "fuzz.valid").output) for _ in range(2)]
    assert inputs[0] == inputs[1]
    assert re.search(r'body \{"[^"]*": null\}$', inputs[0][0])


def test_schemathesis_reaches_real_200s(run, no_sockets):
    before, after = (
        run("--only", rule, "--examples", "20").output for rule in ("lookup.found", "fuzz.valid")
    )
    counts = [int(re.search(r"(\d+) responses of status 200", text)[1]) for text in (before, after)]
    assert counts[1] >= counts[0] + 10


def test_assumed_rules_warn_unless_strict(run, plant):
    plant("any_media_type")
    result = run("--only", "body.media-type")
    assert result.status == 0
    assert "WARNING body.media-type" in result.output


def test_skip_takes_rules_out_of_those_that_only_names(run, no_sockets):
    cases = run("--only", "auth", "--skip", "auth.k*").cases
    assert ("auth.scheme" in cases, "auth.key-wrong" in cases) == (True, False)


def test_no_pass_without_a_validated_200(run, plant, tmp_path):
    result = run("--only", "auth", "--skip", "response")
    assert (result.status, result.having("error")) == (2, {"run.complete"})
    assert "no 200 response was validated" in result.output
    plant("always_404")
    assert run("--accept", str(save(tmp_path / "accepted.json", run().json))).status == 2


def test_what_is_skipped_is_explained(run):
    output = run("--only", "bundle", judges=[AGENT]).output
    assert "Skipped: bundle.archive" in output
    assert "no judge given is a Code judge" in output


def test_the_budget_is_kept_and_gives_no_verdict(run, mock):
    result = run("--max-requests", "25")
    assert (result.status, len(mock.requests)) == (2, 25)
    assert "NO VERDICT (the budget of 25 requests ran out" in result.output


def test_a_429_is_waited_out_and_the_rate_is_kept(run, mock):
    mock.queue(429, retry_after=1)
    started = time.monotonic()
    assert run("--quick", "--rate", "100", judges=[AGENT]).status == 0
    assert time.monotonic() - started >= 1 + (len(mock.requests) - 2) / 100


def test_the_default_rate_is_gentle_off_loopback(mock):
    def rate(url):
        return Target(url, "project", (AGENT,), "key", "org").default_rate

    assert (rate("https://api.example"), rate("http://localhost"), rate("http://[::1]")) == (
        0.5,
        None,
        None,
    )


def test_a_remote_host_gets_the_same_requests_and_the_quick_ones_first(run, no_sockets):
    def lookups(*args, **target):
        no_sockets.clear()
        assert run("--rate", "1e9", *args, **target).status == 0
        return [request for request in no_sockets if isinstance(request, Request)]

    quick, full = lookups("--quick"), lookups()
    assert full[: len(quick)] == quick
    assert lookups(url="https://api.example") == full
    assert 0 < len(set(lookups("--quick", "--seed", "1")) - set(quick)) <= 3


def test_each_further_judge_costs_a_quick_run_at_most_five(run, mock, no_sockets):
    for _ in range(5):
        mock.add_judge(BUILT_IN[CODE][1, 0]["judge"]["judge_type"]).publish()
    result = run("--quick", "--strict", judges=mock.judge_ids)
    assert result.status == 0
    assert len(no_sockets) <= 70 + 5 * (len(mock.judge_ids) - 3)


def test_a_blocked_rule_is_no_failure_and_no_pass(run, plant, no_sockets):
    plant("major_and_minor_swapped")
    result = run()
    assert (result.status, result.outcome("body.extra-fields")) == (1, "blocked")
    assert re.search("Blocked: .*body.extra-fields.*rests on version.exact", result.output)


def test_serving_unknown_ids_does_not_hide_a_fault_in_a_real_judge(
    run, plant, no_sockets, mock, monkeypatch
):
    lookup = mock._service.lookup

    def under_the_id_asked_for(project_id, judge_id, *rest):
        return edited(lookup(project_id, judge_id, *rest), {"judge.id": judge_id.lower()})

    monkeypatch.setattr(mock._service, "lookup", under_the_id_asked_for)
    plant("any_id_finds_a_judge")
    plant("extra_fields_refused")
    assert run("--quick").having("failure") == {"lookup.unknown", "body.extra-fields"}


def test_only_response_sees_production(run, plant, no_sockets):
    plant("unknown_action")
    assert run("--only", "response").having("failure") == {"response.tags"}


def test_what_the_vendor_never_promised_only_warns(run, mock, no_sockets, monkeypatch):
    check_key = mock._service.check_key
    monkeypatch.setattr(mock._service, "check_key", lambda v: v == mock.api_key or check_key(v))
    history = mock._service.judges[AGENT]
    mock._service.judges[AGENT] = {
        version: saved.changed(version_created_at="today", is_latest=version == (2, 9))
        for version, saved in history.items()
    }
    result = run()
    warned = {"auth.scheme", "version.newest", "response.plausible"}
    assert (result.status, result.having("system-out")) == (0, warned)
    assert result.output.count("(assumed)") == 3


def one_line(result, cause):
    assert (result.status, result.output.count("\n")) == (2, 1), result.output
    assert cause in result.output
    assert "hush" not in result.output + result.xml


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("JUDGMENT_API_KEY", "hush", "credentials were refused (HTTP 401)"),
        ("JUDGMENT_ORG_ID", "other", "credentials were refused (HTTP 403)"),
        ("JUDGMENT_API_KEY", "", "set JUDGMENT_API_KEY"),
        ("JUDGMENT_API_KEY", "hush\nx", "(JUDGMENT_API_KEY) holds a line break"),
        ("JUDGMENT_PROJECT_ID", "..", "project_id cannot be"),
    ],
)
def test_bad_settings_are_no_verdict(run, monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    one_line(run(), cause)


def test_bad_arguments_are_no_verdict(run, tmp_path):
    one_line(run("--only", "nothing"), "no rule matches 'nothing'")
    one_line(run(judges=["x"]), "--judge-id")
    one_line(run(url="http://me:hush@127.0.0.1"), "--base-url")
    one_line(run("--junit", str(tmp_path)), "cannot write the report")
    assert main(["run", "--judge-id", CODE]) == 2


def test_a_closed_port_is_no_verdict(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        one_line(run(url=f"http://127.0.0.1:{unused.getsockname()[1]}"), "Connection refused")


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (silence, "within 0.3 s"),
        (drip(b"", reply(b"x" * 99)), "within 0.3 s"),
        (hang_up(), "cannot reach"),
        (reply(b"hush", 503), "HTTP 503"),
        (reply(b"", 429, retry_after=3600), "429"),
        (reply(b"", 429, retry_after=0), "429 8 times"),
    ],
)
def test_a_server_that_does_not_answer_is_no_verdict(run, step, cause):
    with Wire(step) as server:
        one_line(run("--timeout", "0.3", url=server.url), cause)


JUDGE = b'{"judge": {"judge_major_version": 1, "judge_minor_version": %b}}'
NONSENSE = [b"[]", b"[" * 9000, b"\xff", JUDGE % b"1e999", JUDGE % b"-1", JUDGE % b"1e300"]
NONSENSE += [JUDGE % b'2, "id": "\\ud800", "judge_type": []', JUDGE % b'2, "judge_type": "custom"']


@pytest.mark.parametrize("body", NONSENSE, ids=range(len(NONSENSE)))
def test_nonsense_fails_without_breaking_a_check(run, body):
    with Wire(reply(body, content_type="application/json")) as server:
        result = run("--examples", "3", url=server.url, judges=[AGENT])
    assert (result.status, result.having("error")) == (1, set()), result.output
