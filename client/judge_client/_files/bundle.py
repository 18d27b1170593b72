"""Puts a bundle in its destination: all of it, or nothing."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from .._bundle import Bundle
from .._errors import BundleError, InvalidInputError, JudgeTimeoutError
from ..models import CodeJudge, LookupResponse
from . import archive, folders


def source_of(
    judge: CodeJudge, packed: bytearray, checkpoint: Callable[[], None] = lambda: None
) -> tuple[str, dict[str, bytes]]:
    """The entrypoint's name, and all the files."""
    entrypoint = "/".join(archive.steps_of(judge.definition.entrypoint_path))
    files = archive.read(packed, checkpoint)
    if entrypoint not in files:
        raise BundleError(f"the bundle lacks its entrypoint, {entrypoint!r}")
    return entrypoint, files


class Destination:
    """Made before the download, so that a folder in use costs no request."""

    def __init__(self, path: str | os.PathLike[str], exist_ok: bool, deadline: float) -> None:
        self.cancelled = threading.Event()
        self._exist_ok, self._deadline = exist_ok, deadline
        try:
            self._path = Path(os.path.realpath(path))
            is_file = os.path.lexists(self._path) and not self._path.is_dir()
            names = os.listdir(self._path) if self._path.is_dir() else []
        except (TypeError, ValueError, OSError) as error:
            raise InvalidInputError(f"destination is not a usable path: {error}") from None
        # Beside a scratch folder, the files may be a dead writer's, which `fill` clears.
        is_settled = not any(name.startswith(folders.SCRATCH_PREFIX) for name in names)
        if is_file or (names and is_settled and not exist_ok):
            raise BundleError(
                f"{str(self._path)!r} exists and is not an empty folder; choose another"
            )

    def fill(self, response: LookupResponse, packed: bytearray) -> Bundle:
        judge = response.judge
        if not isinstance(judge, CodeJudge):
            kind = f"{type(judge).__name__} (judge_type {judge.judge_type!r})"
            raise BundleError(f"only a Code judge has a bundle, and this one is {kind}")
        entrypoint, files = source_of(judge, packed, self._checkpoint)
        try:
            folders.update(self._path, lambda: self._plan(files), self._checkpoint)
        except OSError as error:
            raise BundleError(f"cannot extract to {str(self._path)!r}: {error.strerror}") from None
        return Bundle(self._path, self._path / entrypoint, judge)

    def _plan(self, files: folders.Files) -> folders.Change | None:
        if not folders.children(self._path):
            return folders.Change(files)
        if not self._exist_ok:
            raise BundleError(f"other files appeared in {str(self._path)!r} during the download")
        present = folders.walk(self._path)
        wanted = {n for n in files if not n.endswith("/") and not folders.is_incidental(n)}
        if wanted != present.keys() or any(present[n].read_bytes() != files[n] for n in wanted):
            raise BundleError(f"{str(self._path)!r} holds something other than this bundle")
        return None

    def _checkpoint(self) -> None:
        if self.cancelled.is_set():
            raise BundleError("the download was cancelled")
        if time.monotonic() > self._deadline:
            raise JudgeTimeoutError("the bundle was not extracted within total_timeout")
