"""The suite, from Python and from a host's own pytest."""

import os
import time
import warnings
import weakref
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from uuid import UUID

from ._engine.rules import Rule
from ._engine.run import Run
from ._engine.settings import DEFAULT_EXAMPLES
from ._errors import CannotRun
from ._options import Options
from ._report.report import Report, Result
from ._text import printable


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
        accept: str | os.PathLike[str] | None = None,
        forbidden: Iterable[str] = (),
        headers: Mapping[str, str] | None = None,
        cert: str | os.PathLike[str] | None = None,
    ) -> None:
        self._options = Options.of(
            base_url=base_url,
            project_id=project_id,
            judge_ids=judge_ids,
            forbidden=forbidden,
            headers={} if headers is None else headers,
            accept=accept,
            cert=cert,
            quick=quick,
            strict=strict,
            only=only,
            skip=skip,
            known_failures=known_failures,
            seed=seed,
            examples=examples,
            max_requests=max_requests,
            rate=rate,
            timeout=timeout,
        )
        self._shared: Run | CannotRun | None = None
        """The run that all calls of `check` use, or why it could not start."""

    @property
    def rules(self) -> list[Rule]:
        """The selected rules. Each has a `name`, which is its `str`, a `basis` and a `text`."""
        return self._options.rules

    def run(self) -> Report:
        """Test the server afresh. The report has an `exit_status`, and its `str` is the summary."""
        started = time.monotonic()
        try:
            with self._options.open_run() as run:
                run.preflight()
                return self._options.report(run, started)
        except CannotRun as error:
            return Report(error=printable(str(error)), quick=self._options.settings.quick)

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
        length = "quick" if self._options.settings.quick else "full"
        return f"<Suite of {len(self.rules)} rules, {length}>"

    def _result(self, name: str) -> Result | str:
        """Return the rule's result, or why there is none."""
        if name not in self._options.settings.selected:
            return f"{name!r} is not one of this suite's rules"
        if self._shared is None:
            self._shared = self._start_shared_run()
        if isinstance(self._shared, CannotRun):
            return printable(str(self._shared))
        verdicts = self._shared.verdicts([name])
        verdict = next(each for each in verdicts if each.rule.name == name)
        return Result.of(verdict, self._shared)

    def _start_shared_run(self) -> Run | CannotRun:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        try:
            run = stack.enter_context(self._options.open_run())
            run.preflight()
        except CannotRun as error:
            return error.with_traceback(None)
        return run
