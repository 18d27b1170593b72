"""The backup folder: the last good answer to each request, with its secrets.

The files lie in a subfolder of our own, so that its mode and its `.gitignore` affect nothing of the
user's. Each is named by a digest of its request, and holds this JSON:

    {"format": 2, "request": <the digest>, "sent_at": <Unix time>, "response": <the answer>}

A `response` of null means that the API has refused the judge. In format 1 it may also stand for a
refused API key. Nothing tells which, so it counts as a refused judge, lest a deleted one return.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .. import _api, _json
from .._errors import InvalidInputError
from .._files import locks, single_files
from ..models import LookupResponse
from .slots import Key

FORMAT = 2
_FILE_NAME = r"[0-9a-f]{64}\.json"
_DAMAGE = (ValueError, TypeError, KeyError, OverflowError, RecursionError)


class SavedAnswer(NamedTuple):
    sent_at: float
    response: LookupResponse | None


class Backup:
    def __init__(self, folder: Path, account: _api.Client) -> None:
        self.folder = folder.absolute() / "judge-client-backup"
        self._server = [account.base_url, account.organization_id]

    @property
    def still_reading(self) -> str:
        """The text for a read that has not ended in time."""
        return f"the backup in {str(self.folder)!r} is still being read; its disk may hang"

    def path_of(self, key: Key) -> Path:
        request = json.dumps([*self._server, *map(str, key)])
        return self.folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"

    def has(self, key: Key) -> bool:
        return os.path.isfile(self.path_of(key))

    def read(self, key: Key) -> SavedAnswer | None:
        """Return what is saved for a request. Raises `InvalidInputError` for a damaged file."""
        if not self.has(key):
            return None
        path = self.path_of(key)
        try:
            saved = _read_json(path)
            if saved["format"] <= FORMAT:
                return _saved_answer(saved, path.stem)
        except _DAMAGE:
            raise InvalidInputError(f"{str(path)!r} is damaged or cannot be read") from None
        raise InvalidInputError(f"{str(path)!r} was written by a newer judge-client")

    def write(self, key: Key, answer: SavedAnswer) -> bool:
        """Save an answer. Returns False if a later request's answer is there. Raises `OSError`."""
        path = self.path_of(key)
        response = answer.response.to_dict() if answer.response else None
        saved = {"format": FORMAT, "request": path.stem, "sent_at": answer.sent_at}
        try:
            self._make_folder()
            with locks.locked(self.folder):
                single_files.remove_partials(self.folder, _FILE_NAME)  # They hold secrets.
                if _is_newer(path, answer):
                    return False
                data = json.dumps(saved | {"response": response}).encode()
                single_files.replace(path, data, 0o600)
                single_files.sync(self.folder)
                return True
        except OSError:
            if response is None:
                with suppress(OSError):
                    path.unlink()  # This needs no space, and keeps a refused judge from returning.
            raise

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            single_files.replace(self.folder / ".gitignore", b"*\n", 0o600)


def _read_json(path: Path) -> Any:
    return _json.parse(single_files.read(path, _json.MAX_SAVED_BYTES))


def _is_newer(path: Path, answer: SavedAnswer) -> bool:
    """Return whether a file has a later format, or the answer to a later request."""
    with suppress(*_DAMAGE):
        saved = _read_json(path)
        # A time in the future shows that the clock has been set back, and proves nothing.
        return bool(saved["format"] > FORMAT or answer.sent_at < saved["sent_at"] <= time.time())
    return False


def _saved_answer(saved: dict[str, Any], digest: str) -> SavedAnswer:
    if saved["request"] != digest:
        raise ValueError("it answers another request")
    sent_at = float(saved["sent_at"])
    if saved["response"] is None:
        return SavedAnswer(sent_at, None)
    # Not strictly, so that it still opens after the spec has gained a required field.
    return SavedAnswer(sent_at, _api.parse_response(saved["response"], strict=False))
