"""What every command shares: safe output, signals and exit statuses."""

import io
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TextIO

from .._errors import InvalidInputError, JudgeError, printable

# What GitHub Actions and Azure Pipelines take for a command.
_CI_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#(?:vso)?\[)")


def show(lines: Iterable[str], file: TextIO | None = None) -> None:
    """Print other people's text as text. The escapes are JSON's, so JSON stays what it is."""
    for line in lines:
        safe = _CI_COMMAND.sub(lambda m: f"{m[1] or ''}\\u{ord(m[0][-1]):04x}", printable(line))
        print(safe, file=file)


def show_error(error: Exception) -> None:
    first, *more = error.args if isinstance(error, InvalidInputError) else [error]
    show([f"error: {first}", *more], sys.stderr)


def run(command: Callable[[], int]) -> int:
    """SIGTERM unwinds as Ctrl-C does, so that no scratch folder stays."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143)) if in_main_thread else None
    try:
        status = command()
        print(end="", flush=True)
        return status
    except (JudgeError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            show_error(error)
        _drop_unwritable_output()
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)


def _drop_unwritable_output() -> None:
    """Or Python would try again at exit, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
