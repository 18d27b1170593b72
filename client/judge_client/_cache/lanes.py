"""Which lookups are in flight, and which are next."""

import heapq
import itertools
import math

from .slots import CacheRequest, Runner, Slot

MAX_LOOKUPS = 12
MAX_BACKGROUND_LOOKUPS = 6
"""The rest are kept free for callers who are waiting."""
WATCH_SHARE = 0.8
"""A watched key is refreshed after this share of `ttl`, so that it never turns stale."""
MIN_WATCH_INTERVAL = 0.25


class Lanes:
    """Two queues in front of a fixed number of lookups. The dictionaries are ordered sets."""

    def __init__(self) -> None:
        self.running: dict[CacheRequest, None] = {}
        self.urgent: dict[Slot, None] = {}
        """Slots that a caller is waiting for."""
        self.background: dict[Slot, None] = {}
        self.over_the_limit: dict[Slot, None] = {}
        """Urgent slots that a `validate` is waiting for. Its own lookup may fill the last place."""
        self.next_number = 1

    @property
    def has_queued(self) -> bool:
        return bool(self.urgent or self.background)

    @property
    def is_busy(self) -> bool:
        return bool(self.running) or self.has_queued

    def run_by(self, runner: Runner) -> list[CacheRequest]:
        return [request for request in self.running if request.runner is runner]

    def enqueue(self, slot: Slot) -> None:
        """Ask for a lookup, unless the slot has one in flight."""
        if slot.request is not None:
            return
        if slot.waiters:
            self.background.pop(slot, None)
            self.urgent[slot] = None
        else:
            self.urgent.pop(slot, None)
            self.background[slot] = None

    def dequeue(self, slot: Slot) -> None:
        for queue in self.urgent, self.background, self.over_the_limit:
            queue.pop(slot, None)

    def start(self, runner: Runner, now: float) -> CacheRequest | None:
        """Return the next request for this runner to make, if there is one and room for it."""
        slot = self._next_slot(runner, now)
        if slot is None:
            return None
        self.dequeue(slot)
        is_background = not slot.waiters
        slot.request = CacheRequest(self.next_number, slot, slot.job, runner, now, is_background)
        slot.last_started_at = now
        self.next_number += 1
        self.running[slot.request] = None
        return slot.request

    def end(self, request: CacheRequest) -> bool:
        """Free a request's place. Returns False if it had been given up already."""
        if request not in self.running:
            return False
        del self.running[request]
        if request.slot.request is request:
            request.slot.request = None
        return True

    def clear(self) -> None:
        for each in self.running, self.urgent, self.background, self.over_the_limit:
            each.clear()

    def _next_slot(self, runner: Runner, now: float) -> Slot | None:
        is_full = len(self.running) >= MAX_LOOKUPS
        for slot in self.over_the_limit if is_full else self.urgent:
            # A waiter's own loop is the one that is sure to keep running until the answer comes.
            if slot in self.urgent and now >= slot.queued_until and slot.has_waiter_on(runner):
                return slot
        in_background = sum(request.is_background for request in self.running)
        if is_full or in_background >= MAX_BACKGROUND_LOOKUPS:
            return None
        return next((slot for slot in self.background if now >= slot.queued_until), None)


class Timetable:
    """When each watched slot is next refreshed."""

    def __init__(self, ttl: float) -> None:
        self._interval = max(WATCH_SHARE * ttl, MIN_WATCH_INTERVAL)
        self._due_at: dict[Slot, float] = {}
        self._heap: list[tuple[float, int, Slot]] = []
        """The number only breaks ties. An item stays until its time, even if it was replaced."""
        self._tie_breakers = itertools.count()

    @property
    def next_due(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def schedule(self, slot: Slot) -> None:
        """Set the time of the slot's next refresh, if it is watched."""
        if not slot.is_watched:
            return
        due_at = slot.backoff_until
        if not slot.failures and slot.loaded and slot.loaded.fetched_at is not None:
            due_at = slot.loaded.fetched_at + self._interval
        self.set(slot, due_at)

    def set(self, slot: Slot, due_at: float) -> None:
        """Give the slot a time, in place of any that it had."""
        self._due_at[slot] = due_at
        heapq.heappush(self._heap, (due_at, next(self._tie_breakers), slot))

    def pop_due(self, now: float) -> list[Slot]:
        """Remove and return the slots whose time has come."""
        slots = []
        while self.next_due <= now:
            due_at, _, slot = heapq.heappop(self._heap)
            if self._due_at[slot] == due_at:
                slots.append(slot)
        return slots

    def clear(self) -> None:
        self._heap.clear()
