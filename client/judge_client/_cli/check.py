"""The `check` command, which compares a pulled folder with the server."""

import argparse
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import _api, _content, _differences
from .._differences import Side
from .._errors import InvalidInputError, JudgeError
from .._files import pull_record, pulled
from .._files.ownership import JudgeFiles, Ownership
from .._files.pulled import Snapshot
from ..models import CodeJudge, LookupResponse
from .advice import pull_command, version_flags
from .changes import changed_unknown_fields, describe_changes, title
from .conflicts import read_record
from .running import show
from .server import Server
from .summary import last_edit


class _Comparison(NamedTuple):
    """How one judge in the folder compares with the server's."""

    files: JudgeFiles
    ownership: Ownership
    differences: list[str]
    """The lines to print. There are none if the server's judge is the saved one."""
    new_fields: Collection[str] = ()
    is_gone: bool = False
    lacking_version: str | None = None
    """The version that was asked for, if the judge exists without it."""


def check(args: argparse.Namespace) -> int:
    """Print how the server's judges differ from the folder's. Returns 1 if any does."""
    with pulled.steady(args.folder):
        record = read_record(args)
        paths = pulled.judges_in(args.folder, record)
        if lost := [f"  {path}" for path in paths.values() if not path.exists()]:
            problem = "these files are gone, though their judges' source is there"
            raise InvalidInputError(f"{problem}; {pull_command(args)} restores them", *lost)
        snapshots = pulled.read_snapshots(args.folder, with_source=True)
        all_files = {}
        for judge_id, path in paths.items():
            all_files[judge_id] = JudgeFiles(path, record.get(judge_id, pull_record.UNRECORDED))
            all_files[judge_id].read_digests()  # Later, another pull's work would look like edits.

    comparisons = []
    with Server(args) as server:
        for judge_id, saved in snapshots.items():
            version = pull_record.version_for(judge_id, record, args.version)
            files = all_files[judge_id]
            try:
                comparison = _check_judge(server, files, saved, version)
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}") from None
            comparison.differences.extend(_secrets_in_the_clear(files.path, saved.response))
            if comparison.differences:
                show([*comparison.differences, ""])
            comparisons.append(comparison)
        changed = sum(bool(each.differences) for each in comparisons)
        advice = f"; {_advice(_with_proof(server, comparisons), args)}" if changed else ""

    for field in sorted({field for each in comparisons for field in each.new_fields}):
        show([f"note: the server has a new field, {field}; it is not compared until a pull"])
    for judge_id in sorted(record.keys() - paths.keys()):
        show([f"note: {judge_id} is not checked, as its files have been deleted"])
    show([f"{changed} of {len(snapshots)} judges differ from {args.folder}{advice}"])
    return 1 if changed else 0


def _with_proof(server: Server, comparisons: list[_Comparison]) -> list[_Comparison]:
    """Return the comparisons with all the proof that a pull would have of whose each file is."""
    proved = []
    for each in comparisons:
        ownership = each.files.with_saved_version(each.ownership, server.fetch_saved)
        proved.append(each._replace(ownership=ownership))
    return proved


def _advice(comparisons: list[_Comparison], args: argparse.Namespace) -> str:
    """Return the steps that make the folder agree with the server, in their order."""
    if all(each.is_gone for each in comparisons):
        return "check the project id, and if it is right, delete the judges' pulled files by hand"
    steps: list[str] = []
    for each in comparisons:
        steps += _steps_before_a_pull(each, args)
    flags = []
    effects = ["accepts the changes"]
    if any(each.is_gone for each in comparisons):
        flags.append("--prune")
        effects.append("removes what is gone")
    if any(each.ownership.edited for each in comparisons):
        flags.append("--force")
        effects.append("discards any edits of yours")
    # A judge that lacks the version which `--version` names would fail a pull of the whole folder.
    ids = [each.files.path.stem for each in comparisons if not each.lacking_version]
    if args.version is None or len(ids) == len(comparisons):
        command = pull_command(args, *flags, *version_flags(args))
    elif ids:
        command = pull_command(args, *flags, *version_flags(args), ids=ids)
    else:
        return "; then ".join(steps)
    steps.append(f"{command} {', and '.join(effects)}")
    return "; then ".join(steps)


def _steps_before_a_pull(comparison: _Comparison, args: argparse.Namespace) -> Iterator[str]:
    """Yield what the user must do for one judge, since a pull of the whole folder will not."""
    files, ownership = comparison.files, comparison.ownership
    folder, judge_id = files.path.parent, files.path.stem
    if ownership.edited:
        names = ", ".join(str(folder / name) for name in ownership.edited)
        yield f"copy any work of yours out of {names}"
    if comparison.is_gone:
        return
    if ownership.users and files.saved and isinstance(files.saved.judge, CodeJudge):
        names = ", ".join(str(folder / name) for name in ownership.users)
        yield f"move {names}, which pull did not write"
    is_listed = files.path.name in ownership.ours | files.listed.keys()
    if comparison.differences and not is_listed:
        yield f"move {files.path}, which no pull is known to have written"
    force = ["--force"] if ownership.edited else []
    if version := comparison.lacking_version:
        command = pull_command(args, *force, "--version", "latest", ids=[judge_id])
        yield f"give {judge_id} a {version} version, or follow its latest with {command}"
    elif comparison.differences and not is_listed:
        yield f"run {pull_command(args, *force, *version_flags(args), ids=[judge_id])}"


def _check_judge(server: Server, files: JudgeFiles, saved: Snapshot, version: str) -> _Comparison:
    judge_id = files.path.stem.lower()
    try:
        live = server.fetch_with_source(judge_id, version)
    except JudgeError as error:
        if not server.says_absent(error):
            raise
        label = f"{judge_id}  {saved.response.judge.to_dict().get('name')}"
        if server.absence_of(judge_id):
            lines = [f"{label}: gone from the server", str(error)]
            return _Comparison(files, files.ownership(), lines, is_gone=True)
        lines = [f"{label}: its {version} version is gone", str(error)]
        return _Comparison(files, files.ownership(), lines, lacking_version=version)
    return _compare(files, saved, live)


def _compare(files: JudgeFiles, saved: Snapshot, live: Snapshot) -> _Comparison:
    ownership = files.ownership(live)
    response, new_fields = _content.without_new_fields(live.response, saved.response)
    live = live._replace(response=response)
    saved, strays = _without_strays(ownership, saved, live)
    lines = describe_changes(saved, live, show_secrets=False)
    lines += [f"bundle/{name}: not on the server, and not written by pull" for name in strays]
    lines += _broken_in_the_file_alone(saved.response, response)
    if _content.is_same_version(saved.response, response):
        if not lines:
            return _Comparison(files, ownership, [], new_fields)
        for path in sorted(changed_unknown_fields(saved, live)):
            lines.append(
                f"note: if {path} changes by itself, add it to the spec with "
                "`x-identifies-version: true`, and check will pass over it"
            )
    differences = [
        f"{saved.response.judge.id.lower()}  {title(saved.response, response)}",
        f"Last edited {last_edit(_content.masked_json(response)['judge'])}",
        *(lines or ["Another version, with the same content."]),
    ]
    return _Comparison(files, ownership, differences, new_fields)


def _without_strays(
    ownership: Ownership, saved: Snapshot, live: Snapshot
) -> tuple[Snapshot, list[str]]:
    """Set a user's own files apart from the saved source. One may be a `.env`, not to be shown."""
    users = {name.partition("/")[2] for name in ownership.users}
    source = saved.source or {}
    strays = sorted((users & source.keys()) - (live.source or {}).keys())
    return saved._replace(source={name: source[name] for name in source.keys() - strays}), strays


def _secrets_in_the_clear(path: Path, saved: LookupResponse) -> Iterator[str]:
    """Yield a line for each place in a saved file that `pull` would mask. None has the value."""
    document, masked = saved.to_dict(), _content.masked_json(saved)
    for difference in _differences.between(Side(document, document), Side(masked, masked)):
        # An empty text gives nothing away. Nor does a mask, which a new mark may shorten.
        text = str(difference.old.real)
        if text and not (text.startswith("redacted:") and _api.is_mask(text)):
            yield (
                f"{path.name} holds a secret in the clear at {difference.path}; pull again to "
                "mask it, and replace the token, since git's history keeps it; or if it is "
                "harmless, mark it in the spec with `x-sensitive: false`"
            )


def _broken_in_the_file_alone(saved: LookupResponse, live: LookupResponse) -> list[str]:
    """Name the fields that a pull would mend, such as one that the spec has since required."""
    broken_on_the_server = {error.path for error in _api.broken_fields(live)}
    return [
        f"in the saved file, {error}"
        for error in _api.broken_fields(saved)
        if error.path not in broken_on_the_server
    ]
