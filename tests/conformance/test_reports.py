"""What a run prints and writes, also when it is cut short."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from attrs import evolve

from judge_conformance._engine.ledger import Ledger
from judge_conformance._report import progress
from judge_conformance.checks import RULES
from support import AGENT, EXAMPLE, HANG, save

COMMAND = [sys.executable, "-m", "judge_conformance"]


def test_the_cost_is_announced(run, mock):
    output = run("--quick", "--rate", "500").output
    assert 0 <= int(re.search(r"about (\d+) requests at 500", output)[1]) - len(mock.requests) <= 3
    assert "wrong credentials" in output
    assert "Left out of this quick run: older versions" in output


def test_skipping_auth_sends_no_wrong_credentials(run, no_sockets):
    assert "wrong credentials" not in run("--skip", "auth").output
    assert not any(getattr(request, "has_wrong_credentials", False) for request in no_sockets)


def test_a_long_wait_is_not_silent(run, mock, monkeypatch):
    monkeypatch.setattr(progress, "LINE_INTERVAL", 0.05)
    mock.queue(delay=0.3)
    assert re.search(r"1 of about \d+ requests, about \d+ s left", run("--quick").output)


def test_a_terminal_gets_a_bar(mock):
    reader, writer = pty.openpty()
    arguments = "run", "--quick", "--rate", "50", "--base-url", mock.base_url, "--judge-id", AGENT
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=writer, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(writer)
        with suppress(OSError), open(reader, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    assert re.search(r"━.*requests, about \d+ s left", shown.decode())
    assert b"PASS" in shown


def test_json_and_markdown(run, plant, no_sockets, tmp_path):
    plant("a_secret_as_a_field")
    result = run("--quick", "--strict", "--markdown", str(tmp_path / "summary.md"))
    (failed,) = (rule for rule in result.json["rules"] if rule["outcome"] == "failed")
    assert (result.json["exit_status"], failed["name"]) == (1, "response.extra-fields")
    assert failed["violation"]["actual"] == r"judge.***\x1b<&"
    markdown = (tmp_path / "summary.md").read_text()
    assert markdown.startswith("## The quick contract check failed")
    assert "<&" in markdown
    assert "<&" not in re.sub(r"```text\n.*?```", "", markdown, flags=re.S)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_reports_what_it_found(mock, plant, tmp_path, number):
    plant("missing_field")
    arguments = ["run", "--rate", "20", "--base-url", mock.base_url, "--judge-id", AGENT]
    arguments += ["--junit", "r.xml", "--json", "r.json", "--markdown", "r.md"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, **pipes) as process:
        for _ in range(3000):
            if len(mock.requests) < 5:
                time.sleep(0.01)
        process.send_signal(number)
        output, errors = process.communicate(timeout=HANG)
    assert (process.returncode, errors) == (128 + number, "")
    assert "FAILED response.schema" in output
    assert f"stopped by {number.name}" in output
    assert json.loads((tmp_path / "r.json").read_text())["error"] == f"stopped by {number.name}"
    for name in "r.xml", "r.md":
        assert "judge.definition.prompt: required" in (tmp_path / name).read_text()


@pytest.mark.parametrize("redirect", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("command", ["validate saved.json", "run --list"])
def test_output_that_cannot_be_written(tmp_path, command, redirect):
    save(tmp_path / "saved.json", EXAMPLE)
    line = f'"$@" {command} {redirect}'
    result = subprocess.run(["sh", "-c", line, "sh", *COMMAND], cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1), result.stderr


def test_a_broken_check_says_where_without_values(run, no_sockets, monkeypatch):
    def inspect(response, request, target):
        raise KeyError("hush")

    monkeypatch.setitem(RULES, "response.json", evolve(RULES["response.json"], inspect=inspect))
    result = run("--quick")
    assert result.status == 2
    assert "hush" not in result.output
    assert re.search(r"broke with KeyError at .*test_reports.py:\d+ in inspect", result.output)


def test_few_responses_are_kept_whole(run, no_sockets, monkeypatch):
    ledgers, ask = set(), Ledger.ask
    monkeypatch.setattr(
        Ledger, "ask", lambda self, *a, **k: ledgers.add(self) or ask(self, *a, **k)
    )
    run()
    (ledger,) = ledgers
    kept = [exchange for exchange in ledger.received if exchange.document is not None]
    assert len(kept) <= 10
    assert len(ledger.received) > 300
