"""That all variants are reached, and that the client reads them, is in test_models.py."""

import json

import pytest
from hypothesis import Phase, find, given, settings

from judge_client import JudgeClient, Version
from judge_conformance._contract.document import mismatches, unknown_fields
from judge_conformance._contract.operation import RESPONSE
from judge_conformance.strategies import responses
from support import python


@settings(max_examples=60)
@given(responses())
def test_documents_are_plain_json_and_strictly_valid(document):
    assert (
        json.loads(json.dumps(document, allow_nan=False, ensure_ascii=False).encode()) == document
    )
    assert mismatches(RESPONSE, document) == []
    assert list(unknown_fields(RESPONSE, document)) == []


def test_a_client_can_look_up_any_of_them(mock):
    @settings(max_examples=25)
    @given(responses(drift=True))
    def check(document):
        mock.queue(body=document)
        result = client.get_judge(None, document["judge"]["id"])
        assert result.to_dict() == document
        assert Version.of(result) >= (0, 0)

    with JudgeClient() as client:
        check()


@pytest.mark.parametrize(
    "has_drifted",
    [
        lambda document: document["judge"]["score_type"].startswith("new_"),
        lambda document: "new_" in str(document["optimistic_eval_eligibility"]["blockers"]),
        lambda document: any("actions" in place for place in unknown_fields(RESPONSE, document)),
    ],
    ids=["an enum value", "one in a list", "a nested field"],
)
def test_drift_brings(has_drifted):
    search = settings(max_examples=200, phases=[Phase.generate])
    found = find(responses(drift=True), has_drifted, settings=search)
    assert mismatches(RESPONSE, found) or any(unknown_fields(RESPONSE, found))


FAILING_TEST = """
from hypothesis import Phase, given, settings
from judge_conformance.strategies import responses

@settings(phases=[Phase.generate], database=None)
@given(responses())
def test(document):
    assert 1 == 2
"""


def test_a_failing_document_is_shown_beside_the_plugin_of_schemathesis(tmp_path):
    (tmp_path / "test_host.py").write_text(FAILING_TEST)
    result = python("-m", "pytest", "--tb=short", cwd=tmp_path)
    assert "1 failed" in result.stdout
    assert "'judge_version_id'" in result.stdout
