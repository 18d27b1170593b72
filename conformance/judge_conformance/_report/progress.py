"""What is printed before and while a run sends."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .._engine.estimate import Estimate
from .._engine.run import Run

LINE_INTERVAL = 15.0
_BAR_INTERVAL = 0.2


def announcement(run: Run, estimate: Estimate, where: str) -> str:
    requests, wrong = estimate
    rate, settings = run.sender.rate, run.settings
    pace = "with no limit on the rate, in well under a minute"
    if rate:
        pace = f"at {rate:g} a second, in about {_duration(requests / rate)}"
    lines = [
        f"Testing {where}: {len(run.target.judge_ids)} judge(s), seed {settings.seed}",
        f"A {'quick' if settings.quick else 'full'} run: about {requests} requests {pace}",
        f"{wrong} requests carry wrong credentials"
        + (" (--skip auth sends none)" if wrong else ""),
    ]
    return "\n".join(lines)


@contextmanager
def progress(run: Run, estimate: Estimate) -> Iterator[None]:
    """Show a bar on a terminal, and elsewhere a line now and then."""
    started = time.monotonic()

    def total() -> int:
        return max(run.planned_requests or estimate.requests, run.sender.sent)

    def time_left() -> str:
        sent, now = run.sender.sent, time.monotonic()
        each = 1 / run.sender.rate if run.sender.rate else (now - started) / max(sent, 1)
        waiting = max(run.sender.waiting_until - now, 0)
        return f"about {_duration((total() - sent) * each + waiting)} left ({run.phase.value})"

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
    """Act from a thread, so that a slow request or a long wait is not silent."""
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
