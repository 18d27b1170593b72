"""The options of `judge-conformance`. It needs no extra, so `--help` works in a base install."""

import argparse
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from judge_client._cli.parsing import add_gateway_flags, parse_command

_EXIT_STATUSES = "Exit status: 0 fine, 1 a violation or a change, 2 could not run."


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    top = ArgumentParser(
        prog="judge-conformance",
        description="Contract tests and a mock for Judgment Labs' Get judge operation. Unofficial.",
        epilog=_EXIT_STATUSES,
    )
    commands = top.add_subparsers(dest="command", required=True)
    for name, text, add_arguments in (
        ("run", "test a server, or the built-in mock if no --base-url is given", _add_run),
        ("mock", "serve a stand-in for the service on 127.0.0.1", _add_mock),
        ("validate", "check saved responses against the spec, offline", _add_validate),
        ("spec-diff", "say what changed between two OpenAPI files", add_spec_diff),
    ):
        command = commands.add_parser(name, help=text, description=text, epilog=_EXIT_STATUSES)
        command.set_defaults(command=name)
        add_arguments(command)
    return parse_command(top, commands.choices, argv)


def _add_run(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the server").add_argument
    credentials = "credentials come from JUDGMENT_API_KEY and JUDGMENT_ORG_ID"
    add("--base-url", metavar="URL", help=credentials)
    add("--project-id", metavar="ID", help="default: JUDGMENT_PROJECT_ID")
    judges = "judges in that project; one of each type is best"
    add("--judge-id", dest="judge_ids", **_many("ID"), help=judges)
    forbidden = "real judges that these credentials must be refused"
    add("--forbidden", **_many("[ORG/]PROJECT/JUDGE"), help=forbidden)
    add_gateway_flags(parser)

    add = parser.add_argument_group("the rules").add_argument
    add("--quick", action="store_true", help="at most 70 requests for three judges")
    add("--strict", action="store_true", help="fail on assumed rules and undocumented fields too")
    add("--only", **_many("RULE"), help="rules to run: a name, a group or a glob")
    add("--skip", **_many("RULE"), help="rules to leave out")
    _add_accepting(parser)
    add("--list", action="store_true", help="print the rules and stop")
    add("--seed", metavar="N", type=int, default=0, help="for generated inputs; default: 0")
    examples = "for each rule that generates inputs; default: 20"
    add("--examples", metavar="N", type=int, default=20, help=examples)

    add = parser.add_argument_group("reports").add_argument
    add("--junit", metavar="FILE", type=Path, help="also write a JUnit XML report")
    add("--json", metavar="FILE", type=Path, help="also write a JSON report")
    add("--markdown", metavar="FILE", type=Path, help="also write a Markdown summary")

    add = parser.add_argument_group("limits").add_argument
    budget = "default: 1500, and 200 for each judge"
    add("--max-requests", metavar="N", type=int, help=budget)
    rate = "requests a second; default: 0.5, or no limit on loopback"
    add("--rate", metavar="N", type=float, help=rate)
    add("--timeout", metavar="SECONDS", type=float, default=10, help="default: 10")


def _add_mock(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", metavar="N", type=int, default=8765, help="0 picks one; default: 8765")
    data = "files from `judge-client get --json`, or folders from `judge-client pull`"
    add("--data", **_many("PATH"), type=Path, help=data)


def _add_validate(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument("--strict", action="store_true", help="fail on undocumented fields too")


def add_spec_diff(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", type=Path, nargs="?", help="default: the spec in this package")
    add("new", metavar="NEW", type=Path, help="YAML, or JSON if it is named .json")
    add("--fail-on", choices=("breaking", "any"), default="breaking", help="default: breaking")
    _add_accepting(parser)
    add("--format", choices=("text", "json", "markdown"), default="text", help="default: text")


def _add_accepting(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("accepting what is known").add_argument
    add("--accept", metavar="FILE", type=Path, help="pass over what this file lists")
    add("--renew", action="store_true", help="write what is found now to that file")


def _many(metavar: str) -> dict[str, Any]:
    """Return the settings of an option that takes several values, and may be repeated."""
    return {"metavar": metavar, "nargs": "+", "action": "extend", "default": []}
