from pathlib import Path

from ._errors import CannotRun

MAX_BYTES = 64 * 2**20
"""Room for a response of the client's 16 MiB limit, saved with indentation."""


def read(path: Path) -> bytes:
    """The bytes of a saved response."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CannotRun(f"cannot read {str(path)!r}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise CannotRun(f"{str(path)!r} is larger than {MAX_BYTES >> 20} MiB")
    return data
