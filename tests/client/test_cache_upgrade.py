"""The backup and bundles folders that versions 0.4.0 and 0.5.0 wrote.

Each looked up three of the mock's judges, and then recorded a refusal of the third. For 0.4.0 that
was a 401, and for 0.5.0 a 404.
"""

import json
from pathlib import Path

import httpx
import pytest

import judge_client as jc
from support import AGENT, BUILT_IN, CODE, CONDITION, files

BASE_URL = "http://127.0.0.1:18765"  # A saved answer belongs to one server. Nothing is sent there.
SOURCE = {"scorer.py": b"A = 1\n", "lib/helper.py": b"B = 2\n"}


@pytest.fixture(params=["0.4.0", "0.5.0"])
def written(request, tmp_path):
    """Lays a release's files out, and gives their texts by name."""
    path = Path(__file__).with_name(f"cache_folders_of_{request.param}.json")
    written = json.loads(path.read_text())
    for name, text in written.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return written


@pytest.fixture
def start(written, mock, stack, tmp_path):
    """Starts a cache on those folders, with a server that always gives one response."""

    def start(status, body=None, **options):
        transport = httpx.MockTransport(lambda request: httpx.Response(status, json=body))
        client = jc.JudgeClient(base_url=BASE_URL, transport=transport, max_retries=0)
        folders = {"backup": tmp_path / "backup", "bundles": tmp_path / "bundles"}
        return stack.enter_context(jc.JudgeCache(stack.enter_context(client), **folders, **options))

    return start


@pytest.mark.parametrize("status", [503, 401])
def test_its_answers_and_its_source_are_served_whole(start, written, status):
    cache = start(status, {"error": "no"}, refusal_grace=1)
    agent, code = cache.get(None, AGENT), cache.get(None, CODE)
    saved = [json.loads(text)["response"] for name, text in written.items() if ".json" in name]
    assert agent.response.to_dict() in saved
    assert code.response.to_dict() in saved
    assert agent.judge.action_config.action_groups[0].actions[0].config.secret.startswith("whsec")
    assert files(code.bundle.path) == SOURCE


def test_its_refusal_may_be_of_a_deleted_judge_and_so_holds_until_a_good_answer(
    start, written, cli, tmp_path, caplog
):
    assert cli("pull", tmp_path / "judges", CONDITION)[0] == 0
    with pytest.raises(jc.ServerError):
        start(503, fallback=tmp_path / "judges").get(None, CONDITION)
    (record,) = [name for name, text in written.items() if '"response": null' in text]
    assert f"{record}' records that the API refused it" in caplog.text

    start(200, BUILT_IN[CONDITION][1, 0]).get(None, CONDITION)
    assert start(503).get(None, CONDITION).stale
    # 0.4.0 leaves a later format alone, so its next 401 cannot erase this answer.
    assert json.loads((tmp_path / record).read_text())["format"] == 2


@pytest.mark.parametrize("written", ["0.5.0"], indirect=True)  # 0.4.0 wrote no pins.
def test_its_pin_keeps_its_source_while_another_backup_moves_on(start, mock, tmp_path):
    class ToTheMock(httpx.HTTPTransport):
        def handle_request(self, request):
            request.url = request.url.copy_with(port=httpx.URL(mock.base_url).port)
            return super().handle_request(request)

    folders = {"backup": tmp_path / "another", "bundles": tmp_path / "bundles"}
    for text in "1234":
        mock.judge(CODE).publish(definition={"entrypoint_path": "s.py"}, files={"s.py": text})
        mock.judge(CODE).promote()
        client = jc.JudgeClient(base_url=BASE_URL, transport=ToTheMock())
        with client, jc.JudgeCache(client, **folders) as cache:
            cache.get(None, CODE)
    assert "1" not in [path.read_text() for path in tmp_path.rglob("s.py")]
    assert files(start(503).get(None, CODE).bundle.path) == SOURCE
