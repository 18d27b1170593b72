"""Read the files that commands are given, and write their reports."""

import os
from pathlib import Path

from judge_client._files import single_files

from ._errors import CannotRun

MAX_BYTES = 64 * 2**20
"""Room for a response of the client's 16 MiB limit, saved with indentation."""


def read(path: Path) -> bytes:
    return single_files.read(path, MAX_BYTES)


def write(path: Path, text: str, *, is_accept_file: bool) -> None:
    """Write a file that the user has named.

    An accept file is replaced whole or not at all. A mere report is written in place, since CI
    often mounts it into a container, where it cannot be replaced.
    """
    try:
        if path.exists() and not path.is_file():
            raise CannotRun(f"cannot write the report to {str(path)!r}: it is not a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        if is_accept_file:
            single_files.replace(Path(os.path.realpath(path)), text.encode())
        else:
            path.write_bytes(text.encode())
    except OSError as error:
        raise CannotRun(f"cannot write the report to {str(path)!r}: {error.strerror}") from None
