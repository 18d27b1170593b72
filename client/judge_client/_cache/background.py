"""Runs work on daemon threads, so that a stuck disk holds up neither a caller nor an exit.

An event loop's default executor would not do, since the host's own work can fill it.
"""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")


def start_thread(role: str, work: Callable[..., None], *args: Any) -> threading.Thread | None:
    """Start a daemon thread. Returns None if the process has run out of them, or is exiting."""
    thread = threading.Thread(target=work, args=args, name=f"judge-cache-{role}", daemon=True)
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


class DiskQueue:
    """Runs work on a few threads, oldest first. At most one piece of work waits for each key."""

    def __init__(self, max_threads: int) -> None:
        self._max_threads = max_threads
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, tuple[Callable[[], Any], Future[Any]]] = {}
        self._threads = 0

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def is_idle(self) -> bool:
        return not self._threads and not self._waiting

    def submit(self, key: Hashable, work: Callable[[], T]) -> Future[T]:
        """Queue work. If some with its key is still waiting, take over its place and future."""
        with self._lock:
            future = self._waiting[key][1] if key in self._waiting else _running_future()
            self._waiting[key] = partial(copy_context().run, work), future
            if self._threads < self._max_threads and start_thread("disk", self._drain):
                self._threads += 1
        return future

    def run_here_if_threadless(self) -> None:
        """Run the waiting work on this thread, if no other could be started for it."""
        with self._lock:
            if self._threads:
                return
            self._threads += 1
        self._drain()

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._threads -= 1
                    return
                oldest = next(iter(self._waiting))
                work, future = self._waiting.pop(oldest)
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)


def _running_future() -> Future[Any]:
    """Return a future that a cancelled task cannot cancel, since its work goes on."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future
