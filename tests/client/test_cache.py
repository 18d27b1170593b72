import asyncio
import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import judge_client as jc
from support import AGENT, BUILT_IN, CODE, CONDITION, edited, python


class Driven:
    """Either cache behind one sync interface, with a clock that moves only when told to."""

    def __init__(self, kind, stack, **options):
        self.now, self.runner = 0, None
        if kind == "async":
            self.runner = stack.enter_context(asyncio.Runner())
            self.cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(max_retries=0), **options)
        else:
            client = stack.enter_context(jc.JudgeClient(max_retries=0))
            self.cache = jc.JudgeCache(client, **options)
        self.cache._store.clock = lambda: self.now
        stack.callback(self.close)

    def get(self, judge_id=AGENT, after=0, **options):
        """What `get` gave, once any refresh that it began has ended."""
        self.now += after
        try:
            entry = self.cache.get(None, judge_id, **options)
            return self.runner.run(entry) if self.runner else entry
        finally:
            self.settle()

    def settle(self):
        if self.runner and self.cache._tasks:
            self.runner.run(asyncio.wait(self.cache._tasks))
        for thread in threading.enumerate():
            if thread.name == "judge-cache-refresh":
                thread.join(10)

    def close(self):
        self.runner.run(self.cache.aclose()) if self.runner else self.cache.close()


@pytest.fixture(params=["sync", "async"])
def make(request, mock, stack):
    return lambda **options: Driven(request.param, stack, **options)


@pytest.fixture
def pulled(cli, tmp_path):
    assert cli("pull", tmp_path, AGENT)[0] == 0
    return tmp_path


def test_a_fresh_entry_costs_no_request(make, mock):
    cache = make()
    entry = cache.get()
    assert entry.judge.is_production and entry.judge is entry.response.judge and not entry.stale
    assert cache.get(AGENT.upper(), after=59) is entry and len(mock.requests) == 1
    assert cache.get(version="2.10") is cache.get(version=(2, 10)) is not entry


def test_after_ttl_the_old_entry_is_served_while_a_refresh_runs(make, mock):
    changes = []
    cache = make(on_change=lambda *entries: changes.append(entries))
    first = cache.get()
    mock.judge(AGENT).publish()
    assert cache.get(after=60).stale and not cache.get().stale and changes == []
    mock.judge(AGENT).promote()
    assert jc.Version.of(cache.get(after=60).judge) == (2, 9)
    assert jc.Version.of(cache.get().judge) == (2, 11)
    mock.judge(AGENT).edit(name="Edited")
    cache.get(after=60)
    assert [new.judge.name for _, new in changes] == [first.judge.name, "Edited"]
    assert jc.Version.of(changes[0][0].judge) == (2, 9)


@pytest.mark.parametrize(
    "fault", [{"status": 503}, {"status": 429}, {"body": "<html>"}, {"disconnect": True}]
)
def test_an_outage_serves_the_last_good_entry_and_backs_off(make, mock, caplog, fault):
    cache = make()
    first = cache.get()
    mock.queue(**fault, times=100)
    cache.now = 60
    entries = [cache.get(after=1) for _ in range(120)]
    assert {(entry.stale, id(entry.response)) for entry in entries} == {(True, id(first.response))}
    assert 6 <= len(mock.requests) - 1 <= 9 and f"{AGENT} is stale" in caplog.text
    mock._reset()
    assert cache.get(after=60).stale and not cache.get().stale


def test_retry_after_is_kept_to(make, mock):
    cache = make()
    cache.get()
    mock.queue(429, retry_after=500)
    counts = [cache.get(after=after) and len(mock.requests) for after in (60, 499, 1)]
    assert counts == [2, 2, 3]


def test_max_stale_bounds_the_age_and_the_fallback_does_not_stand_in(make, mock, pulled):
    cache = make(max_stale=100, fallback=pulled)
    cache.get()
    with mock.outage():
        assert cache.get(after=100).stale
        with pytest.raises(jc.ServerError):
            cache.get(after=1)
    assert not cache.get().stale


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_no_outage(make, mock, pulled, status):
    cache = make(fallback=pulled)
    cache.get()
    mock.queue(status)
    assert cache.get(after=60).stale
    with pytest.raises(jc.StatusError) as caught:
        cache.get()
    assert caught.value.status_code == status
    with mock.outage(), pytest.raises(jc.ServerError):
        cache.get()
    assert not cache.get().stale


def test_the_fallback_serves_only_the_saved_version_in_an_outage(make, mock, pulled):
    changes = []
    cache = make(fallback=pulled, on_change=lambda old, new: changes.append(new))
    with mock.outage():
        assert cache.get().stale and cache.get(version="2.9").judge.is_production
        requests = len(mock.requests)
        assert cache.get().stale and len(mock.requests) == requests
        for judge_id, version in (AGENT, "latest"), (AGENT, "2.10"), (CODE, "production"):
            with pytest.raises(jc.ServerError):
                cache.get(judge_id, version=version)
    assert cache.get(after=1).stale and not cache.get().stale and changes == []


def test_a_broken_fallback_or_setting_is_an_error_at_once(make, pulled):
    (pulled / f"{AGENT}.json").write_text("{")
    wrong = [{"fallback": pulled}, {"fallback": pulled / "absent"}, {"ttl": -1}, {"ttl": "60"}]
    for options in (*wrong, {"max_entries": 0}, {"on_change": 1}):
        with pytest.raises(jc.InvalidInputError):
            make(**options)
    with pytest.raises(jc.InvalidInputError, match="needs a JudgeClient"):
        jc.JudgeCache(jc.AsyncJudgeClient())


def test_an_error_in_on_change_harms_nothing(make, mock, caplog):
    cache = make(on_change=lambda old, new: 1 / 0)
    cache.get()
    mock.judge(AGENT).promote()
    cache.get(after=60)
    assert cache.get().judge.is_latest and "ZeroDivisionError" in caplog.text


def test_entries_are_bounded_and_hold_no_signed_url(make, mock):
    cache = make(max_entries=2)
    mock.queue(body=edited(BUILT_IN[CODE][1, 0], {"judge.definition.code_url": "http://h/?s=1"}))
    assert not cache.get(CODE).judge.definition.code_url
    for judge_id in AGENT, CODE, CONDITION, CODE, AGENT:
        cache.get(judge_id, version="latest")
    assert [each.path.split("/")[-2] for each in mock.requests[1:]] == [
        AGENT,
        CODE,
        CONDITION,
        AGENT,
    ]


def test_a_closed_cache_says_so(make):
    cache = make()
    cache.close()
    with pytest.raises(jc.JudgeError, match="closed"):
        cache.get()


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


def test_a_refresh_lost_with_its_loop_is_begun_again_and_on_change_is_awaited(mock):
    async def on_change(old, new):
        changed.append(new)

    async def refreshed():
        await cache.get(None, AGENT)
        await asyncio.wait(cache._tasks)

    changed, cache = [], jc.AsyncJudgeCache(jc.AsyncJudgeClient(), ttl=0, on_change=on_change)
    for _ in range(2):
        asyncio.run(cache.get(None, AGENT))
    mock.judge(AGENT).promote()
    asyncio.run(refreshed())
    gc.collect()
    assert len(changed) == 1


def test_closing_ends_the_retries_and_the_wait(mock):
    mock.queue(503, retry_after=50)
    with jc.JudgeClient() as client, ThreadPoolExecutor(1) as pool:
        cache = jc.JudgeCache(client)
        waiting = pool.submit(cache.get, None, AGENT)
        for _ in range(1000):
            threading.Event().wait(0 if mock.requests else 0.01)
        (refresh,) = (each for each in threading.enumerate() if each.name == "judge-cache-refresh")
        cache.close()
        refresh.join(10)
        assert "closed" in str(waiting.exception(10)) and not refresh.is_alive()
    assert len(mock.requests) == 1


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_child_forked_during_a_refresh_refreshes_for_itself(mock, stack):
    cache = Driven("sync", stack, max_stale=100)
    cache.get()
    cache.now = 60
    mock.queue(delay=0.5)
    cache.cache.get(None, AGENT)
    with cache.cache._store._lock():
        if (child := os.fork()) == 0:
            threading.Timer(10, os._exit, [2]).start()
            cache.now = 200
            os._exit(int(cache.cache.get(None, AGENT).stale))
    assert os.waitpid(child, 0)[1] == 0
    cache.settle()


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
