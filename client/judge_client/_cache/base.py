"""What the two caches share: their settings, one lock around the policy, and a caller's steps."""

import copy
import math
import os
import random
import threading
from collections.abc import Callable, Iterable, Sequence
from contextvars import copy_context
from pathlib import Path
from typing import Any, Generic, TypeVar
from uuid import UUID

from .. import _api, _clock, _inputs
from .._client import BaseClient
from .._errors import InvalidInputError
from .._log import LOGGER
from .._lookup import Lookup
from .._version import Version
from .bundles import BundleFolder
from .loading import Loader
from .policy import Policy
from .records import CacheEntry, CacheStatus
from .slots import Answer, CacheRequest, Job, Key, Runner, Waiter
from .stand_ins import StandIns
from .validation import Validate, is_plain_function, slot_being_validated

ClientType = TypeVar("ClientType", bound=BaseClient[Any])

WAITER_PATIENCE = 1.0
"""How often a waiting caller makes sure that its supervisor is still there."""
_HEAD_START = 0.05
"""A lookup's own timeout says more than a caller's, so it is given the time to arrive first."""


class BaseCache(Generic[ClientType]):
    """Each runner has a supervisor, which ticks the policy and starts the lookups that it allows.

    A caller only tells the policy what it wants, and never runs a lookup itself. So whatever
    happens to a caller, no lookup is left without an owner.
    """

    _client_type: type[ClientType]
    _awaits_on_change: bool

    def __init__(
        self,
        client: ClientType,
        *,
        ttl: float = 60,
        max_stale: float | None = None,
        fallback: str | os.PathLike[str] | None = None,
        on_change: Callable[[CacheEntry, CacheEntry], object] | None = None,
        max_entries: int = 1024,
        bundles: str | os.PathLike[str] | None = None,
        validate: Validate | None = None,
        refusal_grace: float = 0,
        backup: str | os.PathLike[str] | None = None,
    ) -> None:
        """Make an empty cache. Closing it leaves `client` open.

        Args:
            client: Makes the lookups. Its `total_timeout` bounds each caller's wait.
            ttl: Seconds for which an entry is fresh.
            max_stale: The greatest age, in seconds, at which an entry is still served.
            fallback: A folder written by `judge-client pull`, for an outage with no entry yet.
            on_change: Gets the old and the new entry when the version, settings or source change.
            max_entries: Past this many, the least recently used entry goes, unless it is watched.
            bundles: A folder in which to keep Code judges' source, for each entry's `bundle`.
            validate: Gets each new entry. If it raises, the last good entry is served instead.
            refusal_grace: Seconds for which the API's refusals of a judge count as an outage.
                Above 0, it also lets a refused API key bring in the backup.
            backup: A folder in which to save each good entry, with its secrets, for a restart.

        Raises:
            InvalidInputError: An argument is unusable, or the fallback folder cannot be read.
        """
        if not isinstance(client, self._client_type):
            raise InvalidInputError(f"{type(self).__name__} needs a {self._client_type.__name__}")
        if on_change is not None and not callable(on_change):
            raise InvalidInputError("on_change must be a function of the old and the new entry")
        if on_change and not self._awaits_on_change and not is_plain_function(on_change):
            raise InvalidInputError("an async on_change needs an AsyncJudgeCache")
        if validate is not None and not is_plain_function(validate):
            raise InvalidInputError("validate must be a plain function of one entry, and not async")
        self._client: ClientType = client
        self._on_change = on_change
        self._policy = Policy(
            ttl=_age("ttl", ttl),
            max_stale=math.inf if max_stale is None else _age("max_stale", max_stale),
            refusal_grace=_age("refusal_grace", refusal_grace),
            max_entries=_inputs.count("max_entries", max_entries, least=1),
            reports_changes=on_change is not None,
            jitter=random.random,
        )
        self._total_timeout = client._flows.total_timeout or math.inf
        self._now: Callable[[], float] = _clock.now
        self._locks = {os.getpid(): threading.Lock()}
        backup = _folder("backup", backup)
        fallback = _folder("fallback", fallback)
        bundles = _folder("bundles", bundles)
        bundle_folder = None if bundles is None else BundleFolder(bundles, self._total_timeout)
        self._loader = Loader(
            flows=client._flows,
            policy=self._policy,
            lock=self._lock,
            now=lambda: self._now(),  # A test may replace the clock later.
            bundles=bundle_folder,
            stand_ins=StandIns(backup, fallback, bundle_folder, client._flows.account),
            validate=validate,
        )
        self._forget_workers()

    def status(self) -> list[CacheStatus]:
        """Return one record for each judge and version in the cache. It makes no request."""
        with self._lock():
            self._wake_supervisor()
            return self._policy.status(self._now())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._client!r})"

    # Each driver has its own of these. The first two are called with the lock held.

    def _forget_workers(self) -> None:
        """Begin with no thread or task, as a new cache and a forked child do."""
        self._loader.forget_workers()

    def _wake_supervisor(self) -> None:
        """See that a supervisor is running, if there is anything for it to do."""
        raise NotImplementedError

    def _cancel(self, request: CacheRequest) -> None:
        """Stop a request whose result nobody wants, if that is possible."""

    # Shared steps

    def _lock(self) -> threading.Lock:
        """Return this process's lock. A parent's may have been held at the moment of a fork."""
        pid = os.getpid()
        if pid not in self._locks:
            mine = threading.Lock()
            with mine:
                if self._locks.setdefault(pid, mine) is mine:
                    self._policy.after_fork(self._now())
                    self._forget_workers()
        return self._locks[pid]

    def _fresh_entry(self, lookup: Lookup) -> CacheEntry | None:
        key = _key_of(lookup)
        with self._lock():
            entry = self._policy.fresh_entry(key, self._now())
            # Work that was begun in a parent process, or on a loop that has ended, goes on here.
            if entry is not None and (self._policy.is_watching or self._policy.changes):
                self._wake_supervisor()
            return entry

    def _callers_deadline(self) -> float:
        """Return when a call that begins now must end."""
        return self._now() + self._total_timeout + _HEAD_START

    def _ask(
        self, lookups: Sequence[Lookup], runner: Runner, deadline: float, **how: bool
    ) -> list[Answer | Waiter]:
        """Tell the policy what a caller wants. `how` may set `watch` or `refresh`."""
        outcomes = []
        validating = slot_being_validated()
        with self._lock():
            now = self._now()
            if runner is None:
                # If this thread runs, so do the workers.
                self._policy.freezes.heartbeat(runner, now)
            else:
                self._policy.freezes.notice(runner, now)  # A task can run while its loop stalls.
            for lookup in lookups:
                key, job = _key_of(lookup), Job(lookup, copy_context())
                outcome = self._policy.get(
                    key, job, runner, now, deadline=deadline, validating=validating, **how
                )
                outcomes.append(outcome)
                if isinstance(outcome, Waiter):
                    self._loader.read_ahead(outcome)
            self._wake_supervisor()
        return outcomes

    def _seconds_to_wait(self, waiter: Waiter) -> float:
        """Return how long a caller may sleep. At 0 or less, it must call `_time_out`."""
        with self._lock():
            self._wake_supervisor()
            return min(self._policy.seconds_to_wait(waiter, self._now()), WAITER_PATIENCE)

    def _time_out(self, waiter: Waiter) -> None:
        """Answer a caller whose time is up."""
        self._loader.time_out(waiter)
        self._empty_outbox()

    def _has_work(self) -> bool:
        has_ticks = self._policy.seconds_until_tick(self._now()) is not None
        return has_ticks or bool(self._policy.changes)

    def _leave(self, outcomes: Sequence[Answer | Waiter]) -> None:
        with self._lock():
            for outcome in outcomes:
                if isinstance(outcome, Waiter):
                    self._policy.leave(outcome)

    def _empty_outbox(self) -> None:
        """Do what the policy has decided. Not under the lock, since a log handler may be slow."""
        with self._lock():
            outbox = self._policy.take_outbox()
        try:
            for warning in outbox.warnings:
                LOGGER.warning("%s", warning)
        finally:
            for request in outbox.abandoned:
                self._cancel(request)
            for waiter, answer in outbox.answers:
                waiter.answer.set_result(answer)


def entry_or_raise(answer: Answer) -> CacheEntry:
    if isinstance(answer, Exception):
        raise _own_copy(answer)
    return answer


def raise_if_unavailable(lookups: Sequence[Lookup], answers: Sequence[Answer]) -> None:
    """Raise the first error among the answers to a `watch`, with a note that names its judge."""
    for lookup, answer in zip(lookups, answers, strict=True):
        if isinstance(answer, Exception):
            error = _own_copy(answer)
            error.add_note(f"while loading judge {lookup.judge_id} to watch it")
            raise error


def _own_copy(shared: Exception) -> Exception:
    """Copy an error that callers share, since each needs a traceback of its own."""
    error = copy.copy(shared)
    error.__cause__ = shared.__cause__
    return error


def listed(judge_ids: Iterable[str | UUID]) -> Iterable[str | UUID]:
    """Return the ids. One id alone counts as a list of one."""
    return [judge_ids] if isinstance(judge_ids, str | UUID) else judge_ids


def _key_of(lookup: Lookup) -> Key:
    values = lookup.values
    version = values["version"]
    if not isinstance(version, str):
        version = Version(version.major, version.minor)
    has_options = len(values) > 2  # Every lookup has a version and `include_code_url`.
    options = ""
    if has_options:
        options = repr(sorted(_api.to_json(values).items()))
    return lookup.project_id, lookup.judge_id.lower(), version, options


def _folder(name: str, value: object) -> Path | None:
    """Check a folder's path, and expand a leading `~`. A slip would put secrets in a checkout."""
    if value is None:
        return None
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise InvalidInputError(f"{name} must be the path of a folder")
    if not text.strip():
        raise InvalidInputError(f"{name} is empty: give a folder, or None to do without one")
    expanded = os.path.expanduser(text)
    if expanded.startswith("~"):
        raise InvalidInputError(f"{name} is {text!r}, but that home folder is not known")
    return Path(expanded)


def _age(name: str, value: float) -> float:
    # Written so that NaN fails too.
    if type(value) is bool or not isinstance(value, int | float) or not value >= 0:
        raise InvalidInputError(f"{name} must be a number of seconds, 0 or more")
    return value
