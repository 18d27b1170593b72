"""Runs work on daemon threads, so that a stuck disk holds up neither a caller nor an exit.

An event loop's default executor would not do, since the host's own work can fill it.
"""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def start_thread(role: str, work: Callable[..., None], *args: Any) -> threading.Thread | None:
    """Start a daemon thread. Returns None if the process has run out of them, or is exiting."""
    thread = threading.Thread(target=work, args=args, name=f"judge-cache-{role}", daemon=True)
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


def in_thread(step: Callable[[], T]) -> Future[T]:
    """Run a step on a thread of its own, or here if no thread can be started."""
    future: Future[T] = _running_future()
    if start_thread("disk", _run, step, future) is None:
        _run(step, future)
    return future


class StepQueue(Generic[T]):
    """Runs steps in turn on one thread. It holds one step for each key, however slow they are."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, tuple[Callable[[], T], Future[T]]] = {}
        self._thread: threading.Thread | None = None

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def is_idle(self) -> bool:
        return self._thread is None

    def wait(self, seconds: float) -> bool:
        """Wait until every step has run. Returns False if that takes longer than `seconds`."""
        if thread := self._thread:
            thread.join(seconds)
        return self.is_idle

    def submit(self, key: Hashable, step: Callable[[], T]) -> Future[T]:
        """Queue a step. If one with its key is still waiting, take over its place and future."""
        with self._lock:
            future = self._waiting[key][1] if key in self._waiting else _running_future()
            self._waiting[key] = step, future
            if self._thread is None:
                self._thread = start_thread("disk", self._work)
        return future

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    return
                oldest = next(iter(self._waiting))
                step, future = self._waiting.pop(oldest)
            _run(step, future)


def _running_future() -> Future[Any]:
    """Return a future that a cancelled task cannot cancel, since its step goes on."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


def _run(step: Callable[[], T], future: Future[T]) -> None:
    try:
        future.set_result(step())
    except Exception as error:
        future.set_exception(error)
