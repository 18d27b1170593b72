"""Changes a folder whole or not at all.

`update` gives these guarantees:

- **Writers take turns.** Each holds a lock on the folder while it plans and makes its change.
- **An error or a signal leaves the folder as it was.** New files are first written to a hidden
  scratch folder, and only then renamed into place. Signals wait until the renames are over.
- **A killed writer does no lasting harm.** Before the first rename it writes a journal of the names
  that are to arrive. With that, whoever comes next undoes a change that was left half made.

The scratch folder lies in the nearest folder that exists, called the base here, so that a rename
never crosses file systems. It holds `new/` (what is to arrive), `old/` (what has been moved out of
the way) and `journal`.
"""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .locks import Checkpoint, carry_on, locked, signals_held

SCRATCH_PREFIX = ".judge-client-"

_CACHES = {"__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".DS_Store"}
_MAX_TRIES = 100

Files = Mapping[str, bytes]
"""Contents by relative POSIX path. A path that ends in a slash is a folder."""


class Executable(bytes):
    """The contents of a file that may be run."""


class FolderChange(NamedTuple):
    files: Files
    replaces: Collection[str] = ()
    """The folder's present children that go. Any other stays, and must not be in the way."""
    keeps: Collection[str] = ()
    """Paths inside those children that are carried over as they are."""


def local_name(name: str) -> str:
    """Return the text by which this process names a file whose name is stored as UTF-8.

    That is the same text, unless the locale has another encoding, as under `LC_ALL=C`.
    """
    return os.fsdecode(name.encode(errors="surrogateescape"))


def portable_name(name: str) -> str:
    """Undo `local_name`."""
    return os.fsencode(name).decode(errors="surrogateescape")


# Reading


def children(folder: Path) -> list[str]:
    """List the names in a folder, without our scratch folders. An absent folder has none."""
    names = os.listdir(folder) if os.path.lexists(folder) else []
    return sorted(name for name in names if not name.startswith(SCRATCH_PREFIX))


def is_incidental(name: str) -> bool:
    """Whether a path is a cache or a leftover, which no comparison should count."""
    return any(part in _CACHES or part.startswith(SCRATCH_PREFIX) for part in name.split("/"))


def walk(folder: Path) -> dict[str, Path]:
    """Return a folder's files by relative name, without the incidental ones."""
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not is_incidental(name):
            files[name] = path
    return files


def read_text_files(folder: Path) -> dict[str, bytes]:
    """Read a folder's files, undoing git's conversion to CRLF."""
    return {name: path.read_bytes().replace(b"\r\n", b"\n") for name, path in walk(folder).items()}


def differences(actual: Mapping[str, object], expected: Mapping[str, object]) -> list[str]:
    """Return one line for each file that is changed, missing or extra."""
    lines = []
    for name in sorted({*actual, *expected}):
        if name not in actual:
            lines.append(f"  missing: {name}")
        elif name not in expected:
            lines.append(f"  extra: {name}")
        elif actual[name] != expected[name]:
            lines.append(f"  changed: {name}")
    return lines


@contextmanager
def steady(folder: Path, checkpoint: Checkpoint = carry_on) -> Iterator[None]:
    """Keep writers out of a folder, after clearing up behind any that were killed."""
    with locked(folder, checkpoint) as has_lock:
        # Without the lock, a scratch folder may be a live writer's. Renames alone settle a race.
        if has_lock:
            _clear_leftovers(folder)
        yield


def is_half_written(folder: Path) -> bool:
    """Whether a killed writer's change is still half made, as when the folder is read-only."""
    return any(_is_unfinished(scratch) for scratch in folder.glob(f"{SCRATCH_PREFIX}*"))


# Writing


def update(
    folder: Path, plan: Callable[[], FolderChange | None], checkpoint: Checkpoint = carry_on
) -> None:
    """Make a change to a folder, creating the folder if need be.

    Args:
        plan: Gives the change, or None for no change. No other writer is at work meanwhile.
        checkpoint: Is called between steps, and stops the work by raising.
    """
    recover(folder)
    for _ in range(_MAX_TRIES):
        base = next(path for path in (folder, *folder.parents) if path.exists())
        missing = folder.relative_to(base).parts
        with steady(base, checkpoint):
            if missing and base.joinpath(missing[0]).exists():
                continue  # Somebody made it while we waited.
            change = plan()
            if change is None or _apply(base, missing, change, checkpoint):
                return
    raise FileExistsError(0, "something else keeps getting in the way", str(folder))


def recover(folder: Path) -> None:
    """Clear what killed writers of this folder left behind, without waiting for anybody.

    The writer that created the folder had its base further up, so look there too.
    """
    for base in folder, *folder.parents:
        with suppress(OSError):
            if any(base.glob(f"{SCRATCH_PREFIX}*")):
                with locked(base, wait=False) as has_lock:
                    if has_lock:
                        _clear_leftovers(base)


def _apply(
    base: Path, missing: tuple[str, ...], change: FolderChange, checkpoint: Checkpoint
) -> bool:
    """Returns False, having changed nothing, if a name that is to arrive has been taken."""
    scratch = base / f"{SCRATCH_PREFIX}{os.urandom(6).hex()}"
    new, old, journal = scratch / "new", scratch / "old", scratch / "journal"
    top = new.joinpath(*missing)
    try:
        old.mkdir(parents=True)
        top.mkdir(parents=True)
        for name, content in change.files.items():
            checkpoint()
            _write(top, name, content)
        for name in change.keeps:
            _copy(base / name, top / name)
        arriving = os.listdir(new)
        journal.write_bytes(b"\0".join(map(os.fsencode, arriving)))
        checkpoint()
        with signals_held():
            for name in change.replaces:
                (base / name).rename(old / name)
            for name in arriving:
                if os.path.lexists(base / name):
                    return False
                (new / name).rename(base / name)
            journal.unlink()  # From here on, the change stands.
    finally:
        with signals_held():
            _clear(scratch)
    return True


def _write(top: Path, name: str, content: bytes) -> None:
    path = top / name
    if name.endswith("/"):
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o777 if isinstance(content, Executable) else 0o666, exist_ok=False)
    path.write_bytes(content)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


def _clear_leftovers(base: Path) -> None:
    for scratch in base.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            # In a shared folder, another user could plant a journal that moves our files.
            if scratch.lstat().st_uid == os.geteuid() and not scratch.is_symlink():
                _clear(scratch)


def _is_unfinished(scratch: Path) -> bool:
    """Return whether the renames have begun, and were not seen through."""
    return (scratch / "journal").exists()


def _clear(scratch: Path) -> None:
    """Remove a scratch folder, first undoing its renames if they were not finished."""
    base, new, old, journal = scratch.parent, scratch / "new", scratch / "old", scratch / "journal"
    if _is_unfinished(scratch):
        planned = {os.fsdecode(name) for name in journal.read_bytes().split(b"\0")}
        arrived = planned - set(children(new))
        for name in arrived.intersection(children(base)):
            (base / name).rename(new / name)
        for name in children(old):
            (old / name).rename(base / name)
    journal.unlink(missing_ok=True)
    shutil.rmtree(scratch, ignore_errors=True)
