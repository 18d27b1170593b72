"""What must hold in a copy that was regenerated with additions.yaml."""

import asyncio
import inspect
from urllib.parse import unquote

import pytest
from hypothesis import HealthCheck, given, settings

from judge_client import (
    AsyncJudgeClient,
    AuthenticationError,
    BadRequestError,
    InvalidInputError,
    JudgeCache,
    JudgeClient,
    StatusError,
    models,
)
from judge_client._cli import main as client_main
from judge_conformance import Suite
from judge_conformance._cli import main as suite_main
from judge_conformance._contract.operation import RESPONSE
from judge_conformance.strategies import responses
from support import ACTION, AGENT, GROUP, example, mypy, save

OPTIONS = {"locale": "de", "depth": 3, "x_trace": "full", "expand": ["a b", "c"], "region": "eu"}
FLAGS = ["--locale", "de", "--depth", "3", "--x-trace", "full", "--region", "eu"]
PIGEON = {"id": "a", "enabled": True, "type": "pigeon", "pin": "hush"}


@pytest.fixture
def client(judge_mock):
    with JudgeClient(max_retries=0) as client:
        yield client


def failed_rules(mock, **settings):
    report = Suite(base_url=mock.base_url, judge_ids=mock.judge_ids[:2], **settings).run()
    return [line.split()[1] for line in str(report).splitlines() if line.startswith("FAILED")]


def test_keywords_reach_the_wire_from_every_caller(judge_mock, client):
    client.get_judge(None, AGENT, **OPTIONS)
    asyncio.run(AsyncJudgeClient().get_judge(None, AGENT, **OPTIONS))
    JudgeCache(client).get(None, AGENT, **OPTIONS)
    assert client_main(["get", AGENT, *FLAGS, "--expand", '["a b", "c"]']) == 0
    assert len(judge_mock.requests) == 4
    for sent in judge_mock.requests:
        assert sorted(sent.query.split("&")) == ["depth=3", "expand=a%20b", "expand=c"]
        assert (sent.headers["x-trace"], sent.headers["cookie"]) == ("full", "region=eu")
        assert sent.json()["locale"] == "de"


def test_a_keyword_left_out_is_not_sent_and_a_wrong_one_is_refused(judge_mock, client):
    client.get_judge(None, AGENT)
    with pytest.raises(InvalidInputError, match="depth"):
        client.get_judge(None, AGENT, depth="3")
    with pytest.raises(TypeError, match="dept"):
        client.get_judge(None, AGENT, dept=3)
    (sent,) = judge_mock.requests
    assert not sent.query
    assert "locale" not in sent.json()
    assert "x-trace" not in sent.headers


def test_the_mock_takes_an_empty_list(client):
    assert client.get_judge(None, AGENT, ids=[]) == client.get_judge(None, AGENT, ids=[1, 2])


def test_a_comma_between_items_differs_from_one_inside_an_item(judge_mock, client):
    for tags in ["a", "b"], ["a,b"]:
        client.get_judge(None, AGENT, tags=tags)
    assert [sent.query for sent in judge_mock.requests] == ["tags=a,b", "tags=a%2Cb"]


def test_a_field_that_is_named_like_a_flag_of_pull_gets_another(judge_mock, tmp_path):
    assert client_main(["pull", str(tmp_path), AGENT, "--force-body", "--prune-body", "a"]) == 0
    assert client_main(["pull", str(tmp_path), "--force", "--prune"]) == 0
    first, second = (sent.json() for sent in judge_mock.requests)
    assert (first["force"], first["prune"], "force" in second) == (True, "a", False)


def test_mypy_checks_the_keywords(tmp_path):
    calls = [f"{name}={value!r}" for name, value in OPTIONS.items()]
    calls += ["locale='fr'", "depth='3'", "dept=3"]
    lines = ["from judge_client import AsyncJudgeClient, JudgeClient"]
    lines += [f"JudgeClient().get_judge(None, '', {call})" for call in calls]
    lines += ["_ = AsyncJudgeClient().get_judge(None, '', x_trace=1)"]
    (tmp_path / "host.py").write_text("\n".join(lines))
    output = mypy("--strict", "host.py", cwd=tmp_path).stdout
    errors = [line.split(":")[:2] for line in output.splitlines() if ": error" in line]
    assert errors == [["host.py", str(number)] for number in (7, 8, 9, 10)], output


@pytest.mark.parametrize(
    ("name", "value"), [("locale", "fr"), ("depth", 6), ("x_trace", "no"), ("region", "europe")]
)
def test_the_mock_validates_them(client, name, value):
    with pytest.raises(BadRequestError, match=f"(?i){name.replace('_', '-')}"):
        client.get_judge(None, AGENT, **{name: value})


def test_the_mock_validates_the_fields_of_an_object_parameter(judge_mock, client):
    client.get_judge(None, AGENT, page={"size": 9})
    assert unquote(judge_mock.requests[0].query) == "page[size]=9"
    with pytest.raises(BadRequestError, match="page"):
        client.get_judge(None, AGENT, page={"size": 10})


def test_the_full_run_passes_the_mock():
    report = Suite(strict=True, examples=5).run()
    assert report.exit_status == 0, str(report)


@pytest.mark.parametrize(
    ("name", "text", "failed"),
    [
        ("X-Request-Id", None, ["response.headers"]),
        ("X-Request-Id", "7", ["response.headers"]),
        ("X-Remaining", "-1", ["response.headers"]),
        ("X-Window", "size,large", ["response.headers"]),
        ("X-Regions", "eu, mars", ["response.headers"]),
        ("X-Regions", "eu, us", []),
        ("X-Remaining", None, []),
    ],
)
def test_it_checks_the_declared_headers(judge_mock, monkeypatch, name, text, failed):
    encode, sent = judge_mock._service.encode, []

    def changing_the_tenth(status, document):
        reply = encode(status, document)
        sent.append(status)
        if status != 200 or sent.count(200) != 10:
            return reply
        headers = dict(reply.headers)
        del headers[name]
        return reply._replace(headers=headers | ({name: text} if text else {}))

    monkeypatch.setattr(judge_mock._service, "encode", changing_the_tenth)
    assert failed_rules(judge_mock, quick=True, skip="fuzz") == failed


def test_it_fails_a_server_that_takes_any_locale(judge_mock, monkeypatch):
    parse = judge_mock._service.parse

    def lenient(content):
        return parse(content.replace(b'"locale": "enx"', b'"locale": "en"'))

    monkeypatch.setattr(judge_mock._service, "parse", lenient)
    assert failed_rules(judge_mock, only="body.field-types") == ["body.field-types"]


def test_it_fails_a_server_that_is_off_by_one_inside_a_union(judge_mock, monkeypatch):
    parse = judge_mock._service.parse

    def lenient(content):
        return parse(content.replace(b'"limit": 51', b'"limit": 50'))

    monkeypatch.setattr(judge_mock._service, "parse", lenient)
    assert failed_rules(judge_mock, only="body.field-types") == ["body.field-types"]


@pytest.mark.parametrize(("wrong", "right"), [("depth=6", "depth=5"), ("depth=0", "depth=1")])
def test_it_fails_a_server_that_is_off_by_one(judge_mock, monkeypatch, wrong, right):
    check = judge_mock._service.check_parameters

    def lenient(query, headers):
        check(right if query == wrong else query, headers)

    monkeypatch.setattr(judge_mock._service, "check_parameters", lenient)
    assert failed_rules(judge_mock, only="body.field-types") == ["body.field-types"]


def test_an_error_body_is_served_and_checked_by_its_status(judge_mock, client, monkeypatch):
    with pytest.raises(AuthenticationError) as refused:
        JudgeClient("wrong").get_judge(None, AGENT)
    judge_mock.queue(410)
    with pytest.raises(StatusError) as gone:
        client.get_judge(None, AGENT)
    assert (list(refused.value.body), list(gone.value.body)) == (
        ["reason", "renew_in"],
        ["deleted_at"],
    )
    service = judge_mock._service
    monkeypatch.setattr(service, "refuse", lambda it: service.encode(it.status, {"error": "No"}))
    assert len(failed_rules(judge_mock, quick=True, strict=True)) == 1


def test_the_alias_is_listed_and_served(client, capsys):
    with pytest.raises(SystemExit):
        client_main(["get", "--help"])
    assert "staging" in capsys.readouterr().out
    assert client.get_judge(None, AGENT, version="staging").judge.is_latest


def test_deprecation_is_documented_and_warns_the_caller(client):
    with pytest.warns(DeprecationWarning, match="legacy") as caught:
        client.get_judge(None, AGENT, legacy=True)
    assert caught[0].filename == __file__
    source = inspect.getsource(models.AgentJudge)
    assert '"""Deprecated.' in source.partition("knowledge_file_id:")[2].splitlines()[1]


@pytest.mark.parametrize(
    ("path", "good", "bad"),
    [
        (f"{GROUP}.when", None, 5),
        ("judge.name", None, 5),
        ("judge.alerts", {"channel_id": "C1"}, {}),
        (ACTION, {"id": "a", "enabled": True, "type": "slack", "config": {}}, PIGEON | {"pin": 1}),
        ("judge.counts", {"label": "a", "seen": 1}, {"seen": "one"}),
        ("judge.tree", {"a": {"b": {}}}, {"a": {"b": 1}}),
        ("judge.pair", ["a", 1], [1, "a"]),
        ("judge.foo-bar", "a", 1),
        ("judge.foo_bar", 1, "a"),
    ],
)
def test_the_client_and_the_validator_follow_the_schema(path, good, bad, tmp_path):
    for value, status in (good, 0), (bad, 1):
        saved = save(tmp_path / "saved.json", example({path: value}))
        assert suite_main(["validate", "--strict", str(saved)]) == status
    assert models.LookupResponse.from_dict(example({path: good})).to_dict() == example({path: good})
    with pytest.raises(models.DecodeError) as caught:
        models.LookupResponse.from_dict(example({path: bad}))
    assert caught.value.path.replace('["foo-bar"]', ".foo-bar").startswith(path)


def test_strict_still_sees_inside_a_field_whose_description_is_overridden(tmp_path, capsys):
    saved = save(tmp_path / "saved.json", example({"judge.updated_by.nickname": "x"}))
    assert suite_main(["validate", "--strict", str(saved)]) == 1
    assert "judge.updated_by.nickname" in capsys.readouterr().out


def test_a_secret_behind_a_reference_is_masked(judge_mock, tmp_path, capsys):
    document = example({ACTION: PIGEON, "judge.score_type": "hush"})
    assert suite_main(["validate", str(save(tmp_path / "saved.json", document))]) == 1
    judge_mock.queue(body=example({ACTION: PIGEON}))
    assert client_main(["get", AGENT, "--json"]) == 0
    assert "hush" not in capsys.readouterr().out
    assert "hush" not in repr(models.LookupResponse.from_dict(example({ACTION: PIGEON})))


@settings(
    max_examples=15,
    database=None,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
@given(responses())
def test_the_strategy_follows(document):
    assert RESPONSE.allows(document)
    assert models.LookupResponse.from_dict(document).to_dict() == document
