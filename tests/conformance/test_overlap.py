"""Lookups that overlap, over real sockets."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from unittest.mock import patch

import pytest
from other_server import JUDGES, OtherServer

from judge_conformance._engine.connection import Connection
from support import AGENT, CODE, CONDITION, shell
from wire import reply


class Overlapping(OtherServer):
    """Answers no lookup of a burst until all have come, which they must, however slowly."""

    def __init__(self):
        super().__init__()
        self.bursts, self.burst, self.all_there = 0, [], None

    def __enter__(self):
        send_together = Connection.send_together

        def announcing(connection, requests):
            self.bursts += 1
            self.burst, self.all_there = [], threading.Barrier(len(requests), timeout=5)
            try:
                return send_together(connection, requests)
            finally:
                self.all_there = None

        self.patch = patch.object(Connection, "send_together", announcing)
        self.patch.start()
        return super().__enter__()

    def __exit__(self, *exc_info):
        self.patch.stop()
        super().__exit__(*exc_info)

    def interfere(self, count, handler):
        if not self.all_there:
            return None
        self.burst.append(handler)
        self.all_there.wait()
        return self.answer_among(handler, self.burst)

    def answer_among(self, handler, burst):
        return self.answer(handler)


class SharesAGlobal(Overlapping):
    """Every lookup of a burst gets the answer of one of them."""

    def __init__(self, in_bursts=range(99)):
        super().__init__()
        self.in_bursts = in_bursts

    def answer_among(self, handler, burst):
        last = max(burst, key=lambda each: (each.path, each.body))
        return self.answer(last if self.bursts in self.in_bursts else handler)


class OneAtATime(Overlapping):
    def __init__(self, status):
        super().__init__()
        self.status = status

    def answer_among(self, handler, burst):
        if handler is burst[0]:
            return self.answer(handler)
        return reply(b"", self.status, retry_after=0)


class HangsInABurst(OtherServer):
    """A quick run sends the body `{}` only in its burst."""

    def __init__(self):
        super().__init__()
        self.hanging, self.released = threading.Event(), threading.Event()

    def interfere(self, count, handler):
        if handler.body == b"{}":
            self.hanging.set()
            self.released.wait(300)


def test_a_burst_really_overlaps_and_costs_a_quick_run_nothing(run):
    with Overlapping() as server:
        result = run("--quick", url=server.url, judges=JUDGES)
        assert (result.status, result.outcome("lookup.overlap")) == (0, "passed")
        assert server.bursts > 0
        server.bursts = 0
        skipped = run("--quick", "--skip", "lookup.overlap", url=server.url, judges=JUDGES)
    assert server.bursts == 0
    assert skipped.json["requests"] == result.json["requests"] <= 70


@pytest.mark.parametrize("judges", [JUDGES, [AGENT, CONDITION], [AGENT]], ids=len)
def test_a_race_fails_its_own_rule_alone(run, judges):
    with SharesAGlobal() as server:
        result = run("--quick", url=server.url, judges=judges)
        assert (result.status, result.having("failure")) == (1, {"lookup.overlap"}), result.output
        assert "mixed up in 2 of 2 bursts" in result.output
        line = re.search(r"repeat: +(curl .* & wait)\n", result.output)[1]
        assert shell(line, os.environ, ".").stdout.count("HTTP/1.1 200") == (
            6 if len(judges) == 3 else 4
        )


@pytest.mark.parametrize(("judges", "outcome"), [(JUDGES, "failed"), ([AGENT], "inconclusive")])
def test_a_mix_up_that_does_not_recur_fails_only_if_no_edit_explains_it(run, judges, outcome):
    with SharesAGlobal(in_bursts=[1]) as server:
        result = run("--quick", url=server.url, judges=judges)
    assert (result.outcome("lookup.overlap"), server.bursts) == (outcome, 6)


@pytest.mark.parametrize("length", [["--quick"], []])
def test_a_race_of_versions_shows_although_no_judge_has_a_draft(
    mock, plant, run, no_sockets, length
):
    plant("version_kept_in_a_global")
    for judge_id in JUDGES:
        mock.judge(judge_id).promote()
    assert run(*length, judges=JUDGES).having("failure") == {"lookup.overlap"}


def test_a_lookup_that_is_not_found_only_in_a_burst_fails(run):
    with OneAtATime(404) as server:
        assert run("--quick", url=server.url, judges=JUDGES).having("failure") == {"lookup.overlap"}


def test_an_accepted_race_of_versions_covers_no_race_of_judges(plant, run, no_sockets, tmp_path):
    accept = "--quick", "--accept", str(tmp_path / "accepted.json")
    plant("version_kept_in_a_global")
    run(*accept, "--renew", judges=JUDGES)
    plant("judge_kept_in_a_global")
    assert run(*accept, judges=JUDGES).status == 1


@pytest.mark.parametrize("status", [409, 429, 503])
def test_a_server_that_allows_one_lookup_at_a_time_is_not_failed(run, status):
    with OneAtATime(status) as server:
        result = run("--quick", url=server.url, judges=JUDGES)
    assert (result.status, result.outcome("lookup.overlap")) == (0, "inconclusive")


def test_ctrl_c_ends_a_run_whose_burst_hangs(mock):
    with HangsInABurst() as server:
        arguments = ["run", "--quick", "--timeout", "600", "--base-url", server.url]
        command = [sys.executable, "-m", "judge_conformance", *arguments, "--judge-id", *JUDGES]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                assert server.hanging.wait(120)
                process.send_signal(signal.SIGINT)
                assert process.wait(60) == 130
            finally:
                server.released.set()


def test_one_version_of_one_judge_cannot_be_mixed_up(run):
    with OtherServer() as server:
        assert run("--quick", url=server.url, judges=[CODE]).outcome("lookup.overlap") == "skipped"


def test_a_burst_waits_for_its_share_of_the_rate(run, no_sockets, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    assert run("--quick", "--rate", "1", judges=JUDGES).status == 0
    assert clock[0] == len(no_sockets) - 1


def test_a_burst_is_not_sent_past_the_budget(run, no_sockets):
    needed = run("--quick", judges=JUDGES).json["requests"]
    no_sockets.clear()
    assert run("--quick", "--max-requests", str(needed - 1), judges=JUDGES).status == 2
    assert len(no_sockets) < needed


def test_a_race_is_accepted_for_the_judges_that_it_has_hit(plant, run, no_sockets, tmp_path):
    plant("judge_kept_in_a_global")
    accept = tmp_path / "accepted.json"
    run("--quick", "--accept", str(accept), "--renew", judges=JUDGES)
    entries = json.loads(accept.read_text())["findings"]
    assert {each["judge"] for each in entries} == {AGENT, CONDITION}
    assert run("--quick", "--accept", str(accept), judges=JUDGES).status == 0
