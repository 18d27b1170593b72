import os
from itertools import islice
from pathlib import Path

from ._errors import CannotRun

MAX_BYTES = 64 * 2**20
"""Room for a response of the client's 16 MiB limit, saved with indentation."""


def read(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            # In pieces, as one `read` would set aside the whole limit.
            data = b"".join(islice(iter(lambda: file.read(2**20), b""), (limit >> 20) + 1))
    except OSError as error:
        raise CannotRun(f"cannot read {str(path)!r}: {error.strerror}") from None
    if len(data) > limit:
        raise CannotRun(f"{str(path)!r} is larger than {limit >> 20} MiB")
    return data


def write(path: Path, text: str) -> None:
    """Write a report whole or not at all."""
    try:
        final = Path(os.path.realpath(path))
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
