"""The `diff` command."""

import argparse
import sys
from pathlib import Path

from .. import _content, _version
from .._errors import BundleError, InvalidInputError
from .._files import pulled
from .._files.pulled import Snapshot
from ..models import CodeJudge
from .changes import describe_changes, title
from .parsing import QUOTE_HEADERS
from .running import show
from .server import Server


def diff(args: argparse.Namespace) -> int:
    try:
        old_file, new_file = _read_if_a_file(args.old), _read_if_a_file(args.new)
    except InvalidInputError:
        if any(" " not in header for header in args.header):
            # The word may be the rest of a header, and so a secret.
            raise InvalidInputError(f"OLD or NEW cannot be read; {QUOTE_HEADERS}") from None
        raise
    if old_file and new_file:  # Two files need no server, and so no credentials.
        old, new = old_file, new_file
    else:
        old, new = _fetch_the_rest(args, old_file, new_file)

    if args.no_code or not (old.source and new.source):
        if not args.no_code and _are_code_judges(old, new) and (old_file or new_file):
            show(["note: the source is not compared, as none lies beside the file"], sys.stderr)
        old, new = Snapshot(old.response), Snapshot(new.response)

    lines = describe_changes(old, new, args.show_secrets)
    show([title(old.response, new.response)])
    show(lines or ["No difference in content."])
    return 1 if lines else 0


def _read_if_a_file(argument: str) -> Snapshot | None:
    """Read the saved response that an argument names. Returns None if it names a version."""
    try:
        _version.to_wire(argument)
        return None
    except InvalidInputError:
        if not argument.lower().endswith(".json") and not Path(argument).exists():
            raise
    return pulled.read_snapshot(Path(argument), with_source=True)


def _fetch_the_rest(
    args: argparse.Namespace, old_file: Snapshot | None, new_file: Snapshot | None
) -> tuple[Snapshot, Snapshot]:
    """Fetch each side that is no file, with its source if there is anything to compare it with."""
    with Server(args) as server:
        old = old_file or server.fetch(args.judge_id, args.old)
        new = new_file or server.fetch(args.judge_id, args.new)
        if args.no_code or not _are_code_judges(old, new):
            return old, new
        if file := old_file or new_file:
            needs_source = file.source is not None
        else:
            needs_source = not _content.is_same_version(old.response, new.response)
        if needs_source:
            old = _with_source(server, args.judge_id, old)
            new = _with_source(server, args.judge_id, new)
        return old, new


def _with_source(server: Server, judge_id: str, snapshot: Snapshot) -> Snapshot:
    if snapshot.source:
        return snapshot
    try:
        fetched = server.fetch_with_source(judge_id, _version.Version.of(snapshot.response))
    except BundleError as error:
        raise BundleError(f"{error}; --no-code compares all but the source") from None
    return Snapshot(snapshot.response, fetched.source)


def _are_code_judges(old: Snapshot, new: Snapshot) -> bool:
    return isinstance(old.response.judge, CodeJudge) and isinstance(new.response.judge, CodeJudge)
