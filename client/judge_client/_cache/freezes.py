"""Notices the refreshes that a freeze, or the end of an event loop, has cut short.

A background refresh may never finish: its event loop ends, or a serverless host freezes the process
between two calls. To notice a freeze, each runner sends a heartbeat while there is work. A refresh
that a freeze or the end of a loop cuts short has been missed. The policy then has the next caller
wait briefly for a refresh of its own, which keeps the runner going.
"""

import math

from .._errors import JudgeTimeoutError
from .lanes import Lanes, Timetable
from .slots import CacheRequest, Outbox, Runner, Slot

HEARTBEAT = 0.1
FREEZE = 1.5
"""A longer silence is a freeze. Ordinary services pause for up to a second."""
TAKE_OVER = 0.3
"""A waiting caller stops relying on another loop's lookup once that loop is silent this long."""


class Freezes:
    def __init__(self, lanes: Lanes, timetable: Timetable, outbox: Outbox, ttl: float) -> None:
        self._lanes = lanes
        self._timetable = timetable
        self._outbox = outbox
        self._ttl = ttl
        self._last_heartbeat: dict[Runner, float] = {}

    def heartbeat(self, runner: Runner, now: float) -> None:
        """Note that the runner is getting on with its requests."""
        self.notice(runner, now)
        self._last_heartbeat[runner] = now

    def notice(self, runner: Runner, now: float) -> None:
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

    def overtake_stalled_requests(self, runner: Runner, now: float) -> None:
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

    def retire(self, runner: Runner, now: float) -> None:
        """Give up all the requests of a runner that has stopped, as when its event loop ends."""
        if self._last_heartbeat.pop(runner, None) is not None:
            self._lose_queued_refreshes(now)
        self._abandon(self._lanes.run_by(runner), now)

    def lose(self, request: CacheRequest, now: float) -> None:
        """End a request that will have no result, as when its task is cancelled."""
        is_current = request.slot.request is request
        was_running = self._lanes.end(request)
        if is_current and was_running:
            self._lose_refresh(request.slot, now)

    def miss_refresh(self, slot: Slot) -> None:
        """Make the slot's next caller wait. Try again now only if it is waited for or watched."""
        slot.missed_refresh = True
        if slot.waiters:
            self._lanes.enqueue(slot)
        else:
            self._lanes.dequeue(slot)
        self._timetable.schedule(slot)

    def forget_runners(self) -> None:
        self._last_heartbeat.clear()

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

    def _lose_queued_refreshes(self, now: float) -> None:
        for slot in list(self._lanes.background):
            self._lose_refresh(slot, now)

    def _lose_refresh(self, slot: Slot, now: float) -> None:
        """Count a refresh that came to nothing. From the second, a stale slot is unhealthy."""
        slot.lost_refreshes += 1
        if slot.lost_refreshes > 1 and slot.error is None and not slot.is_fresh(self._ttl, now):
            # Otherwise regular freezes would hide a server that never answers.
            slot.error = JudgeTimeoutError("freezes or ending event loops cut its refreshes short")
            self._outbox.warn(slot, f"is stale, as {slot.error}")
        self.miss_refresh(slot)
