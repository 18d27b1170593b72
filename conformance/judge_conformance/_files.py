"""Read the files that commands are given, and write their reports."""

import os
from pathlib import Path

from ._errors import CannotRun

_MIB = 2**20
MAX_BYTES = 64 * _MIB
"""Room for a response of the client's 16 MiB limit, saved with indentation."""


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
    """Write a report whole or not at all."""
    try:
        final = Path(os.path.realpath(path))  # Replace a link's target, and not the link.
        if final.exists() and not final.is_file():
            raise CannotRun(f"cannot write the report to {str(path)!r}: it is not a file")
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".{final.name}.{os.getpid()}")
        try:
            partial.write_text(text, encoding="utf-8")
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CannotRun(f"cannot write the report to {str(path)!r}: {error.strerror}") from None
