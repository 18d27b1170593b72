"""The cache's policy, on a fake clock, under events in any order.

The machine plays both the callers and the runners. The server's version only ever rises, and a
request sees the version of the moment at which it starts, however late its result comes.
"""

import math
from collections import Counter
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
sources = st.sampled_from([None, "backup", "fallback"])
pauses = st.sampled_from([0.01, 0.05, 0.5, 3, TTL, 100])


def entry_of(minor):
    judge = type(RESPONSE.judge).from_dict(example({"judge.judge_minor_version": minor})["judge"])
    eligibility = RESPONSE.optimistic_eval_eligibility
    return CacheEntry(LookupResponse(judge=judge, optimistic_eval_eligibility=eligibility), False)


def minor_of(entry):
    return entry.judge.judge_minor_version


class Cache(RuleBasedStateMachine):
    @initialize(
        max_stale=st.sampled_from([5, 50, math.inf]),
        max_entries=st.integers(1, 4),
        grace=st.sampled_from([0, 15, math.inf]),
        longest_pause=st.sampled_from([1, math.inf]),
    )
    def make(self, max_stale, max_entries, grace, longest_pause):
        self.policy = policy.Policy(
            ttl=TTL,
            max_stale=max_stale,
            refusal_grace=grace,
            max_entries=max_entries,
            reports_changes=True,
            jitter=lambda: 0.5,
        )
        self.max_stale, self.max_entries = max_stale, max_entries
        self.grace, self.longest_pause = grace, longest_pause
        self.now = 0.0
        self.has_cut_short = False  # Whether a freeze or the end of a loop has happened.
        self.dropped = set()  # The keys whose entry a refusal has dropped, until the next success.
        self.seen_by_refresh = {}  # The server's version when each `refresh` was called.
        self.last_start = {}
        self.first_refusal, self.last_ended_at = {}, {}
        self.unanswered = Counter()  # Each slot's lookups since its last good answer.
        self.server_minor = 1
        self.in_flight = {}  # The version that each request saw.
        self.waiters = []
        self.watched = set()
        self.arrived_at = {}  # By the identity of each response, which is kept alive beside it.
        self.newest_served = {}  # By slot, since an evicted key starts afresh.

    def served(self, slot, answer):
        if isinstance(answer, Exception):
            return
        if id(answer.response) not in self.arrived_at:
            assert answer.stale, "a saved copy is never fresh"
            assert not self.policy.is_expired(slot.loaded.fetched_at, self.now)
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

    def saved(self, source):
        fetched_at = self.now - 3 if source == "backup" else None
        return source and Loaded(CacheEntry(entry_of(0).response, True), source, fetched_at)

    def end(self, request, outcome, source=None):
        minor, slot = self.in_flight.pop(request), request.slot
        self.policy.freezes.heartbeat(request.runner, self.now)
        is_current = slot.request is request and request in self.policy._lanes.running
        counts = request in self.policy._lanes.running and request.number > slot.last_result
        counts = counts and slot in self.policy._slots
        was_refused, had_entry = slot.is_refused, slot.loaded is not None
        waiting = list(slot.waiters)
        if outcome == "lost":
            self.has_cut_short = True
            self.policy.freezes.lose(request, self.now)
        else:
            result = ERRORS.get(outcome) or self.loaded(minor)
            self.policy.finish(request, result, self.saved(source), self.now)
        if slot.key in self.dropped and outcome != "success":
            assert (slot.loaded is not None) == had_entry, "a refused judge came back"
        if counts and outcome == "refusal" and slot.is_refused and not was_refused and had_entry:
            self.dropped.add(slot.key)
        if counts and outcome not in ("lost", "outage"):
            self.check_that_the_answer_counted(slot, outcome, was_refused)
        if counts and outcome == "success":
            self.unanswered[slot] = 0
            self.dropped.discard(slot.key)
            for waiter in set(waiting) - set(slot.waiters):
                assert minor >= self.seen_by_refresh.get(waiter, 0), "refresh got an old answer"
        elif is_current:
            self.unanswered[slot] += 1
            self.last_ended_at[slot] = self.now
        self.empty_outbox()

    def loaded(self, minor):
        entry = entry_of(minor)
        self.arrived_at[id(entry.response)] = self.now, entry
        return Loaded(entry)

    def check_that_the_answer_counted(self, slot, outcome, was_refused):
        assert (slot.error is None) == (outcome == "success")
        if outcome == "rate limit":
            assert slot.backoff_until >= slot.retry_after >= self.now + 20
        elif outcome == "bad key":
            assert slot.is_refused == was_refused
            source = self.status_of(slot).source
            assert source in ("server", None) or (source == "backup" and self.grace > 0)
        elif outcome == "refusal":
            refused_for = self.now - self.first_refusal.setdefault(slot, self.now)
            if not math.isclose(refused_for, self.grace) or not self.grace:
                assert slot.is_refused == (was_refused or refused_for >= self.grace)
        else:
            self.first_refusal.pop(slot, None)

    @rule(key=keys, runner=runners, watch=st.booleans(), patience=st.sampled_from([2, math.inf]))
    def get(self, key, runner, watch, patience=math.inf):
        self.policy.freezes.notice(runner, self.now)
        deadline = self.now + patience
        outcome = self.policy.get(key, JOB, runner, self.now, watch=watch, deadline=deadline)
        if watch and not self.policy.is_closed:
            self.watched.add(key)
        if isinstance(outcome, Waiter):
            self.waiters.append(outcome)
            if not self.has_cut_short:
                assert self.status_of(outcome.slot).served is None, "it waits with an entry at hand"
        else:
            self.served(self.policy._slots.use(key), outcome)
        self.empty_outbox()

    @rule(key=keys, runner=runners, patience=st.sampled_from([2, math.inf]))
    def refresh(self, key, runner, patience):
        self.policy.freezes.notice(runner, self.now)
        deadline = self.now + patience
        outcome = self.policy.get(key, JOB, runner, self.now, refresh=True, deadline=deadline)
        if isinstance(outcome, Waiter):
            self.waiters.append(outcome)
            self.seen_by_refresh[outcome] = self.server_minor
        self.empty_outbox()

    def status_of(self, slot):
        return next(each for each in self.policy.status(self.now) if each.judge_id == slot.key[1])

    @rule(runner=runners)
    def supervise(self, runner):
        self.policy.tick(runner, self.now)
        while request := self.policy.start(runner, self.now):
            self.in_flight[request] = self.server_minor
            is_for_refresh = any(each in self.seen_by_refresh for each in request.slot.waiters)
            if is_for_refresh and not self.has_cut_short:
                assert self.now >= self.last_start.get(request.slot, -1) + 1
            self.last_start[request.slot] = self.now
        self.empty_outbox()

    @rule(seconds=pauses, source=sources)
    def wait(self, seconds, source=None):
        """Pause every runner. In an ordinary process, they get on again after each second."""
        while seconds > 0:
            pause = min(seconds, self.longest_pause)
            self.now, seconds = self.now + pause, seconds - pause
            if self.longest_pause > 1:
                self.has_cut_short = True
            else:
                for runner in RUNNERS:
                    self.policy.freezes.heartbeat(runner, self.now)
        for waiter in list(self.waiters):
            if self.policy.seconds_to_wait(waiter, self.now) <= 0:
                self.policy.time_out(waiter, self.saved(source), self.now)
        self.empty_outbox()
        assert all(self.now < waiter.deadline for waiter in self.waiters)

    @rule()
    def promote(self):
        self.server_minor += 1

    @precondition(lambda self: self.in_flight)
    @rule(data=st.data())
    def succeed(self, data):
        self.end(data.draw(st.sampled_from(list(self.in_flight))), "success")

    @precondition(lambda self: self.in_flight)
    @rule(data=st.data(), source=sources)
    def go_wrong(self, data, source):
        request = data.draw(st.sampled_from(list(self.in_flight)))
        outcomes = st.sampled_from(["lost", *ERRORS])
        self.end(request, data.draw(outcomes), source)

    @rule(key=keys, runner=runners)
    def overtake(self, key, runner):
        """A runner stands still over a promotion, so that one key has two requests in flight."""
        self.get(key, runner, watch=True)
        self.supervise(runner)
        self.promote()
        self.wait(2)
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
        self.has_cut_short = True
        self.policy.freezes.retire(runner, self.now)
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
    def healthy_is_true(self):
        for slot in self.policy._slots:
            status = self.status_of(slot)
            if status.healthy:
                assert id(slot.loaded.entry.response) in self.arrived_at
                assert not self.policy.is_closed
                assert not slot.is_watched or status.age <= TTL + policy.OVERDUE
                assert self.unanswered[slot] < 2 or self.was_fresh_when_last_lost(slot)

    def was_fresh_when_last_lost(self, slot):
        return self.last_ended_at[slot] - slot.loaded.fetched_at < TTL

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
            self.wait(0.5)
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
    "bad answer": jc.InvalidResponseError("a draft"),
    "refusal": error(404),
    "bad key": error(401),
    "rate limit": error(429, retry_after=20),
}


def test_any_order_of_events(monkeypatch):
    # Bounds this low can be reached with four keys.
    monkeypatch.setattr(lanes, "MAX_LOOKUPS", 3)
    monkeypatch.setattr(lanes, "MAX_BACKGROUND_LOOKUPS", 1)
    Cache.TestCase.settings = settings(max_examples=200, stateful_step_count=50)
    Cache.TestCase().runTest()
