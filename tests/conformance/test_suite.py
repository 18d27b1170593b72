"""`Suite`, from Python and in a host's own pytest."""

import random
import socket
from xml.etree import ElementTree

import pytest

from judge_conformance import Suite
from judge_conformance.checks import RULES
from support import AGENT, CODE, python

HOST_TESTS = """
import os
import pytest
from judge_conformance import Suite

suite = Suite(base_url=os.environ["JUDGMENT_API_URL"], judge_ids={judges}, quick=True)

@pytest.mark.parametrize("rule", suite.rules, ids=str)
def test_contract(rule):
    suite.check(rule)
"""


def test_making_one_does_no_io_and_a_run_has_an_exit_status(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(socket, "socket", None)
        suite = Suite(quick=True)
        assert [str(rule) for rule in suite.rules] == [n for n in RULES if n != "lookup.forbidden"]
    assert suite.run().exit_status == 0


def test_a_server_that_cannot_be_judged(mock, monkeypatch):
    monkeypatch.setenv("JUDGMENT_API_KEY", "wrong")
    suite = Suite(base_url=mock.base_url, judge_ids=[AGENT])
    assert suite.run().exit_status == 2
    for rule in suite.rules[:3]:
        with pytest.raises(ValueError, match="credentials were refused"):
            suite.check(rule)
    assert len(mock.requests) == 4


@pytest.mark.parametrize("quick", [True, False])
def test_rules_pass_in_any_order_and_share_their_requests(mock, no_sockets, quick):
    suite = Suite(base_url=mock.base_url, judge_ids=mock.judge_ids[:3], quick=quick)
    skipped = 0
    for rule in random.Random(1).sample(suite.rules, len(suite.rules)):
        try:
            suite.check(rule)
        except pytest.skip.Exception:
            skipped += 1
    assert skipped <= (8 if quick else 0)
    assert len(no_sockets) == len(set(no_sockets)) <= (70 if quick else 450)


def test_a_generated_fault_is_found_whichever_rule_sent_its_request(mock, plant, no_sockets):
    plant("unknown_fields_turn_validation_off")
    suite = Suite(base_url=mock.base_url, judge_ids=mock.judge_ids[:3])
    suite.check("response.json")
    with pytest.raises(AssertionError, match="FAILED fuzz\\.invalid"):
        suite.check("fuzz.invalid")


def test_in_a_hosts_pytest(mock, plant, tmp_path):
    plant("secret_in_a_list")
    (tmp_path / "test_host.py").write_text(HOST_TESTS.format(judges=[AGENT, CODE]))
    options = "-k", "response or uuid.hex", "--showlocals", "--full-trace", "--junitxml=out.xml"
    result = python("-m", "pytest", "-p", "no:schemathesis", *options, cwd=tmp_path)
    cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
    failed = [case.get("name") for case in cases if case.find("failure") is not None]
    assert (len(cases), failed) == (15, ["test_contract[response.schema]"])
    assert "FAILED response.schema" in result.stdout
    assert "repeat:   curl" in result.stdout
    assert "whsec" not in result.stdout
    assert mock.api_key not in result.stdout


def test_a_run_leaves_the_hosts_failing_examples_readable(tmp_path):
    script = """
from hypothesis import given, settings, strategies
from judge_conformance import Suite

Suite(quick=True).run()

@settings(database=None)
@given(strategies.just("the" + "example"))
def check(value):
    raise ValueError

check()
"""
    assert "value='theexample'" in python("-c", script, cwd=tmp_path).stderr


def test_printer_kept_restores_the_printer_that_schemathesis_replaces(tmp_path):
    """It fails if hypothesis moves the printer, or if schemathesis replaces something else."""
    script = """
import hypothesis.core
from judge_conformance._engine.generation import printer_kept
from judge_conformance.checks.fuzz import _drawn

before = dict(vars(hypothesis.core))

def replaced():
    return [name for name in before if vars(hypothesis.core)[name] is not before[name]]

with printer_kept():
    _drawn.__wrapped__.__wrapped__(valid=True, seed=0, count=1)
    print(replaced())
print(replaced())
"""
    result = python("-c", script, cwd=tmp_path)
    # The larger buffer only lets a test draw more, so it may stay.
    expected = ["['BUFFER_SIZE', 'RepresentationPrinter']", "['BUFFER_SIZE']"]
    assert result.stdout.splitlines() == expected, result.stderr
