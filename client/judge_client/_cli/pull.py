"""The `pull` command, which keeps judges in a folder that is committed."""

import argparse
from collections.abc import Collection
from functools import partial
from pathlib import Path

from .. import _inputs
from .._errors import InvalidInputError, JudgeError
from .._files import folders, git, pulled, pulling
from .._files.pulled import Snapshot
from .._version import Version
from ..models import LookupResponse
from .running import show, warn
from .server import Server
from .summary import version_of


def pull(args: argparse.Namespace) -> int:
    folder = Path(args.folder).resolve()
    named_ids = [_inputs.judge_id(text).lower() for text in args.judge_ids]
    with folders.steady(folder):  # A killed pull may have moved some of the files away.
        saved_ids = list(pulled.saved_files(folder))
    judge_ids = list(dict.fromkeys(named_ids or saved_ids))
    if not judge_ids:
        raise InvalidInputError(f"{str(args.folder)!r} holds no judges yet; name the ids to pull")

    with Server(args) as server:
        snapshots = _fetch_all(server, judge_ids, args.version, saved_ids)
        gone = [judge_id for judge_id in judge_ids if judge_id not in snapshots]
        _check_removal(gone, judge_ids, args.prune)
        result = pulling.write(folder, snapshots, gone, partial(_files_of_saved_version, server))

    for judge_id, snapshot in snapshots.items():
        judge = snapshot.response.judge.to_dict()
        state = "saved" if judge_id in result.changed else "unchanged"
        show([f"{judge_id}  {state:9}  {judge.get('name')} {version_of(judge)}"])
    for judge_id, name in result.removed.items():
        show([f"{judge_id}  {'removed':9}  {name}"])
    for warning in result.warnings + git.warnings(folder, result.written):
        warn(warning)
    return 0


def _fetch_all(
    server: Server, judge_ids: list[str], version: str, saved_ids: list[str]
) -> dict[str, Snapshot]:
    """Fetch the judges, leaving out the saved ones that are gone. Raises on any other failure."""
    snapshots = {}
    for judge_id in judge_ids:
        try:
            if snapshot := _fetch(server, judge_id, version, is_saved=judge_id in saved_ids):
                snapshots[judge_id] = snapshot
        except JudgeError as error:
            raise JudgeError(f"{judge_id}: {error}; nothing was written") from None
    return snapshots


def _fetch(server: Server, judge_id: str, version: str, is_saved: bool) -> Snapshot | None:
    """Fetch one judge. Returns None if it was saved before, and is gone."""
    try:
        return server.fetch_exactly(judge_id, version)
    except JudgeError as error:
        if not server.says_absent(error):
            raise
        if server.has_judge(judge_id):
            advice = f"pull asked for the version `{version}`, and --version names another"
            raise JudgeError(f"{error}; the judge exists, but {advice}") from None
        if not is_saved:
            raise
        return None


def _check_removal(gone: list[str], asked_for: list[str], prune: bool) -> None:
    """Raise unless the judges that are gone may be removed from the folder."""
    if len(gone) == len(asked_for) > 1:
        raise JudgeError(
            f"the API says that all {len(gone)} judges are gone, so check the project id. "
            "If they really are, give `pull --prune` one id at a time; nothing was written"
        )
    if gone and not prune:
        raise JudgeError(
            f"{', '.join(gone)}: gone from the server; `pull --prune` removes such judges "
            "and refreshes the rest; nothing was written"
        )


def _files_of_saved_version(server: Server, saved: LookupResponse) -> Collection[str]:
    try:
        return server.fetch_exactly(saved.judge.id, Version.of(saved)).source or ()
    except JudgeError as error:
        if error.retryable:
            raise
        return ()  # With no proof that a pull wrote them, the files are kept.
