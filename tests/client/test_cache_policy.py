"""The cache's policy, on a fake clock, under events in any order.

The machine plays both the callers and the runners. The server's version only ever rises, and a
request sees the version of the moment at which it starts, however late its result comes.
"""

from contextvars import Context

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import judge_client as jc
from judge_client._cache import lanes, policy
from judge_client._cache.records import CacheEntry
from judge_client._cache.slots import Job, Loaded, Waiter
from judge_client._lookup import checked_lookup
from judge_client.models import LookupResponse
from support import AGENT, example

TTL = 10
KEYS = [("p", f"judge {number}", "production", "") for number in range(4)]
RUNNERS = [None, "another loop"]
JOB = Job(checked_lookup("p", AGENT, "production", False, {}), Context())
RESPONSE = LookupResponse.from_dict(example())

keys = st.sampled_from(KEYS)
runners = st.sampled_from(RUNNERS)
pauses = st.sampled_from([0.01, 0.05, 0.5, 3, TTL, 100])


def entry_of(minor):
    judge = type(RESPONSE.judge).from_dict(example({"judge.judge_minor_version": minor})["judge"])
    eligibility = RESPONSE.optimistic_eval_eligibility
    return CacheEntry(LookupResponse(judge=judge, optimistic_eval_eligibility=eligibility), False)


def minor_of(entry):
    return entry.judge.judge_minor_version


class Cache(RuleBasedStateMachine):
    @initialize(max_stale=st.sampled_from([5, 50, float("inf")]), max_entries=st.integers(1, 4))
    def make(self, max_stale, max_entries):
        self.policy = policy.Policy(
            ttl=TTL,
            max_stale=max_stale,
            max_entries=max_entries,
            reports_changes=True,
            jitter=lambda: 0.5,
        )
        self.max_stale, self.max_entries = max_stale, max_entries
        self.now = 0.0
        self.server_minor = 1
        self.in_flight = {}  # The version that each request saw.
        self.waiters = []
        self.watched = set()
        self.arrived_at = {}  # By the identity of each response, which is kept alive beside it.
        self.newest_served = {}  # By slot, since an evicted key starts afresh.

    def served(self, slot, answer):
        if isinstance(answer, Exception) or id(answer.response) not in self.arrived_at:
            assert isinstance(answer, Exception) or answer.stale, "the fallback is never fresh"
            return
        assert minor_of(answer) >= self.newest_served.get(slot, 0), "an older version came back"
        self.newest_served[slot] = minor_of(answer)
        age = self.now - self.arrived_at[id(answer.response)][0]
        assert age <= self.max_stale
        assert answer.stale or age < TTL, "an old entry was called fresh"

    def empty_outbox(self):
        outbox = self.policy.take_outbox()
        for waiter, answer in outbox.answers:
            self.waiters.remove(waiter)  # It raises if a caller is answered twice.
            self.served(waiter.slot, answer)

    def end(self, request, outcome):
        minor = self.in_flight.pop(request)
        self.policy.heartbeat(request.runner, self.now)
        if outcome == "success":
            entry = entry_of(minor)
            self.arrived_at[id(entry.response)] = self.now, entry
            self.policy.succeed(request, Loaded(entry), self.now)
        elif outcome == "lost":
            self.policy.lose(request)
        else:
            fallback = CacheEntry(entry_of(0).response, True) if "fallback" in outcome else None
            self.policy.fail(request, ERRORS[outcome], fallback, self.now)
        self.empty_outbox()

    @rule(key=keys, runner=runners, watch=st.booleans())
    def get(self, key, runner, watch):
        self.policy.notice_silence(runner, self.now)
        outcome = self.policy.get(key, JOB, runner, self.now, watch=watch)
        if watch and not self.policy.is_closed:
            self.watched.add(key)
        if isinstance(outcome, Waiter):
            self.waiters.append(outcome)
        else:
            self.served(self.policy._slots.use(key), outcome)
        self.empty_outbox()

    @rule(runner=runners)
    def supervise(self, runner):
        self.policy.tick(runner, self.now)
        while request := self.policy.start(runner, self.now):
            self.in_flight[request] = self.server_minor
        self.empty_outbox()

    @rule(seconds=pauses)
    def wait(self, seconds):
        self.now += seconds

    @rule()
    def promote(self):
        self.server_minor += 1

    @precondition(lambda self: self.in_flight)
    @rule(data=st.data())
    def succeed(self, data):
        self.end(data.draw(st.sampled_from(list(self.in_flight))), "success")

    @precondition(lambda self: self.in_flight)
    @rule(data=st.data())
    def go_wrong(self, data):
        request = data.draw(st.sampled_from(list(self.in_flight)))
        self.end(request, data.draw(st.sampled_from(["lost", *ERRORS])))

    @rule(key=keys, runner=runners)
    def overtake(self, key, runner):
        """A runner stands still over a promotion, so that one key has two requests in flight."""
        self.get(key, runner, watch=True)
        self.supervise(runner)
        self.promote()
        self.wait(0.5)
        for each in reversed(RUNNERS):
            self.supervise(each)

    @precondition(lambda self: self.waiters)
    @rule(data=st.data())
    def give_up(self, data):
        waiter = data.draw(st.sampled_from(self.waiters))
        self.waiters.remove(waiter)
        self.policy.leave(waiter)

    @rule(runner=runners)
    def end_loop(self, runner):
        self.policy.retire(runner)
        self.empty_outbox()

    @precondition(lambda self: self.now > 200)
    @rule()
    def close(self):
        self.policy.close()
        self.empty_outbox()
        assert self.waiters == []

    @invariant()
    def lookups_are_bounded(self):
        running = self.policy._lanes.running
        assert len(running) <= lanes.MAX_LOOKUPS
        assert sum(request.is_background for request in running) <= lanes.MAX_BACKGROUND_LOOKUPS

    @invariant()
    def entries_are_bounded_and_watched_ones_stay(self):
        present = {slot.key for slot in self.policy._slots}
        assert self.watched <= present
        pinned = self.watched | {waiter.slot.key for waiter in self.waiters}
        good = [slot for slot in self.policy._slots if slot.is_from_server]
        assert len({slot.key for slot in good} - pinned) <= self.max_entries

    @invariant()
    def changes_go_forward(self):
        for old, new, _ in self.policy.changes:
            assert minor_of(old) < minor_of(new)

    @invariant()
    def a_waiter_keeps_the_supervisor_awake(self):
        if self.waiters:
            assert self.policy.seconds_until_tick(self.now) is not None

    def teardown(self):
        """Once the server is well and the runners run, every caller gets an answer."""
        if not hasattr(self, "policy"):
            return
        for _ in range(10):
            for runner in RUNNERS:
                self.supervise(runner)
            for request in list(self.in_flight):
                self.end(request, "success")
        assert self.waiters == []


def error(status, retry_after=None):
    error = jc.StatusError(status, retry_after=retry_after)
    error.body = {}
    return error


ERRORS = {
    "outage": jc.JudgeConnectionError("down"),
    "outage, with a fallback": jc.JudgeConnectionError("down"),
    "refusal": error(404),
    "refusal, with a fallback": error(403),
    "rate limit": error(429, retry_after=20),
}


def test_any_order_of_events(monkeypatch):
    # Bounds this low can be reached with four keys.
    monkeypatch.setattr(lanes, "MAX_LOOKUPS", 3)
    monkeypatch.setattr(lanes, "MAX_BACKGROUND_LOOKUPS", 1)
    Cache.TestCase.settings = settings(max_examples=250, stateful_step_count=50)
    Cache.TestCase().runTest()
