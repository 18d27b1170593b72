"""The `judge-client` command."""

import argparse
import io
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from . import _api, _diff, _summary
from ._about import __version__
from ._client import JudgeClient
from ._errors import BundleError, JudgeError, printable
from ._version import Version, to_wire
from .models import CodeJudge

_VERSIONS = "latest, production, or a number such as 2.10"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="judge-client",
        description="Read judges from the Judgment Labs API. Unofficial.",
        epilog="Credentials come from JUDGMENT_API_KEY and JUDGMENT_ORG_ID. "
        "Exit status: 0 fine, 1 the versions differ, 2 could not run.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True)

    def command(run: Any, name: str, text: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text, epilog=parser.epilog)
        sub.set_defaults(run=run)
        sub.add_argument("judge_id", metavar="JUDGE_ID")
        sub.add_argument("--project-id", metavar="ID", help="default: JUDGMENT_PROJECT_ID")
        sub.add_argument(
            "--base-url", metavar="URL", help="default: JUDGMENT_API_URL or the vendor's"
        )
        sub.add_argument(
            "--timeout", type=float, default=30, help="seconds an attempt; default: 30"
        )
        sub.add_argument("--max-retries", type=int, default=2, metavar="N", help="default: 2")
        return sub

    get = command(_get, "get", "show one version of a judge")
    get.add_argument("--json", action="store_true", help="print the response itself")
    get.add_argument("--include-code-url", action="store_true", help="ask for the bundle's URL")
    bundle = command(_bundle, "bundle", "download and extract a Code judge's source")
    bundle.add_argument(
        "destination", metavar="DESTINATION", type=Path, help="a new or an empty folder"
    )
    diff = command(_compare, "diff", "compare two versions; exit 1 if their content differs")
    for name, default in ("old", "production"), ("new", "latest"):
        text = f"{_VERSIONS}; default: {default}"
        diff.add_argument(name, metavar=name.upper(), nargs="?", default=default, help=text)
    diff.add_argument("--no-code", action="store_true", help="leave out a Code judge's source")
    for sub in get, bundle:
        sub.add_argument("--version", default="latest", help=f"{_VERSIONS}; default: latest")
    for sub in get, diff:
        sub.add_argument("--show-secrets", action="store_true", help="do not mask secrets")
    return parser


def _get(client: JudgeClient, args: argparse.Namespace) -> int:
    result = client.get_judge(
        args.project_id, args.judge_id, version=args.version, include_code_url=args.include_code_url
    )
    document = _shown(result.to_dict(), args)
    if args.json:
        print(json.dumps(document, indent=2))
    else:
        _print(_summary.summary(document, type(result.judge).__name__))
    return 0


def _bundle(client: JudgeClient, args: argparse.Namespace) -> int:
    bundle = client.download_bundle(
        args.project_id, args.judge_id, args.destination, version=args.version
    )
    version = _summary.version_of(bundle.judge.to_dict())
    entrypoint = args.destination / bundle.entrypoint.relative_to(bundle.path)
    _print([f"Extracted {version} to {args.destination}", f"Entrypoint: {entrypoint}"])
    return 0


def _compare(client: JudgeClient, args: argparse.Namespace) -> int:
    ids = args.project_id, args.judge_id
    versions = [to_wire(version) for version in (args.old, args.new)]
    judges = [client.get_judge(*ids, version=version).judge for version in versions]
    contents = [_diff.content(judge) for judge in judges]
    lines = list(_diff.changes("", *contents, *(_shown(content, args) for content in contents)))
    if not args.no_code and all(isinstance(judge, CodeJudge) for judge in judges):
        lines += _compare_source(client, args, *map(Version.of, judges))
    title = " -> ".join(_summary.version_of(judge.to_dict()) for judge in judges)
    _print([f"{judges[1].name}: {title}", *(lines or ["No difference in content."])])
    return 1 if lines else 0


def _compare_source(
    client: JudgeClient, args: argparse.Namespace, old: Version, new: Version
) -> list[str]:
    """A Code judge's source can change while the response stays the same."""
    if old == new:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        folders = Path(scratch, "old"), Path(scratch, "new")
        for folder, version in zip(folders, (old, new), strict=True):
            try:
                client.download_bundle(args.project_id, args.judge_id, folder, version=version)
            except BundleError as error:
                raise BundleError(f"{error}; --no-code compares all but the source") from None
        return list(_diff.source_changes(*folders))


def _shown(document: dict[str, Any], args: argparse.Namespace) -> Any:
    return document if args.show_secrets else _api.masked(document)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with JudgeClient(
            base_url=args.base_url, timeout=args.timeout, max_retries=args.max_retries
        ) as client:
            status: int = args.run(client, args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (JudgeError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status
