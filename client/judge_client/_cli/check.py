"""The `check` command, which compares a pulled folder with the server."""

import argparse
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from attrs import Factory, define

from .. import _api, _content, _differences
from .._differences import Side
from .._errors import InvalidInputError, JudgeError
from .._files import pull_record, pulled
from .._files.ownership import JudgeFiles
from .._files.pulled import Snapshot
from ..models import LookupResponse
from .changes import describe_changes, title
from .running import show
from .server import Server
from .summary import last_edit


@define
class _Comparison:
    """How one judge in the folder compares with the server's, and what would mend that."""

    differences: list[str]
    """The lines to print. There are none if the server's judge is the saved one."""
    new_fields: Collection[str] = ()
    is_gone: bool = False
    is_edited: bool = False
    """A pull would refuse to replace one of its files."""
    first_steps: list[str] = Factory(list)
    """What the user must do before a pull of the whole folder can mend the rest."""


def check(args: argparse.Namespace) -> int:
    """Print how the server's judges differ from the folder's. Returns 1 if any does."""
    with pulled.steady(args.folder):
        record = pull_record.read(args.folder)
        paths = pulled.judges_in(args.folder, record)
        if lost := [f"  {path}" for path in paths.values() if not path.exists()]:
            problem = "these files are gone, though their judges' source is there"
            raise InvalidInputError(f"{problem}; {_pull_command(args.folder)} restores them", *lost)
        snapshots = pulled.read_snapshots(args.folder, with_source=True)

    comparisons = []
    with Server(args) as server:
        for judge_id, path in paths.items():
            version = pull_record.version_for(judge_id, record, args.version)
            recorded = record.get(judge_id, pull_record.UNRECORDED)
            try:
                comparison = _check_judge(server, path, snapshots[judge_id], version, recorded)
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}") from None
            comparison.differences += _secrets_in_the_clear(path, snapshots[judge_id].response)
            if comparison.differences:
                show([*comparison.differences, ""])
            comparisons.append(comparison)

    for field in sorted({field for each in comparisons for field in each.new_fields}):
        show([f"note: the server has a new field, {field}; it is not compared until a pull"])
    for judge_id in sorted(record.keys() - paths.keys()):
        show([f"note: {judge_id} is not checked, as its files have been deleted"])
    changed = sum(bool(each.differences) for each in comparisons)
    advice = f"; {_advice(comparisons, args)}" if changed else ""
    show([f"{changed} of {len(snapshots)} judges differ from {args.folder}{advice}"])
    return 1 if changed else 0


def _advice(comparisons: list[_Comparison], args: argparse.Namespace) -> str:
    """Return the steps that make the folder agree with the server, in their order."""
    if all(each.is_gone for each in comparisons):
        return "check the project id, and if it is right, delete the judges' files by hand"
    flags = []
    effects = ["accepts the changes"]
    if any(each.is_gone for each in comparisons):
        flags.append("--prune")
        effects.append("removes what is gone")
    if any(each.is_edited for each in comparisons):
        flags.append("--force")
        effects.append("discards your edits")
    if args.version is not None:
        flags += ["--version", args.version]
    steps = [step for each in comparisons for step in each.first_steps]
    steps.append(f"{_pull_command(*flags, args.folder)} {' and '.join(effects)}")
    return "; then ".join(steps)


def _pull_command(*words: object) -> str:
    return f"`judge-client pull {shlex.join(map(str, words))}`"


def _check_judge(
    server: Server, path: Path, saved: Snapshot, version: str, recorded: pull_record.PulledJudge
) -> _Comparison:
    judge_id = path.stem.lower()
    files = JudgeFiles(path, recorded)
    try:
        live = server.fetch_with_source(judge_id, version)
    except JudgeError as error:
        if not server.says_absent(error):
            raise
        comparison = _absence(server, path, saved.response, version, error)
    else:
        comparison = _compare(saved, live)
        files.prove_by(live)
        if live.source and recorded.files and files.users:
            names = ", ".join(str(path.parent / name) for name in files.users)
            comparison.first_steps.append(f"move {names}, which pull did not write")
    # Without a digest, only `pull` can tell, as it asks the server for the saved version.
    comparison.is_edited = any(files.listed[name] for name in files.edited)
    return comparison


def _absence(
    server: Server, path: Path, saved: LookupResponse, version: str, error: JudgeError
) -> _Comparison:
    """Describe a judge for which the API has said that it has no such version."""
    judge_id = path.stem.lower()
    label = f"{judge_id}  {saved.judge.to_dict().get('name')}"
    if server.absence_of(judge_id):
        return _Comparison([f"{label}: gone from the server", str(error)], is_gone=True)
    command = _pull_command(path.parent, judge_id, "--version", "latest")
    step = f"give {judge_id} a {version} version, or follow its latest with {command}"
    return _Comparison([f"{label}: its {version} version is gone", str(error)], first_steps=[step])


def _compare(saved: Snapshot, live: Snapshot) -> _Comparison:
    response, new_fields = _content.without_new_fields(live.response, saved.response)
    lines = describe_changes(saved, live._replace(response=response), show_secrets=False)
    lines += _broken_in_the_file_alone(saved.response, response)
    if not lines and _content.is_same_version(saved.response, response):
        return _Comparison([], new_fields)
    differences = [
        f"{saved.response.judge.id.lower()}  {title(saved.response, response)}",
        f"Last edited {last_edit(response.judge.to_dict())}",
        *(lines or ["Another version, with the same content."]),
    ]
    return _Comparison(differences, new_fields)


def _secrets_in_the_clear(path: Path, saved: LookupResponse) -> Iterator[str]:
    """Yield a line for each place in a saved file that `pull` would mask. None has the value."""
    document, masked = saved.to_dict(), _api.to_masked_json(saved)
    for difference in _differences.between(Side(document, document), Side(masked, masked)):
        if difference.old.real != "":  # An empty text gives nothing away.
            yield (
                f"{path.name} holds a secret in the clear at {difference.path}; pull again to "
                "mask it, and replace the token, since git's history keeps it"
            )


def _broken_in_the_file_alone(saved: LookupResponse, live: LookupResponse) -> list[str]:
    """Name the fields that a pull would mend, such as one that the spec has since required."""
    broken_on_the_server = {error.path for error in _api.broken_fields(live)}
    return [
        f"in the saved file, {error}"
        for error in _api.broken_fields(saved)
        if error.path not in broken_on_the_server
    ]
