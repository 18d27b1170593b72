"""What a cache serves, and which lookups it starts.

The policy has no clock, lock, thread or socket. A driver tells it each event and the time, one at a
time. It answers `get` and `start` directly, and leaves whatever else is to be done in its `outbox`.
Its `freezes` are told of the runners' pauses and ends.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from .._errors import (
    InvalidInputError,
    InvalidResponseError,
    JudgeError,
    JudgeTimeoutError,
    StatusError,
    is_judge_refusal,
    is_key_refusal,
    is_unanswered,
)
from .freezes import HEARTBEAT, Freezes
from .lanes import Lanes, Timetable
from .records import CacheEntry, CacheStatus, Source, has_changed
from .slots import (
    Answer,
    CacheRequest,
    Job,
    Key,
    Loaded,
    Outbox,
    Runner,
    Slot,
    Slots,
    State,
    Waiter,
)

CATCH_UP_WAIT = 2.0
"""How long a caller waits after a missed refresh, before it is served the stale entry."""
MAX_CATCH_UP_WAIT = 16.0
MAX_BACKOFF = 60
MAX_RETRY_AFTER = 3600
MIN_REFUSAL_INTERVAL = 1.0
"""How long a watched key is left alone after an error that a retry would not mend."""
MIN_REFRESH_INTERVAL = 1.0
"""A burst of calls to `refresh` must not become a burst of lookups."""
OVERDUE = 3.0
"""A watched key that has been stale for this long is unhealthy."""
STUCK = 60.0
"""Any key whose refresh has been running for this long is unhealthy."""

_MAX_SLEEP = 1.0  # Another loop may change what is due, and then end.


class JudgeChange(NamedTuple):
    old: CacheEntry
    new: CacheEntry
    job: Job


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
        self.reports_changes = reports_changes
        self.is_watching = False
        self.is_closed = False
        self._ttl = min(ttl, max_stale)
        self._max_stale = max_stale
        self._refusal_grace = refusal_grace
        self._jitter = jitter
        self._slots = Slots(max_entries)
        self._refused: set[Key] = set()
        """Keys that a saved copy must not bring back. Unlike a slot, this is never evicted."""
        self._inherited: list[Slot] = []
        """The slots that were stale when this process was forked."""
        self._lanes = Lanes()
        self._timetable = Timetable(self._ttl)
        self._outbox = Outbox()
        self.freezes = Freezes(self._lanes, self._timetable, self._outbox, self._ttl)

    # Questions

    def state(self, slot: Slot, now: float) -> State:
        if slot.is_refused:
            return State.REFUSED
        if slot.loaded is None:
            return State.EMPTY
        if slot.is_fresh(self._ttl, now):
            return State.FRESH
        return State.EXPIRED if self.is_expired(slot.loaded.fetched_at, now) else State.STALE

    def is_expired(self, fetched_at: float | None, now: float) -> bool:
        """Return whether an answer of that time is past `max_stale`. An unknown time never is."""
        return fetched_at is not None and now - fetched_at > self._max_stale

    def fresh_entry(self, key: Key, now: float) -> CacheEntry | None:
        """Return the key's entry if it is fresh. This is the short way through `get`."""
        slot = self._slots.use(key)
        if slot is None or slot.loaded is None or self.is_closed:
            return None
        return slot.loaded.entry if slot.is_fresh(self._ttl, now) else None

    def status(self, now: float) -> list[CacheStatus]:
        statuses = []
        for slot in self._slots:
            served = None if self.is_closed else self._servable(slot, now)
            statuses.append(slot.status(served, self._trouble_with(slot, now), now))
        return statuses

    def may_serve(self, source: Source, error: Exception | None) -> bool:
        """Return whether an entry from that source may be served after a lookup's error."""
        if error is None or not is_key_refusal(error):
            return True
        # A saved copy would hide a key that has never worked. Only a grace asks for that.
        if source == "backup":
            return self._refusal_grace > 0
        return source == "server"

    def needs_stand_in(self, slot: Slot, now: float, error: Exception | None = None) -> bool:
        """Return whether a saved copy is wanted after this error or, with none, in an outage."""
        if self.is_closed or slot.is_refused or slot.key in self._refused:
            return False
        # Once an entry has expired, another process may still have saved a later answer.
        has_entry = slot.loaded and self.may_serve(slot.loaded.source, error)
        if has_entry and self.state(slot, now) is not State.EXPIRED:
            return False
        return self.may_serve("backup", error)  # An error that bars the backup bars both copies.

    def is_final_refusal(self, slot: Slot, error: Exception, now: float) -> bool:
        """Return whether an error refuses the judge, and no longer counts as an outage."""
        refused_since = now if slot.refused_since is None else slot.refused_since
        return is_judge_refusal(error) and now >= refused_since + self._refusal_grace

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
        is_catching_up = not waiter.first_request and self._servable(waiter.slot, now)
        if is_catching_up:
            return min(waiter.deadline, waiter.slot.catch_up_until) - now
        return waiter.deadline - now

    def take_outbox(self) -> Outbox:
        return self._outbox.take()

    # What callers do

    def get(
        self,
        key: Key,
        job: Job,
        runner: Runner,
        now: float,
        *,
        watch: bool = False,
        refresh: bool = False,
        deadline: float = math.inf,
        validating: Slot | None = None,
    ) -> Answer | Waiter:
        """Return what to serve, the error to raise, or a waiter whose answer is still to come."""
        if self.is_closed:
            return JudgeError("the cache has been closed")
        slot = self._slots.use(key) or self._slots.add(key, job)
        slot.job = job
        if watch and not slot.is_watched:
            slot.is_watched = self.is_watching = True
            self._refile(slot)
            self._timetable.schedule(slot)

        waiter = Waiter(slot, runner, deadline, validating)
        if refresh and self._may_ask_soon(slot, now):
            waiter.first_request = self._lanes.next_number
            self._pace_refresh(slot)
            return self._wait_for(waiter, now)
        entry = self._servable(slot, now)
        if entry is None:
            if slot.error and (slot.is_refusal_unreported or now < slot.retry_after):
                slot.is_refusal_unreported = False
                return slot.error
            return self._wait_for(waiter, now)
        if not entry.stale or now < slot.backoff_until:
            return entry
        if slot.missed_refresh:
            return self._wait_for(waiter, now)
        self._lanes.enqueue(slot)
        return entry

    def leave(self, waiter: Waiter) -> None:
        """Forget a caller who has stopped waiting. Its lookup goes on, as background work."""
        slot = waiter.slot
        if waiter in slot.waiters:
            slot.waiters.remove(waiter)
            self._lanes.enqueue(slot)
            self._refile(slot)

    def time_out(
        self, waiter: Waiter, stand_in: Loaded | None, now: float, cause: str = ""
    ) -> None:
        """Answer a caller whose time is up: with an entry if there is one, or else with an error.

        `stand_in` is a saved copy for this key, if there is one. `cause` is added to the error.
        """
        slot = waiter.slot
        if waiter not in slot.waiters:
            return
        entry = self._servable(slot, now)
        if entry is None and now < waiter.deadline:
            return  # The entry has expired meanwhile, so the caller waits on for the server.
        limit = "total_timeout" if now >= waiter.deadline else "the time that a caller waits"
        text = f"judge {slot.judge_id} was not loaded within {limit}"
        error = JudgeTimeoutError(f"{text}: {cause}" if cause else text)
        slot.error = error
        if entry:
            self._stop_waiting_for_inherited()
        if entry or (stand_in and self._takes(slot, stand_in, error, now)):
            # This backs off, which keeps a server that hangs from slowing every later call too.
            self._take_failure(slot, error, stand_in, now)
        if waiter in slot.waiters:  # Any others came later, and still have time.
            self._outbox.answers.append((waiter, self._servable(slot, now) or error))
            self.leave(waiter)

    def close(self) -> None:
        self.is_closed = True
        self.is_watching = False
        self.changes.clear()
        self._outbox.abandoned += self._lanes.running
        self._lanes.clear()
        self._timetable.clear()
        for slot in self._slots:
            self._answer_waiters(slot, JudgeError("the cache has been closed"), math.inf)

    # What runners do

    def tick(self, runner: Runner, now: float) -> None:
        """Queue the lookups that the passing of time has made necessary."""
        self.freezes.heartbeat(runner, now)
        self.freezes.overtake_stalled_requests(runner, now)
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
        stand_in: Loaded | None,
        now: float,
    ) -> None:
        """Take in the result of a request, unless one that started later has ended already.

        `stand_in` is a saved copy for this key, if there is one.
        """
        slot = request.slot
        if request.was_interrupted and is_unanswered(result):
            self.freezes.lose(request, now)  # The freeze may be why no answer came.
            return
        was_running = self._lanes.end(request)
        if not was_running or request.number < slot.last_result:
            return
        slot.last_result = request.number
        # Keys with nothing to serve are left out, so that made-up ids cannot fill the memory.
        has_entry = slot.loaded or stand_in
        if has_entry and isinstance(result, Exception) and self.is_final_refusal(slot, result, now):
            self._refused.add(slot.key)
        if slot not in self._slots:
            return
        if isinstance(result, Exception):
            self._take_failure(slot, result, stand_in, now)
        else:
            self._take_entry(request, result, now)

    def after_fork(self, now: float) -> None:
        """Forget the parent's requests and callers. A child keeps only the entries."""
        self._lanes.clear()
        self._outbox.take()
        self.freezes.forget_runners()
        for slot in self._slots:
            slot.request = None
            if slot.waiters:
                slot.waiters = []
                self._refile(slot)
            if slot.error is None and self.state(slot, now) is State.STALE:
                slot.missed_refresh = True  # The parent may have lain idle for any length of time.
                self._inherited.append(slot)
            self._timetable.schedule(slot)

    def _stop_waiting_for_inherited(self) -> None:
        """Spare a child a wait for each further judge, once the server has let one run out."""
        for slot in self._inherited:
            slot.missed_refresh = False
        self._inherited = []

    # Serving

    def _servable(self, slot: Slot, now: float) -> CacheEntry | None:
        """Return the entry that `get` may serve now, with `stale` set as it should be."""
        state = self.state(slot, now)
        if slot.loaded is None or state not in (State.FRESH, State.STALE):
            return None
        entry = slot.loaded.entry
        return entry if state is State.FRESH else evolve(entry, stale=True)

    def _trouble_with(self, slot: Slot, now: float) -> Exception | None:
        """Return what makes a slot unhealthy, if anything."""
        if self.is_closed:
            return JudgeError("the cache has been closed")
        if slot.error or slot.loaded is None or slot.loaded.fetched_at is None:
            return slot.error
        is_overdue = now - slot.loaded.fetched_at > min(self._ttl + OVERDUE, self._max_stale)
        is_stuck = slot.request is not None and now - slot.request.started_at > STUCK
        if is_stuck or (slot.is_watched and is_overdue):
            return JudgeTimeoutError("its refresh is overdue: the server or validate may be stuck")
        return None

    def _may_ask_soon(self, slot: Slot, now: float) -> bool:
        """Return False while the server's `Retry-After` is too far off to wait for."""
        return slot.retry_after <= now + MIN_REFRESH_INTERVAL

    def _pace_refresh(self, slot: Slot) -> None:
        slot.queued_until = max(slot.last_started_at + MIN_REFRESH_INTERVAL, slot.retry_after)

    def _wait_for(self, waiter: Waiter, now: float) -> Answer | Waiter:
        """Add a waiter to its slot, and ask for a lookup."""
        slot = waiter.slot
        if waiter.validating and waiter.validating.holds_up(slot):
            reason = f"validate asked for judge {slot.judge_id}, which is waiting for that validate"
            entry = self._servable(slot, now)
            return evolve(entry, stale=True) if entry else JudgeError(reason)
        if waiter.validating:
            self._lanes.over_the_limit[slot] = None
        if not slot.waiters:
            # The wait grows, or a server that always takes longer would never be heard.
            slot.catch_up_until = now + _doubled(CATCH_UP_WAIT, slot.failures, MAX_CATCH_UP_WAIT)
        slot.waiters.append(waiter)
        self._refile(slot)
        self._lanes.enqueue(slot)
        return waiter

    def _answer_waiters(self, slot: Slot, answer: Answer, request_number: float) -> None:
        """Answer those waiters for whom the request with this number is recent enough."""
        ready = [each for each in slot.waiters if each.first_request <= request_number]
        self._outbox.answers += [(waiter, answer) for waiter in ready]
        slot.waiters = [each for each in slot.waiters if each.first_request > request_number]

    def _refile(self, slot: Slot) -> None:
        """Count the slot towards `max_entries`, and drop the lookup of any slot that it evicts."""
        if evicted := self._slots.refile(slot):
            self._lanes.dequeue(evicted)

    # Results

    def _take_entry(self, request: CacheRequest, loaded: Loaded, now: float) -> None:
        """Make an answer the slot's entry, and serve it to those who wait."""
        slot = request.slot
        # After a freeze, the answer may have lain in the socket for any length of time.
        fetched_at = request.started_at if request.was_interrupted else now
        self._replace_entry(slot, loaded._replace(fetched_at=fetched_at))
        self._refused.discard(slot.key)
        slot.forget_failures()
        if request.was_interrupted and self.state(slot, now) is not State.FRESH:
            self._refile(slot)
            self.freezes.miss_refresh(slot)  # The answer is too old to make up for the missed one.
        else:
            self._conclude(slot, loaded.entry, now)

    def _replace_entry(self, slot: Slot, loaded: Loaded) -> None:
        """Replace the slot's entry, and queue the change for `on_change`."""
        old, new = slot.last_entry, loaded.entry
        slot.loaded, slot.last_entry = loaded, new
        if old is None:
            return
        has_new_source = False
        if old.bundle and new.bundle and old.bundle.path != new.bundle.path:
            slot.previous_bundle = old.bundle
            has_new_source = old.bundle.path != loaded.same_source_in
        if self.reports_changes and (has_new_source or has_changed(old, new)):
            self.changes.append(JudgeChange(old, new, slot.job))

    def _take_failure(
        self, slot: Slot, error: Exception, stand_in: Loaded | None, now: float
    ) -> None:
        """Record an error, decide what is served from now on, and answer those who wait."""
        grace_ends = math.inf
        if is_judge_refusal(error):
            if slot.refused_since is None:
                slot.refused_since = now
            grace_ends = slot.refused_since + self._refusal_grace
        elif isinstance(error, InvalidResponseError):
            slot.refused_since = None  # It was a 200, however bad.
        is_final = now >= grace_ends or isinstance(error, InvalidInputError)
        # The refresh that may drop the entry comes when the grace ends, and no later.
        self._back_off(slot, error, now, math.inf if is_final else grace_ends)

        slot.is_refusal_unreported = is_final and not slot.waiters
        if is_final:
            if slot.loaded and not slot.is_refused:
                self._outbox.warn(slot, f"was refused, so its entry is dropped: {error}")
            slot.is_refused = True
        elif not slot.is_refused:
            self._bridge(slot, error, stand_in, now)
        self._conclude(slot, self._servable(slot, now) or error, now)

    def _bridge(self, slot: Slot, error: Exception, stand_in: Loaded | None, now: float) -> None:
        """Choose what to serve while lookups fail: the slot's entry, a saved copy, or nothing."""
        if slot.loaded and not self.may_serve(slot.loaded.source, error):
            slot.loaded = None
            self._outbox.warn(slot, f"loses its saved copy, as the API key was refused: {error}")
        if stand_in and self._takes(slot, stand_in, error, now):
            self._replace_entry(slot, stand_in)
            copy = stand_in.describe(now)
            self._outbox.warn(slot, f"is stale, and is served from {copy}: {error}")
        elif slot.loaded:
            self._outbox.warn(slot, f"is stale, as it could not be refreshed: {error}")

    def _takes(self, slot: Slot, stand_in: Loaded, error: Exception, now: float) -> bool:
        """Return whether a saved copy is to become the slot's entry after this error."""
        if not self.needs_stand_in(slot, now):
            return False
        return slot.is_behind(stand_in) and self.may_serve(stand_in.source, error)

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

    def _conclude(self, slot: Slot, answer: Answer, now: float) -> None:
        """End a refresh, good or bad: answer those who wait, and plan the next one."""
        slot.missed_refresh = False
        request_number = slot.last_result if self._may_ask_soon(slot, now) else math.inf
        self._answer_waiters(slot, answer, request_number)
        if slot.waiters:  # They called `refresh` after this lookup had begun.
            self._pace_refresh(slot)
            self._lanes.enqueue(slot)
        else:
            self._lanes.dequeue(slot)
        self._refile(slot)
        self._timetable.schedule(slot)


def _doubled(first: float, times: int, limit: float) -> float:
    """Return `first` doubled that many times, but at most `limit`."""
    return min(first * 2.0 ** min(times, 10), limit)
