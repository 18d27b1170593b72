"""The `run` command."""

import os
import time
from argparse import Namespace
from pathlib import Path

from . import _files
from ._engine.estimate import estimate
from ._errors import CannotRun, Interrupted
from ._options import Options
from ._report.formats import as_json, as_junit, as_markdown
from ._report.progress import announcement, progress
from ._report.report import Report
from ._text import printable
from .checks import RULES


def run(args: Namespace) -> int:
    if args.list:
        for rule in RULES.values():
            print(f"{rule.name:26} {rule.basis:10}  {rule.text}")
        return 0
    options = Options.of(
        base_url=args.base_url,
        project_id=args.project_id,
        judge_ids=args.judge_id,
        forbidden=args.forbidden,
        headers=_headers(args.header),
        accept=args.accept,
        cert=args.cert,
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
        report, interruption = _test(options)
    except CannotRun as error:
        _write(Report(error=printable(str(error)), quick=args.quick), args)
        raise
    try:
        _write(report, args)
    finally:
        print(report)
    return interruption.exit_status if interruption else report.exit_status


def _headers(lines: list[str]) -> dict[str, str]:
    """This is not left to argparse, whose error would repeat a value that may be a secret."""
    pairs = [line.split(":", 1) for line in lines]
    if any(len(pair) != 2 for pair in pairs):
        raise CannotRun('--header must be written as "Name: value"')
    return {name.strip(): value for name, value in pairs}


def _test(options: Options) -> tuple[Report, Interrupted | None]:
    with options.open_run() as run:
        started = time.monotonic()
        try:
            cost = estimate(run.rules, run.settings, run.target)
            with progress(run, cost):
                run.preflight()
                where = run.target.base_url if options.base_url else "the built-in mock"
                print(announcement(run, cost, where), end="\n\n", flush=True)
                return options.report(run, started), None
        except Interrupted as interruption:
            run.stop(CannotRun(str(interruption)))
            return options.report(run, started), interruption


def _write(report: Report, args: Namespace) -> None:
    for path, render in (args.junit, as_junit), (args.json, as_json), (args.markdown, as_markdown):
        if path is None:
            continue
        if report.error and args.accept and _is_same_file(path, args.accept):
            continue  # An unfinished run must not wipe out the accepted findings.
        _files.write(path, render(report))


def _is_same_file(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
