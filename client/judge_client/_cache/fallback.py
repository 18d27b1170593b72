"""The fallback folder: pulled judges, which have masks in the place of their secrets."""

import os
from pathlib import Path

from .. import _api, _content
from .._errors import BundleError, printable
from .._files import pulled
from .._files.bundle import Bundle, entrypoint_of
from .._log import LOGGER
from .._lookup import Lookup
from ..models import CodeJudge, ExactVersion
from .records import CacheEntry, without_code_url


class Fallback:
    """The folder is read once, so that a broken one is found before it is needed."""

    def __init__(self, folder: str | os.PathLike[str], with_bundles: bool) -> None:
        self._entries: dict[str, CacheEntry] = {}
        snapshots = pulled.read_folder(Path(folder), with_source=False)
        paths = pulled.saved_files(Path(folder).resolve())
        for judge_id, snapshot in snapshots.items():
            response = without_code_url(snapshot.response)
            for error in _api.broken_fields(response):
                _warn(judge_id, f"has a broken field: {error}")
            _api.withhold_masks(response)
            bundle = None
            if with_bundles and isinstance(response.judge, CodeJudge):
                try:
                    bundle = _saved_bundle(response.judge, pulled.source_folder(paths[judge_id]))
                except BundleError as error:
                    _warn(judge_id, f"will not be served: {error}")
                    continue
            self._entries[judge_id] = CacheEntry(response, True, bundle)

    def entry_for(self, lookup: Lookup) -> CacheEntry | None:
        """Return the saved judge, if it is the version asked for."""
        entry = self._entries.get(lookup.judge_id.lower())
        return entry if entry and _is_version(entry, lookup.values["version"]) else None


def _is_version(entry: CacheEntry, version: str | ExactVersion) -> bool:
    judge = entry.judge.to_dict()
    if isinstance(version, ExactVersion):
        return _content.number_of(judge) == (version.major, version.minor)
    return judge.get(f"is_{version}") is True


def _saved_bundle(judge: CodeJudge, folder: Path) -> Bundle:
    entrypoint = folder / entrypoint_of(judge)
    if not entrypoint.is_file():
        raise BundleError(f"its source lacks {str(entrypoint)!r}")
    return Bundle(folder, entrypoint, judge)


def _warn(judge_id: str, text: str) -> None:
    LOGGER.warning("judge %s in the fallback folder %s", judge_id, printable(text))
