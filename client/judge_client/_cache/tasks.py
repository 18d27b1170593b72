"""`AsyncJudgeCache`, which carries the policy out with asyncio tasks.

Each event loop that uses the cache has one supervisor. There is one task for each lookup in flight,
and one for `on_change`. Tasks clean up in callbacks and not in `finally` blocks. A task that is
cancelled before its first step never enters the block, and the collector may run such a block while
this thread holds the lock.
"""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self, Unpack
from uuid import UUID

from .. import _api
from .._async_client import AsyncJudgeClient
from .._http.async_connections import running_loop
from .._log import LOGGER
from .._lookup import Lookup, checked_lookup
from .._version import VersionLike
from .base import BaseCache, entry_or_raise, listed, raise_if_unavailable
from .loading import DiskWait, Step, Steps
from .policy import CATCH_UP_WAIT, JudgeChange
from .records import CacheEntry
from .slots import Answer, CacheRequest, Waiter


class _Supervisor(NamedTuple):
    task: asyncio.Task[None]
    wake: asyncio.Event


class AsyncJudgeCache(BaseCache[AsyncJudgeClient]):
    """`JudgeCache` for asyncio. `on_change` may be a coroutine function."""

    _client_type = AsyncJudgeClient
    _awaits_on_change = True

    async def get(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> CacheEntry:
        """See `JudgeCache.get`."""
        lookup = checked_lookup(project_id, judge_id, version, False, options)
        deadline = self._callers_deadline()
        entry = self._fresh_entry(lookup)
        if entry is None:
            (answer,) = await self._answers([lookup], deadline)
            entry = entry_or_raise(answer)
        if self._policy.changes:
            await self._wait_for_a_cancelled_change(deadline)
        return entry

    async def refresh(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> CacheEntry:
        """See `JudgeCache.refresh`."""
        lookup = checked_lookup(project_id, judge_id, version, False, options)
        (answer,) = await self._answers([lookup], self._callers_deadline(), refresh=True)
        return entry_or_raise(answer)

    async def watch(
        self,
        project_id: str | UUID | None,
        judge_ids: Iterable[str | UUID],
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> None:
        """See `JudgeCache.watch`. If this loop ends, the next one to use the cache takes over."""
        lookups = []
        for judge_id in listed(judge_ids):
            lookups.append(checked_lookup(project_id, judge_id, version, False, options))
        answers = await self._answers(lookups, self._callers_deadline(), watch=True)
        raise_if_unavailable(lookups, answers)

    async def aclose(self) -> None:
        """Stop refreshing, and finish writing the backup."""
        loop = running_loop()
        with self._lock():
            self._policy.close()
            tasks = [each.task for each in self._supervisors.values()]
            tasks += self._workers.values()
            if self._notifier:
                tasks.append(self._notifier)
        self._empty_outbox()
        # `on_change` itself may be what closes the cache.
        others = [task for task in tasks if task is not asyncio.current_task()]
        for task in others:
            _cancel_from_any_loop(task)
        here = [task for task in others if task.get_loop() is loop]
        await asyncio.gather(*here, return_exceptions=True)
        await self._run(self._loader.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    # Callers

    async def _answers(self, lookups: list[Lookup], deadline: float, **how: bool) -> list[Answer]:
        loop = running_loop()
        self._retire_stopped_loops()
        outcomes = self._ask(lookups, loop, deadline, **how)
        loop.call_soon(self._heartbeat, loop)  # It is sent only if the caller lets the loop turn.
        answers = []
        try:
            for each in outcomes:
                answers.append(await self._wait_for(each) if isinstance(each, Waiter) else each)
        except asyncio.CancelledError:
            self._leave(outcomes)
            raise
        return answers

    async def _wait_for(self, waiter: Waiter) -> Answer:
        answer = asyncio.wrap_future(waiter.answer)
        while not waiter.answer.done():
            seconds = self._seconds_to_wait(waiter)
            if seconds > 0:
                await asyncio.wait([answer], timeout=seconds)
            else:
                self._time_out(waiter)
        return waiter.answer.result()

    # Supervisors

    def _forget_workers(self) -> None:
        super()._forget_workers()
        self._supervisors: dict[asyncio.AbstractEventLoop, _Supervisor] = {}
        self._workers: dict[CacheRequest, asyncio.Task[None]] = {}
        self._notifier: asyncio.Task[None] | None = None
        self._cancelled_change: JudgeChange | None = None
        self._awaited_change: JudgeChange | None = None

    def _wake_supervisor(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # `status` may be called from anywhere.
            return
        if loop in self._supervisors:
            if self._policy.has_queued:
                self._supervisors[loop].wake.set()
        elif self._has_work():
            for closed in [each for each in self._supervisors if each.is_closed()]:
                del self._supervisors[closed]
                self._policy.freezes.retire(closed, self._now())
            wake = asyncio.Event()
            # Not `create_task`, which a host may have made eager. That would run under our lock.
            task = asyncio.Task(self._supervise(loop, wake))
            task.add_done_callback(self._supervisor_ended)
            self._supervisors[loop] = _Supervisor(task, wake)

    def _heartbeat(self, loop: asyncio.AbstractEventLoop) -> None:
        with self._lock():
            self._policy.freezes.heartbeat(loop, self._now())

    def _retire_stopped_loops(self) -> None:
        """Give up the lookups of loops that have stopped without cancelling their tasks."""
        with self._lock():
            for loop in self._supervisors:
                if not loop.is_running():
                    self._policy.freezes.retire(loop, self._now())

    async def _supervise(self, loop: asyncio.AbstractEventLoop, wake: asyncio.Event) -> None:
        while True:
            wake.clear()
            with self._lock():
                now = self._now()
                self._policy.tick(loop, now)
                while request := self._policy.start(loop, now):
                    self._start_worker(request, wake)
                self._start_notifier()
                delay = self._policy.seconds_until_tick(now)
                if delay is None:
                    self._supervisors.pop(loop, None)
            self._empty_outbox()
            if delay is None:
                return
            # On a busy loop this task takes three turns to wake, and three short pauses would add
            # up to a freeze. So the two turns in between send heartbeats as well.
            loop.call_soon(self._heartbeat, loop)
            timer = loop.call_later(delay, self._heartbeat, loop)
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await wake.wait()
            timer.cancel()

    def _supervisor_ended(self, task: asyncio.Task[None]) -> None:
        loop = task.get_loop()
        with self._lock():
            supervisor = self._supervisors.get(loop)
            was_cut_short = supervisor is not None and supervisor.task is task
            if was_cut_short:
                del self._supervisors[loop]
                self._policy.freezes.retire(loop, self._now())
        self._empty_outbox()

    # Workers

    def _start_worker(self, request: CacheRequest, wake: asyncio.Event) -> None:
        task = asyncio.Task(self._work(request), context=request.job.context.copy())
        task.add_done_callback(partial(self._worker_ended, request, wake))
        self._workers[request] = task

    def _worker_ended(self, request: CacheRequest, wake: asyncio.Event, task: object) -> None:
        with self._lock():
            self._workers.pop(request, None)
            # It has no effect once a result is recorded.
            self._policy.freezes.lose(request, self._now())
        wake.set()

    def _cancel(self, request: CacheRequest) -> None:
        with self._lock():
            task = self._workers.pop(request, None)
        if task is not None:
            _cancel_from_any_loop(task)

    async def _work(self, request: CacheRequest) -> None:
        await self._run(self._loader.carry_out(request))
        with self._lock():
            self._start_notifier()  # Before any caller is woken, as its loop may then end.
        self._empty_outbox()

    async def _run(self, steps: Steps[None]) -> None:
        """Wait for each step that the loader asks for."""
        with suppress(StopIteration):
            step = next(steps)
            while True:
                step = steps.send(await self._outcome_of(step))

    async def _outcome_of(self, step: Step[object]) -> object:
        try:
            if isinstance(step, DiskWait):
                async with asyncio.timeout(step.seconds):
                    return await asyncio.wrap_future(step.future)
            return await self._client._run(step)
        except Exception as error:
            return error

    # on_change

    def _start_notifier(self) -> None:
        notifier = self._notifier
        is_running = notifier and not notifier.done() and not notifier.get_loop().is_closed()
        if self._policy.changes and not is_running:
            change = self._policy.changes[0]
            if notifier is not None:  # It never got to its end, so its loop ended first.
                self._cancelled_change = change
            self._notifier = asyncio.Task(self._notify(), context=change.job.context.copy())

    async def _wait_for_a_cancelled_change(self, deadline: float) -> None:
        """Keep this loop going while `on_change` repeats a call that an earlier loop cut short.

        It waits once for each change, so that a slow `on_change` does not slow every job.
        """
        loop = running_loop()
        with self._lock():
            self._start_notifier()
            notifier = self._notifier
            if notifier is None or notifier.get_loop() is not loop:
                return
            is_on_change_itself = notifier is asyncio.current_task()
            if is_on_change_itself or self._cancelled_change is self._awaited_change:
                return
            self._awaited_change = self._cancelled_change
        await asyncio.wait([notifier], timeout=min(CATCH_UP_WAIT, deadline - self._now()))

    async def _notify(self) -> None:
        changes = self._policy.changes
        while True:
            with self._lock():
                if not changes:
                    self._notifier = None
                    return
                change = changes[0]  # It stays queued, in case this task is cancelled.
            await self._call_on_change(change)
            with self._lock():
                if changes:  # Closing the cache empties them.
                    changes.popleft()

    async def _call_on_change(self, change: JudgeChange) -> None:
        try:
            result = self._on_change(change.old, change.new) if self._on_change else None
            if isinstance(result, Awaitable):
                await result
        except (Exception, asyncio.CancelledError):
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            LOGGER.exception("on_change failed for judge %s", change.job.lookup.judge_id)


def _cancel_from_any_loop(task: asyncio.Task[None]) -> None:
    with suppress(RuntimeError):  # Its loop is closed, so it will never run again anyway.
        task.get_loop().call_soon_threadsafe(task.cancel)
