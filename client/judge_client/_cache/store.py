"""What a cache holds, serves and refreshes. It does no I/O once made, so both caches share it."""

import copy
import math
import os
import random
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from attrs import define, field, frozen

from .. import _api, _content, _inputs
from .._errors import InvalidInputError, JudgeError, StatusError
from .._files import pulled
from .._flows import Lookup
from .._http.attempt import LOGGER
from ..models import ExactVersion, Judge, LookupResponse

MAX_BACKOFF = 60
MAX_RETRY_AFTER = 3600


@frozen
class CacheEntry:
    """A response that every caller shares, so do not change it."""

    response: LookupResponse
    stale: bool
    """It is older than `ttl`, or comes from the fallback folder."""

    @property
    def judge(self) -> Judge:
        return self.response.judge


class Outcome(NamedTuple):
    """What a refresh gives those who wait for it."""

    result: CacheEntry | Exception

    def unwrap(self) -> CacheEntry:
        if isinstance(self.result, Exception):
            raise copy.copy(self.result)  # Each caller's traceback is its own.
        return self.result


@define(eq=False)
class Refresh:
    lookup: Lookup
    slot: "_Slot"
    loop: object
    """The event loop that runs it, if any. A caller on another cannot count on it."""
    outcome: Future[Outcome] = field(factory=Future)
    is_awaited: bool = False


@define(eq=False)
class _Slot:
    entry: CacheEntry | None = None
    """As it was fetched. One that is stale in here is from the fallback folder."""
    fetched_at: float = -math.inf
    failures: int = 0
    refresh_after: float = -math.inf
    refresh: Refresh | None = None
    is_refused: bool = False
    unreported: Exception | None = None
    """A refusal that no caller has seen yet."""


class Store:
    def __init__(
        self,
        ttl: float,
        max_stale: float | None,
        fallback: str | os.PathLike[str] | None,
        max_entries: int,
    ) -> None:
        self.clock: Callable[[], float] = time.monotonic
        self.closed = threading.Event()
        self._ttl = _age("ttl", ttl)
        self._max_stale = math.inf if max_stale is None else _age("max_stale", max_stale)
        self._max_entries = _inputs.count("max_entries", max_entries, least=1)
        self._saved = {} if fallback is None else _read_fallback(fallback)
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()
        self._locks = {os.getpid(): threading.Lock()}
        self._running: set[Refresh] = set()

    def get(
        self, lookup: Lookup, loop: object
    ) -> tuple[CacheEntry | Future[Outcome], Refresh | None]:
        """The entry or its promise, and any refresh that the caller must now start."""
        with self._lock():
            if self.closed.is_set():
                raise JudgeError("the cache has been closed")
            slot, now = self._slot(lookup), self.clock()
            entry = None if slot.is_refused else slot.entry
            if entry and now - slot.fetched_at < self._ttl:
                return entry, None
            if refusal := slot.unreported:
                slot.unreported = None
                raise refusal
            running = slot.refresh if slot.refresh in self._running else None
            running = running if running and running.loop is loop else None
            if entry and (entry.stale or now - slot.fetched_at <= self._max_stale):
                is_due = not running and now >= slot.refresh_after
                new = self._start(lookup, slot, loop) if is_due else None
                return CacheEntry(entry.response, stale=True), new
            refresh = running or self._start(lookup, slot, loop)
            refresh.is_awaited = True
            return refresh.outcome, None if running else refresh

    def finish(
        self, refresh: Refresh, result: LookupResponse | Exception
    ) -> tuple[CacheEntry, CacheEntry] | None:
        """Record how a refresh ended. Gives the old and the new entry if the judge has changed."""
        slot, warning = refresh.slot, None
        with self._lock():
            if refresh not in self._running:
                return None
            old, served = slot.entry, result if isinstance(result, Exception) else _entry(result)
            if isinstance(served, CacheEntry):
                slot.entry, slot.fetched_at = served, self.clock()
                slot.failures, slot.refresh_after, slot.is_refused = 0, -math.inf, False
            elif _is_refusal(served):
                slot.is_refused, slot.unreported = True, None if refresh.is_awaited else served
                warning = "was refused, so its entry is dropped" if old else None
            else:
                slot.refresh_after = self.clock() + _pause(slot.failures, served)
                slot.failures += 1
                if not (old or slot.is_refused):
                    slot.entry = self._fallback(refresh.lookup)
                served = slot.entry if slot.entry and not old else served
                warning = "is stale, as it could not be refreshed" if slot.entry else None
            self._running.remove(refresh)
        if warning:
            LOGGER.warning("judge %s %s: %s", refresh.lookup.judge_id, warning, result)
        refresh.outcome.set_result(Outcome(served))
        if old and isinstance(served, CacheEntry) and _differ(old, served):
            return old, served
        return None

    def abandon(self, refresh: Refresh) -> None:
        """End a refresh that will never finish, so that nobody waits for it."""
        with self._lock():
            if refresh not in self._running:
                return
            self._running.remove(refresh)
        reason = (
            "the cache has been closed" if self.closed.is_set() else "the refresh was cancelled"
        )
        refresh.outcome.set_result(Outcome(JudgeError(reason)))

    def close(self) -> None:
        with self._lock():
            self.closed.set()
            running = list(self._running)
        for refresh in running:
            self.abandon(refresh)

    def _lock(self) -> threading.Lock:
        """A forked child has its parent's entries, but not the threads that held a lock or ran."""
        pid = os.getpid()
        if pid not in self._locks:
            mine = threading.Lock()
            with mine:
                if self._locks.setdefault(pid, mine) is mine:
                    self._running = set()
        return self._locks[pid]

    def _slot(self, lookup: Lookup) -> _Slot:
        values = lookup.values
        version = values["version"]
        exact = version if isinstance(version, str) else (version.major, version.minor)
        others = repr(sorted(_api.to_json(values).items())) if len(values) > 2 else ""
        key = lookup.project_id, lookup.judge_id.lower(), exact, others
        if key not in self._slots:
            self._slots[key] = _Slot()
            if len(self._slots) > self._max_entries:
                self._slots.popitem(last=False)
        self._slots.move_to_end(key)
        return self._slots[key]

    def _start(self, lookup: Lookup, slot: _Slot, loop: object) -> Refresh:
        refresh = slot.refresh = Refresh(lookup, slot, loop)
        refresh.outcome.set_running_or_notify_cancel()  # From now on no one caller can cancel it.
        self._running.add(refresh)
        return refresh

    def _fallback(self, lookup: Lookup) -> CacheEntry | None:
        saved, version = self._saved.get(lookup.judge_id.lower()), lookup.values["version"]
        if saved is None:
            return None
        if isinstance(version, ExactVersion):
            is_asked_for = _content.number_of(saved.judge) == (version.major, version.minor)
        else:
            is_asked_for = saved.judge.to_dict().get(f"is_{version}") is True
        return CacheEntry(saved, stale=True) if is_asked_for else None


def _age(name: str, value: float) -> float:
    if type(value) is bool or not isinstance(value, int | float) or not value >= 0:
        raise InvalidInputError(f"{name} must be a number of seconds, 0 or more")
    return value


def _read_fallback(folder: str | os.PathLike[str]) -> dict[str, LookupResponse]:
    if not isinstance(folder, str | os.PathLike):
        raise InvalidInputError("fallback must be the path of a folder")
    return {key: _entry(saved).response for key, saved in pulled.read_folder(Path(folder)).items()}


def _entry(response: LookupResponse) -> CacheEntry:
    document = _content.without_code_url(response.to_dict())
    return CacheEntry(LookupResponse.from_dict(document), stale=False)


def _is_refusal(error: Exception) -> bool:
    if isinstance(error, StatusError):
        return 400 <= error.status_code < 500 and not error.retryable
    return isinstance(error, InvalidInputError)


def _pause(failures: int, error: Exception) -> float:
    """From half to all of 1 s, 2 s, 4 s and so on, or longer if the server asks for that."""
    asked = error.retry_after if isinstance(error, StatusError) else None
    own = min(2.0 ** min(failures, 10), MAX_BACKOFF) * random.uniform(0.5, 1)
    return max(own, min(asked or 0, MAX_RETRY_AFTER))


def _differ(old: CacheEntry, new: CacheEntry) -> bool:
    settings = [_content.settings_of(entry.judge) for entry in (old, new)]
    if old.stale:  # The fallback folder's secrets are masked.
        settings = [_api.masked(each) for each in settings]
    numbers = {_content.number_of(entry.judge) for entry in (old, new)}
    return len(numbers) > 1 or not _content.is_same(*settings)
