"""The saved copies that stand in for the server when a cache has no entry in an outage."""

import os
import time

from .. import _api
from .._errors import InvalidInputError, JudgeError, printable
from .._log import LOGGER
from ..models import CodeJudge, LookupResponse
from .backup import Backup, SavedAnswer
from .bundles import BundleFolder
from .fallback import Fallback
from .records import CacheEntry, Source
from .slots import CacheRequest, Loaded, Slot

Folder = str | os.PathLike[str]


class StandIns:
    """Trouble with a folder is logged once, and never fails a lookup."""

    def __init__(
        self,
        backup: Folder | None,
        fallback: Folder | None,
        bundles: BundleFolder | None,
        account: _api.Client,
    ) -> None:
        for name, folder in ("backup", backup), ("fallback", fallback):
            if not isinstance(folder, str | os.PathLike | None) or "\0" in str(folder):
                raise InvalidInputError(f"{name} must be the path of a folder")
        self.backup = None if backup is None else Backup(backup, account)
        self._fallback = None if fallback is None else Fallback(fallback, bundles is not None)
        self._bundles = bundles
        self._warnings: set[str] = set()

    def copies_for(self, slot: Slot, now: float) -> list[Loaded]:
        """Return the saved copies of a slot's entry: the backup's, and then the fallback's."""
        copies = []
        try:
            saved = self.backup.read(slot.key) if self.backup else None
            if saved and saved.response is None:
                return []  # The API has refused it since either folder got its copy.
            if saved and saved.response:
                age = max(time.time() - saved.sent_at, 0)
                copies.append(self._from_backup(slot, saved.response, now - age))
        except JudgeError as error:
            self.warn_of_copy(slot, "backup", error)
        if entry := self._from_fallback(slot):
            copies.append(Loaded(entry, source="fallback"))
        return copies

    def save(self, request: CacheRequest, response: LookupResponse | None) -> None:
        """Write a good answer to the backup, or for None, that the API has refused the request."""
        slot = request.slot
        if self.backup is None:
            return
        # A refusal is saved only if a folder has the judge, or made-up ids could fill the disk.
        if response or self.backup.has(slot.key) or self._from_fallback(slot):
            try:
                self.backup.write(slot.key, SavedAnswer(request.sent_at, response))
            except OSError as error:
                folder = str(self.backup.folder)
                self._warn_once(f"cannot write the backup in {folder!r}: {error.strerror}")

    def warn_of_copy(self, slot: Slot, source: Source, error: Exception) -> None:
        self._warn_once(f"judge {slot.judge_id} in the {source} folder will not be served: {error}")

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            LOGGER.warning("%s", printable(text))

    def _from_fallback(self, slot: Slot) -> CacheEntry | None:
        return self._fallback.entry_for(slot.job.lookup) if self._fallback else None

    def _from_backup(self, slot: Slot, response: LookupResponse, fetched_at: float) -> Loaded:
        if error := slot.job.lookup.wrong_answer(response.judge.to_dict()):
            raise error
        lease = None
        if self._bundles and isinstance(response.judge, CodeJudge):
            lease = self._bundles.find(response.judge)
            if lease is None:
                raise JudgeError("its source is not in the bundles folder")
        entry = CacheEntry(response, True, lease.bundle if lease else None)
        return Loaded(entry, lease, "backup", fetched_at)
