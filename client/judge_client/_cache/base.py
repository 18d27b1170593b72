"""What the two caches share: their settings, and one lock around the policy."""

import copy
import math
import os
import random
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, TypeVar
from uuid import UUID

from .. import _api, _clock, _inputs
from .._client import BaseClient
from .._errors import (
    BundleError,
    InvalidInputError,
    JudgeError,
    is_judge_refusal,
    is_key_refusal,
    is_unanswered,
)
from .._http.retries import Flow
from .._log import LOGGER
from .._lookup import Lookup
from .._version import Version, to_wire
from ..models import CodeJudge, LookupResponse
from .background import StepQueue
from .bundles import BundleFolder, Lease
from .lanes import MAX_LOOKUPS
from .policy import Policy
from .records import CacheEntry, CacheStatus, without_code_url
from .slots import Answer, CacheRequest, Job, Key, Loaded, Runner, SavedCopies, Slot, Waiter
from .stand_ins import StandIns, not_served
from .validation import Validate, is_plain_function, rejection_of, slot_being_validated

ClientType = TypeVar("ClientType", bound=BaseClient[Any])

WAITER_PATIENCE = 1.0
"""How often a waiting caller makes sure that its supervisor is still there."""
_HEAD_START = 0.05
"""A lookup's own timeout says more than a caller's, so it is given the time to arrive first."""
_MAX_SAVE_WAIT = 3.0
"""How long a result waits for the disk, even if no caller has a deadline."""
_MAX_CLOSE_WAIT = 30.0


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
            on_change: Gets the old and the new entry when the version or the settings change.
            max_entries: Past this many, the least recently used entry goes, unless it is watched.
            bundles: A folder in which to keep Code judges' source, for each entry's `bundle`.
            validate: Gets each new entry. If it raises, the last good entry is served instead.
            refusal_grace: Seconds for which the API's refusals of a judge count as an outage.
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
        self._validate = validate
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
        self._bundles = None if bundles is None else BundleFolder(bundles, self._total_timeout)
        self._stand_ins = StandIns(backup, fallback, self._bundles, client._flows.account)
        self._now: Callable[[], float] = _clock.now
        self._locks = {os.getpid(): threading.Lock()}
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
        self._reads: StepQueue[SavedCopies] = StepQueue()
        self._saves: StepQueue[None] = StepQueue()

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
                    self._policy.after_fork()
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
                self._policy.freezes.heartbeat(
                    runner, now
                )  # If this thread runs, so do the workers.
            else:
                self._policy.freezes.notice(runner, now)  # A task can run while its loop stalls.
            for lookup in lookups:
                key, job = _key_of(lookup), Job(lookup, copy_context())
                outcome = self._policy.get(
                    key, job, runner, now, deadline=deadline, validating=validating, **how
                )
                outcomes.append(outcome)
                if isinstance(outcome, Waiter):
                    self._read_ahead(outcome)
            self._wake_supervisor()
        return outcomes

    def _seconds_to_wait(self, waiter: Waiter) -> float:
        """Return how long a caller may sleep. At 0 or less, it must call `_time_out`."""
        with self._lock():
            self._wake_supervisor()
            return min(self._policy.seconds_to_wait(waiter, self._now()), WAITER_PATIENCE)

    def _read_ahead(self, waiter: Waiter) -> None:
        """Begin to read the backup, if the caller may need a saved copy at its deadline."""
        slot = waiter.slot
        may_need_a_copy = waiter.deadline < math.inf and self._policy.needs_stand_in(slot)
        if may_need_a_copy and self._stand_ins.backup:
            waiter.copies = self._reads.submit(slot.key, partial(self._saved_copies, slot))

    def _time_out(self, waiter: Waiter) -> None:
        """Answer a caller whose time is up. It touches no disk."""
        copies = SavedCopies()
        if waiter.copies and waiter.copies.done():
            copies = waiter.copies.result()
        elif self._stand_ins.backup is None:  # The fallback is in memory.
            copies = self._saved_copies(waiter.slot)
        stand_in = self._best_copy(waiter.slot, copies)
        with self._lock():
            self._policy.time_out(waiter, stand_in, self._now())
        self._empty_outbox()

    def _saved_copies(self, slot: Slot) -> SavedCopies:
        """Read the copies that could stand in for a slot's missing entry."""
        if not self._policy.needs_stand_in(slot):
            return SavedCopies()
        return self._stand_ins.copies_for(slot, self._now())

    def _best_copy(self, slot: Slot, copies: SavedCopies) -> Loaded | None:
        """Return the first copy that `max_stale` and `validate` allow."""
        for warning in copies.warnings:
            self._stand_ins.warn_once(warning)
        for each in copies.best_first:
            if self._policy.is_expired(each, self._now()):
                continue
            rejection = rejection_of(slot, each.entry, self._validate)
            if rejection is None:
                return each
            self._stand_ins.warn_once(not_served(slot.judge_id, each.source, rejection))
        return None

    def _has_work(self) -> bool:
        has_ticks = self._policy.seconds_until_tick(self._now()) is not None
        return has_ticks or bool(self._policy.changes)

    def _leave(self, outcomes: Sequence[Answer | Waiter]) -> None:
        with self._lock():
            for outcome in outcomes:
                if isinstance(outcome, Waiter):
                    self._policy.leave(outcome)

    def _lookup_flow(self, request: CacheRequest) -> Flow[LookupResponse]:
        """Run the client's lookup, but end it if an attempt goes unanswered across a freeze.

        The client would retry that attempt, with a warning that blames the server.
        """
        flows = self._client._flows
        flow = flows.lookup(request.job.lookup, flows.deadline())
        attempt = next(flow)
        while True:
            request.sent_at = time.time() + attempt.wait
            outcome = yield attempt
            with self._lock():
                # This worker may wake before its supervisor, and so notices the freeze first.
                self._policy.freezes.heartbeat(request.runner, self._now())
            if request.was_interrupted and is_unanswered(outcome):
                raise outcome
            try:
                attempt = flow.send(outcome)
            except StopIteration as done:
                return without_code_url(done.value)

    def _download_flow(
        self, request: CacheRequest, judge: CodeJudge, has_copy: bool
    ) -> Flow[bytearray | JudgeError]:
        """Download a version's archive. A failure is returned, as a copy on disk may do instead."""
        with self._lock():
            self._policy.begin_download(request, self._now())
        # By number, since `production` may have moved on meanwhile.
        version = to_wire(Version.of(judge))
        lookup = request.job.lookup.replace(version=version, include_code_url=True)
        # A download that hangs must fail while the caller is still there to get the copy.
        seconds = self._total_timeout / 2 if has_copy else self._total_timeout
        try:
            _, archive = yield from self._client._flows.download(lookup, _clock.now() + seconds)
        except JudgeError as error:
            if is_judge_refusal(error):  # The judge itself was just served, so this is an outage.
                return BundleError(f"the bundle could not be asked for: {error}")
            error.__traceback__ = None  # The frames below hold the key and the signed URL.
            return error
        return archive

    def _validated(
        self, request: CacheRequest, response: LookupResponse, lease: Lease | None
    ) -> Loaded:
        """Make an entry of an answer. Raises if `validate` rejects it."""
        entry = CacheEntry(response, False, lease.bundle if lease else None)
        if rejection := rejection_of(request.slot, entry, self._validate):
            raise rejection
        return Loaded(entry, lease)

    def _start_saving(
        self, request: CacheRequest, result: Loaded | Exception
    ) -> Future[None] | None:
        """Send a result to the disk. Returns None if there is nothing to save.

        The worker waits for this before `_record`, so that what a caller sees outlasts a restart.
        """
        slot = request.slot
        has_source = isinstance(result, Loaded) and result.lease is not None
        if not (self._stand_ins.backup or has_source):
            return None
        with self._lock():
            if request.number < slot.last_saved:
                return None
            if isinstance(result, Loaded):
                step = partial(self._stand_ins.save_answer, request, result)
            elif self._policy.is_final_refusal(slot, result, self._now()):
                step = partial(self._stand_ins.save_refusal, request)
            else:
                return None
            slot.last_saved = request.number
            return self._saves.submit(slot.key, step)

    def _seconds_for_saving(self, slot: Slot) -> float:
        """Return how long a result may wait for the disk. The saving goes on after that."""
        if self._saves.backlog > MAX_LOOKUPS:
            return 0  # Earlier lookups have waited in vain, and others are queued behind this one.
        with self._lock():
            now = self._now()
            # Only half of a caller's time, so that the result is sure to reach it.
            halves = [self._policy.seconds_to_wait(waiter, now) / 2 for waiter in slot.waiters]
        return min([_MAX_SAVE_WAIT, *halves])

    def _finish_saving(self) -> None:
        """Wait for the writes that are under way, since the process may be about to exit."""
        seconds = min(self._total_timeout, _MAX_CLOSE_WAIT)
        if not self._saves.wait(seconds):
            LOGGER.warning("the cache is closed while its backup is still being written")

    def _record(
        self, request: CacheRequest, result: Loaded | Exception, copies: SavedCopies
    ) -> None:
        """Tell the policy how a lookup ended."""
        stand_in = self._best_copy(request.slot, copies)
        with self._lock():
            now = self._now()
            self._policy.freezes.heartbeat(request.runner, now)
            self._policy.finish(request, result, stand_in, now)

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


def calls_for_a_copy(result: Loaded | Exception) -> bool:
    """Return whether the saved copies have any bearing on a lookup that ended like this."""
    return isinstance(result, Exception) and not is_key_refusal(result)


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


def _age(name: str, value: float) -> float:
    # Written so that NaN fails too.
    if type(value) is bool or not isinstance(value, int | float) or not value >= 0:
        raise InvalidInputError(f"{name} must be a number of seconds, 0 or more")
    return value
