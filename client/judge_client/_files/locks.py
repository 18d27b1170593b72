"""Keeps other processes, and signals, away from work on a folder. Windows has neither guard."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import _clock

if sys.platform != "win32":
    import fcntl

MAX_LOCK_WAIT = 120

Checkpoint = Callable[[], None]
"""Is called between the steps of long work, and stops that work by raising."""


def carry_on() -> None:
    """The checkpoint that never stops anything."""


@contextmanager
def locked(
    path: Path, checkpoint: Checkpoint = carry_on, *, wait: float = MAX_LOCK_WAIT
) -> Iterator[bool]:
    """Lock a folder or a file, or raise `TimeoutError` after `wait` seconds.

    Gives False if the path has no lock, or if it is taken and `wait` is 0.
    """
    if sys.platform == "win32" or not os.access(path, os.R_OK):
        yield False
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield _acquire(descriptor, path, checkpoint, wait)
    finally:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A child forked meanwhile would keep it held.
        os.close(descriptor)


def share(descriptor: int) -> None:
    """Take a lock that others may share, and that `locked` respects, until the file is closed."""
    if sys.platform != "win32":
        with suppress(OSError):  # On a file system with no locks, `locked` gives False as well.
            fcntl.flock(descriptor, fcntl.LOCK_SH)


def _acquire(descriptor: int, path: Path, checkpoint: Checkpoint, wait: float) -> bool:
    give_up = _clock.now() + wait
    while not wait or _clock.now() < give_up:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if not wait:
                return False
            checkpoint()
            time.sleep(0.01)
        except OSError:  # This file system has no locks.
            return False
    raise TimeoutError(0, "another process keeps the folder locked", str(path))


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off Ctrl-C and the like until the block ends."""
    if sys.platform == "win32":
        yield
        return
    held = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, held)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
