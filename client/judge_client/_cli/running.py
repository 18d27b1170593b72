"""What every command shares, the suite's too: safe output, signals and exit statuses."""

import io
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from .._errors import InvalidInputError, JudgeError, printable

# GitHub Actions and Azure Pipelines obey a line that starts with `::`, or that has `##[`.
_CI_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#(?:vso)?\[)")


class Interrupted(KeyboardInterrupt):
    """SIGINT or SIGTERM has arrived."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.exit_status = 128 + number


def show(lines: Iterable[str], file: TextIO | None = None) -> None:
    """Print other people's text as text."""
    for line in lines:
        print(escape_ci_commands(printable(line)), file=file)


def escape_ci_commands(line: str) -> str:
    """Escape what a CI log would obey. The escapes are JSON's, so JSON stays what it is."""
    return _CI_COMMAND.sub(lambda match: f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}", line)


def warn(text: str) -> None:
    show([f"warning: {text}"], sys.stderr)


def run(command: Callable[[], int]) -> int:
    """Run a command and return its exit status. An error becomes a line, and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        with _interruptible(), _warnings_on_stderr():
            status = command()
        print(end="", flush=True)
        return status
    except (JudgeError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            with suppress(OSError):
                _show_error(error)
        _drop_unwritable_output()
        return 2
    except Interrupted as interruption:
        return interruption.exit_status


def _show_error(error: Exception) -> None:
    # An `InvalidInputError` may bring further lines, such as a list of edited files.
    first, *more = error.args if isinstance(error, InvalidInputError) else [error]
    show([f"error: {first}", *more], sys.stderr)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Turn SIGINT and SIGTERM into an exception, so that the command can clean up and report."""

    def interrupt(number: int, frame: object) -> None:
        raise Interrupted(number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class _WarningPrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


@contextmanager
def _warnings_on_stderr() -> Iterator[None]:
    logger = logging.getLogger("judge_client")
    handler = _WarningPrinter(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _drop_unwritable_output() -> None:
    """Otherwise Python would try to write it again at exit, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
