"""Tells the files that `pull` may replace or remove from those that hold a user's work.

A file is ours if it has its recorded digest, or if the server has the same content.
"""

import os
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from .. import _api, _content, _differences, _version
from .._differences import Side
from .._errors import InvalidInputError
from ..models import CodeJudge, LookupResponse
from . import folders, pull_record, pulled
from .pull_record import PulledJudge
from .pulled import Snapshot

_FLAGS = [f"is_{name}" for name in _version.NAMES]

FetchSaved = Callable[[LookupResponse], Snapshot | None]
"""Gives what the server now has under a saved version's number, or None if it has nothing."""


class Ownership(NamedTuple):
    """Whose a judge's files are, as far as that has been proved."""

    ours: set[str]
    """The files that are as a pull wrote them."""
    edited: list[str]
    """The other files that the record lists."""
    users: list[str]
    """The files among the source that no pull is known to have written, apart from caches."""


class JudgeFiles:
    """One judge's files as they lie in a folder. Each is named by its path in that folder."""

    def __init__(self, response_path: Path, recorded: PulledJudge) -> None:
        self.path = response_path
        self._folder = response_path.parent
        self.saved = _saved_response(response_path)
        self._source = pulled.source_entries(response_path)
        # Going by what is there, a name in the record can lead neither out nor through a link.
        names = response_path.name, *self._source
        self._plain_files = set(filter(self._is_plain, names))
        self._by_folded_name = {_folded(name): name for name in self._plain_files}
        self._digests: dict[str, str | None] = {}
        self.listed = self._as_on_disk(recorded.files)
        """The recorded digest of each file that is there."""

    def digest(self, name: str) -> str | None:
        """Return a file's digest. None if it is not there, or too large for a pull to write."""
        path = self._folder / name
        if name in self._plain_files and name not in self._digests:
            if path.stat().st_size > folders.MAX_BYTES:
                return None
            self._digests[name] = pull_record.digest(name, path.read_bytes())
        return self._digests.get(name)

    def read_digests(self) -> None:
        """Read the listed files now, and not when their digests are first needed."""
        for name in self.listed:
            self.digest(name)

    def holds(self, name: str, content: bytes) -> bool:
        """Return whether a file is there, with exactly these bytes."""
        return self.digest(name) is not None and (self._folder / name).read_bytes() == content

    def ownership(self, live: Snapshot | None = None) -> Ownership:
        """Return what the record's digests prove, and what the server has sent as `live`."""
        ours = self._matching(self.listed)
        if live is not None:
            ours |= self._source_matching(live)
            if self._is_response_unproven(ours) and self._is_copy_of(live.response, is_older=False):
                ours.add(self.path.name)
        return self._ownership_given(ours)

    def with_saved_version(self, proved: Ownership, fetch_saved: FetchSaved) -> Ownership:
        """Return what is proved once the server has been asked for the version that was pulled.

        It is asked only where an older release has recorded no digests.
        """
        if self.saved is None or any(self.listed.values()):
            return proved
        is_code_judge = isinstance(self.saved.judge, CodeJudge)
        has_unproven_source = is_code_judge and bool(proved.edited or proved.users)
        if not self._is_response_unproven(proved.ours) and not has_unproven_source:
            return proved
        fetched = fetch_saved(self.saved)
        if fetched is None:
            return proved
        ours = proved.ours | self._source_matching(fetched)
        as_pulled = _as_it_was_sent(fetched.response, self.saved)
        if self._is_response_unproven(ours) and self._is_copy_of(as_pulled, is_older=True):
            ours.add(self.path.name)
        return self._ownership_given(ours)

    def _ownership_given(self, ours: set[str]) -> Ownership:
        known = ours | self.listed.keys()
        users = [name for name in self._source if name not in known and pulled.is_source_file(name)]
        return Ownership(ours, sorted(self.listed.keys() - ours), users)

    def _source_matching(self, snapshot: Snapshot) -> set[str]:
        source = pulled.in_source_folder(self.path, snapshot.source or {})
        digests = {name: pull_record.digest(name, content) for name, content in source.items()}
        return self._matching(digests)

    def _is_response_unproven(self, ours: set[str]) -> bool:
        return self.path.name in self._plain_files and self.path.name not in ours

    def _is_copy_of(self, response: LookupResponse, is_older: bool) -> bool:
        """Return whether the saved response is this one, with each secret masked or not."""
        if self.saved is None or pull_record.plain_json(self.path.read_bytes()) is None:
            return False
        saved = _api.to_comparable_json(self.saved)
        real = _content.without_code_url(_api.to_comparable_json(response))
        masked = _api.to_comparable_json(Snapshot(response).masked().response)
        if is_older:  # Releases before 0.4.0 masked by name in every field.
            masked = _api.masked_by_name(masked)
        for _, old, new in _differences.between(Side(saved, saved), Side(real, masked)):
            # Older releases left the fingerprint out of some masks that now have one.
            if not (is_older and old.real == _api.MASK and new.masked != new.real):
                return False
        return True

    def _matching(self, digests: Mapping[str, str | None]) -> set[str]:
        """Return the files that are there, and have the digest given for them."""
        expected = self._as_on_disk(digests)
        return {name for name, digest in expected.items() if digest and digest == self.digest(name)}

    def _as_on_disk(self, digests: Mapping[str, str | None]) -> dict[str, str | None]:
        """Keep the files that are there, and spell each name as the disk does."""
        found = {}
        for name, digest in digests.items():
            if name in self._plain_files:
                found[name] = digest
            elif (other := self._by_folded_name.get(_folded(name))) and self._is_alias(name, other):
                found[other] = digest
        return found

    def _is_alias(self, name: str, other: str) -> bool:
        """Return whether two names lead to one file, as on a disk that ignores letter case."""
        return self._is_plain(name) and os.path.samefile(self._folder / name, self._folder / other)

    def _is_plain(self, name: str) -> bool:
        return folders.is_plain_file(self._folder / name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _saved_response(path: Path) -> LookupResponse | None:
    """Return the response in a file, if it reads as the judge that the file is named for."""
    try:
        response = pulled.read_response(path)
    except InvalidInputError:
        return None
    return response if response.judge.id.lower() == path.stem.lower() else None


def _as_it_was_sent(response: LookupResponse, saved: LookupResponse) -> LookupResponse:
    """Undo what changes in a version that nobody edits: its flags, and the server's new fields."""
    document = _content.without_new_fields(response, saved)[0].to_dict()
    for key, value in saved.judge.to_dict().items():
        if key in _FLAGS:
            document["judge"][key] = value
    return _api.parse_response(document, strict=False)
