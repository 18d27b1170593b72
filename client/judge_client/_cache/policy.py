"""What a cache serves, and which lookups it starts.

The policy has no clock, lock, thread or socket. A driver tells it each event and the time, one at a
time. It answers `get` and `start` directly, and leaves whatever else is to be done in its `outbox`.

A background refresh may never finish: its event loop ends, or a serverless host freezes the process
between two calls. To notice a freeze, each runner sends a heartbeat while there is work. A refresh
that a freeze or the end of a loop cuts short has been missed. The next caller then waits briefly
for a refresh of its own, which keeps the runner going.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from attrs import Factory, define

from .._errors import (
    InvalidInputError,
    JudgeError,
    JudgeTimeoutError,
    StatusError,
    is_refusal,
    is_unanswered,
)
from .lanes import Lanes, Timetable
from .records import CacheEntry, CacheStatus, has_changed
from .slots import Answer, CacheRequest, Held, Job, Key, Loaded, Runner, Slot, Slots, State, Waiter

HEARTBEAT = 0.1
FREEZE = 1.5
"""A longer silence is a freeze. Ordinary services pause for up to a second."""
TAKE_OVER = 0.3
"""A waiting caller stops relying on another loop's lookup once that loop is silent this long."""
CATCH_UP_WAIT = 2.0
"""How long a caller waits after a missed refresh, before it is served the stale entry."""
MAX_CATCH_UP_WAIT = 16.0
MAX_BACKOFF = 60
MAX_RETRY_AFTER = 3600
MIN_REFUSAL_INTERVAL = 1.0
"""How long a watched key is left alone after an error that a retry would not mend."""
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
        refusal_grace: float,
        max_entries: int,
        reports_changes: bool,
        jitter: Callable[[], float],
    ) -> None:
        """Start with no entries. `jitter` gives a number from 0 to 1."""
        self.changes: deque[JudgeChange] = deque()
        """Those that `on_change` has yet to hear of, oldest first."""
        self.is_watching = False
        self.is_closed = False
        self._ttl = min(ttl, max_stale)
        self._max_stale = max_stale
        self._refusal_grace = refusal_grace
        self._reports_changes = reports_changes
        self._jitter = jitter
        self._slots = Slots(max_entries)
        self._lanes = Lanes()
        self._timetable = Timetable()
        self._outbox = Outbox()
        self._last_heartbeat: dict[Runner, float] = {}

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
        """Return the key's entry if it is fresh. This is the short way through `get`."""
        slot = self._slots.use(key)
        if slot and slot.held and not self.is_closed and self.state(slot, now) is State.FRESH:
            return slot.held.loaded.entry
        return None

    def status(self, now: float) -> list[CacheStatus]:
        return [slot.status(self._servable(slot, now), now) for slot in self._slots]

    @property
    def has_queued(self) -> bool:
        return self._lanes.has_queued

    def seconds_until_tick(self, now: float) -> float | None:
        """Return when `tick` is next needed, or None if nothing happens before the next `get`."""
        if self._lanes.is_busy:
            return HEARTBEAT
        if not self.is_watching:
            return None
        return min(max(self._timetable.next_due - now, 0), _MAX_SLEEP)

    def seconds_to_wait(self, waiter: Waiter, now: float) -> float:
        """Return how much longer a caller should wait. At 0 or less, it must call `time_out`."""
        deadline = waiter.deadline
        if self._servable(waiter.slot, now):
            deadline = min(deadline, waiter.slot.catch_up_until)
        return deadline - now

    def take_outbox(self) -> Outbox:
        outbox, self._outbox = self._outbox, Outbox()
        return outbox

    # What callers do

    def get(
        self,
        key: Key,
        job: Job,
        runner: Runner,
        now: float,
        *,
        watch: bool = False,
        deadline: float = math.inf,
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
            return self._wait_for(Waiter(slot, runner, deadline), now)
        if not entry.stale or now < slot.backoff_until:
            return entry
        if slot.missed_refresh:
            return self._wait_for(Waiter(slot, runner, deadline), now)
        self._lanes.enqueue(slot)
        return entry

    def leave(self, waiter: Waiter) -> None:
        """Forget a caller who has stopped waiting. Its lookup goes on, as background work."""
        slot = waiter.slot
        if waiter in slot.waiters:
            slot.waiters.remove(waiter)
            self._lanes.enqueue(slot)
            self._refile(slot)

    def time_out(self, waiter: Waiter, fallback: CacheEntry | None, now: float) -> None:
        """Answer a caller whose time is up: with an entry if there is one, or else with an error.

        `fallback` is the saved entry for this key, if the fallback folder has one.
        """
        slot = waiter.slot
        if waiter not in slot.waiters:
            return
        limit = "total_timeout" if now >= waiter.deadline else "the wait for a missed refresh"
        error = JudgeTimeoutError(f"judge {slot.judge_id} was not loaded within {limit}")
        if self._servable(slot, now) or (fallback and self.state(slot, now) is State.EMPTY):
            # This backs off, which keeps a server that hangs from slowing every later call too.
            self._take_failure(slot, error, fallback, now)
        else:  # Callers who came later still have time.
            slot.error = error
            self._outbox.answers.append((waiter, error))
            self.leave(waiter)

    def close(self) -> None:
        self.is_closed = True
        self.is_watching = False
        self.changes.clear()
        self._outbox.abandoned += self._lanes.running
        self._lanes.clear()
        self._timetable.clear()
        for slot in self._slots:
            self._answer_waiters(slot, JudgeError("the cache has been closed"))
            # Dropping the leases lets other processes clear these bundles.
            slot.previous_lease = None
            if slot.held:
                slot.held = Held(Loaded(slot.held.loaded.entry), slot.held.fetched_at)

    # What runners do

    def tick(self, runner: Runner, now: float) -> None:
        """Queue the lookups that the passing of time has made necessary."""
        self.heartbeat(runner, now)
        self._overtake_stalled_requests(runner, now)
        for slot in self._timetable.pop_due(now):
            self._lanes.enqueue(slot)

    def start(self, runner: Runner, now: float) -> CacheRequest | None:
        """Return the next request for this runner to make. Call it until there is none."""
        return self._lanes.start(runner, now)

    def begin_download(self, request: CacheRequest, now: float) -> None:
        """Give callers who are catching up the longest wait, since the API has just answered."""
        request.slot.catch_up_until = now + MAX_CATCH_UP_WAIT

    def finish(
        self,
        request: CacheRequest,
        result: Loaded | Exception,
        fallback: CacheEntry | None,
        now: float,
    ) -> None:
        """Take in the result of a request, unless one that started later has ended already.

        `fallback` is the saved entry for this key, if the fallback folder has one.
        """
        slot = request.slot
        if request.was_interrupted and is_unanswered(result):
            self.lose(request, now)  # The freeze may be why no answer came.
            return
        was_running = self._lanes.end(request)
        if not was_running or slot not in self._slots or request.number < slot.last_result:
            return
        slot.last_result = request.number
        if isinstance(result, Exception):
            self._take_failure(slot, result, fallback, now)
            return

        slot.refused_since = None
        has_good_entry = slot.held.loaded.mismatch is None if slot.held else fallback is not None
        if result.rejection:
            self._take_failure(slot, result.rejection, fallback, now)
        elif result.mismatch and has_good_entry:
            self._take_failure(slot, result.mismatch, fallback, now)
        else:
            self._take_entry(request, result, now)

    def lose(self, request: CacheRequest, now: float) -> None:
        """End a request that will have no result, as when its task is cancelled."""
        slot = request.slot
        is_current = slot.request is request
        self._lanes.end(request)
        if is_current and not self.is_closed:
            self._lose_refresh(slot, now)

    def heartbeat(self, runner: Runner, now: float) -> None:
        """Note that the runner is getting on with its requests."""
        self.notice_freezes(runner, now)
        self._last_heartbeat[runner] = now

    def notice_freezes(self, runner: Runner, now: float) -> None:
        """Stop counting on the refreshes of each frozen runner. `runner` is the one that asks."""
        if not self._lanes.is_busy:  # With no work in hand, a freeze has cost nothing.
            self._last_heartbeat = {runner: now}
            return
        for other, last in list(self._last_heartbeat.items()):
            if now - last <= FREEZE:
                continue
            del self._last_heartbeat[other]
            # A caller who waits on the frozen runner will see its own request through.
            unattended = [each for each in self._lanes.run_by(other) if not each.is_attended]
            if other is runner:
                self._interrupt(unattended, now)
            else:  # That runner may never come back, so its requests must not keep their places.
                self._abandon(unattended, now)
        self._last_heartbeat.setdefault(runner, now)

    def retire(self, runner: Runner, now: float) -> None:
        """Give up all the requests of a runner that has stopped, as when its event loop ends."""
        if self._last_heartbeat.pop(runner, None) is not None:
            self._lose_queued_refreshes(now)
        self._abandon(self._lanes.run_by(runner), now)

    def after_fork(self) -> None:
        """Forget the parent's requests and callers. A child keeps only the entries."""
        self._lanes.clear()
        self._outbox = Outbox()
        self._last_heartbeat.clear()
        for slot in self._slots:
            slot.request = None
            if slot.waiters:
                slot.waiters = []
                self._refile(slot)
            self._schedule(slot)

    # Serving

    def _servable(self, slot: Slot, now: float) -> CacheEntry | None:
        """Return the entry that `get` may serve now, with `stale` set as it should be."""
        state = self.state(slot, now)
        if slot.held is None or state not in (State.FRESH, State.STALE):
            return None
        entry = slot.held.loaded.entry
        return entry if state is State.FRESH else CacheEntry(entry.response, True, entry.bundle)

    def _wait_for(self, waiter: Waiter, now: float) -> Waiter:
        """Add a waiter to its slot, and ask for a lookup."""
        slot = waiter.slot
        if not slot.waiters:
            # The wait grows, or a server that always takes longer would never be heard.
            slot.catch_up_until = now + _doubled(CATCH_UP_WAIT, slot.failures, MAX_CATCH_UP_WAIT)
        slot.waiters.append(waiter)
        self._refile(slot)
        self._lanes.enqueue(slot)
        return waiter

    def _answer_waiters(self, slot: Slot, answer: Answer) -> None:
        self._outbox.answers += [(waiter, answer) for waiter in slot.waiters]
        slot.waiters = []

    def _refile(self, slot: Slot) -> None:
        """Count the slot towards `max_entries`, and drop the lookup of any slot that it evicts."""
        if evicted := self._slots.refile(slot):
            self._lanes.dequeue(evicted)

    def _warn(self, slot: Slot, text: str) -> None:
        self._outbox.warnings.append(f"judge {slot.judge_id} {text}")

    # Results

    def _take_entry(self, request: CacheRequest, loaded: Loaded, now: float) -> None:
        """Make an answer the slot's entry, and serve it to those who wait."""
        slot = request.slot
        # After a freeze, the answer may have lain in the socket for any length of time.
        self._hold(slot, Held(loaded, request.started_at if request.was_interrupted else now))
        slot.error = loaded.mismatch
        slot.failures = slot.lost_refreshes = 0
        slot.is_refused = slot.is_refusal_unreported = False
        slot.backoff_until = slot.retry_after = -math.inf
        if loaded.mismatch:
            self._warn(slot, f"is served for want of a good entry, although {loaded.mismatch}")
        if request.was_interrupted and self.state(slot, now) is not State.FRESH:
            self._refile(slot)
            self._miss_refresh(slot)  # This answer is too old to make up for the missed one.
        else:
            self._conclude(slot, loaded.entry)

    def _hold(self, slot: Slot, held: Held) -> None:
        """Replace the slot's entry, and queue the change for `on_change`."""
        old, slot.held = slot.held, held
        if old is None:
            return
        old_entry, new_entry = old.loaded.entry, held.loaded.entry
        if old_entry.bundle and new_entry.bundle and old_entry.bundle.path != new_entry.bundle.path:
            slot.previous_lease = old.loaded.lease
        if self._reports_changes and has_changed(old_entry, new_entry):
            self.changes.append(JudgeChange(old_entry, new_entry, slot.job))

    def _take_failure(
        self, slot: Slot, error: Exception, fallback: CacheEntry | None, now: float
    ) -> None:
        """Record an error as a refusal or an outage, and answer those who wait."""
        grace_ends = math.inf
        if is_refusal(error):
            if slot.refused_since is None:
                slot.refused_since = now
            grace_ends = slot.refused_since + self._refusal_grace
        is_final = now >= grace_ends or isinstance(error, InvalidInputError)
        # The refresh that may drop the entry comes when the grace ends, and no later.
        self._back_off(slot, error, now, math.inf if is_final else grace_ends)

        slot.is_refusal_unreported = is_final and not slot.waiters
        if fallback and slot.held is None and not is_final and not slot.is_refused:
            slot.held = Held(Loaded(fallback), None)
        if slot.held and not slot.is_refused:
            if is_final:
                self._warn(slot, f"was refused, so its entry is dropped: {error}")
            else:
                self._warn(slot, f"is stale, as it could not be refreshed: {error}")
        if is_final:
            slot.is_refused = True
        self._conclude(slot, self._servable(slot, now) or error)

    def _back_off(self, slot: Slot, error: Exception, now: float, latest: float) -> None:
        """Put off the next refresh by half to all of 1 s, 2 s, 4 s and so on.

        The pause ends by the time `latest`, unless the server has asked for a longer one.
        """
        pause = _doubled(1, slot.failures, MAX_BACKOFF) * (1 + self._jitter()) / 2
        if isinstance(error, StatusError) and error.retry_after:
            slot.retry_after = max(slot.retry_after, now + min(error.retry_after, MAX_RETRY_AFTER))
        if slot.is_watched and isinstance(error, JudgeError) and not error.retryable:
            # Otherwise each `get` of a deleted judge would spend some of the key's rate limit.
            slot.retry_after = max(slot.retry_after, now + MIN_REFUSAL_INTERVAL)
        slot.backoff_until = max(min(now + pause, latest), slot.retry_after)
        slot.failures += 1
        slot.error = error

    def _conclude(self, slot: Slot, answer: Answer) -> None:
        """End a refresh, good or bad: answer those who wait, and plan the next one."""
        slot.missed_refresh = False
        self._answer_waiters(slot, answer)
        self._lanes.dequeue(slot)
        self._refile(slot)
        self._schedule(slot)

    def _schedule(self, slot: Slot) -> None:
        """Set the time of a watched slot's next refresh."""
        if not slot.is_watched:
            return
        due_at = slot.backoff_until
        if not slot.failures and slot.held and slot.held.fetched_at is not None:
            due_at = slot.held.fetched_at + max(WATCH_SHARE * self._ttl, MIN_WATCH_INTERVAL)
        self._timetable.set(slot, due_at)

    # Missed refreshes

    def _interrupt(self, requests: list[CacheRequest], now: float) -> None:
        """Mark a runner's requests as interrupted, after it has been frozen. They go on."""
        for request in requests:
            if not request.was_interrupted:
                request.was_interrupted = request.slot.missed_refresh = True
        self._lose_queued_refreshes(now)

    def _abandon(self, requests: list[CacheRequest], now: float) -> None:
        """Free the requests' places, and have the driver cancel them."""
        for request in requests:
            self.lose(request, now)
        self._outbox.abandoned += requests

    def _overtake_stalled_requests(self, runner: Runner, now: float) -> None:
        """Queue a second lookup where this runner's caller waits for one that may never end."""
        for request in self._lanes.running:
            slot = request.slot
            if slot.request is not request or not slot.has_waiter_on(runner):
                continue
            silence = now - self._last_heartbeat.get(request.runner, -math.inf)
            if request.was_interrupted or silence > TAKE_OVER:
                request.was_interrupted = True
                slot.request = None
                self._lanes.enqueue(slot)

    def _lose_queued_refreshes(self, now: float) -> None:
        for slot in list(self._lanes.background):
            self._lose_refresh(slot, now)

    def _lose_refresh(self, slot: Slot, now: float) -> None:
        """Count a refresh that came to nothing. From the second, a stale slot is unhealthy."""
        slot.lost_refreshes += 1
        is_fresh = self.state(slot, now) is State.FRESH
        if slot.lost_refreshes > 1 and not is_fresh and slot.error is None:
            # Otherwise regular freezes would hide a server that never answers.
            slot.error = JudgeTimeoutError("freezes or ending event loops cut its refreshes short")
            self._warn(slot, f"is stale, as {slot.error}")
        self._miss_refresh(slot)

    def _miss_refresh(self, slot: Slot) -> None:
        """Make the slot's next caller wait. Try again now only if it is waited for or watched."""
        slot.missed_refresh = True
        self._lanes.dequeue(slot)
        if slot.waiters:
            self._lanes.enqueue(slot)
        self._schedule(slot)


def _doubled(first: float, times: int, limit: float) -> float:
    """Return `first` doubled that many times, but at most `limit`."""
    return min(first * 2.0 ** min(times, 10), limit)
