"""The commands and their flags."""

import argparse
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .. import _api, _version
from .._about import __version__
from ..models import DecodeError
from . import vendor
from .check import check
from .diff import diff
from .get import bundle, get
from .parsing import add_gateway_flags, parse_command
from .pull import pull
from .server import OPTION_PREFIX

_VERSIONS = f"{', '.join(_version.NAMES)}, or a number such as 2.10"
_EPILOG = (
    "Credentials come from JUDGMENT_API_KEY and JUDGMENT_ORG_ID. "
    "Exit status: 0 fine, 1 a difference, 2 could not run."
)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    top = argparse.ArgumentParser(
        prog="judge-client",
        description="Read judges from the Judgment Labs API. Unofficial.",
        epilog=_EPILOG,
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(required=True)

    def command(run: Callable[[Any], int], text: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(run.__name__, help=text, description=text, epilog=_EPILOG)
        parser.set_defaults(run=run)
        return parser

    _add_get(command(get, "show one version of a judge"))
    _add_bundle(command(bundle, "download and extract a Code judge's source"))
    _add_diff(command(diff, "compare two versions; exit 1 if their content differs"))
    _add_pull(command(pull, "save judges in a folder, to commit them"))
    _add_check(command(check, "exit 1 if the server's judges differ from a pulled folder's"))
    vendor.add_arguments(command(vendor.vendor, "copy the client into another repository"))
    command(vendor.verify, "exit 1 if this vendored copy has been edited")

    return parse_command(top, commands.choices, argv)


def _add_get(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judge_id", metavar="JUDGE_ID")
    _add_version(parser)
    parser.add_argument("--json", action="store_true", help="print the response itself")
    parser.add_argument("--include-code-url", action="store_true", help="ask for the bundle's URL")
    parser.add_argument("--show-secrets", action="store_true", help="do not mask secrets")
    _add_server_flags(parser)


def _add_bundle(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judge_id", metavar="JUDGE_ID")
    parser.add_argument(
        "destination", metavar="DESTINATION", type=Path, help="a new or an empty folder"
    )
    _add_version(parser)
    parser.add_argument("--exist-ok", action="store_true", help="accept one that holds this bundle")
    _add_server_flags(parser)


def _add_diff(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("judge_id", metavar="JUDGE_ID")
    for name, default in ("old", "production"), ("new", "latest"):
        text = f"{_VERSIONS}, or a saved file; default: {default}"
        parser.add_argument(name, metavar=name.upper(), nargs="?", default=default, help=text)
    parser.add_argument("--no-code", action="store_true", help="leave out a Code judge's source")
    parser.add_argument("--show-secrets", action="store_true", help="do not mask secrets")
    _add_server_flags(parser)


def _add_pull(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    parser.add_argument(
        "judge_ids", metavar="JUDGE_ID", nargs="*", default=[], help="default: those in FOLDER"
    )
    parser.add_argument(
        "--prune", action="store_true", help="remove the judges that the API says are gone"
    )
    parser.add_argument("--force", action="store_true", help="discard edits to pulled files")
    _add_server_flags(parser)


def _add_check(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    _add_server_flags(parser)


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    default = "the one that each judge was pulled with, or else production"
    parser.add_argument("--version", help=f"{_VERSIONS}; default: {default}")


def _add_version(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", default="latest", help=f"{_VERSIONS}; default: latest")


def _add_server_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `Server` reads. Do it last, as the spec's flags give way to others."""
    add = parser.add_argument
    add("--project-id", metavar="ID", help="default: JUDGMENT_PROJECT_ID")
    add("--base-url", metavar="URL", help="default: JUDGMENT_API_URL or the vendor's")
    add("--timeout", type=float, default=30, help="seconds an attempt; default: 30")
    add("--max-retries", type=int, default=2, metavar="N", help="default: 2")
    add_gateway_flags(parser)
    add(
        "--no-strict",
        dest="strict",
        action="store_false",
        help="warn of a missing or wrongly typed field, and carry on",
    )
    for name in _api.Options.__annotations__:
        _add_flag_from_the_spec(parser, name, _api.KEYWORDS[name])


def _add_flag_from_the_spec(
    parser: argparse.ArgumentParser, name: str, keyword: _api.Keyword
) -> None:
    """Add the flag for a further body field or parameter."""
    text = keyword.description or f"sent as {keyword.name}"
    if keyword.deprecated:
        text = f"Deprecated. {text}"
    settings: dict[str, Any] = {
        "dest": OPTION_PREFIX + name,
        "default": argparse.SUPPRESS,
        "required": keyword.required,
        "help": text.replace("%", "%%"),
    }
    is_boolean = _takes(keyword, True) and not _takes(keyword, "")
    if is_boolean:
        settings["action"] = argparse.BooleanOptionalAction
    else:
        settings["type"] = partial(_value, keyword)
        settings["metavar"] = "VALUE"
    flag = "--" + name.strip("_").replace("_", "-")
    while True:
        try:
            parser.add_argument(flag, **settings)
            return
        except argparse.ArgumentError:  # The command has a flag of that name.
            flag += f"-{keyword.location}"


def _value(keyword: _api.Keyword, text: str) -> Any:
    """Return the text if the spec allows text, and otherwise the JSON that it spells."""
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
