import json
from uuid import UUID

import pytest

from judge_client import InvalidInputError, InvalidResponseError, Version
from judge_client.models import ExactVersion, LookupResponse
from support import AGENT, EXAMPLE, example
from wire import reply

OK = reply(EXAMPLE)
TWO_TEN = {"major": 2, "minor": 10}


def test_settings_come_from_the_environment(connect, mock):
    assert connect().get_judge(None, AGENT).judge.name == "Refund accuracy"


def test_arguments_beat_the_environment_and_are_trimmed(mock, scripted):
    client, server = scripted(OK, api_key=" pasted\n", organization_id="\tours ")
    client.get_judge(" p\n", f" {AGENT}\r\n")
    path, headers, _ = server.seen[0]
    assert path == f"/v1/projects/p/judges/{AGENT}/lookup"
    assert (headers["Authorization"], headers["X-Organization-Id"]) == ("Bearer pasted", "ours")
    assert mock.requests == []


@pytest.mark.parametrize("name", ["JUDGMENT_API_KEY", "JUDGMENT_ORG_ID", "JUDGMENT_PROJECT_ID"])
def test_a_missing_setting_is_named(connect, mock, monkeypatch, name):
    monkeypatch.setenv(name, " ")
    with pytest.raises(InvalidInputError, match=name):
        connect().get_judge(None, AGENT)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("api_key", key) for key in ("", "hush\nX: y", "hush hush", "hushé", "hush\0", b"hush")),
        ("organization_id", "hush\r\nX: y"),
        *(("base_url", f"http://127.0.0.1{end}") for end in ("/a?hush", "#hush", ":99999", ":x")),
        *(
            ("base_url", url)
            for url in ("127.0.0.1:80", "ftp://127.0.0.1", "http://", "http://a..b")
        ),
        ("base_url", "http://me:hush@127.0.0.1"),
        *(("timeout", value) for value in (0, -1, True, None, "5", float("nan"), float("inf"))),
        *(("max_retries", value) for value in (-1, 1.5, True)),
        ("verify", "no-such-file.pem"),
        ("transport", object()),
    ],
)
def test_a_bad_setting_is_named_and_not_echoed(connect, mock, name, value):
    with pytest.raises(InvalidInputError, match=name) as caught:
        connect(**{name: value})
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("project_id", "judge_id"),
    [
        *(
            (project_id, AGENT)
            for project_id in ("", " ", ".", "..", "a\nb", "\ud800", 5, "p" * 5000)
        ),
        *(("p", judge_id) for judge_id in ("", "x", None, AGENT + "0", AGENT.replace("-", ""))),
        ("p", AGENT.replace("-4a36", "-9a36")),
        ("p", AGENT.replace("5", "\u0665")),
        ("p", str(UUID(int=2**128 - 1)).upper()),
    ],
)
def test_a_bad_id_is_refused_before_any_request(connect, mock, project_id, judge_id):
    with pytest.raises(InvalidInputError, match=r"project_id|judge_id"):
        connect().get_judge(project_id, judge_id)
    assert mock.requests == []


@pytest.mark.parametrize(
    ("project_id", "segment"),
    [("a/b?c", "a%2Fb%3Fc"), ("%2e%2e", "%252e%252e"), ("é #", "%C3%A9%20%23"), ("{x}", "%7Bx%7D")],
)
def test_a_project_id_is_one_segment_under_the_prefix(scripted, project_id, segment):
    client, server = scripted(OK, prefix="/api/")
    client.get_judge(project_id, UUID(AGENT))
    assert server.seen[0][0] == f"/api/v1/projects/{segment}/judges/{AGENT}/lookup"


def test_version_spellings(scripted):
    def answer(major, minor):
        numbers = {"judge.judge_major_version": major, "judge.judge_minor_version": minor}
        return reply(example(numbers))

    client, server = scripted(*[answer(2, 10)] * 9, answer(0, 2**53 - 1))
    exact = ["2.10", " v2.10\n", "V2.10", (2, 10), [2, 10.0], TWO_TEN, Version(2, 10)]
    for version in *exact, ExactVersion(**TWO_TEN), "Production", (0, 2**53 - 1):
        client.get_judge("p", AGENT, version=version)
    sent = [json.dumps(json.loads(body)["version"]) for _, _, body in server.seen]
    top = '{"major": 0, "minor": 9007199254740991}'
    assert sent == [*[json.dumps(TWO_TEN)] * 8, '"production"', top]


@pytest.mark.parametrize(
    "version",
    [
        *(2.1, 2, True, None, "2", "", "2.1.0", "-1.0", "\u0662.1", "draft", "9" * 5000 + ".0"),
        *((True, 0), (2,), (-1, 0), (0, 2**53), (2.5, 0), ("2", "1"), (float("nan"), 0), b"ab"),
        *({"major": 2}, {**TWO_TEN, "patch": 1}, ExactVersion(major=-1, minor=0)),
    ],
    ids=lambda version: repr(version)[:30],
)
def test_what_is_not_a_version_is_refused_with_the_accepted_forms(connect, mock, version):
    with pytest.raises(InvalidInputError, match=r"'latest', 'production', .*'2\.10', \(2, 10\)"):
        connect().get_judge(None, AGENT, version=version)
    assert mock.requests == []


def test_the_flag_must_be_a_boolean(connect, mock):
    with pytest.raises(InvalidInputError, match="include_code_url"):
        connect().get_judge(None, AGENT, include_code_url="false")


def test_a_version_reads_compares_and_passes_back(connect, mock):
    client = connect()
    latest = Version.of(client.get_judge(None, AGENT))
    live = Version.of(client.get_judge(None, AGENT, version="production").judge)
    assert (str(live), str(latest), live < latest) == ("2.9", "2.10", True)
    assert client.get_judge(None, AGENT, version=live).judge.is_production


def test_a_fractional_version_is_not_rounded():
    with pytest.raises(InvalidResponseError):
        Version.of(LookupResponse.from_dict(example({"judge.judge_minor_version": 0.5})))
