"""What must hold in a copy that was regenerated with grammar.yaml."""

import pytest
from hypothesis import HealthCheck, given, settings

from judge_client import JudgeClient, models
from judge_conformance import Suite
from judge_conformance.strategies import responses
from support import CONDITION

SLOW = {"op": "gt", "field": "duration_seconds", "value": 30}


def expression_of(judge_id):
    with JudgeClient() as client:
        return client.get_judge(None, judge_id).judge.definition.expression


def test_the_built_in_judge_keeps_its_expression(judge_mock):
    expression = expression_of(CONDITION)
    assert (type(expression), expression.to_dict()) == (models.Comparison, SLOW)


def test_a_nested_expression_is_typed_at_every_depth(judge_mock):
    tree = {"op": "or", "operands": [{"op": "not", "operand": SLOW}]}
    added = judge_mock.add_judge("deterministic", definition={"expression": tree})
    expression = expression_of(added.id)
    assert expression.to_dict() == tree
    assert isinstance(expression.operands[0].operand, models.Comparison)


def test_what_a_test_leaves_out_is_filled_in(judge_mock):
    added = judge_mock.add_judge("deterministic", definition={"expression": {"op": "not"}})
    assert isinstance(expression_of(added.id), models.Negation)
    assert expression_of(judge_mock.add_judge("deterministic").id).op


def test_an_unknown_operator_is_refused(judge_mock):
    with pytest.raises(ValueError, match=r"expression\.op"):
        judge_mock.add_judge("deterministic", definition={"expression": SLOW | {"op": "near"}})


def test_the_suite_passes(judge_mock):
    suite = Suite(base_url=judge_mock.base_url, judge_ids=judge_mock.judge_ids, quick=True)
    assert (report := suite.run()).exit_status == 0, str(report)


@settings(max_examples=10, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(responses())
def test_generated_responses_come_back_equal(document):
    assert models.LookupResponse.from_dict(document).to_dict() == document
