"""The client among forks, workers, tasks and signals."""

import asyncio
import gc
import multiprocessing
import os
import pickle
import random
import signal
import ssl
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import httpx
import pytest

import judge_client as jc
from judge_client._files import updates
from support import AGENT, CODE, CONDITION, python

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
IDS = [AGENT, CODE, CONDITION]


def in_children(work, arguments):
    """The exit statuses of forked children that each run `work`."""
    context = multiprocessing.get_context("fork")
    children = [context.Process(target=work, args=(each,), daemon=True) for each in arguments]
    for child in children:
        child.start()
    for child in children:
        child.join(600)
    return [child.exitcode for child in children]


def open_sockets():
    gc.collect()
    names = [f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")]
    return sum("socket:" in os.path.realpath(name) for name in names)


@pytest.mark.parametrize("transport", [lambda: None, httpx.HTTPTransport])
def test_each_forked_child_gets_its_own_judge(mock, transport):
    with jc.JudgeClient(timeout=5, max_retries=0, transport=transport()) as client:

        def look_up(judge_id):
            for _ in range(40):
                assert client.get_judge(None, judge_id).judge.id == judge_id

        look_up(AGENT)
        assert in_children(look_up, IDS) == [0, 0, 0]
        assert in_children(lambda _: client.close(), [0]) == [0]
        look_up(CODE)


def test_an_async_client_serves_any_loop_and_process(mock):
    client = jc.AsyncJudgeClient(timeout=5, max_retries=0)

    def look_up(judge_id):
        for _ in range(10):
            assert asyncio.run(client.get_judge(None, judge_id)).judge.id == judge_id

    with asyncio.Runner() as runner:
        runner.run(client.get_judge(None, AGENT))
        assert in_children(look_up, IDS) == [0, 0, 0]
        assert runner.run(client.get_judge(None, CODE)).judge.id == CODE
    look_up(AGENT)
    assert len(client._connections._loops) == 1


def test_a_given_async_transport_is_refused_after_a_fork(mock):
    client = jc.AsyncJudgeClient(transport=httpx.AsyncHTTPTransport())

    def refused(_):
        with pytest.raises(jc.JudgeError, match="make a new client"):
            asyncio.run(client.get_judge(None, AGENT))

    with asyncio.Runner() as runner:
        runner.run(client.get_judge(None, AGENT))
        assert in_children(refused, [0]) == [0]
        runner.run(client.aclose())


def test_a_client_and_its_errors_cross_to_a_worker_and_back(mock):
    spawn = multiprocessing.get_context("spawn")
    with jc.JudgeClient(headers={"X-A": "1"}) as client, ProcessPoolExecutor(1, spawn) as pool:
        assert pool.submit(client.get_judge, None, AGENT).result() == client.get_judge(None, AGENT)
        error = pool.submit(client.get_judge, None, AGENT, version="7.7").exception()
    assert isinstance(error, jc.NotFoundError)
    assert error.body["code"] == error.code
    assert mock.requests[0].headers["x-a"] == "1"
    copied = pickle.loads(pickle.dumps(jc.AsyncJudgeClient()))
    assert asyncio.run(copied.get_judge(None, AGENT)).judge.id == AGENT
    with pytest.raises(TypeError, match="CA file"):
        pickle.dumps(jc.JudgeClient(verify=ssl.create_default_context()))


def test_waiting_for_a_connection_is_no_part_of_the_timeout(mock, monkeypatch):
    monkeypatch.setattr("judge_client._http.async_connections.MAX_ASYNC_CONNECTIONS", 1)

    async def crowd(**options):
        mock.queue(delay=0.1, times=15)
        async with jc.AsyncJudgeClient(max_retries=0, **options) as client:
            calls = (client.get_judge(None, AGENT) for _ in range(15))
            return {type(each) for each in await asyncio.gather(*calls, return_exceptions=True)}

    assert asyncio.run(crowd(timeout=1)) == {jc.models.LookupResponse}
    assert jc.JudgeTimeoutError in asyncio.run(crowd(total_timeout=1))


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts sockets through /proc")
def test_500_tasks_succeed_and_cancelled_ones_leave_no_sockets(mock):
    chance = random.Random(0)

    async def cancelled(client):
        task = asyncio.create_task(client.get_judge(None, AGENT))
        for _ in range(chance.randrange(25)):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    async def main():
        before = open_sockets()
        async with jc.AsyncJudgeClient(max_retries=0) as client:
            for _ in range(40):
                await asyncio.gather(*(cancelled(client) for _ in range(10)))
            await asyncio.sleep(0.2)
            assert open_sockets() - before <= 2 * 10  # The mock's ends count too.
            wanted = [IDS[number % 3] for number in range(500)]
            found = await asyncio.gather(*(client.get_judge(None, each) for each in wanted))
            assert [each.judge.id for each in found] == wanted

    asyncio.run(main())


@pytest.fixture
def two_versions(mock):
    """A Code judge with many files, each of which names its version."""
    files = [{f"f{number}.py": text for number in range(60)} for text in ("1.0", "1.1")]
    judge = mock.add_judge("custom", definition={"entrypoint_path": "f0.py"}, files=files[0])
    judge.publish(files=files[1])
    return judge.id


def contents(folder):
    return sorted(path.read_text() for path in folder.iterdir())


@pytest.mark.parametrize("name", ["", "new/deep"])
def test_of_racing_processes_one_wins_whole(two_versions, tmp_path, name):
    client = jc.JudgeClient()

    def download(version):
        try:
            client.download_bundle(None, two_versions, tmp_path / name, version=version)
        except jc.BundleError:
            os._exit(2)

    assert sorted(in_children(download, ["1.0", "1.1"] * 2)) == [0, 2, 2, 2]
    assert contents(tmp_path / name) in (["1.0"] * 60, ["1.1"] * 60)


@pytest.mark.parametrize("name", ["", "new/deep"])
def test_workers_that_start_at_once_all_succeed(two_versions, tmp_path, name):
    def start(_):
        client.download_bundle(None, two_versions, tmp_path / name, exist_ok=True)
        return [path.read_text() for path in (tmp_path / name).glob("f*")]

    with jc.JudgeClient() as client, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(start, range(8))) == [["1.1"] * 60] * 8


KILLED = """
import os, pathlib, sys
from judge_client._cli import main

number, method, count = int(sys.argv[1]), sys.argv[2], iter(range(int(sys.argv[3])))
real = getattr(pathlib.Path, method)

def dying(*args):
    if next(count, None) is None:
        setattr(pathlib.Path, method, real)
        os.kill(os.getpid(), number)
    return real(*args)

setattr(pathlib.Path, method, dying)
sys.exit(main(sys.argv[4:]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("method", ["write_bytes", "rename"])
def test_a_signal_leaves_all_or_nothing_and_never_blocks_the_retry(
    two_versions, tmp_path, number, method
):
    result = python("-c", KILLED, int(number), method, 30, "bundle", two_versions, tmp_path)
    assert result.returncode in (128 + number, -signal.SIGKILL)
    assert not result.stderr
    is_whole = number != signal.SIGKILL and method == "rename"
    if number != signal.SIGKILL:
        assert contents(tmp_path) == ["1.1"] * 60 * is_whole
    with jc.JudgeClient() as client:
        client.download_bundle(None, two_versions, tmp_path, exist_ok=is_whole)
    assert contents(tmp_path) == ["1.1"] * 60


def test_nothing_lands_after_a_cancelled_download(two_versions, tmp_path, monkeypatch):
    writing, cancelled, write = threading.Event(), threading.Event(), updates._write

    def paused(*args):
        writing.set()
        cancelled.wait(10)
        write(*args)

    async def main():
        async with jc.AsyncJudgeClient() as client:
            task = asyncio.create_task(client.download_bundle(None, two_versions, tmp_path / "out"))
            await asyncio.to_thread(writing.wait, 10)
            task.cancel()
            await asyncio.sleep(0.01)
            cancelled.set()
            await asyncio.wait([task])
            assert task.cancelled()
            assert os.listdir(tmp_path) == []

    monkeypatch.setattr(updates, "_write", paused)
    asyncio.run(main())
    assert os.listdir(tmp_path) == []
