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


class _Comparison(NamedTuple):
    differences: list[str]
    """The lines to print. There are none if the server's judge is the saved one."""
    new_fields: Collection[str] = ()
    is_gone: bool = False


def check(args: argparse.Namespace) -> int:
    snapshots = pulled.read_folder(args.folder, with_source=True)
    comparisons = []
    with Server(args) as server:
        for judge_id, saved in snapshots.items():
            try:
                comparison = _check_judge(server, judge_id, args.version, saved.masked())
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}") from None
            if comparison.differences:
                show([*comparison.differences, ""])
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
        return "check the project id, and if it is right, use `judge-client pull --prune`"
    if gone:
        return "`judge-client pull --prune` accepts the changes, and removes what is gone"
    return "`judge-client pull` accepts the changes"


def _check_judge(server: Server, judge_id: str, version: str, saved: Snapshot) -> _Comparison:
    try:
        live = server.fetch_exactly(judge_id, version)
    except JudgeError as error:
        if not server.says_absent(error):
            raise
        label = f"{judge_id}  {saved.response.judge.to_dict().get('name')}"
        if not server.has_judge(judge_id):
            return _Comparison([f"{label}: gone from the server", str(error)], is_gone=True)
        remedy = "The judge exists, but `pull` fails until it has that version or leaves the folder"
        return _Comparison([f"{label}: its {version} version is gone", f"{remedy}: {error}"])
    return _compare(saved, live.masked())


def _compare(saved: Snapshot, live: Snapshot) -> _Comparison:
    response, new_fields = _content.without_new_fields(live.response, saved.response)
    lines = describe_changes(saved, live._replace(response=response), show_secrets=False)
    lines += _broken_in_the_file_alone(saved.response, response)
    if not lines and _content.number_of(saved.response.judge) == _content.number_of(response.judge):
        return _Comparison([], new_fields)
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
