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
from ._engine.renewal import rules_left_without_answers
from ._engine.run import Run
from ._errors import CannotRun
from ._report.formats import as_json, as_junit, as_markdown
from ._report.progress import announcement, progress
from ._report.report import Report
from ._suite import Suite
from ._text import printable
from .checks import RULES
from .checks.response import schema as schema_rule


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
        with suite._open_run() as tested:
            report, interruption = _test(tested)
    except CannotRun as error:
        _write(Report(error=printable(str(error)), quick=args.quick), args)
        raise
    try:
        _write(report, args)
    finally:
        print(report)
    if interruption:
        return interruption.exit_status
    return _renew(report, tested, args.accept) if args.renew else report.exit_status


def _test(run: Run) -> tuple[Report, Interrupted | None]:
    started = time.monotonic()
    try:
        with progress(run):
            run.preflight()
            print(announcement(run), end="\n\n", flush=True)
            return Report.of(run, started), None
    except Interrupted as interruption:
        run.stop(CannotRun(str(interruption)))
        return Report.of(run, started), interruption


def _renew(report: Report, run: Run, path: Path) -> int:
    if not report.is_finished:
        raise CannotRun(f"{str(path)!r} is not renewed: {report.error or 'no judge was served'}")
    renewal = report.renewal
    ACCEPT_FILES.renew(path, renewal.added, renewal.dropped)

    in_this_run = rules_left_without_answers(run, renewal, quick=report.quick)
    in_a_quick_run = rules_left_without_answers(run, renewal, quick=True)
    to_skip = list(dict.fromkeys(in_this_run + in_a_quick_run))
    if schema_rule.name in to_skip or not report.validated:
        print("A run with this file exits 2, as no answer is validated. No --skip can change that")
    elif to_skip:
        which = "A run" if in_this_run else "A quick run"
        print(f"{which} with this file exits 2, as some rules are left no answer to judge.")
        print(f"Have the server mended, or add: --skip {' '.join(to_skip)}")
        if report.quick:
            print(
                "Then renew once more, since a quick run spends the freed requests on other cases"
            )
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
