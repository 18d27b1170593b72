"""The commands and their flags."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .. import _api, _version
from .._about import __version__
from ..models import DecodeError
from . import judges, vendor

_VERSIONS = f"{', '.join(_version.NAMES)}, or a number such as 2.10"
_EPILOG = (
    "Credentials come from JUDGMENT_API_KEY and JUDGMENT_ORG_ID. "
    "Exit status: 0 fine, 1 a difference, 2 could not run."
)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="judge-client",
        description="Read judges from the Judgment Labs API. Unofficial.",
        epilog=_EPILOG,
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(required=True)

    def command(run: Callable[[Any], int], text: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(run.__name__, help=text, description=text, epilog=_EPILOG)
        sub.set_defaults(run=run)
        return sub

    get = command(judges.get, "show one version of a judge")
    bundle = command(judges.bundle, "download and extract a Code judge's source")
    diff = command(judges.diff, "compare two versions; exit 1 if their content differs")
    pull = command(judges.pull, "save judges in a folder, to commit them")
    check = command(judges.check, "exit 1 if the server's judges differ from a pulled folder's")
    vendor.add_arguments(command(vendor.vendor, "copy the client into another repository"))
    command(vendor.verify, "exit 1 if this vendored copy has been edited")

    for sub in get, bundle, diff:
        sub.add_argument("judge_id", metavar="JUDGE_ID")
    for sub in pull, check:
        sub.add_argument("folder", metavar="FOLDER", type=Path)
    get.add_argument("--json", action="store_true", help="print the response itself")
    get.add_argument("--include-code-url", action="store_true", help="ask for the bundle's URL")
    bundle.add_argument(
        "destination", metavar="DESTINATION", type=Path, help="a new or an empty folder"
    )
    bundle.add_argument("--exist-ok", action="store_true", help="accept one that holds this bundle")
    for name, default in ("old", "production"), ("new", "latest"):
        text = f"{_VERSIONS}, or a saved file; default: {default}"
        diff.add_argument(name, metavar=name.upper(), nargs="?", default=default, help=text)
    diff.add_argument("--no-code", action="store_true", help="leave out a Code judge's source")
    pull.add_argument("judge_ids", metavar="JUDGE_ID", nargs="*", help="default: those in FOLDER")
    for sub in get, diff:
        sub.add_argument("--show-secrets", action="store_true", help="do not mask secrets")
    for sub, default in (
        (get, "latest"),
        (bundle, "latest"),
        (pull, "production"),
        (check, "production"),
    ):
        sub.add_argument("--version", default=default, help=f"{_VERSIONS}; default: {default}")
    for sub in get, bundle, diff, pull, check:
        _add_connection_flags(sub)
        _add_the_specs_flags(sub)
    return top


def _add_connection_flags(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--project-id", metavar="ID", help="default: JUDGMENT_PROJECT_ID")
    sub.add_argument("--base-url", metavar="URL", help="default: JUDGMENT_API_URL or the vendor's")
    sub.add_argument("--timeout", type=float, default=30, help="seconds an attempt; default: 30")
    sub.add_argument("--max-retries", type=int, default=2, metavar="N", help="default: 2")


def _add_the_specs_flags(sub: argparse.ArgumentParser) -> None:
    """One for each further body field or parameter. `judges.options` collects them."""
    for name in _api.Options.__annotations__:
        keyword = _api.KEYWORDS[name]
        text = "Deprecated. " * keyword.deprecated + (
            keyword.description or f"sent as {keyword.name}"
        )
        settings: dict[str, Any] = {"type": partial(_value, keyword), "metavar": "VALUE"}
        if _takes(keyword, True) and not _takes(keyword, ""):
            settings = {"action": argparse.BooleanOptionalAction}
        settings |= {"dest": f"option:{name}", "default": argparse.SUPPRESS}
        settings |= {"required": keyword.required, "help": text.replace("%", "%%")}
        flag = "--" + name.strip("_").replace("_", "-")
        try:
            sub.add_argument(flag, **settings)
        except argparse.ArgumentError:  # The command has a flag of that name.
            sub.add_argument(f"{flag}-{keyword.location}", **settings)


def _value(keyword: _api.Keyword, text: str) -> Any:
    """The text if the spec allows text, and otherwise the JSON that it spells."""
    if _takes(keyword, text):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise argparse.ArgumentTypeError('write it as JSON, such as 5 or ["a", "b"]') from None


def _takes(keyword: _api.Keyword, value: object) -> bool:
    try:
        keyword.decode(value)
    except DecodeError:
        return False
    return True
