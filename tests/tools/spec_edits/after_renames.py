"""What must hold in a copy that was regenerated with renames.yaml."""

import httpx
import pytest

from judge_client import JudgeCache, JudgeClient, models
from judge_client._cli import main as client_main
from judge_conformance import Suite
from support import AGENT, CODE, example, mypy

pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated:DeprecationWarning")


@pytest.fixture
def client(judge_mock):
    with JudgeClient() as client:
        yield client


def test_a_required_header_is_a_required_keyword_and_flag(judge_mock, client, tmp_path, capsys):
    with pytest.raises(TypeError, match="x_tenant"):
        client.get_judge(None, AGENT)
    with pytest.raises(SystemExit):
        client_main(["get", AGENT])
    assert "--x-tenant" in capsys.readouterr().err
    assert not judge_mock.requests
    assert client.download_bundle(None, CODE, tmp_path / "a", x_tenant="acme").entrypoint.exists()
    for command in ["pull", str(tmp_path), CODE], ["check", str(tmp_path)], ["diff", CODE, "1.1"]:
        assert client_main([*command, "--x-tenant", "acme"]) == 0
    for sent in judge_mock.requests:
        assert sent.headers.get("x-tenant") == ("acme" if sent.method == "POST" else None)


def test_what_is_required_and_has_a_default_is_sent_with_it(judge_mock, client, tmp_path):
    client.get_judge(None, AGENT, x_tenant="acme")
    with JudgeCache(client) as cache:
        cache.get(None, AGENT, x_tenant="acme")
    assert client_main(["pull", str(tmp_path), AGENT, "--x-tenant", "acme"]) == 0
    Suite(base_url=judge_mock.base_url, judge_ids=[AGENT], max_requests=1).run()
    assert len(judge_mock.requests) == 4
    for sent in judge_mock.requests:
        assert (sent.headers["x-api-version"], sent.query) == ("2026", "depth=0")
        assert (sent.json()["locale"], "optional" in sent.json()) == ("en", False)


def test_a_default_gives_way_to_a_keyword_or_a_header(judge_mock, client):
    client.get_judge(None, AGENT, x_tenant="acme", x_api_version="2025")
    with JudgeClient(headers={"x-api-version": "2025"}) as with_header:
        with_header.get_judge(None, AGENT, x_tenant="acme")
    assert [sent.headers["x-api-version"] for sent in judge_mock.requests] == ["2025", "2025"]


@pytest.mark.parametrize(
    ("wire", "attribute"), [("_id", "field_id"), ("ScoreKind", "score_kind"), ("int", "int_")]
)
def test_a_name_that_does_not_suit_an_attribute_is_changed(wire, attribute):
    judge = models.LookupResponse.from_dict(example({f"judge.{wire}": "mine"})).judge
    assert (getattr(judge, attribute), judge.to_dict()[wire]) == ("mine", "mine")


def test_the_mock_wants_the_header(judge_mock, client):
    client.get_judge(None, AGENT, x_tenant="acme")
    (sent,) = judge_mock.requests
    headers = {name: text for name, text in sent.headers.items() if name != "x-tenant"}
    answer = httpx.post(judge_mock.base_url + sent.path, headers=headers, content=sent.content)
    assert answer.status_code == 400
    assert "X-Tenant" in answer.text


def test_the_deprecated_operation_warns_its_caller(client):
    with pytest.warns(DeprecationWarning, match="operation") as caught:
        client.get_judge(None, AGENT, x_tenant="acme")
    assert caught[0].filename == __file__


def test_the_mock_serves_only_the_new_names(judge_mock, client, capsys):
    judge = client.get_judge(None, CODE, x_tenant="acme").judge
    assert (type(judge), judge.judge_type) == (models.CodeJudge, "code")
    assert "summary" in judge.to_dict()
    assert not judge.additional_properties
    added = judge_mock.add_judge("code", summary="New", files={"s.py": ""})
    assert client_main(["get", added.id, "--x-tenant", "acme"]) == 0
    assert "s.py" in capsys.readouterr().out


def test_the_verdicts_are_the_same(judge_mock, monkeypatch):
    suite = Suite(
        base_url=judge_mock.base_url, judge_ids=judge_mock.judge_ids, strict=True, examples=3
    )
    assert (report := suite.run()).exit_status == 0, str(report)
    monkeypatch.setattr(judge_mock._service, "link", lambda document: document)
    assert "FAILED code-url.asked" in str(suite.run())


def test_the_benchmark_still_passes_mypy():
    result = mypy("scripts/_bench", cwd=".")
    assert result.returncode == 0, result.stdout
