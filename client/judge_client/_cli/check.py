"""The `check` command, which compares a pulled folder with the server."""

import argparse
from collections.abc import Collection
from typing import NamedTuple

from .. import _api, _content
from .._errors import JudgeError
from .._files import pulled
from .._files.pulled import Snapshot
from ..models import LookupResponse
from .changes import describe_changes, title
from .running import show
from .server import Server
from .summary import last_edit

_IN_THE_CLEAR = (
    "holds a webhook's URL or another secret in the clear; pull again to mask it, and replace any "
    "token in it, since git's history keeps it"
)
_OTHER_MASKS = "masks a value that is no secret, and so hides edits to it; pull again"


class _Comparison(NamedTuple):
    differences: list[str]
    """The lines to print. There are none if the server's judge is the saved one."""
    new_fields: Collection[str] = ()
    is_gone: bool = False
    has_other_masks: bool = False
    """The file agrees with the server, but a pull would mask it otherwise."""


def check(args: argparse.Namespace) -> int:
    """Print how the server's judges differ from the folder's. Returns 1 if any does."""
    snapshots = pulled.read_folder(args.folder, with_source=True)
    comparisons = []
    with Server(args) as server:
        for judge_id, saved in snapshots.items():
            try:
                comparison = _check_judge(server, judge_id, args.version, saved)
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}") from None
            if comparison.differences:
                show([*comparison.differences, ""])
            if _content.secrets_of(saved.response):
                show([f"note: {judge_id}.json {_IN_THE_CLEAR}"])
            elif comparison.has_other_masks:
                show([f"note: {judge_id}.json {_OTHER_MASKS}"])
            comparisons.append(comparison)

    for field in sorted({field for each in comparisons for field in each.new_fields}):
        show([f"note: the server has a new field, {field}; it is not compared until a pull"])
    changed = sum(bool(each.differences) for each in comparisons)
    advice = f"; {_advice(comparisons)}" if changed else ""
    show([f"{changed} of {len(snapshots)} judges differ from {args.folder}{advice}"])
    return 1 if changed else 0


def _advice(comparisons: list[_Comparison]) -> str:
    gone = sum(each.is_gone for each in comparisons)
    if gone == len(comparisons):
        return "check the project id, and if it is right, delete the judges' files by hand"
    if gone:
        return "`judge-client pull --prune` removes what is gone, or names the files to delete"
    return "`judge-client pull` accepts the changes"


def _check_judge(server: Server, judge_id: str, version: str, saved: Snapshot) -> _Comparison:
    try:
        live = server.fetch_with_source(judge_id, version)
    except JudgeError as error:
        if not server.says_absent(error):
            raise
        label = f"{judge_id}  {saved.response.judge.to_dict().get('name')}"
        if server.absence_of(judge_id):
            return _Comparison([f"{label}: gone from the server", str(error)], is_gone=True)
        remedy = "The judge exists, but `pull` fails until it has that version or leaves the folder"
        return _Comparison([f"{label}: its {version} version is gone", f"{remedy}: {error}"])
    return _compare(saved, live)


def _compare(saved: Snapshot, live: Snapshot) -> _Comparison:
    response, new_fields = _content.without_new_fields(live.response, saved.response)
    lines = describe_changes(saved, live._replace(response=response), show_secrets=False)
    lines += _broken_in_the_file_alone(saved.response, response)
    if not lines and _content.is_same_version(saved.response, response):
        masked = Snapshot(response).masked().response
        is_masked_alike = _content.settings_of(saved.response) == _content.settings_of(masked)
        return _Comparison([], new_fields, has_other_masks=not is_masked_alike)
    differences = [
        f"{saved.response.judge.id.lower()}  {title(saved.response, response)}",
        f"Last edited {last_edit(response.judge.to_dict())}",
        *(lines or ["Another version, with the same content."]),
    ]
    return _Comparison(differences, new_fields)


def _broken_in_the_file_alone(saved: LookupResponse, live: LookupResponse) -> list[str]:
    """Name the fields that a pull would mend, such as one that the spec has since required."""
    broken_on_the_server = {error.path for error in _api.broken_fields(live)}
    return [
        f"in the saved file, {error}"
        for error in _api.broken_fields(saved)
        if error.path not in broken_on_the_server
    ]
