"""The steps from a request to its entry, for both caches.

The steps are a generator, as a client's flows are. It yields each thing to wait for: a flow for the
client to run, or work on the disk. A driver waits in its own way, and sends back the result or the
error. So no deadline and no event loop ever depends on a disk.
"""

import math
import threading
import time
from collections.abc import Callable, Generator, Hashable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeAlias

from attrs import define, field, frozen

from .. import _clock
from .._errors import BundleError, JudgeError, is_judge_refusal, is_unanswered
from .._files.bundle import Bundle
from .._flows import Flows
from .._http.retries import Flow, T
from .._log import LOGGER
from .._version import Version, to_wire
from ..models import CodeJudge, LookupResponse
from .background import DiskQueue
from .bundles import BundleFolder, has_same_files
from .lanes import MAX_LOOKUPS
from .policy import Policy
from .records import CacheEntry, without_code_url
from .slots import CacheRequest, Loaded, SavedCopies, Slot, Waiter
from .stand_ins import StandIns, not_served
from .validation import Validate, rejection_of

_MAX_SAVE_WAIT = 3.0
"""How long a result waits for the disk, even if no caller has a deadline."""
_MAX_READ_WAIT = 30.0
_MAX_CLOSE_WAIT = 30.0


@frozen
class DiskWait(Generic[T]):
    """Work on the disk to wait for. After `seconds`, the outcome is a `TimeoutError`."""

    future: Future[T]
    seconds: float | None


Step: TypeAlias = Flow[T] | DiskWait[T]
Steps: TypeAlias = Generator[Step[Any], Any, T]


@define(eq=False, repr=False)
class Loader:
    """Does a cache's I/O, and tells the policy of each result under the cache's lock."""

    _flows: Flows
    _policy: Policy
    _lock: Callable[[], threading.Lock]
    _now: Callable[[], float]
    _bundles: BundleFolder | None
    _stand_ins: StandIns
    _validate: Validate | None
    _reads: DiskQueue = field(init=False)
    _saves: DiskQueue = field(init=False)
    _bundle_work: DiskQueue = field(init=False)

    def forget_workers(self) -> None:
        """Begin with empty queues. There are three, so that stuck work holds up no other kind."""
        self._reads = DiskQueue(MAX_LOOKUPS)
        self._saves = DiskQueue(max_threads=1)  # So that results are written in order.
        self._bundle_work = DiskQueue(MAX_LOOKUPS)

    def carry_out(self, request: CacheRequest) -> Steps[None]:
        """Look a judge up, save the result, and tell the policy."""
        result: Loaded | Exception
        try:
            result = yield from self._load(request)
        except Exception as error:
            result = error
        yield from self.finish(request, result)

    def finish(self, request: CacheRequest, result: Loaded | Exception) -> Steps[None]:
        """Save a request's result, and tell the policy. After a failure, offer a saved copy."""
        yield from self._save(request, result)
        stand_in = None
        slot = request.slot
        if isinstance(result, Exception) and self._policy.needs_stand_in(slot, self._now(), result):
            copies = yield from self._read_copies(slot, result)
            stand_in = self._best_copy(slot, copies, result)
        with self._lock():
            now = self._now()
            self._policy.freezes.heartbeat(request.runner, now)
            self._policy.finish(request, result, stand_in, now)
        bundle = _bundle_of(result)
        if self._bundles and bundle and not self._policy.is_closed:
            yield from _on_disk(self._bundle_work, request, partial(self._bundles.keep, bundle))

    def read_ahead(self, waiter: Waiter) -> None:
        """Begin to read the backup, if the caller may need a saved copy at its deadline."""
        slot = waiter.slot
        if waiter.deadline == math.inf or self._stand_ins.backup is None:
            return
        if self._policy.needs_stand_in(slot, waiter.deadline):
            waiter.copies = self._reads.submit(slot.key, partial(self._saved_copies, slot))

    def time_out(self, waiter: Waiter) -> None:
        """Tell the policy that a caller's time is up. It touches no disk."""
        slot = waiter.slot
        backup = self._stand_ins.backup
        stand_in = None
        cause = ""
        if self._policy.needs_stand_in(slot, self._now()):
            if backup is None:  # The fallback is in memory.
                stand_in = self._best_copy(slot, self._saved_copies(slot))
            elif waiter.copies and waiter.copies.done():
                stand_in = self._best_copy(slot, waiter.copies.result())
            elif waiter.copies:
                cause = backup.still_reading
        with self._lock():
            self._policy.time_out(waiter, stand_in, self._now(), cause)

    def close(self) -> Steps[None]:
        """Finish the writes, since the process may be about to exit, and end the leases."""
        seconds = min(self._total_timeout, _MAX_CLOSE_WAIT)
        try:
            if not self._saves.is_idle:
                # The queue keeps its order, so this ends after all that is in it.
                yield from _on_disk(self._saves, "close", lambda: None, seconds)
        except TimeoutError:
            LOGGER.warning("the cache is closed while its backup is still being written")
        if self._bundles:
            self._bundles.close()

    @property
    def _total_timeout(self) -> float:
        return self._flows.total_timeout or math.inf

    # Making an entry

    def _load(self, request: CacheRequest) -> Steps[Loaded]:
        """Return the server's answer as an entry. Raises if there is none, or `validate` does."""
        response = yield from _wait_for(self._lookup_flow(request))
        bundle = None
        if self._bundles and isinstance(response.judge, CodeJudge):
            bundle = yield from self._fetch_source(request, response.judge, self._bundles)
        entry = CacheEntry(response, False, bundle)
        if rejection := rejection_of(request.slot, entry, self._validate):
            raise rejection
        same_source_in = yield from self._compare_source(request, bundle)
        return Loaded(entry, sent_at=request.sent_at, same_source_in=same_source_in)

    def _lookup_flow(self, request: CacheRequest) -> Flow[LookupResponse]:
        """Run the client's lookup, but end it if an attempt goes unanswered across a freeze.

        The client would retry that attempt, with a warning that blames the server.
        """
        flow = self._flows.lookup(request.job.lookup, self._flows.deadline())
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

    def _fetch_source(
        self, request: CacheRequest, judge: CodeJudge, bundles: BundleFolder
    ) -> Steps[Bundle]:
        """Return a version's source. Each cache downloads it once, even if a copy is on disk."""
        copy = yield from self._in_bundles(request, partial(bundles.find, judge))
        if copy is not None and bundles.is_checked(copy):
            return copy
        download = yield from self._download(request, judge, has_copy=copy is not None)
        return (yield from self._in_bundles(request, partial(bundles.store, judge, download, copy)))

    def _download(
        self, request: CacheRequest, judge: CodeJudge, has_copy: bool
    ) -> Steps[bytearray | JudgeError]:
        """Download a version's archive. A failure is returned, as a copy on disk may do instead."""
        with self._lock():
            self._policy.begin_download(request, self._now())
        # By number, since `production` may have moved on meanwhile.
        version = to_wire(Version.of(judge))
        lookup = request.job.lookup.replace(version=version, include_code_url=True)
        # A download that hangs must fail while the caller is still there to get the copy.
        seconds = self._total_timeout / 2 if has_copy else self._total_timeout
        try:
            _, archive = yield from _wait_for(self._flows.download(lookup, _clock.now() + seconds))
        except JudgeError as error:
            if is_judge_refusal(error):  # The judge itself was just served, so this is an outage.
                return BundleError(f"the bundle could not be asked for: {error}")
            return error
        return archive

    def _compare_source(self, request: CacheRequest, new: Bundle | None) -> Steps[Path | None]:
        """Return the last entry's folder if the source has only moved, which is no change."""
        last = request.slot.last_entry if self._policy.reports_changes else None
        old = last.bundle if last else None
        if old is None or new is None or old.path == new.path:
            return None
        is_same = yield from self._in_bundles(request, partial(has_same_files, old.path, new.path))
        return old.path if is_same else None

    def _in_bundles(self, request: CacheRequest, work: Callable[[], T]) -> Steps[T]:
        """Do some work on source, and return its result. Raises if the cache is closed."""
        if self._policy.is_closed:
            raise JudgeError("the cache has been closed")
        return (yield from _on_disk(self._bundle_work, request, work))

    # Saving

    def _save(self, request: CacheRequest, result: Loaded | Exception) -> Steps[None]:
        """Write a result to the disk first, so that what a caller sees outlasts a restart."""
        slot = request.slot
        if not (self._stand_ins.backup or _bundle_of(result)):
            return
        with self._lock():
            if self._policy.is_closed or request.number < slot.last_saved:
                return
            if isinstance(result, Loaded):
                write = partial(self._stand_ins.save_answer, request, result.entry)
            elif self._policy.is_final_refusal(slot, result, self._now()):
                write = partial(self._stand_ins.save_refusal, request)
            else:
                return
            slot.last_saved = request.number
            saving = self._saves.submit(slot.key, write)
        with suppress(TimeoutError):
            yield from _wait_for(DiskWait(saving, self._seconds_for_saving(slot)))

    def _seconds_for_saving(self, slot: Slot) -> float:
        """Return how long a result may wait for the disk. The saving goes on after that."""
        if self._saves.backlog > MAX_LOOKUPS:
            return 0  # Earlier lookups have waited in vain, and others are queued behind this one.
        with self._lock():
            now = self._now()
            # Only half of a caller's time, so that the result is sure to reach it.
            halves = [self._policy.seconds_to_wait(waiter, now) / 2 for waiter in slot.waiters]
        return min([_MAX_SAVE_WAIT, *halves])

    # Saved copies

    def _read_copies(self, slot: Slot, error: Exception) -> Steps[SavedCopies]:
        """Read a slot's saved copies. If the disk hangs, say so in a note on the lookup's error."""
        backup = self._stand_ins.backup
        if backup is None:  # The fallback is in memory.
            return self._saved_copies(slot)
        # Longer than a caller waits, so that its own timeout always comes first.
        seconds = min(self._total_timeout + 1, _MAX_READ_WAIT)
        read = partial(self._saved_copies, slot)
        try:
            return (yield from _on_disk(self._reads, slot.key, read, seconds))
        except TimeoutError:
            error.add_note(backup.still_reading)
            # Not even the fallback is safe, since the backup may record a refusal.
            return SavedCopies(warnings=[backup.still_reading])

    def _saved_copies(self, slot: Slot) -> SavedCopies:
        return self._stand_ins.copies_for(slot, self._now())

    def _best_copy(
        self, slot: Slot, copies: SavedCopies, error: Exception | None = None
    ) -> Loaded | None:
        """Return the first copy that the lookup's error, `max_stale` and `validate` allow."""
        for warning in copies.warnings:
            self._stand_ins.warn_once(warning)
        for copy in copies.best_first:
            if not self._policy.may_serve(copy.source, error):
                continue
            if not slot.is_behind(copy):
                continue
            if self._policy.is_expired(copy.fetched_at, self._now()):
                continue
            if self._policy.is_expired(copy.superseded_at, self._now()):
                reason = "the backup has a higher version, and even that is older than max_stale"
            elif rejection := rejection_of(slot, copy.entry, self._validate):
                reason = str(rejection)
            else:
                return copy
            self._stand_ins.warn_once(not_served(slot.judge_id, copy.source, reason))
        return None


def _bundle_of(result: Loaded | Exception) -> Bundle | None:
    return result.entry.bundle if isinstance(result, Loaded) else None


def _wait_for(step: Step[T]) -> Steps[T]:
    """Have the driver wait for a step. Returns the step's result, or raises its error."""
    outcome: T | Exception = yield step
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _on_disk(
    queue: DiskQueue, key: Hashable, work: Callable[[], T], seconds: float | None = None
) -> Steps[T]:
    """Queue work on the disk, and return its result. Raises `TimeoutError` after `seconds`."""
    future = queue.submit(key, work)
    queue.run_here_if_threadless()
    return (yield from _wait_for(DiskWait(future, seconds)))
