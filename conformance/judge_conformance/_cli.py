"""The `judge-conformance` command. It imports lazily, so a base install can explain itself."""

import argparse
import io
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ._errors import CannotRun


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
        epilog="Exit status: 0 fine, 1 a violation, 2 could not run.",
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
    add("--junit", metavar="FILE", type=Path, help="also write a JUnit XML report")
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
        default=50,
        help="for each property; default: 50",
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
        "--data", metavar="FILE", type=Path, **many, help="responses from `judge-client get --json`"
    )

    add = command("validate", "check saved responses against the spec, offline")
    add("files", metavar="FILE", type=Path, nargs="+")
    add("--strict", action="store_true", help="fail on undocumented fields too")
    return parser


def _dispatch(args: argparse.Namespace) -> int:
    if args.command == "mock":
        from .mock._serve import serve

        return serve(args.port, args.data)
    if args.command == "validate":
        from ._validate import validate

        return validate(args.files, args.strict)
    from ._run import run

    return run(args)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        return _dispatch(args)
    except ModuleNotFoundError as error:
        problem = (
            f"{error.name} is missing; install the conformance extra. In a checkout: "
            'pip install ".[conformance]". Or: pip install "judge-client[conformance] @ git+URL"'
        )
    except CannotRun as error:
        problem = str(error)
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"error: {problem}", file=sys.stderr)
    return 2
