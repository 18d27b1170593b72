"""Puts a bundle in its destination: all of it, or nothing."""

import contextlib
import os
import tempfile
from pathlib import Path

from attrs import frozen

from ._errors import BundleError, InvalidInputError
from .models import CodeJudge

MAX_DOWNLOAD = 64 * 2**20


@frozen
class Bundle:
    """An extracted bundle, and the version of the judge that it belongs to."""

    path: Path
    entrypoint: Path
    judge: CodeJudge


def vacant(destination: str | os.PathLike[str]) -> Path:
    """The destination's full path, provided that it is absent or an empty folder."""
    try:
        path = Path(os.path.realpath(destination))
        taken = os.path.lexists(path) and (not path.is_dir() or any(path.iterdir()))
    except (TypeError, ValueError, OSError) as error:
        raise InvalidInputError(f"destination is not a usable path: {error}") from None
    if taken:
        raise BundleError(f"{str(path)!r} exists and is not an empty folder; choose another")
    return path


def extract(judge: CodeJudge, archive: bytearray, destination: Path) -> Bundle:
    from . import _archive  # Slow to import, and lookups never need it.

    entrypoint = _archive.relative(judge.definition.entrypoint_path)
    try:
        # On the destination's own file system, so that moving in is a rename.
        nearby = next(path for path in (destination, *destination.parents) if path.exists())
        with tempfile.TemporaryDirectory(prefix=".judge-bundle-", dir=nearby) as scratch:
            staged = Path(scratch, "bundle")
            staged.mkdir()
            _archive.unpack(archive, staged)
            if not (staged / entrypoint).is_file():
                raise BundleError(f"the bundle lacks its entrypoint, {str(entrypoint)!r}")
            if nearby == destination:
                _move_children(staged, destination)
            else:
                destination.parent.mkdir(parents=True, exist_ok=True)
                staged.rename(destination)
    except OSError as error:
        raise BundleError(f"cannot extract to {str(destination)!r}: {error.strerror}") from None
    return Bundle(destination, destination / entrypoint, judge)


def _move_children(source: Path, destination: Path) -> None:
    """Fill an existing folder, which may be a mount point or somebody's working directory."""
    with contextlib.ExitStack() as undo:
        for child in sorted(source.iterdir()):
            target = destination / child.name
            if os.path.lexists(target):
                raise BundleError(f"{str(target)!r} appeared during the download")
            undo.callback(child.rename(target).rename, child)
        undo.pop_all()
