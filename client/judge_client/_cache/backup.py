"""The backup folder: the last good answer to each request, with its secrets.

The files lie in a subfolder of our own, so that its mode and its `.gitignore` affect nothing of the
user's. Each is named by a digest of its request, and holds this JSON:

    {"format": 1, "request": <the digest>, "sent_at": <Unix time>, "response": <the answer>}

A `response` of null means that the API has refused the request.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .. import _api, _clock, _json
from .._errors import InvalidInputError
from .._files import locks, single_files
from ..models import LookupResponse
from .slots import Key

FORMAT = 1
_LOCK_WAIT = 3.0  # Callers wait for a write, so another process must not hold one up for long.


class SavedAnswer(NamedTuple):
    sent_at: float
    """When the request was sent, as a Unix time."""
    response: LookupResponse | None
    """None for a refusal."""


class NewerFormatError(InvalidInputError):
    pass


class Backup:
    def __init__(self, folder: str | os.PathLike[str], account: _api.Client) -> None:
        self.folder = Path(folder).absolute() / "judge-client-backup"
        self._server = [account.base_url, account.organization_id]

    def has(self, key: Key) -> bool:
        return os.path.isfile(self._path(key))

    def read(self, key: Key) -> SavedAnswer | None:
        """Return what is saved for a request. Raises `InvalidInputError` for a damaged file."""
        if not self.has(key):
            return None
        path = self._path(key)
        data = single_files.read(path, _json.MAX_SAVED_BYTES)
        try:
            saved = _json.parse(data)
            if saved["format"] <= FORMAT:
                return _saved_answer(saved, path.stem)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            raise InvalidInputError(f"{str(path)!r} is damaged") from None
        raise NewerFormatError(f"{str(path)!r} was written by a newer judge-client")

    def write(self, key: Key, answer: SavedAnswer) -> None:
        """Save an answer, unless the answer to a later request is there. Raises `OSError`."""
        path = self._path(key)
        response = answer.response.to_dict() if answer.response else None
        saved = {"format": FORMAT, "request": path.stem, "sent_at": answer.sent_at}
        give_up_at = _clock.now() + _LOCK_WAIT

        def checkpoint() -> None:
            if _clock.now() > give_up_at:
                raise TimeoutError(0, "another process keeps the folder locked")

        try:
            self._make_folder()
            with locks.locked(self.folder, checkpoint):
                if self._may_replace(key, answer):
                    data = json.dumps(saved | {"response": response}).encode()
                    single_files.replace(path, data, 0o600)
        except OSError:
            if response is None:
                with suppress(OSError):
                    path.unlink()  # This needs no space, and keeps a refused judge from returning.
            raise

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            single_files.replace(self.folder / ".gitignore", b"*\n", 0o600)

    def _may_replace(self, key: Key, answer: SavedAnswer) -> bool:
        try:
            present = self.read(key)
        except InvalidInputError as error:
            return not isinstance(error, NewerFormatError)
        # A time in the future shows that the clock has been set back, and proves nothing.
        return present is None or not answer.sent_at < present.sent_at <= time.time()

    def _path(self, key: Key) -> Path:
        request = json.dumps([*self._server, *map(str, key)])
        return self.folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"


def _saved_answer(saved: dict[str, Any], digest: str) -> SavedAnswer:
    if saved["request"] != digest:
        raise ValueError("it answers another request")
    sent_at = float(saved["sent_at"])
    if saved["response"] is None:
        return SavedAnswer(sent_at, None)
    # Not strictly, so that it still opens after the spec has gained a required field.
    return SavedAnswer(sent_at, _api.parse_response(saved["response"], strict=False))
