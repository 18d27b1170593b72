"""A wrong answer is an error, and a secret reaches nobody who did not ask for it."""

import json
import traceback

import httpx
import pytest

import judge_client as jc
from judge_conformance._contract.document import mismatches
from judge_conformance._contract.operation import RESPONSE
from support import ACTION, AGENT, BUILT_IN, CODE, CONDITION, edited, example, files
from wire import reply

URL = f"{ACTION}.config.url"
WEBHOOKS = {
    "https://hooks.slack.com/services/T0/B0/TOKEN": "slack.com",
    "https://TOKEN.m.pipedream.net": "pipedream.net",
    "https://me:TOKEN@example.co.uk:8443/?a=TOKEN#TOKEN": "example.co.uk",
    "http://10.0.0.1/TOKEN": "10.0.0.1",
}


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("version", "changes", "cause"),
    [
        ("production", {"judge.is_production": False}, "nothing is in production.*`latest`"),
        ("1.0", {}, "asked for version 1.0, but the server sent version 1.4"),
        ("latest", {"judge.id": CODE}, f"asked for judge {AGENT}, but .* another judge"),
    ],
)
def test_a_wrong_answer_is_an_error(scripted, tmp_path, strict, version, changes, cause):
    client, _ = scripted(reply(example(changes)), strict=strict)
    with pytest.raises(jc.InvalidResponseError, match=cause):
        client.get_judge("p", AGENT, version=version)
    with pytest.raises(jc.InvalidResponseError, match=cause):
        client.download_bundle("p", AGENT, tmp_path / "out", version=version)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("url", "service"), WEBHOOKS.items())
def test_no_command_shows_a_webhooks_token(cli, tmp_path, url, service):
    document, changed = example({URL: url}), example({URL: url + "2"})
    shown = [repr(jc.models.LookupResponse.from_dict(document))]
    shown += [cli("get", AGENT, *flag, serving=[document])[1] for flag in ([], ["--json"])]
    cli("pull", tmp_path, AGENT, serving=[document])
    saved = (tmp_path / f"{AGENT}.json").read_text()
    assert cli("check", tmp_path, serving=[document])[0] == 0
    for status, text in (
        cli("check", tmp_path, serving=[changed]),
        cli("diff", AGENT, serving=[document, changed]),
    ):
        assert status == 1
        assert "config.url" in text
        shown.append(text)
    for text in *shown, saved:
        assert service in text
        assert "token" not in text.lower()
    assert url in cli("get", AGENT, "--show-secrets", serving=[document])[1]
    assert list(mismatches(RESPONSE, json.loads(saved))) == []


def test_masking_changes_nothing_else(cli, tmp_path):
    url = "https://api.example.com/refund?dry_run=false"
    changes = {"judge.definition.expression": {"token": url}}
    document = edited(BUILT_IN[CONDITION][1, 0], changes)
    cli("pull", tmp_path, CONDITION, serving=[document])
    saved = json.loads((tmp_path / f"{CONDITION}.json").read_text())
    assert saved["judge"]["definition"] == document["judge"]["definition"]


def test_the_order_of_a_set_and_a_field_with_one_value_are_no_change(cli, tmp_path):
    def document(names, **more):
        sets = "judge.online_environment_names", "optimistic_eval_eligibility.blockers"
        blockers = sorted(["unsupported_output_type", "byok_disabled"], reverse=names[0] == "b")
        return example(dict(zip(sets, [names, blockers], strict=True)) | more)

    cli("pull", tmp_path, AGENT, serving=[document(["a", "b"])])
    before = files(tmp_path)
    other = document(["b", "a"], **{"judge.execution_mode": "internal"})
    assert cli("check", tmp_path, serving=[other])[0] == 0
    assert cli("pull", tmp_path, serving=[other])[0] == 0
    assert files(tmp_path) == before
    assert cli("check", tmp_path, serving=[document(["a", "c"])])[0] == 1


def test_httpxs_own_transport_cannot_print_a_signed_query(mock, connect, tmp_path, monkeypatch):
    seen = []

    def trace(transport, name):
        send = getattr(transport, name)

        def traced(self, request):
            seen.append((request.url.query, f"{request.url} {request.url!r} {request!r}"))
            return send(self, request)

        monkeypatch.setattr(transport, name, traced)

    trace(httpx.HTTPTransport, "handle_request")
    trace(httpx.AsyncHTTPTransport, "handle_async_request")
    connect().download_bundle(None, CODE, tmp_path / "out")
    query, printed = seen[-1]
    assert query
    assert "?" not in printed


@pytest.mark.parametrize("client", [jc.JudgeClient, jc.AsyncJudgeClient])
@pytest.mark.parametrize(("key", "timeout"), [("hush-7Qx2", 0), ("Bearer hush-7Qx2", 1)])
def test_no_local_variable_holds_the_key_when_a_constructor_raises(mock, client, key, timeout):
    with pytest.raises(jc.InvalidInputError) as caught:
        client(key, timeout=timeout)
    _, *our_frames = traceback.walk_tb(caught.value.__traceback__)
    assert "hush" not in repr([frame.f_locals for frame, _ in our_frames])


def test_an_echoed_header_is_masked(scripted):
    client, _ = scripted(reply({"error": "bad pin4711"}, 400), headers={"X-Pin": "pin4711"})
    with pytest.raises(jc.StatusError, match=r"bad \*\*\*"):
        client.get_judge("p", AGENT)


def test_an_error_is_masked_before_it_is_cut(scripted):
    key = "key-" + "7Qx2" * 100
    client, _ = scripted(reply({"error": f"{key} {key} {key} is wrong"}, 401), api_key=key)
    with pytest.raises(jc.StatusError) as caught:
        client.get_judge("p", AGENT)
    assert "7Qx2" not in str(caught.value)


def test_a_download_follows_no_redirect_from_https_to_http(tmp_path):
    document = edited(
        next(iter(BUILT_IN[CODE].values())), {"judge.definition.code_url": "https://127.0.0.1/a"}
    )

    def answer(request):
        assert request.url.scheme == "https"
        if request.method == "POST":
            return httpx.Response(200, json=document)
        return httpx.Response(302, headers={"location": "http://127.0.0.1/b"})

    options = {"base_url": "https://127.0.0.1", "transport": httpx.MockTransport(answer)}
    client = jc.JudgeClient("key", organization_id="org", **options)
    with client, pytest.raises(jc.BundleError, match="unsafe"):
        client.download_bundle("p", CODE, tmp_path / "out")
