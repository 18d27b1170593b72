"""Changes a folder whole or not at all, and touches no file that the change does not name.

`update` gives these guarantees:

- **Writers take turns.** Each holds a lock on the folder while it plans and makes its change.
- **An error or a signal leaves the folder as it was.** New files are first written to a hidden
  scratch folder, and only then renamed into place. Signals wait until the renames are over.
- **A killed writer does no lasting harm.** Before the first rename it writes a journal of what is
  to arrive. With that, whoever comes next undoes a change that was left half made.

The scratch folder lies in the nearest folder that exists, called the base here, so that a rename
never crosses file systems. It holds our marker, `new/` (what is to arrive), `old/` (what has been
moved out of the way) and `journal`.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._errors import InvalidInputError
from . import folders
from .locks import MAX_LOCK_WAIT, Checkpoint, carry_on, locked, signals_held


class FolderChange(NamedTuple):
    writes: folders.Files
    removes: Collection[str] = ()
    """The paths that go, or that are written anew. Any other that is in the way is an error."""


def update(
    folder: Path, plan: Callable[[], FolderChange | None], checkpoint: Checkpoint = carry_on
) -> None:
    """Make a change to a folder, creating the folder if need be.

    Args:
        plan: Gives the change, or None for no change. No other writer is at work meanwhile.
        checkpoint: Is called between steps, and stops the work by raising.
    """
    while True:
        base = next(path for path in (folder, *folder.parents) if path.exists())
        missing = folder.relative_to(base).parts
        with exclusive(base, checkpoint):
            if missing and base.joinpath(missing[0]).exists():
                continue  # Somebody made it while we waited, so the base is further down now.
            require_whole(folder)
            if change := plan():
                _apply(base, missing, change, checkpoint)
            return


@contextmanager
def exclusive(
    folder: Path, checkpoint: Checkpoint = carry_on, *, wait: float = MAX_LOCK_WAIT
) -> Iterator[bool]:
    """Lock a folder, and undo what killed writers left. Gives False if there is no lock."""
    with locked(folder, checkpoint, wait=wait) as has_lock:
        # Without the lock, a scratch folder may be a live writer's.
        if has_lock:
            for scratch in filter(folders.is_our_scratch, _named_like_scratch(folder)):
                with suppress(OSError):
                    # In a shared folder, another user could plant a journal that moves our files.
                    if scratch.lstat().st_uid == os.geteuid():
                        _clear(scratch)
        yield has_lock


def require_whole(folder: Path) -> None:
    """Raise if a folder is half written, and `exclusive` could not or may not restore it.

    That is so on a read-only disk, and for the scratch folder of a release that wrote no marker.
    """
    for scratch in _named_like_scratch(folder):
        if all(os.path.exists(scratch / name) for name in ("journal", "old", "new")):
            raise InvalidInputError(
                f"{str(folder)!r} is half written, as judge-client was stopped while it changed "
                f"it. Move the files in {str(scratch / 'old')!r} back to their places. "
                f"Then delete {str(scratch)!r}, and run this again"
            )


def _named_like_scratch(folder: Path) -> list[Path]:
    paths = folder.glob(f"{folders.SCRATCH_PREFIX}*")
    return [path for path in paths if re.fullmatch(folders.SCRATCH_NAME, path.name)]


def _apply(
    base: Path, missing: tuple[str, ...], change: FolderChange, checkpoint: Checkpoint
) -> None:
    scratch = base / f"{folders.SCRATCH_PREFIX}{os.urandom(6).hex()}"
    top = scratch.joinpath("new", *missing)
    try:
        with signals_held():
            scratch.mkdir()
            folders.marker_of(scratch).touch()
        (scratch / "old").mkdir()
        top.mkdir(parents=True)
        for name, content in change.writes.items():
            checkpoint()
            _write(top, name, content)
            if not missing and folders.is_plain_file(base / name):
                _keep_mode(base / name, top / name, content)
        checkpoint()
        with signals_held():
            if missing:  # One rename brings the whole folder, so it needs no journal.
                _move(scratch / "new", base, missing[0])
            else:
                _swap_files(scratch, change)
    finally:
        with signals_held():
            if folders.is_our_scratch(scratch):
                _clear(scratch)


def _write(top: Path, name: str, content: bytes) -> None:
    path = top / name
    if name.endswith("/"):
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o777 if isinstance(content, folders.Executable) else 0o666, exist_ok=False)
    path.write_bytes(content)


def _keep_mode(old: Path, new: Path, content: bytes) -> None:
    """Give a file the permissions of the one that it replaces, apart from the executable bits."""
    mode = old.stat().st_mode & 0o666
    if isinstance(content, folders.Executable):
        mode |= (mode & 0o444) >> 2  # Whoever may read it may run it.
    with suppress(OSError):  # Some SMB and WSL mounts have no permissions to set.
        new.chmod(mode)


def _swap_files(scratch: Path, change: FolderChange) -> None:
    """Move the old files out of the base and the new ones in, under a journal."""
    base = scratch.parent
    files = {name: data for name, data in change.writes.items() if not name.endswith("/")}
    needed = _parents_of(files) | {name[:-1] for name in change.writes if name not in files}
    journal = {
        "files": {name: _digest(content) for name, content in files.items()},
        "folders": [name for name in needed if not (base / name).is_dir()],
    }
    (scratch / "journal").write_text(json.dumps(journal))

    for name in change.removes:
        _move(base, scratch / "old", name)
    _remove_if_empty(base, _parents_of(change.removes) - needed)
    _respell(base, needed, among=_parents_of(change.removes))
    for name in sorted(needed):
        # A link to a folder would lead the files out of the base.
        if (base / name).is_symlink() or not (base / name).is_dir():
            _require_vacant(base / name)
            (base / name).mkdir()
    for name in files:
        _move(scratch / "new", base, name)
    (scratch / "journal").unlink()  # From here on, the change stands.


def _clear(scratch: Path) -> None:
    """Remove a scratch folder, first undoing its renames if they were not finished."""
    journal = scratch / "journal"
    if journal.exists():
        with suppress(json.JSONDecodeError):  # Its writer was killed before the first rename.
            _undo(scratch, json.loads(journal.read_bytes()))
        journal.unlink()
    for name in "new", "old":
        shutil.rmtree(scratch / name, ignore_errors=True)
    with suppress(OSError):
        folders.marker_of(scratch).unlink()  # Last, so that a kill leaves nothing without it.
        scratch.rmdir()


def _undo(scratch: Path, journal: dict[str, dict[str, str]]) -> None:
    """Take back what has arrived, and bring back what has left.

    The user may have restored or edited files since. So a file is taken back only if it is still
    what was written, and an old one returns only to a place that is vacant.
    """
    base, new, old = scratch.parent, scratch / "new", scratch / "old"
    for name, digest in journal["files"].items():
        has_arrived = not (new / name).exists() and folders.is_plain_file(base / name)
        if has_arrived and _digest((base / name).read_bytes()) == digest:
            _move(base, new, name)
    _remove_if_empty(base, journal["folders"])
    _respell(base, _parents_of(folders.entries(old)), among=_parents_of(journal["files"]))
    for name in folders.entries(old):
        if not os.path.lexists(base / name):
            _move(old, base, name)


def _respell(base: Path, names: set[str], among: set[str]) -> None:
    """Give folders the letter case of `names`, where the disk takes them for some of `among`.

    If `Utils` becomes `utils`, a cache in it keeps the old folder from being removed. A disk that
    ignores letter case would then put the new files under the old name.
    """
    others = {name.casefold(): name for name in among - names}
    for name in sorted(names - among):  # A folder comes before those inside it.
        other = others.get(name.casefold())
        with suppress(FileNotFoundError, NotADirectoryError):
            if other and os.path.samestat((base / other).lstat(), (base / name).lstat()):
                (base / other).rename(base / name)


def _move(source: Path, target: Path, name: str) -> None:
    """Move a path from one folder to the same place in another. It never replaces anything."""
    _require_vacant(target / name)
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).rename(target / name)


def _require_vacant(path: Path) -> None:
    if os.path.lexists(path):
        raise InvalidInputError(
            f"{str(path)!r} is in the way, and nothing shows that judge-client wrote it; "
            "move it, or delete it if it is not yours. Nothing was written"
        )


def _parents_of(names: Iterable[str]) -> set[str]:
    return {str(parent) for name in names for parent in PurePosixPath(name).parents[:-1]}


def _remove_if_empty(base: Path, names: Iterable[str]) -> None:
    for name in sorted(names, reverse=True):  # A folder comes after those inside it.
        with suppress(OSError):
            (base / name).rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
