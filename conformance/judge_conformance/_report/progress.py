"""What is printed before and while a run sends."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._engine.run import Phase, Run

LINE_INTERVAL = 15.0
_BAR_INTERVAL = 0.2
_CLEAR = "\x1b[K"  # Erases the rest of the line.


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
    """Show a bar on a terminal, and elsewhere a line now and then, even during a slow request."""
    started = time.monotonic()
    done = threading.Event()
    is_terminal = sys.stdout.isatty()

    def report() -> None:
        with suppress(OSError):  # The summary will meet the same error, and report it.
            while not done.wait(_BAR_INTERVAL if is_terminal else LINE_INTERVAL):
                if not is_terminal:
                    print(_how_far(run, started), flush=True)
                elif run.phase is not Phase.PREFLIGHT:  # The announcement comes first.
                    filled = min(10 * run.sender.sent // run.planned_requests, 10)
                    print(f"{'━' * filled:10}{_how_far(run, started)}{_CLEAR}", end="\r")
            print(_CLEAR if is_terminal else "", end="")

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _how_far(run: Run, started: float) -> str:
    sender, now = run.sender, time.monotonic()
    total = max(run.planned_requests, sender.sent)
    pace = 1 / sender.rate if sender.rate else (now - started) / max(sender.sent, 1)
    left = _duration((total - sender.sent) * pace + max(sender.waiting_until - now, 0))
    return f"  {sender.sent} of about {total} requests, about {left} left ({run.phase.value})"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} minutes"
