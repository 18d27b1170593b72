"""The mock as a host's test drives it."""

import uuid

import httpx
import pytest

import judge_client as jc
from judge_client import (
    InvalidResponseError,
    JudgeClient,
    JudgeConnectionError,
    ServerError,
    Version,
    models,
)
from judge_conformance.mock import MockServer
from support import AGENT, BUILT_IN, CODE, EXAMPLE, example, python

TYPES = {
    "prompt": models.AgentJudge,
    "custom": models.CodeJudge,
    "deterministic": models.ConditionJudge,
    None: models.ExternalJudge,
}


@pytest.fixture
def client(mock):
    with JudgeClient(max_retries=0) as client:
        yield client


@pytest.fixture
def get(client):
    return lambda judge, version="production": client.get_judge(None, judge.id, version=version)


@pytest.mark.parametrize("judge_type", TYPES)
def test_a_judge_of_any_type_is_in_production_from_the_start(mock, get, judge_type):
    result = get(mock.add_judge(judge_type, name="Größe ✓"))
    assert (type(result.judge), result.judge.name) == (TYPES[judge_type], "Größe ✓")
    assert Version.of(result) == (1, 0)
    assert result.judge.is_latest


def test_a_definition_merges_and_the_tests_own_objects_stay_its_own(mock, get):
    outputs = [{"name": "Polite"}]
    judge = mock.add_judge("prompt", definition={"prompt": "Hi"}, outputs=outputs)
    outputs.append({"name": "Later"})
    judge.publish(definition={"threshold": 0.9})
    draft = get(judge, "latest").judge
    assert (draft.definition.prompt, draft.definition.threshold) == ("Hi", 0.9)
    assert draft.definition.model == "example-model"
    assert [output.name for output in draft.outputs] == ["Polite"]


@pytest.mark.parametrize(
    ("judge_type", "fields", "cause"),
    [
        ("agent", {}, "judge_type must be one of"),
        ("prompt", {"nmae": "x"}, r"judge\.nmae: not in the spec"),
        ("prompt", {"name": 5}, r"judge\.name"),
        ("prompt", {"name": object()}, "name is not JSON"),
        ("prompt", {"score_type": "stars"}, r"judge\.score_type"),
        ("prompt", {"definition": {"promt": "x"}}, r"definition\.promt"),
        ("prompt", {"files": {"a.py": ""}}, "only a Code judge"),
        ("prompt", {"is_latest": False}, "is_latest cannot be set"),
        ("prompt", {"id": AGENT}, "id must be a UUID that the mock does not have"),
        ("prompt", {"judge_minor_version": 1.5}, "whole number"),
        ("custom", {"files": {"a.py": ""}, "definition": {"entrypoint_path": "b.py"}}, "not among"),
        ("custom", {"files": {"../a.py": ""}}, r"\.\./a\.py"),
        ("custom", {"files": {"a": "", "a/b.py": ""}}, "'a' is both a file and a folder"),
        ("custom", {"files": {"a.py": 5}}, "text or bytes"),
        ("deterministic", {"outputs": []}, "two outputs"),
    ],
)
def test_a_wrong_field_is_refused_by_name(mock, judge_type, fields, cause):
    with pytest.raises(ValueError, match=cause):
        mock.add_judge(judge_type, **fields)
    assert mock.judge_ids == list(BUILT_IN)


def test_publish_promote_and_edit(mock, get):
    judge = mock.add_judge("prompt", name="First", id=uuid.uuid4())
    judge.publish(name="Second")
    old, draft = get(judge).judge, get(judge, "latest").judge
    assert (old.name, old.is_latest) == ("First", False)
    assert (draft.name, draft.is_production, draft.judge_minor_version) == ("Second", False, 1)
    assert old.judge_version_id != draft.judge_version_id
    assert old.version_updated_at < draft.version_created_at

    judge.promote()
    judge.edit(name="Edited")
    edited = get(judge).judge
    assert (edited.name, edited.judge_version_id) == ("Edited", draft.judge_version_id)
    assert edited.version_created_at == draft.version_created_at < edited.version_updated_at
    assert not get(judge, "1.0").judge.is_production

    judge.promote("1.0")
    with pytest.raises(ValueError, match=r"judge\.name"):
        judge.edit(name=None)
    with pytest.raises(ValueError, match=r"it has 1\.0, 1\.1"):
        judge.promote("7.0")
    assert (get(judge).judge.name, get(judge, "latest").judge.name) == ("First", "Edited")


def test_each_version_has_its_own_bundle(mock, client, tmp_path):
    judge = mock.add_judge("custom", files={"s.py": "A = 1", "data/x.bin": b"\xff"})
    judge.publish(files={"lib/t.py": "A = 2"})
    old = client.download_bundle(None, judge.id, tmp_path / "old", version="production")
    new = client.download_bundle(None, judge.id, tmp_path / "new")
    assert (old.entrypoint.read_text(), new.entrypoint.read_text()) == ("A = 1", "A = 2")
    assert (tmp_path / "old/data/x.bin").read_bytes() == b"\xff"


def test_whatever_a_test_builds_passes_the_strict_suite(mock, run, no_sockets):
    judges = [mock.add_judge(judge_type) for judge_type in TYPES]
    judges += [mock.add_judge("custom", files={"s.py": "A = 1"}), mock.judge(CODE)]
    for judge in judges:
        judge.publish(name="Draft")
        judge.promote()
        judge.edit("production", name="Edited")
        judge.publish(judge_major_version=9)
    result = run("--strict", judges=[judge.id for judge in judges])
    assert result.status == 0, result.output


def test_an_outage_covers_its_block_and_downloads(mock, client):
    url = client.get_judge(None, CODE, include_code_url=True).judge.definition.code_url
    with pytest.raises(ServerError), mock.outage():
        assert httpx.get(url).status_code == 503
        client.get_judge(None, AGENT)
    assert client.get_judge(None, AGENT).judge.id == AGENT


@pytest.mark.parametrize(
    ("queued", "error", "text"),
    [
        ({"body": b"\xff{"}, InvalidResponseError, "JSON"),
        ({"body": {"judge": 1}}, InvalidResponseError, "optimistic_eval_eligibility"),
        ({"status": 502, "body": "gateway says no"}, ServerError, "gateway says no"),
        ({"disconnect": True}, JudgeConnectionError, ""),
    ],
)
def test_a_chosen_body_or_a_cut_connection(mock, client, queued, error, text):
    mock.queue(**queued)
    with pytest.raises(error) as caught:
        client.get_judge(None, AGENT)
    assert text in str(caught.value)
    assert client.get_judge(None, AGENT).judge.id == AGENT


def test_data_takes_documents():
    with MockServer(EXAMPLE) as mock:
        mock.judge(AGENT).edit(name="Changed")
        with JudgeClient(mock.api_key, mock.organization_id, base_url=mock.base_url) as client:
            assert client.get_judge(mock.project_id, AGENT).judge.name == "Changed"
    assert EXAMPLE["judge"]["name"] == "Refund accuracy"
    with pytest.raises(ValueError, match=r"data\[1\].*judge\.id"):
        MockServer([EXAMPLE, example({"judge.id": 5})])


HOST_TESTS = """
import os, sys, pytest

def test_nothing_is_loaded_or_set_without_the_fixture():
    assert not {"uvicorn", "jsonschema_rs", "httpx", "judge_api"} & sys.modules.keys()

@pytest.mark.parametrize("turn", range(2))
def test_each_starts_clean(judge_mock, turn):
    from judge_client import JudgeClient
    from judge_conformance.mock._built_in import built_in

    assert (len(judge_mock.judge_ids), judge_mock.requests) == (len(built_in()), [])
    judge = judge_mock.judge(judge_mock.judge_ids[0])
    with JudgeClient() as client:
        assert client.get_judge(None, judge.id).judge.name == "Refund accuracy"
    judge.edit(name="Changed")
    judge_mock.add_judge("prompt")
    judge_mock.queue(400)

def test_the_variables_are_put_back():
    assert os.environ["JUDGMENT_API_KEY"] == "real" and "JUDGMENT_API_URL" not in os.environ
"""


def test_the_fixture_in_a_hosts_pytest_behind_a_proxy(tmp_path, monkeypatch):
    (tmp_path / "test_host.py").write_text(HOST_TESTS)
    monkeypatch.setenv("JUDGMENT_API_KEY", "real")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    other_plugins = "-pno:schemathesis", "-pno:respx"
    result = python("-m", "pytest", "-q", "-Werror", *other_plugins, cwd=tmp_path)
    assert "4 passed" in result.stdout, result.stdout


def test_a_new_major_version_starts_at_minor_0_and_a_judge_can_be_demoted_and_deleted(mock):
    judge = mock.judge(AGENT)
    judge.publish(judge_major_version=3)
    judge.demote()
    with jc.JudgeClient() as client:
        assert jc.Version.of(client.get_judge(None, AGENT)) == (3, 0)
        with pytest.raises(jc.NotFoundError, match="no such version"):
            client.get_judge(None, AGENT, version="production")
        judge.delete()
        with pytest.raises(jc.NotFoundError, match="no such judge"):
            client.get_judge(None, AGENT)
    with pytest.raises(ValueError, match="deleted"):
        judge.promote()
