"""The commands that `pull` and `check` tell a user to run."""

import argparse
import shlex
from collections.abc import Sequence

from .. import _inputs
from .._errors import InvalidInputError
from .._files import git, pull_record
from .._files.pull_record import UNRECORDED, PulledJudge, Record
from .server import OPTION_PREFIX


def pull_command(args: argparse.Namespace, *flags: str, ids: Sequence[str] = ()) -> str:
    """Return a command that pulls the folder, or these judges of it, from the same server."""
    command = ["judge-client", "pull", *flags, str(args.folder), *ids]
    server = {"--project-id": args.project_id, "--base-url": args.base_url, "--cert": args.cert}
    for flag, value in server.items():
        if value is not None:
            command += [flag, value]
    if not args.strict:
        command.append("--no-strict")
    # These may hold secrets, and so are not repeated.
    if args.header or any(name.startswith(OPTION_PREFIX) for name in vars(args)):
        return f"`{shlex.join(command)}` (with your other options)"
    return f"`{shlex.join(command)}`"


def version_flags(args: argparse.Namespace) -> list[str]:
    return [] if args.version is None else ["--version", args.version]


def read_record(args: argparse.Namespace) -> Record:
    """Return the folder's record. If git could not merge it, raise with the commands that do."""
    try:
        return pull_record.read(args.folder)
    except pull_record.DamagedRecordError:
        sides = [git.side_of_conflict(args.folder, pull_record.NAME, stage) for stage in (1, 2, 3)]
        if not all(sides[1:]):  # No merge is under way. A new folder has no common ancestor.
            raise
    path = args.folder / pull_record.NAME
    base, head, other = (pull_record.parse(side, path) if side else {} for side in sides)
    raise InvalidInputError(
        f"{str(path)!r} has a merge conflict. Nothing was written. These commands undo the other "
        "side's pull and make it again; then stage the folder, and go on with the merge or rebase:",
        *(f"  {command}" for command in _commands_to_merge(args, base, head, other)),
    )


def _commands_to_merge(
    args: argparse.Namespace, base: Record, head: Record, other: Record
) -> list[str]:
    """Return the commands that bring the other side's judges and versions into HEAD's folder.

    They name only the files that the other side's pull has changed. git starts no merge while one
    of those has an uncommitted edit, so none is lost.
    """
    changed_files = {pull_record.NAME}
    ids_by_version: dict[str, list[str]] = {}
    for judge_id, judge in other.items():
        before = base.get(judge_id)
        if judge == before or not _inputs.is_judge_id(judge_id):
            continue
        changed_files |= _changed_files(judge_id, before or UNRECORDED, judge)
        keeps_its_version = before is not None and before.version == judge.version
        version = head.get(judge_id, judge).version if keeps_its_version else judge.version
        ids_by_version.setdefault(version, []).append(judge_id)

    in_head = changed_files & git.committed_files(args.folder)
    commands = [_git_command(args, "checkout", "HEAD", "--", *sorted(in_head))]
    if added := changed_files - in_head:
        commands.append(_git_command(args, "rm", "-fq", "--ignore-unmatch", "--", *sorted(added)))
    for version, judge_ids in ids_by_version.items():
        commands.append(pull_command(args, "--version", version, ids=judge_ids))
    return commands


def _changed_files(judge_id: str, old: PulledJudge, new: PulledJudge) -> set[str]:
    """Return the files that a pull has written or removed. Without a digest, any may have been."""
    changed = set()
    for name in old.files | new.files:
        # A record is only a text file, and must not lead a command to any other path.
        if not name.lower().startswith(judge_id) or ".." in name.split("/"):
            continue
        digest = new.files.get(name)
        if digest is None or digest != old.files.get(name):
            changed.add(name)
    return changed


def _git_command(args: argparse.Namespace, *words: str) -> str:
    return f"`{shlex.join(['git', '-C', str(args.folder), '--literal-pathspecs', *words])}`"
