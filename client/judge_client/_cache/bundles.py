"""The folder in which caches keep Code judges' source. Several processes may share it.

    <judge id>/2.9-1f3a9c0e/         the source of one version
    <judge id>/.2.9-1f3a9c0e.lease   locked, shared, by every cache that still needs that version;
                                     it lists the version's files, each name ending in NUL

The system drops a lock when its process dies, so a crash never leaves a version behind for good.
"""

import hashlib
import json
import os
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import _clock
from .._errors import BundleError, InvalidInputError, JudgeError, JudgeTimeoutError, is_refusal
from .._files import folders, locks
from .._files.bundle import Bundle, Destination, entrypoint_of
from .._log import LOGGER
from .._lookup import Lookup
from .._version import Version, to_wire
from ..models import CodeJudge

_ALWAYS_KEPT = 2  # The newest version and the one before it, which also outlast a restart.


class Lease:
    """Keeps one version's folder from being cleared, for as long as this object lives."""

    def __init__(self, folder: Path, judge: CodeJudge) -> None:
        self.bundle = Bundle(folder, folder / entrypoint_of(judge), judge)
        descriptor = os.open(_lease_file(folder), os.O_RDONLY | os.O_CREAT, 0o666)
        weakref.finalize(self, os.close, descriptor)
        locks.share(descriptor)
        self.is_on_disk = self._has_all_files()
        if not self.is_on_disk:
            _remove_source(folder)  # A temp cleaner may have left some of it.

    def lookup_for_download(self, lookup: Lookup) -> Lookup:
        """Return a lookup by number, since `production` may have moved on meanwhile."""
        version = to_wire(Version.of(self.bundle.judge))
        return lookup.replace(version=version, include_code_url=True)

    def destination(self, deadline: float) -> Destination:
        return Destination(self.bundle.path, True, deadline, meant_for=self.bundle.judge)

    def list_files(self) -> None:
        """Write down the names of the downloaded files, so that a missing one is noticed."""
        names = [os.fsencode(name) + b"\0" for name in folders.walk(self.bundle.path)]
        with suppress(OSError):  # The file may be another user's. The entrypoint is still checked.
            _lease_file(self.bundle.path).write_bytes(b"".join(names))

    def mark_as_oldest(self) -> None:
        """Keep this version from counting among the newest, which are never cleared."""
        with suppress(OSError):
            os.utime(_lease_file(self.bundle.path), (0, 0))

    def _has_all_files(self) -> bool:
        folder = self.bundle.path
        # What follows the last NUL is nothing, or a name that is still being written.
        *names, _ = _lease_file(folder).read_bytes().split(b"\0")
        paths = [self.bundle.entrypoint, *(folder / os.fsdecode(name) for name in names)]
        return all(path.is_file() for path in paths)


class BundleFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self._path = Path(os.path.realpath(path))
            self._path.mkdir(parents=True, exist_ok=True)
        except (TypeError, ValueError, OSError) as error:
            raise InvalidInputError(f"bundles is not a usable folder: {error}") from None

    def lease(self, lookup: Lookup, judge: CodeJudge, deadline: float) -> Lease:
        """Reserve the folder for this version, which may be there already."""

        def checkpoint() -> None:
            if _clock.now() > deadline:
                raise JudgeTimeoutError(f"{str(judge_folder)!r} stayed locked past total_timeout")

        judge_folder = self._path / lookup.judge_id.lower()
        try:
            judge_folder.mkdir(parents=True, exist_ok=True)
            with folders.steady(judge_folder, checkpoint):
                return Lease(judge_folder / _folder_name(judge), judge)
        except OSError as error:
            raise BundleError(f"cannot write to {str(judge_folder)!r}: {error.strerror}") from None

    def clear_old_versions(self, lookup: Lookup) -> None:
        """Remove the judge's versions that no cache in any process needs."""
        judge_folder = self._path / lookup.judge_id.lower()
        try:
            with locks.locked(judge_folder, wait=False) as has_lock:
                if has_lock:  # Otherwise a later refresh does it.
                    for folder in _candidates_for_clearing(judge_folder):
                        _remove_if_unused(folder)
        except OSError as error:
            LOGGER.warning("cannot clear old bundles in %r: %s", str(judge_folder), error.strerror)


@contextmanager
def download_failures() -> Iterator[None]:
    """Turn a refusal of a download into an outage, since the judge itself was just served."""
    try:
        yield
    except JudgeError as error:
        if is_refusal(error):
            raise BundleError(f"the bundle could not be asked for: {error}") from None
        raise


def _folder_name(judge: CodeJudge) -> str:
    """Return the version with a digest, which changes should the version be edited in place."""
    fields = judge.to_dict()
    state = [fields.get(name) for name in ("judge_version_id", "version_updated_at", "definition")]
    digest = hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()
    return f"{Version.of(judge)}-{digest[:8]}"


def _lease_file(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.lease")


def _candidates_for_clearing(judge_folder: Path) -> list[Path]:
    leases = sorted(judge_folder.glob(".*.lease"), key=lambda path: path.stat().st_mtime_ns)
    oldest_first = [judge_folder / lease.stem.removeprefix(".") for lease in leases]
    newest = [folder for folder in oldest_first if folder.is_dir()][-_ALWAYS_KEPT:]
    return [folder for folder in oldest_first if folder not in newest]


def _remove_if_unused(folder: Path) -> None:
    with locks.locked(_lease_file(folder), wait=False) as is_unused:
        if is_unused:
            _remove_source(folder)
            _lease_file(folder).unlink()


def _remove_source(folder: Path) -> None:
    if folder.is_dir():
        # Renamed first, so that a process that is killed here leaves no half of a version.
        scratch = folder.with_name(folders.SCRATCH_PREFIX + folder.name)
        folder.rename(scratch)
        shutil.rmtree(scratch)
