"""The policy's records: what it knows of each key, and what it has decided."""

import math
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import Context
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, define, evolve

from .. import _api, _content
from .._files.bundle import Bundle
from .._lookup import Lookup
from .._version import Version
from .records import CacheEntry, CacheStatus, Source, version_of

Key = tuple[str, str, str | Version, str]
"""The project, the judge, the version, and any further arguments as text."""

Runner = Hashable
"""What runs lookups: an event loop, or None for the threads of the process."""

Answer = CacheEntry | Exception


class State(Enum):
    EMPTY = auto()
    """No lookup has succeeded yet, and no saved copy stands in."""
    FRESH = auto()
    """The last lookup confirmed the entry, less than `ttl` ago. It is served with no lookup."""
    STALE = auto()
    """The entry is older, or a lookup has failed since. It is served while it is refreshed."""
    EXPIRED = auto()
    """The entry is older than `max_stale`, and is not served."""
    REFUSED = auto()
    """The API has refused the judge. Nothing is served until a lookup succeeds."""


class Job(NamedTuple):
    """How to look a key up. The context is the caller's, so that its traces take in the lookup."""

    lookup: Lookup
    context: Context


class Loaded(NamedTuple):
    """An entry, and where it came from."""

    entry: CacheEntry
    source: Source = "server"
    fetched_at: float | None = None
    """When the server last confirmed it. Nobody knows that of the fallback folder."""
    sent_at: float = 0
    """The Unix time of that lookup, by which the answers of several processes are put in order."""
    superseded_at: float | None = None
    """For the fallback: when the server confirmed the backup's version, if that is higher."""
    same_source_in: Path | None = None
    """The folder of the entry before this one, if that holds the same files as this bundle."""

    def describe(self, now: float) -> str:
        """Return a text for the log, such as `the backup (version 2.9, 40 s old)`."""
        version = _content.number_text(self.entry.judge.to_dict())
        age = "age unknown" if self.fetched_at is None else f"{now - self.fetched_at:.0f} s old"
        return f"the {self.source} (version {version}, {age})"


class SavedCopies(NamedTuple):
    """What the backup and the fallback folder have for one key."""

    best_first: Sequence[Loaded] = ()
    warnings: Sequence[str] = ()
    """Why a copy is left out. This is worth logging only once a copy is needed."""


@define(eq=False, repr=False)
class CacheRequest:
    """One lookup in flight. A request that started later has a higher number."""

    number: int
    slot: "Slot"
    job: Job
    runner: Runner
    started_at: float
    is_background: bool
    was_interrupted: bool = False
    """Its runner stood still, so if no answer comes, that says nothing about the server."""
    sent_at: float = 0
    """When its last attempt was sent, as a Unix time, which other processes can compare."""

    @property
    def is_attended(self) -> bool:
        """Whether a caller on the request's own runner is waiting for it."""
        return self.slot.has_waiter_on(self.runner)


@define(eq=False, repr=False)
class Waiter:
    """A caller who has nothing to be served yet, or who has asked for a refresh."""

    slot: "Slot"
    runner: Runner
    deadline: float
    """When `total_timeout` ends the wait."""
    validating: "Slot | None" = None
    """If the caller is the host's `validate`, the slot whose entry it is checking."""
    first_request: int = 0
    """For `refresh`, the number of the first request whose result will do."""
    answer: Future[Answer] = Factory(Future)
    copies: Future[SavedCopies] | None = None
    """These are read while the caller waits, since at its deadline there is no time left."""


@define(eq=False, repr=False)
class Slot:
    key: Key
    job: Job
    loaded: Loaded | None = None
    previous_bundle: Bundle | None = None
    """Keeps the version before the present one on disk, for callers who kept only its path."""
    last_entry: CacheEntry | None = None
    """What `on_change` compares the next entry with. It stays if a saved copy is dropped."""
    is_watched: bool = False

    # How the last lookup went.
    last_started_at: float = -math.inf
    last_result: int = 0
    """The number of the latest request whose result has been taken."""
    last_saved: int = 0
    """The number of the latest request whose result has been sent to the disk."""
    error: Exception | None = None
    refused_since: float | None = None
    """When the first refusal of the judge since the last 200 came."""
    is_refused: bool = False
    is_refusal_unreported: bool = False
    """A refusal came in the background. The next `get` raises it, and makes no request."""
    failures: int = 0
    missed_refresh: bool = False
    """A freeze, a fork or a loop's end has held up a refresh, so the next caller waits for one."""
    lost_refreshes: int = 0
    """How many refreshes in a row have come to nothing in that way."""

    # What happens next.
    request: CacheRequest | None = None
    waiters: list[Waiter] = Factory(list)
    backoff_until: float = -math.inf
    """No background refresh starts before this."""
    retry_after: float = -math.inf
    """No request at all starts before this."""
    queued_until: float = -math.inf
    """A lookup that `refresh` has asked for stays in its queue until then."""
    catch_up_until: float = math.inf
    """When callers stop waiting for a missed refresh, and take the stale entry."""

    @property
    def judge_id(self) -> str:
        return self.job.lookup.judge_id

    @property
    def is_from_server(self) -> bool:
        return not self.is_refused and self.loaded is not None and self.loaded.source == "server"

    def is_behind(self, copy: Loaded) -> bool:
        """Return whether the slot has no entry, or one that is surely older than a saved copy."""
        return self.loaded is None or self.loaded.sent_at < copy.sent_at

    def is_fresh(self, ttl: float, now: float) -> bool:
        """Return whether the last lookup confirmed the entry, less than `ttl` ago."""
        loaded = self.loaded
        if loaded is None or loaded.fetched_at is None or self.error:
            return False
        return loaded.source == "server" and now - loaded.fetched_at < ttl

    def forget_failures(self) -> None:
        self.error = self.refused_since = None
        self.failures = self.lost_refreshes = 0
        self.is_refused = self.is_refusal_unreported = False
        self.backoff_until = self.retry_after = -math.inf

    def has_waiter_on(self, runner: Runner) -> bool:
        return any(waiter.runner is runner for waiter in self.waiters)

    def holds_up(self, other: "Slot") -> bool:
        """Whether the other slot's lookup cannot end before this one's, because of `validate`."""
        blocked = (waiter.validating for waiter in self.waiters if waiter.validating)
        return other is self or any(slot.holds_up(other) for slot in blocked)

    def status(self, served: CacheEntry | None, error: Exception | None, now: float) -> CacheStatus:
        """Return the slot's record. `served` is what `get` would return now, without waiting."""
        project_id, judge_id, version, _ = self.key
        status = CacheStatus(project_id, judge_id, version, None, None, error)
        if served:
            broken = tuple(error.path for error in _api.broken_fields(served.response))
            status = evolve(status, served=version_of(served), broken=broken)
        if self.loaded is None or self.is_refused:
            return status
        age = None if self.loaded.fetched_at is None else now - self.loaded.fetched_at
        return evolve(status, source=self.loaded.source, age=age)


@define(eq=False, repr=False)
class Outbox:
    """What the policy has decided, and a driver has yet to do."""

    answers: list[tuple[Waiter, Answer]] = Factory(list)
    warnings: list[str] = Factory(list)
    abandoned: list[CacheRequest] = Factory(list)
    """Requests to cancel. Their results would be ignored."""

    def warn(self, slot: Slot, text: str) -> None:
        self.warnings.append(f"judge {slot.judge_id} {text}")

    def take(self) -> "Outbox":
        """Return the contents, and leave this outbox empty."""
        taken = evolve(self)
        self.answers, self.warnings, self.abandoned = [], [], []
        return taken


class Slots:
    """Every slot by its key. Past `max_entries`, the least recently used one goes.

    Keys with a good entry and keys without one are counted apart, so that failing lookups evict
    nothing of value. A slot that is watched or waited for is in neither count, and never goes.
    """

    def __init__(self, max_entries: int) -> None:
        self._max_entries = max_entries
        self._all: dict[Key, Slot] = {}
        self._good: OrderedDict[Key, Slot] = OrderedDict()
        self._failing: OrderedDict[Key, Slot] = OrderedDict()

    def __iter__(self) -> Iterator[Slot]:
        return iter(list(self._all.values()))

    def __contains__(self, slot: Slot) -> bool:
        return self._all.get(slot.key) is slot

    def use(self, key: Key) -> Slot | None:
        """Return the key's slot, and count it as recently used."""
        if key in self._good:
            self._good.move_to_end(key)
        elif key in self._failing:
            self._failing.move_to_end(key)
        return self._all.get(key)

    def add(self, key: Key, job: Job) -> Slot:
        slot = self._all[key] = Slot(key, job)
        return slot

    def refile(self, slot: Slot) -> Slot | None:
        """Count a slot where it now belongs. Returns the slot that this evicts, if any."""
        self._good.pop(slot.key, None)
        self._failing.pop(slot.key, None)
        if slot.is_watched or slot.waiters:
            return None
        shelf = self._good if slot.is_from_server else self._failing
        shelf[slot.key] = slot
        if len(shelf) <= self._max_entries:
            return None
        key, evicted = shelf.popitem(last=False)
        self._all.pop(key, None)
        return evicted
