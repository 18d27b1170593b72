"""The `run` command: picks the target and the rules, and has pytest run them in isolation."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis.configuration import set_hypothesis_home_dir

from ._errors import CannotRun
from ._report import Report, Result
from .checks import MODULES, RULES
from .checks._rules import Violation
from .checks._survey import Survey
from .checks._target import Target

# These run beside any --only: without them, a pass would say nothing about the responses.
_ALWAYS = ["lookup.found", "response"]


def run(args: Namespace) -> int:
    if args.list:
        for rule in RULES.values():
            print(f"{rule.name:26} {rule.basis:10}  {rule.text}")
        return 0
    chosen = _matching([*args.only, *_ALWAYS] if args.only else ["*"]) - _matching(args.skip)
    report = Report(args.seed, args.junit, args.strict, _matching(args.known_failure))
    with ExitStack() as stack:
        stack.enter_context(report)
        target = stack.enter_context(_target(args, stack))
        survey = Survey(target, args.seed, args.examples)
        survey.preflight()
        report.start(target, embedded=args.base_url is None)
        with _isolated() as options:
            status = pytest.main(options, plugins=[_Plugin(survey, report, chosen)])
        if status == pytest.ExitCode.INTERRUPTED:
            raise KeyboardInterrupt
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            raise CannotRun(f"pytest could not run the checks (status {status})")
        return report.finish(target)


def _matching(patterns: list[str]) -> set[str]:
    names: set[str] = set()
    for pattern in patterns:
        found = {
            name for name in RULES if fnmatchcase(name, pattern) or name.startswith(f"{pattern}.")
        }
        if not found:
            raise CannotRun(f"no rule matches {pattern!r}; --list prints them")
        names |= found
    return names


def _target(args: Namespace, stack: ExitStack) -> Target:
    if args.base_url is None:
        if args.project_id or args.judge_id:
            raise CannotRun("--project-id and --judge-id need --base-url")
        from .mock import MockServer

        mock = stack.enter_context(MockServer(history=0))
        settings, judge_ids = mock.env, mock.judge_ids
    else:
        given = {"JUDGMENT_API_URL": args.base_url, "JUDGMENT_PROJECT_ID": args.project_id}
        settings = {**os.environ, **{k: v for k, v in given.items() if v is not None}}
        judge_ids = args.judge_id
    return Target(settings, judge_ids, args.max_requests, args.rate, args.timeout)


@contextmanager
def _isolated() -> Iterator[list[str]]:
    """pytest's arguments, with the host's settings, plugins and folders out of reach."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, clean, clear=True):
        set_hypothesis_home_dir(scratch)
        config = Path(scratch, "pytest.ini")
        config.write_text("[pytest]\npython_functions = check_\nfilterwarnings = ignore\n")
        files = [str(module.__file__) for module in MODULES]
        try:
            yield [
                *("-c", str(config), "--rootdir", str(Path(files[0]).parent)),
                *("--noconftest", "--disable-plugin-autoload", "--assert=plain"),
                *(
                    f"-pno:{name}"
                    for name in ("terminal", "cacheprovider", "capture", "faulthandler", "logging")
                ),
                *files,
            ]
        finally:
            set_hypothesis_home_dir(None)


class _Plugin:
    """Reports in pytest's place, since its tracebacks would print responses."""

    def __init__(self, survey: Survey, report: Report, chosen: set[str]) -> None:
        self._survey, self._report, self._chosen = survey, report, chosen
        self._rules = {rule.function: rule for rule in RULES.values()}

    @pytest.fixture
    def survey(self) -> Survey:
        self._survey.undecided.clear()
        return self._survey

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._rules[item.name].name in self._chosen]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        rule = self._rules[item.name]
        try:
            yield
            doubts = "; ".join(dict.fromkeys(self._survey.undecided))
            result = Result(rule, "inconclusive" if doubts else "passed", doubts)
        except Violation as violation:
            result = Result(rule, "failed", violation=violation)
        except pytest.skip.Exception as skipped:
            result = Result(rule, "skipped", str(skipped))
        except CannotRun as error:
            result = Result(rule, "not run", str(error))
        except Exception as error:
            result = Result(rule, "not run", f"the check itself broke with {type(error).__name__}")
        self._report.add(result, self._survey.target)
