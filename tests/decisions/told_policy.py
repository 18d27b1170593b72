"""A cache's policy that a test tells of each event, with a clock that moves only when told to."""

import math
from contextvars import Context
from functools import cache

import judge_client as jc
from judge_client._cache.policy import Policy
from judge_client._cache.records import CacheEntry
from judge_client._cache.slots import Job, Loaded
from judge_client._lookup import checked_lookup
from judge_client.models import LookupResponse
from support import AGENT, example

TTL = 10
MAIN, OTHER = "one loop", "another loop"
JOB = Job(checked_lookup("p", AGENT, "production", False, {}), Context())
DOWN = jc.JudgeConnectionError("down")


def key_of(name):
    return "p", name, "production", ""


@cache
def response_of(minor):
    return LookupResponse.from_dict(example({"judge.judge_minor_version": minor}))


def entry_of(minor, stale=False, bundle=None):
    return CacheEntry(response_of(minor), stale, bundle)


def loaded(minor=1):
    return Loaded(entry_of(minor))


def saved(fetched_at=None):
    """A copy from the fallback folder or, if it has a time, from the backup."""
    source = "fallback" if fetched_at is None else "backup"
    return Loaded(entry_of(0, stale=True), source=source, fetched_at=fetched_at)


def http_error(status, retry_after=None):
    """An error in the API's own JSON, which a gateway's page would not have."""
    error = jc.StatusError(status, retry_after=retry_after)
    error.body = {}
    return error


class Told:
    def __init__(self, **options):
        settings = {
            "ttl": TTL,
            "max_stale": math.inf,
            "refusal_grace": 0,
            "max_entries": 100,
            "reports_changes": True,
            "jitter": lambda: 1,
        }
        self.policy = Policy(**settings | options)
        self.now = 0
        self._answers, self._warnings, self._abandoned = {}, [], []

    def get(self, name="a", runner=MAIN, job=JOB, **options):
        self.policy.freezes.notice(runner, self.now)
        return self.policy.get(key_of(name), job, runner, self.now, **options)

    def start(self, runner=MAIN):
        """The request that the runner's supervisor would begin now, if any."""
        self.policy.tick(runner, self.now)
        return self.policy.start(runner, self.now)

    def finish(self, request, result, stand_in=None):
        self.policy.freezes.heartbeat(request.runner, self.now)
        self.policy.finish(request, result, stand_in, self.now)

    def look_up(self, result, name="a", stand_in=None, **options):
        """Call `get`, and give its lookup this result. Returns what the caller gets."""
        outcome = self.get(name, **options)
        self.finish(self.start(), result, stand_in)
        return outcome if isinstance(outcome, CacheEntry) else self.answer_to(outcome)

    def run_for(self, seconds, runners=(MAIN,)):
        """Let time pass in pauses that are too short to be freezes."""
        end = self.now + seconds
        while self.now < end:
            self.now = min(self.now + 1, end)
            for runner in runners:
                self.policy.freezes.heartbeat(runner, self.now)

    def status(self, name="a"):
        (status,) = [each for each in self.policy.status(self.now) if each.judge_id == name]
        return status

    def names(self):
        return {status.judge_id for status in self.policy.status(self.now)}

    def answer_to(self, waiter):
        self._empty_outbox()
        return self._answers.get(waiter)

    def warnings(self):
        """Those since the last call, without the judge's id."""
        self._empty_outbox()
        warnings, self._warnings = self._warnings, []
        assert all(text.startswith(f"judge {AGENT} ") for text in warnings)
        return [text.removeprefix(f"judge {AGENT} ") for text in warnings]

    def abandoned(self):
        self._empty_outbox()
        return self._abandoned

    def _empty_outbox(self):
        outbox = self.policy.take_outbox()
        for waiter, answer in outbox.answers:
            assert waiter not in self._answers, "a caller was answered twice"
            self._answers[waiter] = answer
        self._warnings += outbox.warnings
        self._abandoned += outbox.abandoned


def holding(at=TTL, **options):
    """A policy that loaded version 1 of the key "a" at time 0, with its clock now at `at`."""
    told = Told(**options)
    told.look_up(loaded())
    told.now = at
    return told
