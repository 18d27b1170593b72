"""The `run` command."""

import inspect
import os
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from judge_client._cli.parsing import headers_of
from judge_client._cli.running import Interrupted

from . import _accept_files, _files
from ._engine.accepted import ACCEPT_FILES
from ._errors import CannotRun
from ._report.formats import as_json, as_junit, as_markdown
from ._report.progress import announcement, progress
from ._report.report import Report
from ._suite import Suite
from ._text import printable
from .checks import RULES


def run(args: Namespace) -> int:
    if args.list:
        for rule in RULES.values():
            print(f"{rule.name:26} {rule.basis:10}  {rule.text}")
        return 0
    options: dict[str, Any] = vars(args) | {
        "accept": _accept_files.to_read(args),
        "headers": headers_of(args),
    }
    suite = Suite(**{name: options[name] for name in inspect.signature(Suite).parameters})
    # Better to learn of a bad path now. This also stands if the process is killed.
    _write(Report(error="the run did not finish", quick=args.quick), args)
    try:
        report, interruption = _test(suite)
    except CannotRun as error:
        _write(Report(error=printable(str(error)), quick=args.quick), args)
        raise
    try:
        _write(report, args)
    finally:
        print(report)
    if interruption:
        return interruption.exit_status
    return _renew(report, args.accept) if args.renew else report.exit_status


def _test(suite: Suite) -> tuple[Report, Interrupted | None]:
    with suite._open_run() as run:
        started = time.monotonic()
        try:
            with progress(run):
                run.preflight()
                print(announcement(run), end="\n\n", flush=True)
                return Report.of(run, started), None
        except Interrupted as interruption:
            run.stop(CannotRun(str(interruption)))
            return Report.of(run, started), interruption


def _renew(report: Report, path: Path) -> int:
    if not report.is_finished:
        raise CannotRun(f"{str(path)!r} is not renewed: {report.error or 'no judge was served'}")
    renewal = report.renewal
    ACCEPT_FILES.renew(path, renewal.added, dropped={*renewal.gone, *renewal.too_vague})
    return 0


def _write(report: Report, args: Namespace) -> None:
    for path, render in (args.junit, as_junit), (args.json, as_json), (args.markdown, as_markdown):
        if path is None:
            continue
        is_accept_file = args.accept and os.path.realpath(path) == os.path.realpath(args.accept)
        if is_accept_file and path.exists() and ACCEPT_FILES.read(path).has_notes:
            raise CannotRun(
                f"{str(path)!r} has notes that a report would overwrite; update it with --renew, "
                "and write the report to another file"
            )
        if report.is_finished or not is_accept_file:  # An unfinished run must not wipe it out.
            _files.write(path, render(report), is_accept_file=is_accept_file)
