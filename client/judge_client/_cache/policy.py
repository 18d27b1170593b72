"""What a cache serves, and which lookups it starts.

The policy has no clock, lock, thread or socket. A driver tells it each event and the time, one at a
time. It answers `get` and `start` directly, and leaves whatever else is to be done in its `outbox`.

A background refresh may never finish: its event loop ends, or a serverless host freezes the process
between two calls. To notice that, each runner sends a heartbeat while there is work. A refresh that
lives through a longer silence has been missed. That is no outage. The next caller waits briefly for
a refresh of its own, which keeps the runner going.
"""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from attrs import Factory, define, evolve

from .._errors import InvalidInputError, JudgeError, JudgeTimeoutError, StatusError, is_refusal
from .lanes import Lanes
from .records import CacheEntry, CacheStatus, has_changed
from .slots import Answer, CacheRequest, Held, Job, Key, Loaded, Runner, Slot, Slots, State, Waiter

HEARTBEAT = 0.05
MAX_SILENCE = 0.3
CATCH_UP_WAIT = 2.0
"""How long a caller waits after a missed refresh, before it is served the stale entry."""
MAX_BACKOFF = 60
MAX_RETRY_AFTER = 3600
WATCH_SHARE = 0.8
"""A watched key is refreshed after this share of `ttl`, so that it never turns stale."""
MIN_WATCH_INTERVAL = 0.25

_MAX_SLEEP = 1.0  # Another loop may change what is due, and then end.


class JudgeChange(NamedTuple):
    old: CacheEntry
    new: CacheEntry
    job: Job


@define(eq=False, repr=False)
class Outbox:
    answers: list[tuple[Waiter, Answer]] = Factory(list)
    warnings: list[str] = Factory(list)
    abandoned: list[CacheRequest] = Factory(list)
    """Requests to cancel. Their results would be ignored."""


class Policy:
    def __init__(
        self,
        *,
        ttl: float,
        max_stale: float,
        max_entries: int,
        reports_changes: bool,
        jitter: Callable[[], float],
    ) -> None:
        """`jitter` gives a number from 0 to 1."""
        self.changes: deque[JudgeChange] = deque()
        """Those that `on_change` has yet to hear of, oldest first."""
        self.is_watching = False
        self.is_closed = False
        self._ttl = min(ttl, max_stale)
        self._max_stale = max_stale
        self._reports_changes = reports_changes
        self._jitter = jitter
        self._slots = Slots(max_entries)
        self._lanes = Lanes()
        self._outbox = Outbox()
        self._last_heartbeat: dict[Runner, float] = {}
        self._catch_up_deadlines: dict[Slot, float] = {}
        self._timetable: list[tuple[float, int, Slot]] = []
        """A heap of when each watched slot is due. The number only breaks ties."""
        self._tie_breakers = itertools.count()

    # Questions

    def state(self, slot: Slot, now: float) -> State:
        if slot.is_refused:
            return State.REFUSED
        if slot.held is None:
            return State.EMPTY
        if slot.held.fetched_at is None:
            return State.STALE
        age = now - slot.held.fetched_at
        if age < self._ttl:
            return State.FRESH
        return State.STALE if age <= self._max_stale else State.EXPIRED

    def fresh_entry(self, key: Key, now: float) -> CacheEntry | None:
        """The short way through `get`, for the usual case."""
        slot = self._slots.use(key)
        if slot and slot.held and not self.is_closed and self.state(slot, now) is State.FRESH:
            return slot.held.loaded.entry
        return None

    def status(self, now: float) -> list[CacheStatus]:
        records = []
        for slot in self._slots:
            project_id, judge_id, version, _ = slot.key
            status = CacheStatus(project_id, judge_id, version, None, None, slot.error)
            if slot.held and not slot.is_refused:
                if slot.held.fetched_at is None:
                    status = evolve(status, source="fallback")
                else:
                    status = evolve(status, source="server", age=now - slot.held.fetched_at)
            records.append(status)
        return records

    @property
    def has_queued(self) -> bool:
        return self._lanes.has_queued

    def seconds_until_tick(self, now: float) -> float | None:
        """When `tick` is next needed. None if nothing will happen until the next `get`."""
        if self._lanes.is_busy:
            return HEARTBEAT
        if not self.is_watching:
            return None
        next_due = self._timetable[0][0] if self._timetable else math.inf
        return min(max(next_due - now, 0), _MAX_SLEEP)

    def take_outbox(self) -> Outbox:
        outbox, self._outbox = self._outbox, Outbox()
        return outbox

    # What callers do

    def get(
        self, key: Key, job: Job, runner: Runner, now: float, *, watch: bool = False
    ) -> Answer | Waiter:
        """Return what to serve, the error to raise, or a waiter whose answer is still to come."""
        if self.is_closed:
            return JudgeError("the cache has been closed")
        slot = self._slots.use(key) or self._slots.add(key, job)
        slot.job = job
        if watch and not slot.is_watched:
            slot.is_watched = self.is_watching = True
            self._refile(slot)
            self._schedule(slot)

        entry = self._servable(slot, now)
        if entry is None:
            if slot.error and (slot.is_refusal_unreported or now < slot.retry_after):
                slot.is_refusal_unreported = False
                return slot.error
            return self._wait_for(slot, runner)
        if entry.stale and now >= slot.backoff_until:
            if slot.missed_refresh:
                self._catch_up_deadlines.setdefault(slot, now + CATCH_UP_WAIT)
                return self._wait_for(slot, runner)
            self._lanes.enqueue(slot)
        return entry

    def leave(self, waiter: Waiter) -> None:
        """A caller has stopped waiting. Its lookup goes on, as background work."""
        slot = waiter.slot
        if waiter not in slot.waiters:
            return
        slot.waiters.remove(waiter)
        if not slot.waiters:
            self._catch_up_deadlines.pop(slot, None)
            self._lanes.enqueue(slot)
            self._refile(slot)

    def close(self) -> None:
        self.is_closed = True
        self.is_watching = False
        self.changes.clear()
        self._outbox.abandoned += self._lanes.running
        self._lanes.clear()
        for slot in self._slots:
            self._answer_waiters(slot, JudgeError("the cache has been closed"))
            # Dropping the leases lets other processes clear these bundles.
            slot.previous_lease = None
            if slot.held:
                slot.held = Held(Loaded(slot.held.loaded.entry), slot.held.fetched_at)

    # What runners do

    def tick(self, runner: Runner, now: float) -> None:
        """Let time pass: notice silences, end waits that have lasted too long, and watch."""
        self.heartbeat(runner, now)
        for slot, deadline in list(self._catch_up_deadlines.items()):
            if now >= deadline:
                self._stop_catching_up(slot, now)
        while self.is_watching and self._timetable and self._timetable[0][0] <= now:
            due_at, _, slot = heapq.heappop(self._timetable)
            if due_at == slot.due_at:  # Otherwise it has been scheduled again since.
                self._lanes.enqueue(slot)

    def start(self, runner: Runner, now: float) -> CacheRequest | None:
        """Return the next request for this runner to make. Call it until there is none."""
        return self._lanes.start(runner, now)

    def succeed(self, request: CacheRequest, loaded: Loaded, now: float) -> None:
        slot = request.slot
        if not self._takes_result_of(request):
            return
        # After an interruption, the answer may have lain in the socket for any length of time.
        self._hold(slot, Held(loaded, request.started_at if request.was_interrupted else now))
        slot.error = None
        slot.failures = 0
        slot.is_refused = slot.is_refusal_unreported = False
        slot.backoff_until = slot.retry_after = -math.inf
        if request.was_interrupted and self.state(slot, now) is not State.FRESH:
            self._refile(slot)
            return  # Too old to make up for the missed refresh.
        self._conclude(slot, loaded.entry)

    def fail(
        self, request: CacheRequest, error: Exception, fallback: CacheEntry | None, now: float
    ) -> None:
        """`fallback` is the saved entry for this key, if the fallback folder has one."""
        slot = request.slot
        if request.was_interrupted:
            self._lanes.end(request)
            return
        if not self._takes_result_of(request):
            return
        self._back_off(slot, error, now)
        if is_refusal(error) or isinstance(error, InvalidInputError):
            if slot.held and not slot.is_refused:
                self._warn(slot, f"was refused, so its entry is dropped: {error}")
            slot.is_refused = True
            slot.is_refusal_unreported = not slot.waiters
        else:
            slot.is_refusal_unreported = False
            if fallback and self.state(slot, now) is State.EMPTY:
                slot.held = Held(Loaded(fallback), None)
            if slot.held and not slot.is_refused:
                self._warn(slot, f"is stale, as it could not be refreshed: {error}")
        self._conclude(slot, self._servable(slot, now) or error)

    def lose(self, request: CacheRequest) -> None:
        """A request will never finish, as when its task is cancelled."""
        is_current = request.slot.request is request
        if self._lanes.end(request) and is_current:
            self._miss_refresh(request.slot)

    def heartbeat(self, runner: Runner, now: float) -> None:
        """The runner is getting on with its requests."""
        self.notice_silence(runner, now)
        self._last_heartbeat[runner] = now

    def notice_silence(self, runner: Runner, now: float) -> None:
        """Deal with every runner that has been silent for too long. `runner` is the one asking."""
        if not self._lanes.is_busy:  # With no work in hand, a silence has cost nothing.
            self._last_heartbeat = {runner: now}
            return
        self._last_heartbeat.setdefault(runner, now)
        for other, last in list(self._last_heartbeat.items()):
            if now - last <= MAX_SILENCE:
                continue
            if other is runner:
                self._resume(runner)
                self._last_heartbeat[runner] = now
            else:
                self._abandon(other)

    def retire(self, runner: Runner) -> None:
        """The runner has stopped for good, as when its event loop ends."""
        self._abandon(runner)
        self._miss_queued_refreshes()

    def after_fork(self) -> None:
        """A child keeps its parent's entries, but none of its threads, loops or callers."""
        self._lanes.clear()
        self._outbox = Outbox()
        self._last_heartbeat.clear()
        self._catch_up_deadlines.clear()
        self._timetable.clear()
        for slot in self._slots:
            slot.request = None
            slot.waiters = []
            if slot in self._slots:
                self._refile(slot)
                self._schedule(slot)

    # Serving

    def _servable(self, slot: Slot, now: float) -> CacheEntry | None:
        state = self.state(slot, now)
        if slot.held is None or state not in (State.FRESH, State.STALE):
            return None
        entry = slot.held.loaded.entry
        return entry if state is State.FRESH else CacheEntry(entry.response, True, entry.bundle)

    def _wait_for(self, slot: Slot, runner: Runner) -> Waiter:
        waiter = Waiter(slot, runner)
        slot.waiters.append(waiter)
        self._refile(slot)
        self._lanes.enqueue(slot)
        return waiter

    def _answer_waiters(self, slot: Slot, answer: Answer) -> None:
        self._outbox.answers += [(waiter, answer) for waiter in slot.waiters]
        slot.waiters = []
        self._catch_up_deadlines.pop(slot, None)

    def _refile(self, slot: Slot) -> None:
        if evicted := self._slots.refile(slot):
            self._lanes.dequeue(evicted)

    def _warn(self, slot: Slot, text: str) -> None:
        self._outbox.warnings.append(f"judge {slot.job.lookup.judge_id} {text}")

    # Results

    def _takes_result_of(self, request: CacheRequest) -> bool:
        """End a request. Its result counts unless a request that started later has had its say."""
        slot = request.slot
        if not self._lanes.end(request) or slot not in self._slots:
            return False
        if request.number < slot.last_result:
            return False
        slot.last_result = request.number
        return True

    def _hold(self, slot: Slot, held: Held) -> None:
        old, slot.held = slot.held, held
        if old is None:
            return
        old_entry, new_entry = old.loaded.entry, held.loaded.entry
        if old_entry.bundle and new_entry.bundle and old_entry.bundle.path != new_entry.bundle.path:
            slot.previous_lease = old.loaded.lease
        if self._reports_changes and has_changed(old_entry, new_entry):
            self.changes.append(JudgeChange(old_entry, new_entry, slot.job))

    def _back_off(self, slot: Slot, error: Exception, now: float) -> None:
        """Pause for half to all of 1 s, 2 s, 4 s and so on, or longer if the server asks."""
        longest = min(2.0 ** min(slot.failures, 10), MAX_BACKOFF)
        pause = longest * (1 + self._jitter()) / 2
        asked = error.retry_after if isinstance(error, StatusError) else None
        slot.retry_after = now + min(asked or 0, MAX_RETRY_AFTER)
        slot.backoff_until = max(now + pause, slot.retry_after)
        slot.failures += 1
        slot.error = error

    def _conclude(self, slot: Slot, answer: Answer) -> None:
        """A refresh has come to an end, well or badly."""
        slot.missed_refresh = False
        self._answer_waiters(slot, answer)
        self._lanes.dequeue(slot)
        self._refile(slot)
        self._schedule(slot)

    def _schedule(self, slot: Slot) -> None:
        if not slot.is_watched:
            return
        if slot.error is None and slot.held and slot.held.fetched_at is not None:
            interval = max(WATCH_SHARE * self._ttl, MIN_WATCH_INTERVAL)
            slot.due_at = slot.held.fetched_at + interval
        else:
            slot.due_at = slot.backoff_until
        heapq.heappush(self._timetable, (slot.due_at, next(self._tie_breakers), slot))

    # Missed refreshes

    def _resume(self, runner: Runner) -> None:
        """The runner stood still and is back. Its requests go on, but nobody counts on them."""
        for request in list(self._lanes.running):
            slot = request.slot
            if request.runner is not runner or request.was_interrupted:
                continue
            if any(waiter.runner is runner for waiter in slot.waiters):
                continue  # That caller stood still with it, and will see it through.
            request.was_interrupted = True
            slot.request = None
            self._miss_refresh(slot)
        self._miss_queued_refreshes()

    def _abandon(self, runner: Runner) -> None:
        """The runner may never come back, so its requests must not keep their places."""
        self._last_heartbeat.pop(runner, None)
        for request in list(self._lanes.running):
            if request.runner is runner:
                self.lose(request)
                self._outbox.abandoned.append(request)

    def _miss_queued_refreshes(self) -> None:
        for slot in list(self._lanes.background):
            self._miss_refresh(slot)

    def _miss_refresh(self, slot: Slot) -> None:
        slot.missed_refresh = True
        if slot.waiters or slot.is_watched:
            self._lanes.enqueue(slot)
        else:
            self._lanes.dequeue(slot)

    def _stop_catching_up(self, slot: Slot, now: float) -> None:
        del self._catch_up_deadlines[slot]
        entry = self._servable(slot, now)
        if entry is None:  # It has expired meanwhile, so its callers go on waiting.
            return
        # Backing off keeps a server that hangs from slowing every later call too.
        error = JudgeTimeoutError(f"no answer within {CATCH_UP_WAIT:g} s")
        self._back_off(slot, error, now)
        self._warn(slot, f"is stale, as it could not be refreshed: {error}")
        self._conclude(slot, entry)
