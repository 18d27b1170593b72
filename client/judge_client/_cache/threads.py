"""`JudgeCache`, which carries the policy out with threads.

There is one supervisor, one worker for each lookup in flight, and one thread for `on_change`.
Others work on the disk. Each ends when it is idle, and none keeps the process from exiting.
"""

import threading
from collections.abc import Iterable
from concurrent import futures
from contextlib import suppress
from typing import Self, Unpack
from uuid import UUID

from .. import _api
from .._client import JudgeClient
from .._errors import JudgeError
from .._log import LOGGER
from .._lookup import Lookup, checked_lookup
from .._version import VersionLike
from .background import start_thread
from .base import BaseCache, entry_or_raise, listed, raise_if_unavailable
from .loading import DiskWait, Step, Steps
from .records import CacheEntry
from .slots import Answer, CacheRequest, Waiter
from .validation import call_plainly


class JudgeCache(BaseCache[JudgeClient]):
    """Keeps judges at hand, and through an outage. It serves any number of threads and forks."""

    _client_type = JudgeClient
    _awaits_on_change = False

    def get(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> CacheEntry:
        """Return the judge's entry, at once if there is one.

        The arguments are those of `JudgeClient.get_judge`, but `version` defaults to production.

        Raises:
            JudgeError: There is nothing to serve, and the lookup failed or was refused.
        """
        lookup = checked_lookup(project_id, judge_id, version, False, options)
        entry = self._fresh_entry(lookup)
        if entry is not None:
            return entry
        (answer,) = self._answers([lookup])
        return entry_or_raise(answer)

    def refresh(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> CacheEntry:
        """Wait for a lookup that begins after this call, and then answer as `get` does.

        The entry is `stale` if that lookup failed, or could not be made. The arguments and the
        errors are those of `get`. Callers share lookups, which are at least a second apart.
        """
        lookup = checked_lookup(project_id, judge_id, version, False, options)
        (answer,) = self._answers([lookup], refresh=True)
        return entry_or_raise(answer)

    def watch(
        self,
        project_id: str | UUID | None,
        judge_ids: Iterable[str | UUID],
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> None:
        """Load the judges side by side, and keep them fresh until the cache is closed.

        The arguments are those of `get`, with any number of ids.

        Raises:
            JudgeError: A judge can be served neither from the server nor from a saved copy.
        """
        lookups = []
        for judge_id in listed(judge_ids):
            lookups.append(checked_lookup(project_id, judge_id, version, False, options))
        raise_if_unavailable(lookups, self._answers(lookups, watch=True))

    def close(self) -> None:
        """Stop refreshing, and finish writing the backup. A request on the wire is ignored."""
        with self._lock():
            self._policy.close()
            self._stop.set()
            self._wake.set()
        self._empty_outbox()
        self._run(self._loader.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    # Callers

    def _answers(self, lookups: list[Lookup], **how: bool) -> list[Answer]:
        outcomes = self._ask(lookups, None, self._callers_deadline(), **how)
        try:
            return [self._wait_for(each) if isinstance(each, Waiter) else each for each in outcomes]
        except BaseException:
            self._leave(outcomes)
            raise

    def _wait_for(self, waiter: Waiter) -> Answer:
        while not waiter.answer.done():
            seconds = self._seconds_to_wait(waiter)
            if seconds <= 0:
                self._time_out(waiter)
                continue
            with self._lock():
                self._wake_supervisor()
                if self._supervisor is None and self._policy.has_queued:
                    raise JudgeError("cannot refresh: no thread can be started")
            futures.wait([waiter.answer], seconds)
        return waiter.answer.result()

    # The supervisor

    def _forget_workers(self) -> None:
        super()._forget_workers()
        self._supervisor: threading.Thread | None = None
        self._notifier: threading.Thread | None = None
        self._wake = threading.Event()
        self._stop = threading.Event()

    def _wake_supervisor(self) -> None:
        if _is_running(self._supervisor):
            if self._policy.has_queued:
                self._wake.set()
        elif self._has_work():
            self._supervisor = start_thread("supervisor", self._supervise)

    def _supervise(self) -> None:
        while True:
            self._wake.clear()
            with self._lock():
                if self._supervisor is not threading.current_thread():
                    return  # An interrupt hit the caller who was starting this thread.
                now = self._now()
                self._policy.tick(None, now)
                unstarted = []
                while request := self._policy.start(None, now):
                    if start_thread("worker", self._work, request) is None:
                        unstarted.append(request)
                if self._policy.changes and not _is_running(self._notifier):
                    self._notifier = start_thread("notifier", self._notify)
                delay = self._policy.seconds_until_tick(now)
                if delay is None:
                    self._supervisor = None
            for request in unstarted:
                error = JudgeError("cannot refresh: no thread can be started")
                self._run(self._loader.finish(request, error))
            self._empty_outbox()
            if delay is None:
                return
            self._wake.wait(delay)

    # Workers

    def _work(self, first: CacheRequest) -> None:
        """Make one request after another, for as long as the policy has any."""
        request: CacheRequest | None = first
        while request is not None:
            try:
                request.job.context.copy().run(self._run, self._loader.carry_out(request))
                self._empty_outbox()
            finally:
                with self._lock():
                    # It has no effect once a result is recorded.
                    self._policy.freezes.lose(request, self._now())
                self._wake.set()
            with self._lock():
                request = self._policy.start(None, self._now())

    def _run(self, steps: Steps[None]) -> None:
        """Wait for each step that the loader asks for."""
        with suppress(StopIteration):
            step = next(steps)
            while True:
                step = steps.send(self._outcome_of(step))

    def _outcome_of(self, step: Step[object]) -> object:
        try:
            if isinstance(step, DiskWait):
                return step.future.result(step.seconds)
            return self._client._run(step, self._stop)
        except Exception as error:
            return error

    # on_change

    def _notify(self) -> None:
        while self._on_change is not None:
            with self._lock():
                if not self._policy.changes:
                    self._notifier = None
                    return
                old, new, job = self._policy.changes.popleft()
            try:
                job.context.copy().run(call_plainly, self._on_change, old, new)
            except Exception:
                LOGGER.exception("on_change failed for judge %s", job.lookup.judge_id)


def _is_running(thread: threading.Thread | None) -> bool:
    return thread is not None and thread.is_alive()
