"""The saved copies that stand in for the server when a cache has no entry in an outage."""

import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from .. import _api, _content
from .._errors import BundleError, JudgeError, printable
from .._files import pulled
from .._files.bundle import Bundle, entrypoint_of
from .._log import LOGGER
from ..models import CodeJudge, LookupResponse
from .backup import Backup, SavedAnswer
from .bundles import BundleFolder
from .records import CacheEntry, Source, without_code_url
from .slots import CacheRequest, Loaded, SavedCopies, Slot

_EARLIEST_ZONE = timezone(timedelta(hours=14))
"""A timestamp with no zone is read as the earliest moment that it can mean."""


class StandIns:
    """Trouble with a folder is logged once, and never fails a lookup."""

    def __init__(
        self,
        backup: Path | None,
        fallback: Path | None,
        bundles: BundleFolder | None,
        account: _api.Client,
    ) -> None:
        self.backup = None if backup is None else Backup(backup, account)
        self._bundles = bundles
        self._warnings: set[str] = set()
        self._fallback: dict[str, CacheEntry] = {}
        if fallback is not None:
            self._read_fallback(fallback)  # Now, to find a broken one before it is needed.

    def copies_for(self, slot: Slot, now: float) -> SavedCopies:
        """Return the saved copies of a slot's entry, with the one to prefer first."""
        entry = self._from_fallback(slot)
        fallback = [Loaded(entry, source="fallback")] if entry else []
        if self.backup is None:
            return SavedCopies(fallback)
        try:
            saved = self.backup.read(slot.key)
            if saved is None:
                return SavedCopies(fallback)
            if saved.response is None:
                record = f"{str(self.backup.path_of(slot.key))!r} records that the API refused it"
                return SavedCopies([], [f"judge {slot.judge_id} gets no saved copy, as {record}"])
            confirmed_at = now - max(time.time() - saved.sent_at, 0)
            if entry and _is_lower_version(entry.response, saved.response):
                fallback = [Loaded(entry, source="fallback", superseded_at=confirmed_at)]
            kept = self._from_backup(slot, saved.response)
        except JudgeError as error:
            return SavedCopies(fallback, [not_served(slot.judge_id, "backup", error)])
        backup = Loaded(kept, "backup", confirmed_at, saved.sent_at)
        if entry and _is_newer_than_backup(entry.response, saved.response, saved.sent_at):
            return SavedCopies([*fallback, backup])
        return SavedCopies([backup, *fallback])

    def save_answer(self, request: CacheRequest, entry: CacheEntry) -> None:
        """Sync a good answer's source to the disk, and only then write it to the backup."""
        if self._bundles and entry.bundle:
            try:
                self._bundles.sync(entry.bundle)
            except OSError as error:
                folder = str(entry.bundle.path)
                self.warn_once(f"cannot sync {folder!r}, so no backup names it: {error.strerror}")
                return
        self._write(request, entry.response, entry.bundle)

    def save_refusal(self, request: CacheRequest) -> None:
        """Record in the backup that the API has refused a judge."""
        slot = request.slot
        # Only if a folder has the judge, or made-up ids could fill the disk.
        if self.backup and (self.backup.has(slot.key) or self._from_fallback(slot)):
            self._write(request, None, None)

    def warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            LOGGER.warning("%s", printable(text))

    def _write(
        self, request: CacheRequest, response: LookupResponse | None, bundle: Bundle | None
    ) -> None:
        if self.backup is None:
            return
        key = request.slot.key
        try:
            is_written = self.backup.write(key, SavedAnswer(request.sent_at, response))
            if is_written and self._bundles and bundle:
                self._bundles.pin(bundle, self.backup.path_of(key))
        except OSError as error:
            folder = str(self.backup.folder)
            self.warn_once(f"cannot write the backup in {folder!r}: {error.strerror}")

    def _read_fallback(self, folder: Path) -> None:
        snapshots = pulled.read_folder(folder, with_source=False)
        paths = pulled.saved_files(folder.resolve())
        for judge_id, snapshot in snapshots.items():
            response = without_code_url(snapshot.response)
            for error in _api.broken_fields(response):
                self.warn_once(f"the fallback's judge {judge_id} has a broken field: {error}")
            _api.withhold_masks(response)
            try:
                bundle = _pulled_bundle(response, paths[judge_id]) if self._bundles else None
                self._fallback[judge_id] = CacheEntry(response, True, bundle)
            except BundleError as error:
                self.warn_once(not_served(judge_id, "fallback", error))

    def _from_fallback(self, slot: Slot) -> CacheEntry | None:
        """Return the pulled judge, if it is the version asked for."""
        _, judge_id, version, _ = slot.key
        entry = self._fallback.get(judge_id)
        if entry is None:
            return None
        judge = entry.judge.to_dict()
        if isinstance(version, str):
            return entry if judge.get(f"is_{version}") is True else None
        return entry if _content.number_of(judge) == version else None

    def _from_backup(self, slot: Slot, response: LookupResponse) -> CacheEntry:
        if error := slot.job.lookup.wrong_answer(response.judge.to_dict()):
            raise error
        bundle = None
        if self._bundles and isinstance(response.judge, CodeJudge):
            bundle = self._bundles.find(response.judge)
            if bundle is None:
                raise JudgeError("its source is not in the bundles folder")
        return CacheEntry(response, True, bundle)


def not_served(judge_id: str, source: Source, reason: Exception | str) -> str:
    """Return the warning for a saved copy that cannot be used."""
    return f"judge {judge_id} in the {source} folder will not be served: {reason}"


def _is_lower_version(one: LookupResponse, other: LookupResponse) -> bool:
    return _content.number_of(one.judge.to_dict()) < _content.number_of(other.judge.to_dict())


def _is_newer_than_backup(fallback: LookupResponse, backup: LookupResponse, sent_at: float) -> bool:
    """Return whether the fallback's version was surely created after the backup's last answer."""
    if _content.is_same_version(fallback, backup):
        return False  # Whatever the server's clock says.
    try:
        created_at = datetime.fromisoformat(fallback.judge.to_dict()["version_created_at"])
    except (KeyError, TypeError, ValueError):
        return False  # The API promises no format.
    if created_at.tzinfo is None:
        created_at = created_at.replace(tzinfo=_EARLIEST_ZONE)
    return created_at.timestamp() > sent_at


def _pulled_bundle(response: LookupResponse, response_path: Path) -> Bundle | None:
    if not isinstance(response.judge, CodeJudge):
        return None
    folder = pulled.source_folder(response_path)
    entrypoint = folder / entrypoint_of(response.judge)
    if not entrypoint.is_file():
        raise BundleError(f"its source lacks {str(entrypoint)!r}")
    return Bundle(folder, entrypoint, response.judge)
