"""The commands that keep judges in git: `pull` and `check`."""

import argparse
from collections.abc import Collection
from functools import partial
from pathlib import Path

from .. import _api, _content, _inputs
from .._errors import InvalidInputError, JudgeError, StatusError, is_refusal
from .._files import folders, git, pulled, pulling
from .._files.pulled import Snapshot
from .._version import Version
from ..models import LookupResponse
from .changes import describe_changes, title
from .running import show, warn
from .server import Server
from .summary import last_edit, version_of


def pull(args: argparse.Namespace) -> int:
    folder = Path(args.folder).resolve()
    judge_ids = _ids_to_pull(folder, args.judge_ids)
    if not judge_ids:
        raise InvalidInputError(f"{str(args.folder)!r} holds no judges yet; name the ids to pull")
    with Server(args) as server:
        snapshots = {each: _fetch_for_pull(server, each, args.version) for each in judge_ids}
        result = pulling.write(folder, snapshots, partial(_files_of_saved_version, server))
    for judge_id, snapshot in snapshots.items():
        judge = snapshot.response.judge.to_dict()
        state = "saved" if judge_id in result.changed else "unchanged"
        show([f"{judge_id}  {state:9}  {judge.get('name')} {version_of(judge)}"])
    for warning in result.warnings + git.ignore_warnings(folder, result.written):
        warn(warning)
    return 0


def _ids_to_pull(folder: Path, named: list[str]) -> list[str]:
    if named:
        return list(dict.fromkeys(_inputs.judge_id(text).lower() for text in named))
    with folders.steady(folder):  # A killed pull may have moved some of the files away.
        return list(pulled.saved_files(folder))


def _fetch_for_pull(server: Server, judge_id: str, version: str) -> Snapshot:
    try:
        return server.fetch_exactly(judge_id, version)
    except JudgeError as error:
        advice = ""
        if (
            is_refusal(error)
            and isinstance(error, StatusError)
            and error.status_code not in (401, 403)
        ):
            advice = f"; pull asked for the version `{version}`, and --version names another"
        raise JudgeError(f"{judge_id}: {error}{advice}; nothing was written") from None


def _files_of_saved_version(server: Server, saved: LookupResponse) -> Collection[str]:
    try:
        return server.fetch_exactly(saved.judge.id, Version.of(saved)).source or ()
    except JudgeError as error:
        if error.retryable:
            raise
        return ()  # With no proof that a pull wrote them, the files are kept.


def check(args: argparse.Namespace) -> int:
    snapshots = pulled.read_folder(args.folder, with_source=True)
    changed = 0
    with Server(args) as server:
        for judge_id, saved in snapshots.items():
            try:
                lines = _check_judge(server, judge_id, args.version, saved.masked())
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}") from None
            if lines:
                show([*lines, ""])
                changed += 1
    advice = "; `judge-client pull` accepts the changes" if changed else ""
    show([f"{changed} of {len(snapshots)} judges differ from {args.folder}{advice}"])
    return 1 if changed else 0


def _check_judge(server: Server, judge_id: str, version: str, saved: Snapshot) -> list[str]:
    """Describe how the server's judge differs from the saved one. Empty if it does not."""
    try:
        live = server.fetch_exactly(judge_id, version).masked()
    except StatusError as error:
        if not server.says_gone(error):
            raise
        return [
            f"{judge_id}  {saved.response.judge.to_dict().get('name')}: gone from the server",
            f"It has no such judge in this project, or no {version} version of it: {error}",
        ]
    lines = describe_changes(saved, live, show_secrets=False)
    lines += _broken_in_the_file_alone(saved.response, live.response)
    judge = live.response.judge
    if not lines and _content.number_of(saved.response.judge) == _content.number_of(judge):
        return []
    return [
        f"{judge_id}  {title(saved.response, live.response)}",
        f"Last edited {last_edit(judge.to_dict())}",
        *(lines or ["Another version, with the same content."]),
    ]


def _broken_in_the_file_alone(saved: LookupResponse, live: LookupResponse) -> list[str]:
    """Name the fields that a pull would mend, such as one that the spec has since required."""
    broken_on_the_server = {error.path for error in _api.broken_fields(live)}
    return [
        f"in the saved file, {error}"
        for error in _api.broken_fields(saved)
        if error.path not in broken_on_the_server
    ]
