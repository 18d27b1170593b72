"""The suite, from Python and from a host's own pytest."""

import os
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import UUID

from attrs import define, evolve, field

from judge_client import _inputs
from judge_client._http.proxies import Proxies

from ._engine.accepted import Accepted
from ._engine.rules import Rule
from ._engine.run import Run
from ._engine.settings import DEFAULT_EXAMPLES, ForbiddenLookup, Settings, Target
from ._errors import CannotRun
from ._report.report import Report, Result, why_only_is_unmet
from ._text import printable
from .checks import RULES, lookup, matching

# These run beside any `only`: without them, a pass would say nothing about the responses.
_ALWAYS = [lookup.found.name, "response"]


def _texts(values: Iterable[str | UUID] | str | UUID) -> list[str]:
    """Return the values as a list, each once. One text alone counts as a list of one."""
    listed = [values] if isinstance(values, str | UUID) else values
    return list(dict.fromkeys(str(value).strip() for value in listed))


def _headers(given: Mapping[str, str] | None) -> dict[str, str]:
    return {} if given is None else _inputs.headers(given)


def _selected_by(name: str, available: set[str], selected: set[str]) -> frozenset[str]:
    """Return the rules that one name in `only` selects. Raises `CannotRun` if there are none."""
    rules = matching([name])
    if rules.isdisjoint(available):
        raise CannotRun(f"--only {name} needs --forbidden, to name the lookups to be refused")
    if rules.isdisjoint(selected):
        raise CannotRun(f"--only {name} selects no rule, because --skip leaves each one out")
    return frozenset(rules & selected)


@define(kw_only=True, eq=False, repr=False)
class Suite:
    """The rules, set up for one server. The arguments are the options of `judge-conformance run`.

    Making one does no I/O. With no `base_url` it tests the built-in mock. Otherwise the credentials
    come from `JUDGMENT_API_KEY` and `JUDGMENT_ORG_ID`, which are read on first use.

    Raises:
        ValueError: An argument is unusable.
    """

    _base_url: str | None = None
    _project_id: str | UUID | None = None
    _judge_ids: list[str] = field(factory=list, converter=_texts)
    _forbidden: list[str] = field(factory=list, converter=_texts)
    _headers: dict[str, str] = field(default=None, converter=_headers)
    _cert: str | os.PathLike[str] | None = None
    _accept: str | os.PathLike[str] | None = None
    _only: list[str] = field(factory=list, converter=_texts)
    _skip: list[str] = field(factory=list, converter=_texts)
    _quick: bool = False
    _strict: bool = False
    _seed: int = 0
    _examples: int = DEFAULT_EXAMPLES
    _max_requests: int | None = None
    _rate: float | None = None
    _timeout: float = 10

    _settings: Settings = field(init=False)
    _forbidden_lookups: tuple[ForbiddenLookup, ...] = field(init=False)
    _shared: Run | CannotRun | None = field(default=None, init=False)
    """The run that all calls of `check` use, or why it could not start."""

    def __attrs_post_init__(self) -> None:
        self._forbidden_lookups = tuple(map(ForbiddenLookup.parse, self._forbidden))
        available = set(RULES) if self._forbidden else set(RULES) - {lookup.forbidden.name}
        selected = available - matching(self._skip)
        if self._only:
            selected &= matching(self._only + _ALWAYS)
        self._settings = Settings(
            selected=frozenset(selected),
            unselected=len(available - selected),
            only={name: _selected_by(name, available, selected) for name in self._only},
            is_filtered=bool(self._only or self._skip),
            wrong_credentials=not matching(["auth"]) <= matching(self._skip),
            explore=not matching(self._only).isdisjoint(matching(["response"])),
            quick=self._quick,
            strict=self._strict,
            seed=self._seed,
            examples=self._examples,
            max_requests=self._max_requests,
            rate=self._rate,
            timeout=self._timeout,
        )

    @property
    def rules(self) -> list[Rule]:
        """The selected rules. Each has a `name`, which is its `str`, a `basis` and a `text`."""
        return [rule for rule in RULES.values() if rule.name in self._settings.selected]

    def run(self) -> Report:
        """Test the server afresh. The report has an `exit_status`, and its `str` is the summary.

        Nothing is raised: a server that cannot be judged gives the exit status 2.
        """
        started = time.monotonic()
        try:
            with self._open_run() as run:
                run.preflight()
                return Report.of(run, started)
        except CannotRun as error:
            return Report(error=printable(str(error)), quick=self._quick)

    def check(self, rule: Rule | str) -> None:
        """Test one rule, as the body of a pytest test. Checks share their requests.

        `rule` is one of `rules`, or its name. A rule that only warns gives a warning, and one that
        is blocked, inconclusive or skipped skips the test.

        Raises:
            AssertionError: The rule has failed.
            ValueError: The server cannot be judged.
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
            case "warning":
                warnings.warn(text, stacklevel=2)
            case "blocked" | "inconclusive" | "skipped":
                pytest.skip(f"{result.outcome}: {result.note}")

    def __repr__(self) -> str:
        length = "quick" if self._quick else "full"
        return f"<Suite of {len(self.rules)} rules, {length}>"

    def _result(self, name: str) -> Result | str:
        """Return the rule's result, or why there is none."""
        if name not in self._settings.selected:
            return f"{name!r} is not one of this suite's rules"
        if self._shared is None:
            self._shared = self._start_shared_run()
        if isinstance(self._shared, CannotRun):
            return printable(str(self._shared))
        verdicts = self._shared.verdicts([name])
        verdict = next(each for each in verdicts if each.rule.name == name)
        if verdict.outcome in ("skipped", "inconclusive") and self._settings.only:
            # Otherwise all of a host's tests could skip, and its CI would be green.
            verdicts = self._shared.verdicts(self._settings.selected)
            if error := why_only_is_unmet(verdicts, self._settings):
                return error
        return Result.of(verdict, self._shared)

    def _start_shared_run(self) -> Run | CannotRun:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        try:
            run = stack.enter_context(self._open_run())
            run.preflight()
        except CannotRun as error:
            return error.with_traceback(None)
        return run

    @contextmanager
    def _open_run(self) -> Iterator[Run]:
        settings = self._settings
        if self._accept is not None:
            settings = evolve(settings, accepted=Accepted.read(Path(self._accept)))
        with ExitStack() as stack:
            yield Run(self.rules, settings, self._target(stack))

    def _target(self, stack: ExitStack) -> Target:
        project_id, judge_ids, proxies = self._project_id, self._judge_ids, None
        if self._base_url is not None:
            account = _inputs.account(None, None, _inputs.server_url("--base-url", self._base_url))
            proxies = Proxies()
        elif project_id or judge_ids:
            raise CannotRun("--project-id and --judge-id need --base-url")
        else:
            from .mock import MockServer  # uvicorn is slow to import.

            mock = stack.enter_context(MockServer(history=0))
            account = _inputs.account(mock.api_key, mock.organization_id, mock.base_url)
            project_id, judge_ids = mock.project_id, mock.judge_ids
        return Target(
            base_url=account.base_url,
            project_id=_inputs.project_id(project_id),
            judge_ids=tuple(judge_ids),
            api_key=account.api_key,
            organization_id=account.organization_id,
            forbidden=self._forbidden_lookups,
            headers=self._headers,
            proxies=proxies,
            cert=None if self._cert is None else os.fspath(self._cert),
        )
