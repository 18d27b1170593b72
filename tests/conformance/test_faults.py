import re

import other_server
import pytest
from faults import FAULTS

from judge_conformance.checks import RULES
from wire import Wire

# What a rule on responses needs to have been asked first.
FEEDERS = ["version.latest", "code-url.asked", "lookup.unknown"]


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_trips_its_rule_and_leaks_nothing(plant, run, name):
    rule, _ = FAULTS[name]
    plant(name)
    strict = ["--strict"] if RULES[rule].basis == "assumed" else []
    result = run("--only", rule, *(FEEDERS if rule.startswith("response.") else []), *strict)
    assert (result.status, rule in result.having("failure")) == (1, True), result.output
    assert not result.having("error")
    assert not re.search(r"whsec|mock-api-ke|[0-9a-f]{64}|\x1b", result.output + result.xml)


def test_every_rule_has_a_fault():
    assert {rule for rule, _ in FAULTS.values()} == set(RULES)


def test_the_mock_passes_every_rule_with_every_variant_seen(run):
    result = run("--strict", "--seed", "7")
    assert result.status == 0 and f"PASS: {len(RULES)} passed" in result.output
    assert "Variants not seen" not in result.output


def test_a_very_different_correct_server_passes(run):
    with Wire(other_server.play) as server:
        result = run(url=server.url, judges=list(other_server.VERSIONS))
    assert result.status == 0, result.output
    assert "inconclusive  body.parts-maximum" in result.output
    assert "passed        uuid.shape" in result.output
    assert "a malformed version and an unknown one both get 422" in result.output
    assert "response.extra-fields" in result.having("system-out")
    assert "Variants not seen: AnyCondition" in result.output
