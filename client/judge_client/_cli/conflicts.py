"""Reads a folder's record, and advises the commands that mend a merge conflict in it."""

import argparse
import os
import re
import shlex
from itertools import count
from pathlib import Path

from .. import _inputs
from .._errors import InvalidInputError
from .._files import folders, git, pull_record
from .._files.pull_record import UNRECORDED, PulledJudge, Record
from .advice import pull_command

_CONFLICT_MARKER = re.compile(rb"[<|=>]{7}( .*)?")
# Where git may hold the incoming side of a file: in the index, or in what is being applied.
_INCOMING = ":3", ":0", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^", "stash"


def read_record(args: argparse.Namespace) -> Record:
    """Return the folder's record. If git could not merge it, raise with the commands that do."""
    try:
        return pull_record.read(args.folder)
    except pull_record.DamagedRecordError:
        sides = [git.file_in(stage, args.folder, pull_record.NAME) for stage in (":1", ":2", ":3")]
        if not all(sides[1:]):  # No merge is under way. A new folder has no common ancestor.
            raise
    path = args.folder / pull_record.NAME
    base, head, incoming = (pull_record.parse(side, path) if side else {} for side in sides)
    changed = {}
    for judge_id, judge in incoming.items():
        if judge != base.get(judge_id) and _inputs.is_judge_id(judge_id):
            changed[judge_id] = judge
    commands = _commands_to_undo(args, base, changed) + _commands_to_pull(args, base, head, changed)
    raise InvalidInputError(
        f"{str(path)!r} has a merge conflict. Nothing was written. These commands undo the "
        "incoming pull and make it again; then stage the folder, and let git go on:",
        *(f"  {command}" for command in commands),
    )


def _commands_to_undo(args: argparse.Namespace, base: Record, changed: Record) -> list[str]:
    """Return the commands that put each file which the incoming pull changed back as in HEAD."""
    digests: dict[str, str | None] = {}
    for judge_id, judge in changed.items():
        for name in _changed_files(judge_id, base.get(judge_id, UNRECORDED), judge):
            digests[name] = judge.files.get(name)

    commands = []
    for name in sorted(digests):
        if _may_hold_an_edit(args.folder, name, digests[name]):
            path = args.folder / name
            copy = shlex.join(["cp", "--", str(path), _unused_name(path)])
            commands.append(f"`{copy}` (this keeps an edit; move the copy when you are done)")

    names = {pull_record.NAME, *digests}
    in_head = names & git.committed_files(args.folder)
    commands.append(_git_command(args, "checkout", "HEAD", "--", *sorted(in_head)))
    if added := names - in_head:
        commands.append(_git_command(args, "rm", "-fq", "--ignore-unmatch", "--", *sorted(added)))
    return commands


def _commands_to_pull(
    args: argparse.Namespace, base: Record, head: Record, changed: Record
) -> list[str]:
    """Return the commands that bring the incoming judges and versions into HEAD's folder."""
    ids_by_version: dict[str, list[str]] = {}
    for_new_judges = []
    for judge_id, judge in changed.items():
        is_only_refreshed = judge_id in base and base[judge_id].version == judge.version
        if judge_id in head:
            version = head[judge_id].version if is_only_refreshed else judge.version
            ids_by_version.setdefault(version, []).append(judge_id)
        elif not is_only_refreshed:  # Otherwise HEAD has stopped following it.
            # A pull of its own, so that one which has since been deleted keeps no other out.
            command = pull_command(args, "--version", judge.version, ids=[judge_id])
            for_new_judges.append(f"{command} (skip it if that judge has been deleted)")
    pulls = [pull_command(args, "--version", each, ids=ids) for each, ids in ids_by_version.items()]
    return pulls + for_new_judges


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


def _may_hold_an_edit(folder: Path, name: str, pulled_digest: str | None) -> bool:
    """Return whether a file has a line that is neither in HEAD's history nor from a pull."""
    path = folder / name
    if not folders.is_plain_file(path):
        return False
    content = path.read_bytes()
    if pull_record.digest(name, content) == pulled_digest:
        return False

    known = [git.file_in("HEAD", folder, name), git.file_in(":1", folder, name)]
    for revision in _INCOMING:
        candidate = git.file_in(revision, folder, name)
        if pull_record.digest(name, candidate) == pulled_digest:
            known.append(candidate)
            break
    new_lines = set(content.splitlines()).difference(*(each.splitlines() for each in known))
    return not all(map(_CONFLICT_MARKER.fullmatch, new_lines))


def _unused_name(path: Path) -> str:
    names = (f"{path}.edited-{number}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _git_command(args: argparse.Namespace, *words: str) -> str:
    return f"`{shlex.join(['git', '-C', str(args.folder), '--literal-pathspecs', *words])}`"
