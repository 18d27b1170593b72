"""Reads one file within a limit, and writes one whole or not at all."""

import os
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
