import json
import os
import re
import subprocess
import sys

import pytest

from judge_client.models import LookupResponse
from judge_conformance.mock._service import pack
from support import (
    ACTION,
    AGENT,
    BUILT_IN,
    CODE,
    DROP,
    EXAMPLE,
    GROUP,
    HANG,
    SECRET,
    edited,
    example,
    python,
)
from wire import Wire, reply


def test_the_summary_shows_the_online_sampling_rate(cli):
    assert "online_sampling_rate: 25" in cli("get", AGENT, "--version", "production")[1]


def test_the_summary(cli):
    status, text = cli("get", AGENT, "--version", "production")
    assert status == 0
    assert "whsec" not in text
    for part in (
        "Agent judge (prompt)",
        "2.9 (production)",
        "Compare the quoted refund",
        "window_seconds: 600",
        "url: redacted:example.com/***#4cd1",
        'blockers: ["unsupported_output_type"]',
    ):
        assert part in text
    assert "description: Every call fits its schema." in cli("get", CODE)[1]
    assert "action_groups:\n    #1:" in cli("get", CODE)[1]
    assert "whsec" in cli("get", AGENT, "--show-secrets")[1]


@pytest.mark.parametrize(
    "holder",
    ["", "judge", "judge.updated_by", "judge.action_config", GROUP, f"{GROUP}.frequency", ACTION],
)
def test_a_field_that_the_summary_has_no_line_for_is_shown(cli, holder):
    text = cli("get", AGENT, serving=[example({f"{holder}.novelty": {"depth": 7}})])[1]
    assert re.search(r"novelty:\s+depth: 7", text)


@pytest.mark.parametrize("judge_id", BUILT_IN)
def test_json_is_the_response_and_every_judge_has_a_summary(cli, judge_id):
    latest = list(BUILT_IN[judge_id].values())[-1]
    assert json.loads(cli("get", judge_id, "--json", "--show-secrets")[1]) == latest
    assert cli("get", judge_id)[1].startswith(latest["judge"]["name"])


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_secrets_are_masked_even_in_unknown_variants(cli, flags):
    pigeon = {"type": "pigeon", "config": {"secret": "hush1", "auth_token": "hush2", "to": "hush5"}}
    changes = {
        f"{GROUP}.actions[1]": pigeon,
        f"{ACTION}.config.url": "https://me:hush3@h/p?sig=hush4",
    }
    text = cli("get", AGENT, *flags, serving=[example(changes)])[1]
    assert "pigeon" in text
    assert "hush" not in text
    assert SECRET not in text
    assert "signature" not in cli("get", CODE, "--include-code-url", *flags)[1]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_servers_text_cannot_drive_the_terminal(cli, flags):
    odd = {
        "judge.name": "a\x1b]0;x\x07\x9b\ud800\rb",
        "judge.judge_type": "new",
        "judge.definition": 5,
    }
    status, text = cli("get", AGENT, *flags, serving=[example(odd)])
    assert status == 0
    assert all(line.isprintable() for line in text.split("\n"))


def test_other_scripts_print_as_they_are(cli):
    name = "返金\u3000\u0645\u06cc\u200c\u0634\u0648\u062f 👩\u200d💻"
    assert cli("get", AGENT, serving=[example({"judge.name": name})])[1].startswith(name)


def test_bundle(cli, tmp_path):
    assert cli("bundle", CODE, tmp_path, "--version", "1.0")[0] == 0
    assert "ArgumentScorer" in (tmp_path / "scorer.py").read_text()
    assert cli("bundle", CODE, tmp_path)[0] == 2


def test_diff_defaults_to_production_and_latest(cli):
    status, text = cli("diff", AGENT)
    assert status == 1
    assert "2.9 (production) -> 2.10 (latest)" in text
    assert "\n+Count shipping fees and store credit.\n" in text
    assert 'definition.reasoning_level: "normal" -> "high"' in text
    assert cli("diff", AGENT, "2.10", "latest")[0] == 0


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        (
            {"judge.judge_minor_version": 5, "judge.is_latest": False, "judge.updated_by": None},
            None,
        ),
        ({"judge.definition.id": "x", "judge.definition.max_score": 1.0}, None),
        ({"optimistic_eval_eligibility.supported": True}, None),
        ({f"{ACTION}.config.secret": "hush"}, "config.secret: changed (masked)"),
        ({f"{GROUP}.actions": []}, "-> (absent)"),
        ({"judge.action_config": DROP}, "-> (absent)"),
        ({"judge.action_config": None}, "-> null"),
        ({"judge.new": 0}, "new: (absent) -> 0"),
        ({"judge.definition.prompt": EXAMPLE["judge"]["definition"]["prompt"] + "\n"}, "\n+\n"),
    ],
)
def test_diff_looks_at_content_alone(cli, changes, line):
    status, text = cli("diff", AGENT, serving=[EXAMPLE, example(changes)])
    assert status == (1 if line else 0)
    assert (line or "No difference") in text
    assert "hush" not in text
    assert SECRET not in text


def test_absent_and_null_both_mean_no_actions(cli):
    versions = [example({"judge.action_config": value}) for value in (DROP, None)]
    assert cli("diff", AGENT, serving=versions)[0] == 0


def test_diff_tells_true_from_one(cli):
    assert cli("diff", AGENT, serving=[example({"judge.x": value}) for value in (1, True)])[0] == 1


def test_diff_sees_a_change_in_the_source_alone(cli):
    with Wire(*(reply(pack({"scorer.py": code})) for code in (b"a = 1\n", b"a = 2\n"))) as store:
        old = edited(BUILT_IN[CODE][1, 0], {"judge.definition.code_url": store.url})
        versions = [old, edited(old, {"judge.judge_minor_version": 1})]
        status, text = cli("diff", CODE, serving=versions * 2)
    assert status == 1
    assert "\n-a = 1\n+a = 2\n" in text
    assert cli("diff", CODE, "--no-code", serving=versions)[0] == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["get", "nope"], "judge_id"),
        (["get", AGENT, "--version", "9.9"], "HTTP 404: This judge has no such version."),
        (["diff", AGENT, "latest", "2"], "not a version"),
        (["get", AGENT, "--timeout", "0"], "timeout"),
    ],
)
def test_errors_are_one_line_and_exit_2(mock, args, cause):
    result = python("-m", "judge_client", *args)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_servers_text_is_no_ci_command(cli, flags):
    odd = example({"judge.name": "::error::x", "judge.definition.prompt": "a\n ::stop\n##[error]y"})
    text = cli("get", AGENT, *flags, serving=[odd])[1]
    assert "##[" not in text
    assert not any(line.strip().startswith("::") for line in text.split("\n"))
    assert not flags or json.loads(text)["judge"]["definition"] == odd["judge"]["definition"]


@pytest.mark.parametrize("url", ["https://h/x?t=hush ", " https://h/a b?t=hush", "h/x?a=1 &t=hush"])
def test_a_badly_pasted_url_is_masked(cli, url):
    document = example({f"{ACTION}.config.url": url})
    assert "hush" not in cli("get", AGENT, serving=[document])[1]
    assert "hush" not in repr(LookupResponse.from_dict(document))


def test_a_version_sent_as_floats_is_shown_as_whole_numbers(cli):
    document = example({"judge.judge_major_version": 2.0, "judge.judge_minor_version": 10.0})
    assert re.search(r"version +2\.10 ", cli("get", AGENT, serving=[document])[1])


def test_a_reader_that_has_left_causes_no_error_message(mock):
    """As in `judge-client get ID | head -1`."""
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "judge_client", "get", AGENT]
    with open(writer, "wb") as pipe:
        result = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=HANG)
    assert (result.returncode, result.stderr) == (2, b"")
