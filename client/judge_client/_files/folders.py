"""Changes a folder whole or not at all, under races, errors and signals.

Under a lock, the new files are written to a hidden scratch folder and then renamed into place. A
journal in the scratch folder lets the next writer undo the work of one that was killed.
"""

import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

SCRATCH_PREFIX = ".judge-client-"
MAX_LOCK_WAIT = 120

_CACHES = {"__pycache__", ".mypy_cache", ".ruff_cache", ".DS_Store"}

Files = Mapping[str, bytes]
"""Contents by relative POSIX path. A path that ends in a slash is a folder."""


class Executable(bytes):
    """The contents of a file that may be run."""


class Change(NamedTuple):
    files: Files
    replaces: Collection[str] = ()
    """The folder's present children that go. Any other stays, and must not be in the way."""


def children(folder: Path) -> list[str]:
    """The names in a folder, without our scratch folders. An absent folder has none."""
    names = os.listdir(folder) if os.path.lexists(folder) else []
    return sorted(name for name in names if not name.startswith(SCRATCH_PREFIX))


def is_incidental(name: str) -> bool:
    """Whether a path is a cache or a leftover, which no comparison should count."""
    return any(part in _CACHES or part.startswith(SCRATCH_PREFIX) for part in name.split("/"))


def walk(folder: Path) -> dict[str, Path]:
    """A folder's files by relative name, without the incidental ones."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path for name, path in found.items() if path.is_file() and not is_incidental(name)
    }


def read_text_files(folder: Path) -> dict[str, bytes]:
    """With git's conversion to CRLF undone."""
    return {name: path.read_bytes().replace(b"\r\n", b"\n") for name, path in walk(folder).items()}


def differences(actual: Mapping[str, object], expected: Mapping[str, object]) -> list[str]:
    """One line for each file that is changed, missing or extra."""
    kinds = {
        name: "missing" if name not in actual else "changed" if name in expected else "extra"
        for name in sorted({*actual, *expected})
        if actual.get(name) != expected.get(name)
    }
    return [f"  {kind}: {name}" for name, kind in kinds.items()]


def update(
    folder: Path, plan: Callable[[], Change | None], checkpoint: Callable[[], None] = lambda: None
) -> None:
    """Make the change that `plan` gives, which sees the folder while no other writer is at work.

    `checkpoint` is called between steps, and stops the work by raising.
    """
    for _ in range(100):
        base = next(path for path in (folder, *folder.parents) if path.exists())
        missing = folder.relative_to(base).parts
        with _locked(base, checkpoint):
            if missing and base.joinpath(missing[0]).exists():
                continue  # Somebody made it while we waited.
            if (change := plan()) is None or _apply(base, missing, change, checkpoint):
                return
    raise FileExistsError(0, "something else keeps getting in the way", str(folder))


def _apply(
    base: Path, missing: tuple[str, ...], change: Change, checkpoint: Callable[[], None]
) -> bool:
    """False if something is in the way. The scratch folder is on the destination's file system."""
    scratch = base / f"{SCRATCH_PREFIX}{os.urandom(6).hex()}"
    new, old = scratch / "new", scratch / "old"
    try:
        old.mkdir(parents=True)
        new.joinpath(*missing).mkdir(parents=True)
        for name, content in change.files.items():
            checkpoint()
            _write(new.joinpath(*missing), name, content)
        arriving = os.listdir(new)
        (scratch / "journal").write_bytes(b"\0".join(map(os.fsencode, arriving)))
        checkpoint()
        with _signals_held():
            for name in change.replaces:
                (base / name).rename(old / name)
            for name in arriving:
                if os.path.lexists(base / name):
                    return False
                (new / name).rename(base / name)
    finally:
        with _signals_held():
            _clear(scratch)
    return True


def _write(top: Path, name: str, content: bytes) -> None:
    path = top / name
    (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
    if not name.endswith("/"):
        path.touch(0o777 if isinstance(content, Executable) else 0o666, exist_ok=False)
        path.write_bytes(content)


def _clear(scratch: Path) -> None:
    """Remove a scratch folder. If its renames were begun and not finished, undo them first."""
    base, new, old, journal = scratch.parent, scratch / "new", scratch / "old", scratch / "journal"
    if journal.exists() and os.listdir(new):
        arrived = {os.fsdecode(name) for name in journal.read_bytes().split(b"\0")}
        for name in (arrived - set(os.listdir(new))) & set(os.listdir(base)):
            (base / name).rename(new / name)
        for name in os.listdir(old):
            (old / name).rename(base / name)
    journal.unlink(missing_ok=True)
    shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _locked(folder: Path, checkpoint: Callable[[], None]) -> Iterator[None]:
    """Also clears what dead writers left. With no lock to be had, renames alone settle a race."""
    if sys.platform == "win32" or not os.access(folder, os.R_OK):
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if _acquire(descriptor, folder, checkpoint):
            for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
                if leftover.lstat().st_uid == os.geteuid() and not leftover.is_symlink():
                    with suppress(OSError):
                        _clear(leftover)
        yield
    finally:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # A child forked meanwhile would keep it held.
        os.close(descriptor)


def _acquire(descriptor: int, folder: Path, checkpoint: Callable[[], None]) -> bool:
    """False on a file system that cannot lock a folder."""
    import fcntl

    give_up = time.monotonic() + MAX_LOCK_WAIT
    while time.monotonic() < give_up:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            checkpoint()
            time.sleep(0.01)
        except OSError:
            return False
    raise TimeoutError(0, "another process keeps the folder locked", str(folder))


@contextmanager
def _signals_held() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
