"""A backup and a bundles folder that version 0.4.0 wrote.

It looked up three of the mock's judges. A process with a wrong key then got a 401 for the third.
"""

import json
from pathlib import Path

import httpx
import pytest

import judge_client as jc
from support import AGENT, BUILT_IN, CODE, CONDITION, files

WRITTEN = json.loads(Path(__file__).with_name("cache_folders_of_0.4.0.json").read_text())
BASE_URL = "http://127.0.0.1:18765"  # A saved answer belongs to one server. Nothing is sent there.


@pytest.fixture
def start(mock, stack, tmp_path):
    """Starts a cache on those folders, with a server that always gives one response."""
    for name, text in WRITTEN.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def start(status, body=None, **options):
        transport = httpx.MockTransport(lambda request: httpx.Response(status, json=body))
        client = jc.JudgeClient(base_url=BASE_URL, transport=transport, max_retries=0)
        folders = {"backup": tmp_path / "backup", "bundles": tmp_path / "bundles"}
        return stack.enter_context(jc.JudgeCache(stack.enter_context(client), **folders, **options))

    return start


def test_its_answers_and_its_source_are_served_whole(start):
    cache = start(503)
    agent, code = cache.get(None, AGENT), cache.get(None, CODE)
    saved = [json.loads(text)["response"] for name, text in WRITTEN.items() if ".json" in name]
    assert agent.response.to_dict() in saved
    assert code.response.to_dict() in saved
    assert agent.judge.action_config.action_groups[0].actions[0].config.secret.startswith("whsec")
    assert files(code.bundle.path) == {"scorer.py": b"A = 1\n", "lib/helper.py": b"B = 2\n"}


def test_its_refusal_may_be_of_a_deleted_judge_and_so_holds_until_a_good_answer(
    start, cli, tmp_path, caplog
):
    assert cli("pull", tmp_path / "judges", CONDITION)[0] == 0
    with pytest.raises(jc.ServerError):
        start(503, fallback=tmp_path / "judges").get(None, CONDITION)
    (record,) = [name for name, text in WRITTEN.items() if '"response": null' in text]
    assert f"{record}' records that the API refused it" in caplog.text

    start(200, BUILT_IN[CONDITION][1, 0]).get(None, CONDITION)
    assert start(503).get(None, CONDITION).stale
    # 0.4.0 leaves a later format alone, so its next 401 cannot erase this answer.
    assert json.loads((tmp_path / record).read_text())["format"] == 2
