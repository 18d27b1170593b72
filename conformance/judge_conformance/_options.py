"""What the user asked for, through `Suite` or the command line, and how it becomes a run."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self
from uuid import UUID

from attrs import evolve, field, frozen

from ._engine.accepted import Accepted
from ._engine.rules import Rule
from ._engine.run import Run
from ._engine.settings import ForbiddenLookup, Settings, Target, checked_headers
from ._errors import CannotRun
from ._report.report import Report
from .checks import RULES, lookup

# These run beside any `only`: without them, a pass would say nothing about the responses.
_ALWAYS = [lookup.found.name, "response"]


@frozen(kw_only=True)
class Options:
    """Making one does no I/O. Files and the environment are read when a run is opened."""

    settings: Settings
    base_url: str | None
    project_id: str | None
    judge_ids: list[str]
    forbidden: list[ForbiddenLookup]
    headers: Mapping[str, str] = field(repr=False)
    accept: Path | None
    cert: Path | None
    unselected: int
    """How many rules `only` and `skip` leave out."""

    @classmethod
    def of(
        cls,
        *,
        base_url: str | None,
        project_id: str | UUID | None,
        judge_ids: Iterable[str | UUID],
        forbidden: Iterable[str],
        headers: Mapping[str, str],
        accept: str | os.PathLike[str] | None,
        cert: str | os.PathLike[str] | None,
        quick: bool,
        strict: bool,
        only: Iterable[str],
        skip: Iterable[str],
        known_failures: Iterable[str],
        seed: int,
        examples: int,
        max_requests: int | None,
        rate: float | None,
        timeout: float,
    ) -> Self:
        _require_positive(examples=examples, max_requests=max_requests, rate=rate, timeout=timeout)
        forbidden_lookups = [ForbiddenLookup.parse(text) for text in _texts(forbidden)]
        wanted = _matching(only)
        skipped = _matching(skip)
        available = frozenset(RULES)
        if not forbidden_lookups:
            available -= {lookup.forbidden.name}
        selected = available - skipped
        if wanted:
            selected &= wanted | _matching(_ALWAYS)
        settings = Settings(
            selected=selected,
            known_failures=_matching(known_failures),
            wrong_credentials=not _matching(["auth"]) <= skipped,
            explore=not wanted.isdisjoint(_matching(["response"])),
            quick=quick,
            strict=strict,
            seed=seed,
            examples=examples,
            max_requests=max_requests,
            rate=rate,
            timeout=timeout,
        )
        return cls(
            settings=settings,
            base_url=base_url,
            project_id=None if project_id is None else str(project_id),
            judge_ids=_texts(judge_ids),
            forbidden=forbidden_lookups,
            headers=checked_headers(headers),
            accept=None if accept is None else Path(accept),
            cert=None if cert is None else Path(cert),
            unselected=len(available - selected),
        )

    @property
    def rules(self) -> list[Rule]:
        return [rule for rule in RULES.values() if rule.name in self.settings.selected]

    @contextmanager
    def open_run(self) -> Iterator[Run]:
        settings = self.settings
        if self.accept is not None:
            settings = evolve(settings, accepted=Accepted.read(self.accept))
        with ExitStack() as stack:
            run = Run(self.rules, settings, evolve(self._target(stack), cert=self.cert))
            stack.callback(run.close)
            yield run

    def report(self, run: Run, started: float) -> Report:
        """Test every selected rule, unless the run has stopped, and report on them."""
        verdicts = run.verdicts(self.settings.selected)
        return Report.of(run, verdicts, self.unselected, time.monotonic() - started)

    def _target(self, stack: ExitStack) -> Target:
        if self.base_url is not None:
            variables = {**os.environ, "JUDGMENT_API_URL": self.base_url}
            if self.project_id is not None:
                variables["JUDGMENT_PROJECT_ID"] = self.project_id
            return Target.of(variables, self.judge_ids, self.forbidden, self.headers)
        if self.project_id or self.judge_ids:
            raise CannotRun("--project-id and --judge-id need --base-url")
        from .mock import MockServer  # uvicorn is slow to import.

        mock = stack.enter_context(MockServer(history=0))
        target = Target.of(mock.env, mock.judge_ids, self.forbidden, self.headers)
        return evolve(target, uses_proxies=False)


def _require_positive(**numbers: float | None) -> None:
    for name, number in numbers.items():
        if number is not None and not number > 0:
            raise CannotRun(f"{name} must be above 0")


def _texts(values: Iterable[object]) -> list[str]:
    """One text alone counts as a list of one."""
    if isinstance(values, str | UUID):
        return [str(values)]
    return [str(value) for value in values]


def _matching(patterns: Iterable[str]) -> frozenset[str]:
    """Return the names of the rules that these names, groups and globs stand for."""
    names: set[str] = set()
    for pattern in _texts(patterns):
        matches = {name for name in RULES if fnmatchcase(name, pattern)}
        matches |= {name for name in RULES if name.startswith(f"{pattern}.")}
        if not matches:
            raise CannotRun(f"no rule matches {pattern!r}; --list prints them")
        names |= matches
    return frozenset(names)
