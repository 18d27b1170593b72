"""The `judge-conformance` command. It imports lazily, so a base install can explain itself."""

import argparse
import io
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ._errors import CannotRun, Interrupted
from ._text import printable


def _number(kind: Callable[[str], Any], low: float, high: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            limits = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {limits}")
        return kind(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="judge-conformance",
        description="Contract tests and a mock for Judgment Labs' Get judge operation. Unofficial.",
        epilog="Exit status: 0 fine, 1 a violation or a change, 2 could not run.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, text: str) -> Callable[..., object]:
        return commands.add_parser(
            name, help=text, description=text, epilog=parser.epilog
        ).add_argument

    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add = command("run", "test a server, or the built-in mock if no --base-url is given")
    add(
        "--base-url",
        metavar="URL",
        help="credentials come from JUDGMENT_API_KEY and JUDGMENT_ORG_ID",
    )
    add("--project-id", metavar="ID", help="default: JUDGMENT_PROJECT_ID")
    add("--judge-id", metavar="ID", **many, help="judges in that project; one of each type is best")
    add("--quick", action="store_true", help="at most 60 requests for three judges")
    add("--junit", metavar="FILE", type=Path, help="also write a JUnit XML report")
    add("--json", metavar="FILE", type=Path, help="also write a JSON report")
    add("--markdown", metavar="FILE", type=Path, help="also write a Markdown summary")
    add("--seed", metavar="N", type=int, default=0, help="for generated inputs; default: 0")
    add("--strict", action="store_true", help="fail on assumed rules and undocumented fields too")
    add("--only", metavar="RULE", **many, help="rules to run: a name, a group or a glob")
    add("--skip", metavar="RULE", **many, help="rules to leave out")
    add("--known-failure", metavar="RULE", **many, help="rules that must still fail")
    add("--list", action="store_true", help="print the rules and stop")
    add(
        "--examples",
        metavar="N",
        type=_number(int, 1),
        default=20,
        help="for each rule that generates inputs; default: 20",
    )
    add(
        "--max-requests",
        metavar="N",
        type=_number(int, 1),
        help="default: 1500, and 200 for each judge",
    )
    add(
        "--rate",
        metavar="N",
        type=_number(float, 0.01),
        help="requests a second; default: 0.5, or no limit on loopback",
    )
    add(
        "--timeout",
        metavar="SECONDS",
        type=_number(float, 0.01, 3600),
        default=10,
        help="default: 10",
    )

    add = command("mock", "serve a stand-in for the service on 127.0.0.1")
    add(
        "--port",
        metavar="N",
        type=_number(int, 0, 65535),
        default=8765,
        help="0 picks one; default: 8765",
    )
    add(
        "--data",
        metavar="PATH",
        type=Path,
        **many,
        help="files from `judge-client get --json`, or folders from `judge-client pull`",
    )

    add = command("validate", "check saved responses against the spec, offline")
    add("files", metavar="FILE", type=Path, nargs="+")
    add("--strict", action="store_true", help="fail on undocumented fields too")

    add_spec_diff_arguments(command("spec-diff", "say what changed between two OpenAPI files"))
    return parser


def add_spec_diff_arguments(add: Callable[..., object]) -> None:
    add("old", metavar="OLD", type=Path, nargs="?", help="default: the spec in this package")
    add("new", metavar="NEW", type=Path, help="YAML, or JSON if it is named .json")
    add("--fail-on", choices=("breaking", "any"), default="breaking", help="default: breaking")
    add("--accept", metavar="FILE", type=Path, help="a JSON report, whose changes do not count")
    add("--format", choices=("text", "json", "markdown"), default="text", help="default: text")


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
    args = _parser().parse_args(argv)
    return guarded(lambda: _dispatch(args), "mock" if args.command == "mock" else "conformance")


def guarded(command: Callable[[], int], extra: str = "dev") -> int:
    """The command's exit status, or 2 and one line for why it could not run."""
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
