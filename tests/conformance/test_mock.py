import json
import signal
import subprocess
import sys

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge_client import JudgeClient, JudgeTimeoutError, NotFoundError, Version
from judge_client._cli import main as client_main
from judge_conformance.mock import MockServer, _service
from support import AGENT, BUILT_IN, CODE, DROP, EXAMPLE, HANG, example, python, save


@pytest.fixture
def post(mock):
    headers = {"Authorization": f"Bearer {mock.api_key}", "X-Organization-Id": mock.organization_id}
    with httpx.Client(headers=headers | {"Content-Type": "application/json"}) as http:
        url = f"{mock.base_url}/v1/projects/{mock.project_id}/judges/{CODE}/lookup"
        yield lambda content, method="POST", end="": http.request(
            method, url + end, content=content
        )


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b'{"x": NaN}', 400, "not valid JSON"),
        (b"\xff", 400, "not valid JSON"),
        (b"[" * 100_000, 400, "not valid JSON"),
        (b'{"version": "\\ud800"}', 400, "not valid JSON"),
        (b'{"version": ' + b"[" * 400 + b"]" * 400 + b"}", 400, ""),
        (b'{"include_code_url": 1}', 400, "body.include_code_url"),
        (b"{}".ljust(2**20 + 1), 413, "1 MiB"),
    ],
    ids=range(8),
)
def test_bad_bodies(post, content, status, cause):
    response = post(content)
    assert response.status_code == status
    assert cause in response.json()["message"]
    assert post(b"{}".ljust(2**20)).status_code == 200


def test_other_methods_and_paths(post):
    assert (post(b"", "GET").status_code, post(b"{}", end="/").status_code) == (405, 404)


@pytest.mark.parametrize(
    ("organization", "status", "code"),
    [
        ({}, 401, "missing_organization"),
        ({"X-Organization-Id": "another"}, 403, "wrong_organization"),
    ],
)
def test_a_missing_organization_is_told_from_a_wrong_one(mock, organization, status, code):
    url = f"{mock.base_url}/v1/projects/{mock.project_id}/judges/{CODE}/lookup"
    key = {"Authorization": f"Bearer {mock.api_key}"}
    response = httpx.post(url, json={}, headers=key | organization)
    assert (response.status_code, response.json()["code"]) == (status, code)


def test_no_input_gets_a_500(post):
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
    keys = st.sampled_from(["version", "major", "minor", "include_code_url", "\ud800"])
    values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(keys, inner))

    @settings(max_examples=150)
    @given(st.binary() | st.dictionaries(keys, values).map(json.dumps))
    def check(content):
        assert post(content).status_code in (200, 400, 404)

    check()


def test_the_url_is_signed_and_expires(post, monkeypatch):
    def link():
        return httpx.URL(
            post(b'{"include_code_url": true}').json()["judge"]["definition"]["code_url"]
        )

    url = link()
    assert httpx.get(url).content[:2] == b"\x1f\x8b"
    for name, value in ("expires", "9999999999"), ("signature", "é"):
        assert httpx.get(url.copy_set_param(name, value)).json()["code"] == "invalid_signature"
    monkeypatch.setattr(_service, "URL_LIFETIME", -1)
    assert httpx.get(link()).json()["code"] == "expired"


def test_queued_failures_and_received_requests(mock):
    mock.queue(429, retry_after=0)
    mock.queue(503, retry_after=0)
    with JudgeClient() as client:
        client.get_judge(None, AGENT, version="2.9")
    assert [request.json()["version"] for request in mock.requests] == [
        {"major": 2, "minor": 9}
    ] * 3
    assert mock.api_key in mock.requests[0].headers["authorization"]
    assert mock.api_key not in repr(mock.requests)
    mock.queue(delay=5)
    with JudgeClient(timeout=0.2, max_retries=0) as client, pytest.raises(JudgeTimeoutError):
        client.get_judge(None, AGENT)


def test_the_command_prints_exports_and_refuses_a_busy_port(tmp_path):
    data = save(tmp_path / "a.json", example({"judge.name": "a\ntouch injected"}))
    command = [sys.executable, "-m", "judge_conformance", "mock", "--port", "0", "--data", data]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            lines = [process.stdout.readline() for _ in range(5)]
            busy = python(
                "-m", "judge_conformance", "mock", "--port", lines[0].split(":")[-1].strip()
            )
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=HANG) == ("", "")
        assert process.returncode == 0
    names = [f"export JUDGMENT_{name}" for name in ("API_URL", "API_KEY", "ORG_ID", "PROJECT_ID")]
    assert [line.split("=")[0] for line in lines[:4]] == names
    assert lines[4].startswith(f"# {AGENT}")
    assert lines[4].endswith(": 1.4 (production) (latest)\n")
    assert busy.returncode == 2
    assert "already in use" in busy.stderr


def serve(paths, judge_id, *versions):
    with (
        MockServer(paths) as mock,
        JudgeClient(mock.api_key, mock.organization_id, base_url=mock.base_url) as client,
    ):
        return [
            client.get_judge(mock.project_id, judge_id, version=version) for version in versions
        ]


def test_saved_responses_are_served_with_new_links(mock, capsys, tmp_path, run):
    paths = [tmp_path / f"{version}.json" for version in ("latest", "production", "1.1")]
    for path, encoding in zip(paths, ("utf-8", "utf-8-sig", "utf-16"), strict=True):
        client_main(["get", CODE, "--json", "--include-code-url", "--version", path.stem])
        path.write_text(capsys.readouterr().out, encoding=encoding, newline="\r\n")
    served = serve(paths, CODE, "production", "latest")
    assert [result.to_dict() for result in served] == list(BUILT_IN[CODE].values())
    with MockServer(paths) as saved:
        assert (
            run(
                "--only", "bundle", "code-url", "--strict", url=saved.base_url, judges=[CODE]
            ).status
            == 0
        )


def test_files_from_different_days_agree_on_the_highest_version(tmp_path):
    drift = {"judge.judge_type": "new", "judge.judge_minor_version": 10}
    paths = save(tmp_path / "new.json", example(drift)), save(tmp_path / "old.json", EXAMPLE)
    latest, production, old = serve(paths, AGENT, "latest", "production", "1.4")
    assert Version.of(latest) == Version.of(production) == (1, 10)
    assert not old.judge.is_latest
    assert not old.judge.is_production
    with pytest.raises(NotFoundError):
        serve(
            save(tmp_path / "draft.json", example({"judge.is_production": False})),
            AGENT,
            "production",
        )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"judge.judge_major_version": DROP}, r"judge\.judge_major_version"),
        ({"judge.id": "string"}, "not a UUID"),
        ({"judge.x": float("nan")}, "not a saved"),
        ({"judge.name": "Other"}, r"different content for version 1\.4"),
    ],
)
def test_a_bad_file_is_named(tmp_path, changes, cause):
    with pytest.raises(ValueError, match=rf"b\.json.*{cause}"):
        MockServer(
            [save(tmp_path / "a.json", EXAMPLE), save(tmp_path / "b.json", example(changes))]
        )
