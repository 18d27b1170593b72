"""The folder in which caches keep Code judges' source. Several processes may share it.

    <judge id>/2.9-1f3a9c0e/         the source of one version
    <judge id>/2.9-1f3a9c0e.1/       the same version, after the server has sent another archive
    <judge id>/.2.9-1f3a9c0e.lease   locked, shared, by every cache that still needs that copy;
                                     it lists the copy's files, each name ending in NUL
    <judge id>/.<digest>.pin         names the copy that one file of one backup folder needs

The system drops a lock when its process dies, so a crash never leaves a copy behind for good. A
lease file's modification time says when its copy was last served.

A pin's digest is of the backup file's path. In 0.5.0 it was that file's own name, which all backup
folders share. Nothing tells whose such a pin is, so it is obeyed and never replaced.
"""

import filecmp
import hashlib
import itertools
import json
import os
import re
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .._errors import BundleError, InvalidInputError, JudgeError, JudgeTimeoutError
from .._files import folders, locks, single_files, updates
from .._files.bundle import Bundle, entrypoint_of, unpack
from .._log import LOGGER
from .._version import Version
from ..models import CodeJudge

_ALWAYS_KEPT = 2  # The newest copy and the one before it, which also outlast a restart.
_LEASE_NAME = re.compile(r"\.(\d+\.\d+-[0-9a-f]{8}(\.\d+)?)\.lease")

# Modification times that keep a copy from counting among the newest.
_WRONG_ARCHIVE = 0
_NOT_SERVED_YET = 1


class _Lease:
    """Keeps one copy from being cleared, for as long as this object lives."""

    def __init__(self, folder: Path) -> None:
        descriptor = os.open(_lease_file(folder), os.O_RDONLY | os.O_CREAT, 0o666)
        weakref.finalize(self, os.close, descriptor)
        locks.share(descriptor)
        # With the inode, since a lease file that was deleted and made again needs a new lock.
        self.file = folder, os.fstat(descriptor).st_ino


class BundleFolder:
    """Hands out bundles. Each keeps its source until nothing refers to it, or until `close`."""

    def __init__(self, path: Path, total_timeout: float) -> None:
        self._lock_wait = min(total_timeout, locks.MAX_LOCK_WAIT)
        self._checked: set[Path] = set()
        """The copies that this cache has found to be the same as a download."""
        self._synced: set[Path] = set()
        """The copies that this cache has made sure would outlast a power cut."""
        self._leases: dict[int, _Lease] = {}
        """By the `id` of each bundle that is still in use."""
        self._by_file = weakref.WeakValueDictionary[tuple[Path, int], _Lease]()
        try:
            self._path = Path(os.path.realpath(path))
            self._path.mkdir(parents=True, exist_ok=True)
        except (ValueError, OSError) as error:
            raise InvalidInputError(f"bundles is not a usable folder: {error}") from None

    def find(self, judge: CodeJudge) -> Bundle | None:
        """Return the best whole copy of a version's source, if there is one on disk."""
        with self._locked(judge) as judge_folder:
            copies = _copies_of(judge, judge_folder)
            checked = [each for each in copies if each in self._checked]
            trusted = [each for each in copies if _last_served(each) != _WRONG_ARCHIVE]
            for folder in reversed(checked or trusted):
                names = [entrypoint_of(judge), *_listed_source(folder)]
                if all((folder / name).is_file() for name in names):
                    return self._leased(folder, judge)
        return None

    def is_checked(self, bundle: Bundle) -> bool:
        return bundle.path in self._checked

    def store(
        self, judge: CodeJudge, download: bytearray | JudgeError, copy: Bundle | None
    ) -> Bundle:
        """Return a copy of a downloaded archive. If the download has failed, rely on `copy`."""
        try:
            if isinstance(download, JudgeError):
                raise download
            files = unpack(judge, download)
        except JudgeError as error:
            if copy is None:
                raise
            LOGGER.warning("judge %s is served with the source on disk, as %s", judge.id, error)
            return copy
        with self._locked(judge) as judge_folder:
            folder = _folder_for(judge, judge_folder, files)
            for other in set(_copies_of(judge, judge_folder)) - {folder}:
                self._checked.discard(other)
                _set_last_served(other, _WRONG_ARCHIVE)
            last_served = max(_last_served(folder), _NOT_SERVED_YET)
            bundle = self._leased(folder, judge)
            _fill(folder, files)
            _set_last_served(folder, last_served)  # `validate` may yet reject it.
            self._checked.add(folder)
            self._synced.discard(folder)
            return bundle

    def sync(self, bundle: Bundle) -> None:
        """Make a copy outlast a power cut, whoever extracted it. Raises `OSError`."""
        folder = bundle.path
        if folder in self._synced:
            return
        names = _listed_source(folder) or folders.walk(folder)
        files = [_lease_file(folder), *(folder / name for name in names)]
        parents = {
            each for file in files for each in file.parents if each.is_relative_to(self._path)
        }
        for path in *files, *parents:
            single_files.sync(path)
        self._synced.add(folder)

    def pin(self, bundle: Bundle, backup_file: Path) -> None:
        """Keep a copy until a file of the backup names another. Raises `OSError`."""
        folder = bundle.path
        digest = hashlib.sha256(os.fsencode(os.path.realpath(backup_file))).hexdigest()
        path = folder.with_name(f".{digest}.pin")
        name = os.fsencode(folder.name)
        if not path.exists() or path.read_bytes() != name:
            single_files.replace(path, name)

    def keep(self, bundle: Bundle) -> None:
        """Make a served copy its judge's newest, and remove those that nothing needs any more."""
        served = bundle.path
        if _last_served(served) != _WRONG_ARCHIVE:
            _set_last_served(served, time.time())
        judge_folder = served.parent
        try:
            with locks.locked(judge_folder, wait=0) as has_lock:
                if has_lock:  # Otherwise a later refresh does it.
                    older = _copies_in(judge_folder)[:-_ALWAYS_KEPT]
                    for folder in set(older) - _pinned_in(judge_folder):
                        _remove_if_unused(folder)
        except OSError as error:
            LOGGER.warning("cannot clear old bundles in %r: %s", str(judge_folder), error.strerror)

    def close(self) -> None:
        """End the leases, so that other caches may clear these copies."""
        self._leases.clear()

    def _leased(self, folder: Path, judge: CodeJudge) -> Bundle:
        """Return a bundle that keeps its copy from being cleared."""
        bundle = Bundle(folder, folder / entrypoint_of(judge), judge)
        lease = _Lease(folder)
        # Bundles share a lease, or a host that keeps every entry would run out of open files.
        self._leases[id(bundle)] = self._by_file.setdefault(lease.file, lease)
        weakref.finalize(bundle, self._leases.pop, id(bundle), None)
        return bundle

    @contextmanager
    def _locked(self, judge: CodeJudge) -> Iterator[Path]:
        """Give the judge's folder, and keep other caches out of it."""
        judge_folder = self._path / judge.id.lower()
        try:
            judge_folder.mkdir(parents=True, exist_ok=True)
            with locks.locked(judge_folder, wait=self._lock_wait):
                yield judge_folder
        except TimeoutError:
            raise JudgeTimeoutError(f"another process keeps {str(judge_folder)!r} locked") from None
        except OSError as error:
            raise BundleError(f"cannot write to {str(judge_folder)!r}: {error.strerror}") from None
        except InvalidInputError as error:  # A cache would take that for a refusal.
            raise BundleError(str(error)) from None


def has_same_files(one: Path, other: Path) -> bool:
    """Return whether two folders surely hold the same source."""
    try:
        names = {*folders.walk(one), *folders.walk(other)}
    except OSError:
        return False
    same, _, _ = filecmp.cmpfiles(one, other, names, shallow=False)
    return len(same) == len(names)


def _folder_name(judge: CodeJudge) -> str:
    """Return the version with a digest, which changes should the version be edited in place."""
    fields = judge.to_dict()
    state = [fields.get(name) for name in ("judge_version_id", "version_updated_at", "definition")]
    digest = hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()
    return f"{Version.of(judge)}-{digest[:8]}"


def _copies_in(judge_folder: Path) -> list[Path]:
    """List the folders that have a lease file, from the least to the most recently served."""
    matches = filter(None, map(_LEASE_NAME.fullmatch, os.listdir(judge_folder)))
    return sorted((judge_folder / match[1] for match in matches), key=_last_served)


def _pinned_in(judge_folder: Path) -> set[Path]:
    return {judge_folder / os.fsdecode(pin.read_bytes()) for pin in judge_folder.glob(".*.pin")}


def _copies_of(judge: CodeJudge, judge_folder: Path) -> list[Path]:
    name = _folder_name(judge)
    return [folder for folder in _copies_in(judge_folder) if folder.name.startswith(name)]


def _folder_for(judge: CodeJudge, judge_folder: Path, files: folders.Files) -> Path:
    """Return the first folder that holds these files or none. Others may be in use, and stay."""
    name = _folder_name(judge)
    numbered = (f"{name}.{number}" for number in itertools.count(1))
    candidates = (judge_folder / each for each in itertools.chain([name], numbered))
    return next(folder for folder in candidates if _can_hold(folder, files))


def _can_hold(folder: Path, files: folders.Files) -> bool:
    """Return whether a folder is a copy of these files, apart from any that have been deleted."""
    present = folders.walk(folder)
    wanted = {name for name in files if not name.endswith("/") and not folders.is_cache(name)}
    # Some lease files list nothing, and then the folder speaks for itself.
    recorded = _listed_source(folder) or set(present)
    if recorded and recorded != wanted:
        return False
    return all(path.read_bytes() == files.get(name) for name, path in present.items())


def _fill(folder: Path, files: folders.Files) -> None:
    """Write the files that a copy lacks. They are listed first, so that half a copy is noticed."""
    names = {name for name in files if not name.endswith("/")}
    if _listed(folder) != names:
        with suppress(OSError):  # The file may be another user's. The entrypoint is still checked.
            _lease_file(folder).write_bytes(b"".join(os.fsencode(name) + b"\0" for name in names))

    def plan() -> updates.FolderChange | None:
        missing = {name: data for name, data in files.items() if not (folder / name).exists()}
        return updates.FolderChange(missing) if missing else None

    folder.mkdir(exist_ok=True)  # Otherwise `update` would wait for our lock on the judge's folder.
    updates.update(folder, plan)


def _remove_if_unused(folder: Path) -> None:
    """Remove the files that a copy's lease lists, and their bytecode. Any others stay."""
    with locks.locked(_lease_file(folder), wait=0) as is_unused:
        if not is_unused or folder.is_symlink():
            return
        listed = _listed(folder)
        ours = [name for name in folders.entries(folder) if {name, _source_of(name)} & listed]
        for name in ours:
            (folder / name).unlink()
            with suppress(OSError):  # It removes only empty folders, so the lease file stops it.
                os.removedirs((folder / name).parent)
        _lease_file(folder).unlink()


def _source_of(name: str) -> str:
    """Return `lib/a.py` for `lib/__pycache__/a.cpython-311.pyc`, and any other name as it is."""
    return re.sub(r"__pycache__/([^/.]+)\.[^/]+\.pyc$", r"\1.py", name)


def _lease_file(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.lease")


def _listed(folder: Path) -> set[str]:
    if not _lease_file(folder).exists():
        return set()
    # What follows the last NUL is nothing, or a name whose writer was killed.
    *names, _ = _lease_file(folder).read_bytes().split(b"\0")
    return set(map(os.fsdecode, names))


def _listed_source(folder: Path) -> set[str]:
    return {name for name in _listed(folder) if not folders.is_cache(name)}


def _last_served(folder: Path) -> float:
    try:
        return _lease_file(folder).stat().st_mtime
    except OSError:
        return _NOT_SERVED_YET


def _set_last_served(folder: Path, when: float) -> None:
    with suppress(OSError):  # The file may be another user's.
        os.utime(_lease_file(folder), (when, when))
