"""Either cache behind one sync interface, so that both take the same tests."""

import asyncio
import threading
import time

import judge_client as jc
from support import AGENT

CLIENT_OPTIONS = "api_key", "strict", "total_timeout"


def wait_until(condition, seconds=120):
    for _ in range(seconds * 200):
        if condition():
            return
        time.sleep(0.005)
    raise AssertionError("it never came true")


def cache_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("judge-cache-")]


def is_disk_idle():
    return not any(thread.name.endswith("disk") for thread in cache_threads())


class Driven:
    """The async cache runs on a loop in another thread, which never stops, as a service's does.

    The clock moves only when told to, unless `real_clock` is set.
    """

    def __init__(self, kind, stack, real_clock=False, max_retries=0, **options):
        settings = {name: options.pop(name) for name in CLIENT_OPTIONS if name in options}
        self.now = 0
        self.loop = None
        if kind == "async":
            self.loop = asyncio.new_event_loop()
            thread = threading.Thread(target=self.loop.run_forever, daemon=True)
            thread.start()
            stack.callback(self.loop.close)
            stack.callback(thread.join)
            stack.callback(self.loop.call_soon_threadsafe, self.loop.stop)
            client = jc.AsyncJudgeClient(max_retries=max_retries, **settings)
            stack.callback(lambda: self.result_of(client.aclose()))
            self.cache = jc.AsyncJudgeCache(client, **options)
        else:
            client = stack.enter_context(jc.JudgeClient(max_retries=max_retries, **settings))
            self.cache = jc.JudgeCache(client, **options)
        if not real_clock:
            self.cache._now = lambda: self.now
        stack.callback(self.close)

    def result_of(self, call):
        return asyncio.run_coroutine_threadsafe(call, self.loop).result(60) if self.loop else call

    def get_now(self, judge_id=AGENT, **options):
        return self.result_of(self.cache.get(None, judge_id, **options))

    def get(self, judge_id=AGENT, after=0, **options):
        """Return what `get` gave, once any refresh that it began has ended."""
        self.now += after
        try:
            return self.get_now(judge_id, **options)
        finally:
            self.settle()

    def refresh(self, judge_id=AGENT, after=1):
        self.now += after
        return self.result_of(self.cache.refresh(None, judge_id))

    def watch(self, judge_ids, **options):
        self.result_of(self.cache.watch(None, judge_ids, **options))

    def settle(self):
        wait_until(lambda: self._is_idle() and is_disk_idle())

    def _is_idle(self):
        with self.cache._lock():
            policy = self.cache._policy
            if policy._lanes.is_busy or policy.changes or self.cache._notifier:
                return False
            if self.loop:
                return not self.cache._workers
            return not any(thread.name.endswith("worker") for thread in cache_threads())

    def close(self):
        self.result_of(self.cache.aclose()) if self.loop else self.cache.close()
