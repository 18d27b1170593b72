"""Read the files that commands are given, and write their reports."""

import os
from pathlib import Path

from judge_client._files import single_files

from ._errors import CannotRun

MAX_BYTES = 64 * 2**20
"""Room for a response of the client's 16 MiB limit, saved with indentation."""


def read(path: Path) -> bytes:
    return single_files.read(path, MAX_BYTES)


def write(path: Path, text: str) -> None:
    """Write a file that the user has named, whole or not at all."""
    try:
        final = Path(os.path.realpath(path))  # Replace a link's target, and not the link.
        if final.exists() and not final.is_file():
            raise CannotRun(f"cannot write the report to {str(path)!r}: it is not a file")
        final.parent.mkdir(parents=True, exist_ok=True)
        single_files.replace(final, text.encode())
    except OSError as error:
        raise CannotRun(f"cannot write the report to {str(path)!r}: {error.strerror}") from None
