"""The `run` command."""

import time
from argparse import Namespace

from . import _files
from ._errors import CannotRun, Interrupted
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
    suite = Suite(
        base_url=args.base_url,
        project_id=args.project_id,
        judge_ids=args.judge_id,
        quick=args.quick,
        strict=args.strict,
        only=args.only,
        skip=args.skip,
        known_failures=args.known_failure,
        seed=args.seed,
        examples=args.examples,
        max_requests=args.max_requests,
        rate=args.rate,
        timeout=args.timeout,
    )
    # Better to learn of a bad path now. This also stands if the process is killed.
    _write(Report(error="the run did not finish", quick=args.quick), args)
    try:
        report, interruption = _test(suite, args)
    except CannotRun as error:
        _write(Report(error=printable(str(error)), quick=args.quick), args)
        raise
    try:
        _write(report, args)
    finally:
        print(report)
    return interruption.exit_status if interruption else report.exit_status


def _test(suite: Suite, args: Namespace) -> tuple[Report, Interrupted | None]:
    started = time.monotonic()
    with suite._connect() as run:
        try:
            with progress(run):
                run.preflight()
                where = run.target.base_url if args.base_url else "the built-in mock"
                print(announcement(run, where), end="\n\n", flush=True)
                verdicts = run.verdicts(run.settings.selected)
        except Interrupted as interruption:
            run.stopped = CannotRun(str(interruption))
            return suite._report(run, run.verdicts_so_far(run.rules), started), interruption
        return suite._report(run, verdicts, started), None


def _write(report: Report, args: Namespace) -> None:
    for path, render in (args.junit, as_junit), (args.json, as_json), (args.markdown, as_markdown):
        if path:
            _files.write(path, render(report))
