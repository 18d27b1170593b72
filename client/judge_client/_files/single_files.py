"""Reads one file within a limit, and writes one whole or not at all."""

import errno
import os
import re
import sys
from pathlib import Path

from .._errors import InvalidInputError


def read(path: Path, limit: int) -> bytes:
    """Return a file's bytes. Raises `InvalidInputError` if it is unreadable or past the limit."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InvalidInputError(f"cannot read {str(path)!r}: {error.strerror}") from None
    if len(data) > limit:
        raise InvalidInputError(f"{str(path)!r} is larger than {limit >> 20} MiB")
    return data


def replace(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file under another name, and then rename it into place. Raises `OSError`."""
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    partial.touch(mode, exist_ok=False)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path, pattern: str) -> None:
    """Remove what a killed `replace` has left of the files whose names match a pattern."""
    for name in os.listdir(folder):
        if re.fullmatch(rf"\.({pattern})\.[0-9a-f]{{12}}", name):
            (folder / name).unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Make a file's bytes, or a folder's list of names, outlast a power cut. Raises `OSError`."""
    is_windows = sys.platform == "win32"  # It syncs no folder, and no file that is only read.
    if is_windows and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if is_windows else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # That is how a file system says that it cannot sync.
            raise
    finally:
        os.close(descriptor)
