"""What is printed before and while a run sends."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .._engine.run import Run

LINE_INTERVAL = 15.0
_BAR_INTERVAL = 0.2


def announcement(run: Run) -> str:
    """Say what the run is about to send, so that a user can stop it in time."""
    where = run.target.base_url if run.target.proxies else "the built-in mock"
    kind = "quick" if run.settings.quick else "full"
    pace = "with no limit on the rate"
    if rate := run.sender.rate:
        pace = f"at {rate:g} a second, in up to {_duration(run.planned_requests / rate)}"
    lines = [
        f"Testing {where}: {len(run.target.judge_ids)} judge(s), seed {run.settings.seed}",
        f"A {kind} run: at most about {run.planned_requests} requests {pace}",
    ]
    if run.settings.wrong_credentials:
        lines.append("Some may carry wrong credentials (--skip auth sends none)")
    return "\n".join(lines)


@contextmanager
def progress(run: Run) -> Iterator[None]:
    """Show a bar on a terminal, and elsewhere a line now and then."""
    started = time.monotonic()

    def total() -> int:
        return max(run.planned_requests, run.sender.sent)

    def time_left() -> str:
        sender, now = run.sender, time.monotonic()
        measured_pace = (now - started) / max(sender.sent, 1)
        seconds_per_request = 1 / sender.rate if sender.rate else measured_pace
        retry_wait = max(sender.waiting_until - now, 0)
        seconds = (total() - sender.sent) * seconds_per_request + retry_wait
        return f"about {_duration(seconds)} left ({run.phase.value})"

    def print_line() -> None:
        print(f"  {run.sender.sent} of about {total()} requests, {time_left()}", flush=True)

    if not sys.stdout.isatty():
        with _every(LINE_INTERVAL, print_line):
            yield
        return

    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = BarColumn(), MofNCompleteColumn(), "requests, {task.description}"
    with Progress(*columns, transient=True) as bar:
        task = bar.add_task("starting", total=total())

        def update() -> None:
            bar.update(task, completed=run.sender.sent, total=total(), description=time_left())

        with _every(_BAR_INTERVAL, update):
            yield


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Repeat an action in a thread, so that it also happens during a slow request or a wait."""
    done = threading.Event()

    def repeat() -> None:
        with suppress(OSError):  # The summary will meet the same error, and report it.
            while not done.wait(seconds):
                action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} minutes"
