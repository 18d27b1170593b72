"""The `pull` command, which keeps judges in a folder that is committed."""

import argparse
from pathlib import Path

from .. import _inputs
from .._errors import InvalidInputError, JudgeError, StatusError
from .._files import git, pull_record, pulled, pulling
from .._files.pulled import Snapshot
from .advice import pull_command, version_flags
from .conflicts import read_record
from .pruning import require_prunable
from .running import show, warn
from .server import Server
from .summary import version_of


def pull(args: argparse.Namespace) -> int:
    """Save the named judges in the folder, or else refresh those that it has."""
    folder = Path(args.folder).resolve()
    named_ids = [_inputs.judge_id(text).lower() for text in args.judge_ids]
    with pulled.steady(folder):
        record = read_record(args)
        saved = pulled.judges_in(folder, record)
    judge_ids = list(dict.fromkeys(named_ids or saved))
    if not judge_ids:
        raise InvalidInputError(f"{str(args.folder)!r} holds no judges yet; name the ids to pull")

    with Server(args) as server:
        project_id = _inputs.project_id(server.project_id)
        fetched, gone = {}, {}
        for judge_id in judge_ids:
            recorded = pull_record.version_for(judge_id, record, None)
            version = pull_record.version_for(judge_id, record, args.version)
            try:
                answer = _fetch(args, server, judge_id, version, is_saved=judge_id in saved)
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}; nothing was written") from None
            if isinstance(answer, Snapshot):
                fetched[judge_id] = pulling.Fetched(project_id, version, answer, recorded)
            else:
                gone[judge_id] = answer
        if gone:
            require_prunable(gone, project_id, record, saved, server.absence_of)
        if gone and not args.prune:
            command = pull_command(args, "--prune", *version_flags(args), ids=named_ids)
            raise JudgeError(
                f"{', '.join(gone)}: gone from the server; {command} removes such judges "
                "and refreshes the rest; nothing was written"
            )
        result = pulling.write(folder, fetched, gone, server.fetch_saved, args.force)

    for judge_id, each in fetched.items():
        judge = each.snapshot.response.judge.to_dict()
        state = "saved" if judge_id in result.changed else "unchanged"
        show([f"{judge_id}  {state:9}  {judge.get('name')} {version_of(judge)}"])
    for judge_id, name in result.removed.items():
        show([f"{judge_id}  {'removed':9}  {name}"])
    for warning in result.warnings + git.warnings(folder, [*result.written, pull_record.NAME]):
        warn(warning)
    return 0


def _fetch(
    args: argparse.Namespace, server: Server, judge_id: str, version: str, is_saved: bool
) -> Snapshot | StatusError:
    """Fetch one judge. If it was saved before and seems to be gone, return the API's refusal."""
    try:
        return server.fetch_with_source(judge_id, version)
    except JudgeError as error:
        if not server.says_absent(error):
            raise
        absence = server.absence_of(judge_id)
        if absence is None:
            command = pull_command(args, "--version", "latest", ids=[judge_id])
            advice = f"pull asked for the version `{version}`; {command} follows its latest"
            raise JudgeError(f"{error}; the judge exists, but {advice}") from None
        if not is_saved:
            raise
        return absence
