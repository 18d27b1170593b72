"""Writes a pulled folder. It replaces or removes a file only with proof that a pull wrote it."""

import json
from collections.abc import Collection, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from attrs import Factory, define

from .. import _api, _content
from .._errors import InvalidInputError
from ..models import LookupResponse
from . import folders, pull_record, pulled, updates
from .ownership import FetchSaved, JudgeFiles, Ownership
from .pull_record import UNRECORDED, PulledJudge
from .pulled import Snapshot

_SOURCE_FOLDERS = "????????-????-????-????-????????????"
_GUARD_NOTE = "# Written by `judge-client pull`. The judges' source must stay as it was pulled.\n"
_RUFF_GUARD = f'{_GUARD_NOTE}exclude = ["{_SOURCE_FOLDERS}"]\n'
_PYTEST_GUARD = f'{_GUARD_NOTE}collect_ignore_glob = ["{_SOURCE_FOLDERS}"]\n'
_SIGNS_OF_A_PROJECT = ("pyproject.toml", ".ruff.toml", ".git")
_COLLECTED_BY_PYTEST = ("test_*.py", "*_test.py", "conftest.py", "test*.txt")
_PERHAPS_EDITED = "perhaps edited; an older release pulled it, and the server cannot confirm it"


class Fetched(NamedTuple):
    """A judge as the server has sent it, and what was asked for."""

    project_id: str
    version: str
    snapshot: Snapshot
    recorded_version: str
    """The version that the folder's record had when the pull began."""


@define
class PullResult:
    changed: set[str] = Factory(set)
    """The ids of the judges whose files have changed."""
    removed: dict[str, str] = Factory(dict)
    """The names of the judges that were removed, by id."""
    written: list[str] = Factory(list)
    """Every path that belongs to these judges, for git to be asked about."""
    warnings: list[str] = Factory(list)


def write(
    folder: Path,
    fetched: Mapping[str, Fetched],
    gone: Collection[str],
    fetch_saved: FetchSaved,
    force: bool,
) -> PullResult:
    """Save the fetched judges and remove those whose ids are in `gone`: all of it, or nothing.

    With `force`, a file that the record lists is replaced or removed even if it has been edited.
    """
    result = PullResult()

    def plan() -> updates.FolderChange | None:
        planner = _Planner(folder, fetch_saved, result)
        for judge_id, judge in fetched.items():
            planner.add_judge(judge_id, judge)
        for judge_id in gone:
            planner.remove_judge(judge_id)
        if planner.edits and not force:
            raise InvalidInputError(
                "pull would discard local edits; add --force to allow that. Nothing was written",
                *planner.edits,
            )
        return planner.finish()

    updates.update(folder, plan)
    return result


class _Planner:
    """Works out the smallest change that brings a folder up to date."""

    def __init__(self, folder: Path, fetch_saved: FetchSaved, result: PullResult) -> None:
        self._folder = folder
        self._fetch_saved = fetch_saved
        self._result = result
        self._record = pull_record.read(folder)
        self._paths = pulled.judges_in(folder, self._record)
        self._writes: dict[str, bytes] = {}
        self._removes: set[str] = set()
        self.edits: list[str] = []
        """A line for each edited file that the change would replace or remove."""

    def add_judge(self, judge_id: str, fetched: Fetched) -> None:
        """Plan the writes and removals that bring one judge's files up to date."""
        files = self._present_files(judge_id, fetched)
        path = files.path
        ownership = files.with_saved_version(files.ownership(fetched.snapshot), self._fetch_saved)
        replaceable = self._replaceable(files, ownership)
        if path.exists() and path.name not in replaceable:
            raise InvalidInputError(
                f"{str(path)!r} is in the way, and nothing shows that pull wrote it as it is; "
                "move it, and then pull this judge by its id. Nothing was written"
            )

        wanted = pulled.in_source_folder(path, fetched.snapshot.source or {})
        response = fetched.snapshot.masked().response
        digests: dict[str, str | None] = {}
        if path.name in ownership.ours and files.saved and _says_the_same(files.saved, response):
            digests[path.name] = files.digest(path.name)  # The file stays as it is.
        else:
            wanted[path.name] = _to_bytes(response)
        digests |= {name: pull_record.digest(name, content) for name, content in wanted.items()}
        self._record[judge_id] = PulledJudge(fetched.project_id, fetched.version, digests)

        if path.name in wanted:
            # A new version may differ only in its line endings, and must then arrive too.
            writes = {name: data for name, data in wanted.items() if not files.holds(name, data)}
        else:
            # In the same version, other line endings are git's doing, and stay.
            writes = {name: wanted[name] for name in wanted if files.digest(name) != digests[name]}
        removes = {name for name in replaceable if name in writes or name not in digests}
        self._writes |= writes
        self._removes |= removes

        self._result.written += sorted(digests)
        if writes or removes:
            self._result.changed.add(judge_id)
        for name in ownership.users if fetched.snapshot.source else ():
            self._result.warnings.append(
                f"{name} is kept, as pull did not write it; "
                "`check` counts it as a difference until you move it"
            )

    def remove_judge(self, judge_id: str) -> None:
        path = self._paths.pop(judge_id, None)
        if path is None:  # Another pull was quicker.
            return
        files = JudgeFiles(path, self._record.get(judge_id, UNRECORDED))
        name = files.saved.judge.to_dict().get("name") if files.saved else "(its file was damaged)"
        self._result.removed[judge_id] = str(name)
        ownership = files.ownership()
        self._removes |= self._replaceable(files, ownership)
        if kept := ownership.users:
            self._result.warnings.append(
                f"{path.stem}/ is kept for {len(kept)} of its files, such as {kept[0]}, "
                f"as {pull_record.NAME} does not say that pull wrote them"
            )

    def finish(self) -> updates.FolderChange | None:
        """Add the record and the guards, and return the whole change, if there is any."""
        # This forgets the judges that have been removed, by hand too.
        record = {key: judge for key, judge in self._record.items() if key in self._paths}
        content = pull_record.to_bytes(record)
        path = self._folder / pull_record.NAME
        if not folders.is_plain_file(path):
            self._writes[path.name] = content
        elif folders.as_committed(path.read_bytes()) != content:
            self._writes[path.name] = content
            self._removes.add(path.name)
        self._add_guards(record)
        if not self._writes and not self._removes:
            return None
        return updates.FolderChange(self._writes, sorted(self._removes))

    def _present_files(self, judge_id: str, fetched: Fetched) -> JudgeFiles:
        """Return a judge's files as they are now."""
        path = self._paths.setdefault(judge_id, self._folder / f"{judge_id}.json")
        recorded = self._record.get(judge_id, UNRECORDED)
        # The folder was not locked while the judge was being fetched.
        if recorded.version not in (fetched.recorded_version, fetched.version):
            raise InvalidInputError(
                f"another pull has just set {judge_id} to the version {recorded.version}; "
                "run this one again. Nothing was written"
            )
        return JudgeFiles(path, recorded)

    def _replaceable(self, files: JudgeFiles, ownership: Ownership) -> set[str]:
        """Return the files that may go, at least with `--force`. Note those that need it."""
        for name in ownership.edited:
            state = "edited" if files.listed[name] else _PERHAPS_EDITED
            self.edits.append(f"  {self._folder / name}: {state}")
        return ownership.ours | files.listed.keys()

    def _add_guards(self, record: pull_record.Record) -> None:
        """Keep the host's ruff and pytest out of the source, but never override its settings."""
        paths = [path for judge in record.values() for path in judge.files if "/" in path]
        names = [PurePosixPath(path).name for path in paths]
        present = folders.children(self._folder)
        is_a_project = any(name in present for name in _SIGNS_OF_A_PROJECT)
        if not names or is_a_project:
            return
        if "ruff.toml" not in present:
            self._writes["ruff.toml"] = _RUFF_GUARD.encode()
        # Only where it is needed, since a second conftest.py can shadow the host's own on import.
        has_tests = any(fnmatch(name, each) for name in names for each in _COLLECTED_BY_PYTEST)
        if has_tests and "conftest.py" not in present:
            self._writes["conftest.py"] = _PYTEST_GUARD.encode()


def _to_bytes(response: LookupResponse) -> bytes:
    """Return a response's file. Sets are sorted, so that two pulls write the same bytes."""
    _api.sort_sets(response)
    text = json.dumps(response.to_dict(), indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


def _says_the_same(saved: LookupResponse, response: LookupResponse) -> bool:
    before, after = _api.to_comparable_json(saved), _api.to_comparable_json(response)
    # A draft saved since the last pull clears `is_latest`, which is no reason for a commit.
    if before["judge"].get("is_latest") is True and after["judge"].get("is_latest") is False:
        before["judge"]["is_latest"] = False
    return _content.is_same(before, after)
