"""What every command shares: safe output, signals and exit statuses."""

import io
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from .._errors import InvalidInputError, JudgeError, printable

# GitHub Actions and Azure Pipelines obey a line that starts with `::`, or that has `##[`.
_CI_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#(?:vso)?\[)")


def show(lines: Iterable[str], file: TextIO | None = None) -> None:
    """Print other people's text as text. The escapes are JSON's, so JSON stays what it is."""
    for line in lines:
        print(_CI_COMMAND.sub(_escape_last_character, printable(line)), file=file)


def _escape_last_character(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}"


def warn(text: str) -> None:
    show([f"warning: {text}"], sys.stderr)


def run(command: Callable[[], int]) -> int:
    """Run a command and return its exit status. An error becomes a line, and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _sigterm_unwinds(), _warnings_on_stderr():
            status = command()
        print(end="", flush=True)
        return status
    except (JudgeError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            _show_error(error)
        _drop_unwritable_output()
        return 2
    except KeyboardInterrupt:
        return 130


def _show_error(error: Exception) -> None:
    # An `InvalidInputError` may bring further lines, such as a list of edited files.
    first, *more = error.args if isinstance(error, InvalidInputError) else [error]
    show([f"error: {first}", *more], sys.stderr)


@contextmanager
def _sigterm_unwinds() -> Iterator[None]:
    """Make SIGTERM run the `finally` blocks, as Ctrl-C does, so that no scratch folder stays."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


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
