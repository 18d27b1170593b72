"""The caches among real threads, event loops, forks and signals."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest
from driven_cache import Driven, cache_threads, wait_until
from freezegun import freeze_time

import judge_client as jc
from judge_client._cache import freezes, lanes, policy, threads
from support import AGENT, BUILT_IN, CODE, HANG, edited, python

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def version_of(entry):
    return jc.Version.of(entry.judge)


def test_64_threads_that_miss_together_make_one_request(mock):
    mock.queue(delay=0.3)
    with jc.JudgeClient() as client, jc.JudgeCache(client) as cache, ThreadPoolExecutor(64) as pool:
        entries = list(pool.map(lambda _: cache.get(None, AGENT), range(64)))
    assert len(set(map(id, entries))) == len(mock.requests) == 1


def test_500_tasks_make_one_request_though_the_first_is_cancelled(mock):
    async def main():
        async with jc.AsyncJudgeClient() as client, jc.AsyncJudgeCache(client) as cache:
            tasks = [asyncio.create_task(cache.get(None, AGENT)) for _ in range(500)]
            await asyncio.sleep(0)
            tasks[0].cancel()
            return await asyncio.gather(*tasks[1:])

    assert len(set(map(id, asyncio.run(main())))) == len(mock.requests) == 1


def test_a_loop_for_each_job_sees_a_promotion_and_on_change_is_awaited(mock, caplog):
    async def on_change(old, new):
        changed.append(version_of(new))

    changed = []
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(), ttl=0, on_change=on_change)
    asyncio.run(cache.get(None, AGENT))
    mock.judge(AGENT).promote()
    served = [version_of(asyncio.run(cache.get(None, AGENT))) for _ in range(3)]
    assert served[-1] == (2, 10)
    assert changed == [(2, 10)]
    assert "stale" not in caplog.text


def test_after_a_missed_refresh_a_hanging_server_costs_one_short_wait(mock, monkeypatch):
    monkeypatch.setattr(policy, "CATCH_UP_WAIT", 0.1)
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(timeout=999), ttl=0)
    cache._now = lambda: 0
    asyncio.run(cache.get(None, AGENT))
    mock.queue(delay=999, times=5)
    # Time passes only once the second refresh is on the wire, so no loop ends while it connects.
    cache._now = lambda: 1 if len(mock.requests) < 3 else 2
    asyncio.run(until(cache.get(None, AGENT), lambda: len(mock.requests) == 2))
    for _ in range(2):
        assert asyncio.run(asyncio.wait_for(cache.get(None, AGENT), 500)).stale
    assert len(mock.requests) == 3


SERVERLESS = f"""
import os, signal, judge_client as jc
cache = jc.JudgeCache(jc.JudgeClient(timeout=0.4), ttl=0.1)
for _ in range(4):
    print(jc.Version.of(cache.get(None, {AGENT!r}).judge), flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""


def test_a_process_that_is_frozen_between_calls_sees_a_promotion(mock):
    mock.queue(delay=0.05, times=10)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVERLESS], **pipes) as process:
        for call in range(4):
            os.waitpid(process.pid, os.WUNTRACED)
            if call == 0:
                mock.judge(AGENT).promote()
            time.sleep(freezes.FREEZE + 0.2)
            process.send_signal(signal.SIGCONT)
        output, warnings = process.communicate(timeout=HANG)
    assert output.split()[::3] == ["2.9", "2.10"]
    assert warnings == ""


@pytest.mark.parametrize(("frozen_for", "retries"), [(100, 0), (0, 1)])
def test_a_connection_lost_while_frozen_is_neither_retried_nor_logged(
    make, mock, caplog, frozen_for, retries
):
    cache = make(max_retries=1)
    cache.get()
    mock.queue(disconnect=True)
    # The clock leaps once the refresh is on the wire, which is how a freeze looks from inside.
    cache.cache._now = lambda: 60 if len(mock.requests) < 2 else 60 + frozen_for
    assert cache.get().stale
    assert len(mock.requests) == 2 + retries
    assert len(caplog.messages) == retries


def test_a_slow_refresh_on_one_loop_never_overwrites_a_later_one(mock):
    changed = []
    cache = jc.AsyncJudgeCache(
        jc.AsyncJudgeClient(), ttl=0, on_change=lambda old, new: changed.append(version_of(new))
    )

    async def until_the_refresh_has_arrived():
        await cache.get(None, AGENT)
        while len(mock.requests) < 2:
            await asyncio.sleep(0.005)

    with asyncio.Runner() as stalled, asyncio.Runner() as other:
        stalled.run(cache.get(None, AGENT))
        mock.queue(delay=0.2, body=BUILT_IN[AGENT][2, 9])
        stalled.run(asyncio.wait_for(until_the_refresh_has_arrived(), HANG))
        mock.judge(AGENT).promote()
        time.sleep(freezes.FREEZE + 0.1)
        assert version_of(other.run(cache.get(None, AGENT))) == (2, 10)
        stalled.run(asyncio.sleep(0.1))
        with mock.outage():
            assert version_of(stalled.run(cache.get(None, AGENT))) == (2, 10)
    assert changed == [(2, 10)]


def test_two_loops_that_read_one_stale_key_share_the_refresh(mock):
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient())
    cache._now = lambda: 0
    asyncio.run(cache.get(None, AGENT))
    cache._now = lambda: 100
    mock.queue(delay=999, times=5)
    both_have_read = threading.Barrier(2)

    async def read():
        for _ in range(100):
            await cache.get(None, AGENT)
            await asyncio.sleep(0.001)
        both_have_read.wait(HANG)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(asyncio.run, [read(), read()]))
    assert len(mock.requests) <= 2


def test_many_stale_keys_take_few_lookups_and_a_waiting_caller_goes_first(make, mock):
    cache = make()
    versions = [(7, minor) for minor in range(100)]
    for _, minor in versions:
        number = {"judge.judge_major_version": 7, "judge.judge_minor_version": minor}
        mock.queue(body=edited(BUILT_IN[AGENT][2, 9], number))
    for version in versions:
        cache.get_now(version=version)
    cache.settle()
    others = set(cache_threads())
    mock.queue(delay=999, times=lanes.MAX_BACKGROUND_LOOKUPS)
    cache.now = 60
    assert all(cache.get_now(version=version).stale for version in versions)
    stuck = len(versions) + lanes.MAX_BACKGROUND_LOOKUPS
    wait_until(lambda: len(mock.requests) == stuck)
    assert len(set(cache_threads()) - others) <= lanes.MAX_BACKGROUND_LOOKUPS + 1
    assert not cache.get_now(CODE).stale
    assert len(mock.requests) == stuck + 1


def test_an_interrupt_as_get_starts_its_supervisor_harms_no_later_get(mock, monkeypatch):
    def interrupted(*args):
        raise KeyboardInterrupt

    with jc.JudgeClient() as client, jc.JudgeCache(client) as cache:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(threads, "start_thread", interrupted)
            cache.get(None, AGENT)
        assert not cache.get(None, AGENT).stale


def test_a_process_that_cannot_start_a_worker_serves_its_backup(mock, stack, tmp_path, monkeypatch):
    def start_no_worker(role, *args):
        return None if role == "worker" else start_thread(role, *args)

    Driven("sync", stack, backup=tmp_path).get()
    start_thread = threads.start_thread
    monkeypatch.setattr(threads, "start_thread", start_no_worker)
    cache = Driven("sync", stack, backup=tmp_path)
    assert cache.get().stale
    assert "no thread can be started" in str(cache.cache.status()[0].error)


def test_under_freezegun(make, mock):
    with freeze_time("2030-01-01") as frozen:
        cache = make(real_clock=True)
        mock.queue(delay=0.05)
        assert not cache.get_now().stale
        frozen.tick(3600)
        assert cache.get_now(CODE).judge.id == CODE


def test_closing_ends_the_retries_and_the_wait(mock):
    mock.queue(503, retry_after=50)
    others = set(cache_threads())
    with jc.JudgeClient() as client, ThreadPoolExecutor(1) as pool:
        cache = jc.JudgeCache(client)
        waiting = pool.submit(cache.get, None, AGENT)
        wait_until(lambda: mock.requests)
        cache.close()
        assert "closed" in str(waiting.exception(45))
        wait_until(lambda: set(cache_threads()) <= others)
    assert len(mock.requests) == 1


def test_a_child_forked_during_a_refresh_refreshes_for_itself(mock, stack):
    cache = Driven("sync", stack, max_stale=100)
    cache.get()
    cache.now = 60
    mock.queue(delay=0.5)
    cache.get_now()
    with cache.cache._lock():
        if (child := os.fork()) == 0:
            threading.Timer(10, os._exit, [2]).start()
            cache.now = 200
            os._exit(int(cache.get_now().stale))
    assert os.waitpid(child, 0)[1] == 0
    cache.settle()


def test_a_forked_child_goes_on_watching_from_its_first_use(mock, stack):
    parent = os.getpid()

    def on_change(old, new):
        if os.getpid() != parent:
            os._exit(0)

    cache = Driven("sync", stack, real_clock=True, ttl=0.3, on_change=on_change)
    cache.watch([AGENT])
    if (child := os.fork()) == 0:
        cache.cache.status()
        time.sleep(20)
        os._exit(2)
    mock.judge(AGENT).promote()
    assert os.waitpid(child, 0)[1] == 0


def test_a_refresh_never_keeps_the_process_from_exiting(mock):
    program = f"""
import judge_client as jc, os
cache = jc.JudgeCache(jc.JudgeClient(timeout=999), ttl=0)
cache.get(None, {AGENT!r})
cache.get(None, {AGENT!r})
"""
    mock.queue()
    mock.queue(delay=999)
    assert python("-c", program).returncode == 0


def test_a_later_job_delivers_a_change_that_its_own_loop_cut_short(mock):
    async def on_change(old, new):
        await asyncio.sleep(0.05)
        changed.append((version_of(new), job.get()))

    changed, job = [], ContextVar("job")
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(), max_stale=100, on_change=on_change)
    cache._now = lambda: 0
    asyncio.run(cache.get(None, AGENT))
    mock.judge(AGENT).promote()
    cache._now = lambda: 200
    for number in range(3):
        job.set(number)
        assert version_of(asyncio.run(cache.get(None, AGENT))) == (2, 10)
    assert changed == [((2, 10), 0)]  # In the context of the job that made the lookup.


def test_two_loops_never_both_call_on_change_for_one_change(mock):
    async def on_change(old, new):
        changed.append(version_of(new))
        await asyncio.Event().wait()  # It is still at work when the other loop looks.

    changed = []
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(), max_stale=100, on_change=on_change)
    notify = cache._notify

    def notify_after_the_other_loop():
        """One loop has just decided to call `on_change`. If the other can cut in now, it does."""
        if not cache._lock().locked():
            thread.submit(other.run, cache.get(None, AGENT)).result()
        return notify()

    with ThreadPoolExecutor(1) as thread, asyncio.Runner() as one, asyncio.Runner() as other:
        cache._notify = notify_after_the_other_loop
        cache._now = lambda: 0
        one.run(cache.get(None, AGENT))
        mock.judge(AGENT).promote()
        cache._now = lambda: 200
        one.run(cache.get(None, AGENT))
        other.run(cache.get(None, AGENT))
    assert changed == [(2, 10)]


def test_a_cancelled_error_from_on_change_itself_is_a_failure_like_any(mock, stack, caplog):
    async def on_change(old, new):
        calls.append(new)
        raise asyncio.CancelledError

    calls = []
    cache = Driven("async", stack, on_change=on_change)
    cache.get()
    mock.judge(AGENT).promote()
    cache.get(after=60)
    assert len(calls) == 1
    assert "on_change failed" in caplog.text


def test_a_loop_for_each_job_waits_out_a_download_once_the_api_has_answered(mock, tmp_path):
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(), bundles=tmp_path)
    cache._now = lambda: 0
    asyncio.run(cache.get(None, CODE))
    mock.judge(CODE).promote()

    def asked_by_number():
        return any(each.method == "POST" and b"minor" in each.content for each in mock.requests[3:])

    cache._now = lambda: 100 + (policy.CATCH_UP_WAIT + 1) * asked_by_number()
    mock.queue(delay=999)
    asyncio.run(until(cache.get(None, CODE), lambda: len(mock.requests) == 4))
    mock.queue()
    mock.queue(delay=1.2)  # Long enough for the waiting caller to look at the clock.
    assert version_of(asyncio.run(cache.get(None, CODE))) == (1, 1)


async def until(call, condition):
    await call
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


def test_a_loop_that_stops_with_its_tasks_pending_misses_its_refresh(mock):
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient())
    cache._now = lambda: 0
    asyncio.run(cache.get(None, AGENT))
    cache._now = lambda: 100
    mock.queue(delay=999)
    with asyncio.Runner() as stopped:
        stopped.run(until(cache.get(None, AGENT), lambda: len(mock.requests) == 2))
        mock.judge(AGENT).promote()
        assert version_of(asyncio.run(cache.get(None, AGENT))) == (2, 10)


@pytest.mark.parametrize("turns_between_calls", [1, 4])
def test_a_loop_that_blocks_on_every_turn_never_waits(mock, turns_between_calls):
    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(), ttl=0)
    now = 0
    cache._now = lambda: now

    async def jobs():
        nonlocal now
        await cache.get(None, AGENT)
        mock.queue(delay=999, times=5)
        for turn in range(9):
            if turn % turns_between_calls == 0:
                with pytest.raises(StopIteration):  # It returns without giving up the loop.
                    cache.get(None, AGENT).send(None)
            time.sleep(freezes.HEARTBEAT)
            now += 1
            await asyncio.sleep(0)
        await cache.aclose()

    asyncio.run(jobs())


def test_total_timeout_bounds_a_watch_of_many_judges(make, mock, cli, tmp_path):
    judge_ids = [mock.add_judge("prompt").id for _ in range(lanes.MAX_LOOKUPS + 3)]
    cli("pull", tmp_path, *judge_ids[1:])
    mock.queue(delay=999, times=100)
    before = len(mock.requests)
    cache = make(total_timeout=1000, fallback=tmp_path)
    # The time is up as soon as the first lookups hang. The last three have not even begun.
    cache.cache._now = lambda: 1001 * (len(mock.requests) >= before + lanes.MAX_LOOKUPS)
    with pytest.raises(jc.JudgeTimeoutError, match=f"{judge_ids[0]} .* total_timeout"):
        cache.watch(judge_ids)
    sources = {status.judge_id: status.source for status in cache.cache.status()}
    assert sources == dict.fromkeys(judge_ids, "fallback") | {judge_ids[0]: None}


def test_another_async_library_gets_an_error_that_names_asyncio(mock, tmp_path):
    client = jc.AsyncJudgeClient()
    cache = jc.AsyncJudgeCache(client)
    calls = [client.get_judge(None, AGENT), client.download_bundle(None, CODE, tmp_path)]
    calls += [cache.get(None, AGENT), cache.watch(None, [AGENT]), cache.aclose(), client.aclose()]
    for call in calls:
        with pytest.raises(jc.JudgeError, match="need asyncio"):
            call.send(None)  # As trio does, with no asyncio loop running.
