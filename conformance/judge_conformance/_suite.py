"""The suite, from Python and from a host's own pytest."""

import os
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from uuid import UUID

from ._engine.plan import DEFAULT_EXAMPLES
from ._engine.rules import Rule, is_named
from ._engine.run import Run
from ._engine.settings import Settings, Target
from ._engine.verdicts import Verdict
from ._errors import CannotRun
from ._report.report import Report, Result
from ._text import printable
from .checks import RULES

# These run beside any `only`: without them, a pass would say nothing about the responses.
_ALWAYS = ["lookup.found", "response"]


class Suite:
    """The rules, set up for one server. The arguments are the options of `judge-conformance run`.

    Making one does no I/O. With no `base_url` it tests the built-in mock. Otherwise the credentials
    come from `JUDGMENT_API_KEY` and `JUDGMENT_ORG_ID`, which are read on first use.
    """

    def __init__(
        self,
        *,
        base_url: str | None = None,
        project_id: str | UUID | None = None,
        judge_ids: Iterable[str | UUID] = (),
        quick: bool = False,
        strict: bool = False,
        only: Iterable[str] = (),
        skip: Iterable[str] = (),
        known_failures: Iterable[str] = (),
        seed: int = 0,
        examples: int = DEFAULT_EXAMPLES,
        max_requests: int | None = None,
        rate: float | None = None,
        timeout: float = 10,
    ) -> None:
        numbers = {"examples": examples, "max_requests": max_requests, "rate": rate}
        for name, number in {**numbers, "timeout": timeout}.items():
            if number is not None and not number > 0:
                raise CannotRun(f"{name} must be above 0")
        self._base_url, self._project_id, self._judge_ids = base_url, project_id, _texts(judge_ids)
        wanted, skipped = _texts(only), _matching(skip)
        self._settings = Settings(
            selected=_matching([*wanted, *_ALWAYS] if wanted else ["*"]) - skipped,
            known_failures=_matching(known_failures),
            wrong_credentials=not _matching(["auth"]) <= skipped,
            explore=not _matching(wanted).isdisjoint(_matching(["response"])),
            quick=quick,
            strict=strict,
            seed=seed,
            examples=examples,
            max_requests=max_requests,
            rate=rate,
            timeout=timeout,
        )
        self._shared: Run | CannotRun | None = None

    @property
    def rules(self) -> list[Rule]:
        """The selected rules. Each has a `name`, which is its `str`, a `basis` and a `text`."""
        return [rule for rule in RULES.values() if rule.name in self._settings.selected]

    def run(self) -> Report:
        """Test the server afresh. The report has an `exit_status`, and its `str` is the summary."""
        started = time.monotonic()
        try:
            with self._connect() as run:
                run.preflight()
                return self._report(run, run.verdicts(self._settings.selected), started)
        except CannotRun as error:
            return Report(error=printable(str(error)), quick=self._settings.quick)

    def check(self, rule: Rule | str) -> None:
        """Test one rule, as the body of a pytest test. Checks share their requests.

        A failure raises `AssertionError`, and a server that cannot be judged `ValueError`. A known
        failure is an xfail, a warning is a warning, and a rule with no verdict is skipped.
        """
        __tracebackhide__ = True
        import pytest

        # No exception passes through the frames that hold responses, so none can show them.
        result = self._result(str(rule))
        if isinstance(result, str):
            raise CannotRun(result)
        text = "\n  ".join([result.title, *result.lines])
        match result.outcome:
            case "failed":
                raise AssertionError(text)
            case "not run":
                raise CannotRun(result.note)
            case "known failure":
                pytest.xfail(text)
            case "warning":
                warnings.warn(text, stacklevel=2)
            case "blocked" | "inconclusive" | "skipped":
                pytest.skip(f"{result.outcome}: {result.note}")

    def __repr__(self) -> str:
        return f"<Suite of {len(self.rules)} rules, {'quick' if self._settings.quick else 'full'}>"

    def _result(self, name: str) -> Result | str:
        """The rule's result, or why there is none."""
        if name not in self._settings.selected:
            return f"{name!r} is not one of this suite's rules"
        if self._shared is None:
            stack = ExitStack()
            weakref.finalize(self, stack.close)
            try:
                self._shared = stack.enter_context(self._connect())
                self._shared.preflight()
            except CannotRun as error:
                self._shared = error.with_traceback(None)
        if isinstance(self._shared, CannotRun):
            return printable(str(self._shared))
        verdict = next(each for each in self._shared.verdicts([name]) if each.rule.name == name)
        return Result.of(verdict, self._shared)

    @contextmanager
    def _connect(self) -> Iterator[Run]:
        with ExitStack() as stack:
            run = Run(self.rules, self._settings, self._target(stack))
            stack.callback(run.close)
            yield run

    def _target(self, stack: ExitStack) -> Target:
        if self._base_url is not None:
            variables = {**os.environ, "JUDGMENT_API_URL": self._base_url}
            if self._project_id is not None:
                variables["JUDGMENT_PROJECT_ID"] = str(self._project_id)
            return Target.of(variables, self._judge_ids)
        if self._project_id or self._judge_ids:
            raise CannotRun("--project-id and --judge-id need --base-url")
        from .mock import MockServer

        mock = stack.enter_context(MockServer(history=0))
        return Target.of(mock.env, mock.judge_ids)

    def _report(self, run: Run, verdicts: list[Verdict], started: float) -> Report:
        return Report.of(run, verdicts, len(RULES) - len(run.rules), time.monotonic() - started)


def _texts(values: Iterable[object]) -> list[str]:
    """One text alone counts as a list of one."""
    return [str(values)] if isinstance(values, str | UUID) else [str(each) for each in values]


def _matching(patterns: Iterable[str]) -> frozenset[str]:
    names: set[str] = set()
    for pattern in _texts(patterns):
        found = {name for name in RULES if fnmatchcase(name, pattern) or is_named(name, [pattern])}
        if not found:
            raise CannotRun(f"no rule matches {pattern!r}; --list prints them")
        names |= found
    return frozenset(names)
