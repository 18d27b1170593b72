"""The commands that read judges."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .. import _api, _content, _inputs, _version
from .._client import JudgeClient, checked_lookup
from .._errors import BundleError, InvalidInputError, JudgeError, StatusError
from .._files import pulled
from .._files.bundle import source_of
from .._files.pulled import Snapshot
from ..models import CodeJudge, LookupResponse
from .diff import differences
from .running import show, show_error
from .summary import last_edit, summary, version_of


def get(args: argparse.Namespace) -> int:
    with _connect(args) as client:
        response = client.get_judge(
            args.project_id,
            args.judge_id,
            version=args.version,
            include_code_url=args.include_code_url,
            **options(args),
        )
    document = response.to_dict() if args.show_secrets else _api.masked(response.to_dict())
    if args.json:
        show(json.dumps(document, indent=2).splitlines())
    else:
        show(summary(document, type(response.judge).__name__))
    return 0


def bundle(args: argparse.Namespace) -> int:
    with _connect(args) as client:
        extracted = client.download_bundle(
            args.project_id,
            args.judge_id,
            args.destination,
            version=args.version,
            exist_ok=args.exist_ok,
            **options(args),
        )
    version = version_of(extracted.judge.to_dict())
    entrypoint = args.destination / extracted.entrypoint.relative_to(extracted.path)
    show([f"Extracted {version} to {args.destination}", f"Entrypoint: {entrypoint}"])
    return 0


def diff(args: argparse.Namespace) -> int:
    sides = [_saved_or_version(text) for text in (args.old, args.new)]
    has_a_file = any(isinstance(side, Snapshot) for side in sides)
    with ExitStack() as stack:
        if any(isinstance(side, str) for side in sides):  # Two files need no credentials.
            client = stack.enter_context(_connect(args))
        old, new = (
            _fetch(client, args, args.judge_id, side, False) if isinstance(side, str) else side
            for side in sides
        )
        both_code = all(isinstance(each.response.judge, CodeJudge) for each in (old, new))
        numbers = {_content.number_of(each.response.judge) for each in (old, new)}
        if args.no_code or not both_code or (len(numbers) == 1 and not has_a_file):
            old, new = Snapshot(old.response), Snapshot(new.response)
        elif any(isinstance(side, Snapshot) and not side.source for side in sides):
            show(["note: the source is not compared, as none lies beside the file"], sys.stderr)
            old, new = Snapshot(old.response), Snapshot(new.response)
        else:
            old, new = (
                each if each.source else _with_source(client, args, each) for each in (old, new)
            )
    if has_a_file:  # Its secrets are most likely masked.
        old, new = old.masked(), new.masked()
    lines = list(differences(old, new, args.show_secrets))
    show([_title(old.response, new.response), *(lines or ["No difference in content."])])
    return 1 if lines else 0


def pull(args: argparse.Namespace) -> int:
    folder = Path(args.folder).resolve()
    named = [_inputs.judge_id(text).lower() for text in args.judge_ids]
    judge_ids = list(dict.fromkeys(named or pulled.saved_files(folder)))
    if not judge_ids:
        raise InvalidInputError(f"{str(args.folder)!r} holds no judges yet; name the ids to pull")
    snapshots = {}
    with _connect(args) as client:
        for judge_id in judge_ids:
            try:
                snapshots[judge_id] = _fetch(client, args, judge_id, args.version, True)
            except JudgeError as error:
                raise JudgeError(f"{judge_id}: {error}; nothing was written") from None
    changed = pulled.write(folder, snapshots)
    for judge_id, snapshot in snapshots.items():
        judge = snapshot.response.judge.to_dict()
        state = "saved" if judge_id in changed else "unchanged"
        show([f"{judge_id}  {state:9}  {judge.get('name')} {version_of(judge)}"])
    return 0


def check(args: argparse.Namespace) -> int:
    responses, paths = pulled.read_folder(args.folder), pulled.saved_files(args.folder)
    changed = 0
    with _connect(args) as client:
        for judge_id, response in responses.items():
            saved = Snapshot(response, pulled.read_source(paths[judge_id])).masked()
            try:
                lines = list(_drift(client, args, judge_id, saved))
            except JudgeError as error:
                show_error(JudgeError(f"{judge_id}: {error}"))
                return 2
            show([*lines, ""] if lines else [])
            changed += bool(lines)
    advice = "; `judge-client pull` accepts the changes" if changed else ""
    show([f"{changed} of {len(responses)} judges differ from {args.folder}{advice}"])
    return 1 if changed else 0


def options(args: argparse.Namespace) -> Any:
    given = {key.removeprefix("option:"): v for key, v in vars(args).items() if ":" in key}
    for name in given:
        if _api.KEYWORDS[name].deprecated:
            show([f"warning: the API has deprecated {name}"], sys.stderr)
    return given


def _connect(args: argparse.Namespace) -> JudgeClient:
    if _api.DEPRECATED:
        show(["warning: the API's Get judge operation is deprecated"], sys.stderr)
    return JudgeClient(base_url=args.base_url, timeout=args.timeout, max_retries=args.max_retries)


def _fetch(
    client: JudgeClient, args: argparse.Namespace, judge_id: str, version: object, with_source: bool
) -> Snapshot:
    lookup = checked_lookup(args.project_id, judge_id, version, with_source, options(args))
    if not with_source:
        return Snapshot(client._lookup(lookup))
    response, packed = client._run(client._flows.download(lookup, client._flows.deadline()))
    if not isinstance(response.judge, CodeJudge):
        return Snapshot(response)
    return Snapshot(response, pulled.source_files(source_of(response.judge, packed)[1]))


def _with_source(client: JudgeClient, args: argparse.Namespace, snapshot: Snapshot) -> Snapshot:
    version = _version.Version.of(snapshot.response)
    try:
        return snapshot._replace(source=_fetch(client, args, args.judge_id, version, True).source)
    except BundleError as error:
        raise BundleError(f"{error}; --no-code compares all but the source") from None


def _saved_or_version(text: str) -> Snapshot | str:
    try:
        _version.to_wire(text)
        return text
    except InvalidInputError:
        if not (text.lower().endswith(".json") or Path(text).exists()):
            raise
    response = pulled.read_response(Path(text))
    is_code = isinstance(response.judge, CodeJudge)
    return Snapshot(response, pulled.read_source(Path(text)) if is_code else None)


def _drift(
    client: JudgeClient, args: argparse.Namespace, judge_id: str, saved: Snapshot
) -> Iterator[str]:
    try:
        live = _fetch(client, args, judge_id, args.version, True).masked()
    except StatusError as error:
        # Some servers answer 422 to an unknown version.
        if error.status_code not in (404, 410, 422) or client._flows.has_doubled_prefix:
            raise
        yield f"{judge_id}  {saved.response.judge.to_dict().get('name')}: gone from the server"
        yield f"It has no such judge in this project, or no {args.version} version of it: {error}"
        return
    lines = list(differences(saved, live, show_secrets=False))
    judge = live.response.judge
    if lines or _content.number_of(saved.response.judge) != _content.number_of(judge):
        yield f"{judge_id}  {_title(saved.response, live.response)}"
        yield f"Last edited {last_edit(judge.to_dict())}"
        yield from lines or ["Another version, with the same content."]


def _title(old: LookupResponse, new: LookupResponse) -> str:
    before, after = old.judge.to_dict(), new.judge.to_dict()
    return f"{after.get('name')}: {version_of(before)} -> {version_of(after)}"
