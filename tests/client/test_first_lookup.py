"""A service that differs from our spec, and a host with tools of its own."""

import httpx
import pytest
import respx

from judge_client import InvalidResponseError, JudgeError, StatusError
from support import ACTION, AGENT, DROP, EXAMPLE, SECRET, example, python
from wire import reply

DIFFERENT = example({"judge.updated_by.user_id": None, f"{ACTION}.config.secret": [SECRET]})


def test_the_strict_default_names_the_way_out(scripted):
    with pytest.raises(InvalidResponseError, match="strict=False"):
        scripted(reply(DIFFERENT))[0].get_judge("p", AGENT)


def test_a_tolerant_client_reads_the_prompt_and_logs_each_path_once(scripted, caplog):
    client, _ = scripted(reply(DIFFERENT), strict=False)
    prompts = {client.get_judge("p", AGENT).judge.definition.prompt for _ in range(3)}
    assert prompts == {EXAMPLE["judge"]["definition"]["prompt"]}
    assert caplog.text.count("judge.updated_by.user_id") == 1
    assert caplog.text.count("config.secret") == 1
    assert SECRET not in caplog.text


@pytest.mark.parametrize("path", ["judge", "judge.id", "judge.judge_minor_version"])
def test_a_response_that_does_not_say_what_it_is_stays_an_error(scripted, path):
    with pytest.raises(InvalidResponseError):
        scripted(reply(example({path: DROP})), strict=False)[0].get_judge("p", AGENT)


@pytest.mark.parametrize("command", [["get"], ["get", "--json"], ["diff"], ["pull", "{}"]])
def test_a_command_carries_on_with_no_strict(cli, tmp_path, command):
    words = [word.format(tmp_path) for word in command]
    status, text = cli(*words, AGENT, serving=[DIFFERENT])
    assert status == 2
    assert "--no-strict" in text
    status, text = cli(*words, AGENT, "--no-strict", serving=[DIFFERENT])
    assert status == 0
    assert "judge.updated_by.user_id" in text
    assert SECRET not in text


def test_an_error_with_no_message_says_what_its_body_does_say(scripted):
    with pytest.raises(StatusError, match=r"validation.*body"):
        scripted(reply({"type": "validation", "on": "body"}, 422))[0].get_judge("p", AGENT)


def test_a_password_in_an_errors_details_is_masked(scripted):
    with pytest.raises(StatusError, match=r": redacted:host/\*\*\*#\w{4}$"):
        scripted(reply({"details": "db://app:hush@host/x"}, 404))[0].get_judge("p", AGENT)


def test_respx_sees_a_lookup(scripted):
    client, server = scripted(reply(b"", 500))
    with respx.mock(using="httpx") as router:
        router.post(url__regex="/lookup$").respond(json=EXAMPLE)
        assert client.get_judge("p", AGENT).judge.id == AGENT
    assert server.seen == []


def test_a_transports_own_error_is_not_blamed_on_event_loops(scripted):
    def refuse(request):
        raise RuntimeError("the cassette is closed")

    with pytest.raises(JudgeError, match="the cassette is closed") as raised:
        scripted(b"", transport=httpx.MockTransport(refuse))[0].get_judge("p", AGENT)
    assert "event loop" not in str(raised.value)


SENTRY = """
import sys, sentry_sdk
from sentry_sdk.transport import Transport
from judge_client import JudgeClient

class Printer(Transport):
    def capture_envelope(self, envelope):
        print(envelope.serialize().decode())

sentry_sdk.init("http://key@127.0.0.1:9/1", traces_sample_rate=1, transport=Printer)
with JudgeClient() as client, sentry_sdk.start_span(name="test"):
    client.get_judge(None, sys.argv[1])
sentry_sdk.flush()
"""


def test_sentry_sees_a_lookup(mock):
    sent_to_sentry = python("-c", SENTRY, AGENT).stdout
    assert "http.client" in sent_to_sentry
    assert "auto.http.httpx" in sent_to_sentry


IMPORTS = """
import asyncio, sys
from judge_client import AsyncJudgeClient, JudgeClient

def new_imports(look_up):
    before = set(sys.modules)
    look_up()
    return set(sys.modules) - before

client = JudgeClient()
print(new_imports(lambda: client.get_judge(None, sys.argv[1])))
client = AsyncJudgeClient()
print(new_imports(lambda: asyncio.run(client.get_judge(None, sys.argv[1]))))
"""


def test_a_first_lookup_imports_nothing_so_a_fork_cannot_land_inside_an_import(mock):
    assert python("-c", IMPORTS, AGENT).stdout == "set()\nset()\n"


def test_only_the_async_names_import_asyncio():
    report = "print('asyncio' in sys.modules)"
    program = f"import sys, judge_client; {report}; from judge_client import *; {report}"
    assert python("-c", program).stdout == "False\nTrue\n"
