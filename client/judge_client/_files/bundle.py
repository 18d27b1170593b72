"""Puts a bundle in its destination: all of it, or nothing."""

import os
import threading
from pathlib import Path

from attrs import frozen

from .. import _clock
from .._errors import BundleError, InvalidInputError, JudgeTimeoutError
from ..models import CodeJudge, DecodeError, LookupResponse
from . import archive, folders, updates
from .layout import steps_of
from .locks import Checkpoint, carry_on


@frozen
class Bundle:
    """An extracted bundle, and the version of the judge that it belongs to."""

    path: Path
    entrypoint: Path
    judge: CodeJudge


def entrypoint_of(judge: CodeJudge) -> str:
    """Return the entrypoint's path inside the bundle."""
    try:
        return "/".join(steps_of(judge.definition.entrypoint_path))
    except DecodeError as error:
        raise BundleError(f"the bundle's entrypoint is not known: {error}") from None


def unpack(
    judge: CodeJudge, packed: bytearray, checkpoint: Checkpoint = carry_on
) -> dict[str, bytes]:
    """Return the files of a Code judge's archive, which must have the entrypoint."""
    entrypoint = entrypoint_of(judge)
    files = archive.read(packed, checkpoint)
    if entrypoint not in files:
        raise BundleError(f"the bundle lacks its entrypoint, {entrypoint!r}")
    return files


class Destination:
    """The folder that a bundle goes to. It is checked before any request is made."""

    def __init__(self, path: str | os.PathLike[str], exist_ok: bool, deadline: float) -> None:
        self.cancelled = threading.Event()
        self._exist_ok = exist_ok
        self._deadline = deadline
        try:
            self._path = Path(os.path.realpath(path))
            with updates.exclusive(self._path, wait=0) as has_lock:
                if has_lock:  # Otherwise another worker may be filling it just now.
                    updates.require_whole(self._path)
                is_file = os.path.lexists(self._path) and not self._path.is_dir()
                has_files = self._path.is_dir() and bool(folders.children(self._path))
        except (TypeError, ValueError, OSError) as error:
            raise InvalidInputError(f"destination is not a usable path: {error}") from None
        if is_file or (has_files and not exist_ok):
            raise BundleError(
                f"{str(self._path)!r} exists and is not an empty folder; choose another"
            )

    def fill(self, response: LookupResponse, packed: bytearray) -> Bundle:
        """Extract a Code judge's archive into the folder."""
        judge = response.judge
        if not isinstance(judge, CodeJudge):
            kind = f"{type(judge).__name__} (judge_type {judge.to_dict().get('judge_type')!r})"
            raise BundleError(f"only a Code judge has a bundle, and this one is {kind}")
        files = unpack(judge, packed, self._checkpoint)
        try:
            updates.update(self._path, lambda: self._plan(files), self._checkpoint)
        except OSError as error:
            raise BundleError(f"cannot extract to {str(self._path)!r}: {error.strerror}") from None
        return Bundle(self._path, self._path / entrypoint_of(judge), judge)

    def _plan(self, files: folders.Files) -> updates.FolderChange | None:
        if not folders.children(self._path):
            return updates.FolderChange(files)
        if not self._exist_ok:
            raise BundleError(f"other files appeared in {str(self._path)!r} during the download")
        if not self._holds(files):
            raise BundleError(f"{str(self._path)!r} holds something other than this bundle")
        return None

    def _holds(self, files: folders.Files) -> bool:
        present = folders.walk(self._path)
        wanted = {name for name in files if not name.endswith("/")}
        wanted = {name for name in wanted if not folders.is_cache(name)}
        if wanted != present.keys():
            return False
        if any(path.stat().st_size != len(files[name]) for name, path in present.items()):
            return False  # This spares reading a file of any size.
        return all(path.read_bytes() == files[name] for name, path in present.items())

    def _checkpoint(self) -> None:
        if self.cancelled.is_set():
            raise BundleError("the download was cancelled")
        if _clock.now() > self._deadline:
            raise JudgeTimeoutError("the bundle was not extracted within total_timeout")
