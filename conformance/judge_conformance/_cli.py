"""The `judge-conformance` command. It imports lazily, so a base install can explain itself."""

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from . import _arguments
from ._errors import CannotRun, Interrupted
from ._text import printable


def _dispatch(args: argparse.Namespace) -> int:
    if args.command == "mock":
        from .mock._serve import serve

        return serve(args.port, args.data)
    if args.command == "validate":
        from ._validate import validate

        return validate(args.files, args.strict)
    if args.command == "spec-diff":
        from ._specdiff.command import spec_diff

        return spec_diff(args)
    from ._run import run

    return run(args)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Turn SIGINT and SIGTERM into an exception, so that reports get written."""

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


def main(argv: Sequence[str] | None = None) -> int:
    args = _arguments.parse(argv)
    return guarded(lambda: _dispatch(args), "mock" if args.command == "mock" else "conformance")


def guarded(command: Callable[[], int], extra: str = "dev") -> int:
    """Return the command's exit status. If it cannot run, say why in one line and return 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        if sys.stdout is None:
            raise CannotRun("standard output is closed")
        with _interruptible():
            return command()
    except ModuleNotFoundError as error:
        reason = (
            f"{error.name} is missing; install the {extra} extra. In a checkout: "
            f'pip install ".[{extra}]". Or: pip install "judge-client[{extra}] @ git+URL"'
        )
    except CannotRun as error:
        reason = str(error)
    except RecursionError:
        reason = "the input is nested too deeply"
    except OSError as error:
        reason = f"cannot write: {error.strerror or error}"
        with suppress(OSError):  # Or Python would try the same output again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Interrupted as interruption:
        return interruption.exit_status
    with suppress(OSError):
        print(printable(f"error: {reason}"), file=sys.stderr)
    return 2
