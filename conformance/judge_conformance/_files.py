"""Read the files that commands are given, and write their reports."""

import errno
import os
from pathlib import Path

from ._errors import CannotRun

_MIB = 2**20
MAX_BYTES = 64 * _MIB
"""Room for a response of the client's 16 MiB limit, saved with indentation."""
# The file is mounted into a container, perhaps inside a folder that is not ours to write.
_CANNOT_REPLACE = (errno.EBUSY, errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM)


def read(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Return a file's bytes, and refuse one that is larger than the limit."""
    data = bytearray()
    try:
        with path.open("rb") as file:
            # In pieces, since one `read(limit)` would allocate the whole limit.
            while len(data) <= limit and (piece := file.read(_MIB)):
                data += piece
    except OSError as error:
        raise CannotRun(f"cannot read {str(path)!r}: {error.strerror}") from None
    if len(data) > limit:
        raise CannotRun(f"{str(path)!r} is larger than {limit // _MIB} MiB")
    return bytes(data)


def write(path: Path, text: str) -> None:
    """Write a report whole or not at all, unless the file cannot be replaced."""
    try:
        final = Path(os.path.realpath(path))  # Replace a link's target, and not the link.
        if final.exists() and not final.is_file():
            raise CannotRun(f"cannot write the report to {str(path)!r}: it is not a file")
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            _replace(final, text)
        except OSError as error:
            if error.errno not in _CANNOT_REPLACE or not final.is_file():
                raise
            final.write_text(text, encoding="utf-8")
    except OSError as error:
        raise CannotRun(f"cannot write the report to {str(path)!r}: {error.strerror}") from None


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
