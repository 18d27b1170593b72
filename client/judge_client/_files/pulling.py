"""Writes a pulled folder. It replaces or removes a file only with proof that a pull wrote it."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from attrs import Factory, define

from .. import _api, _content
from .._errors import InvalidInputError
from ..models import CodeJudge, LookupResponse
from . import folders, pull_record, pulled, updates
from .pull_record import PulledJudge
from .pulled import Snapshot

_SOURCE_FOLDERS = "????????-????-????-????-????????????"
_GUARD_NOTE = "# Written by `judge-client pull`. The judges' source must stay as it was pulled.\n"
_RUFF_GUARD = f'{_GUARD_NOTE}exclude = ["{_SOURCE_FOLDERS}"]\n'
_PYTEST_GUARD = f'{_GUARD_NOTE}collect_ignore_glob = ["{_SOURCE_FOLDERS}"]\n'
_SIGNS_OF_A_PROJECT = ("pyproject.toml", ".ruff.toml", ".git")
_COLLECTED_BY_PYTEST = ("test_*.py", "*_test.py", "conftest.py", "test*.txt")

FetchSource = Callable[[LookupResponse], folders.Files]
"""Gives the source that the server has for a saved version. It is empty if the server has none."""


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
    project_id: str,
    snapshots: Mapping[str, Snapshot],
    gone: Collection[str],
    fetch_source: FetchSource,
) -> PullResult:
    """Save the snapshots and remove the judges whose ids are in `gone`: all of it, or nothing."""
    result = PullResult()

    def plan() -> updates.FolderChange | None:
        planner = _Planner(folder, fetch_source, result)
        for judge_id, snapshot in snapshots.items():
            planner.add_judge(judge_id, project_id, snapshot)
        for judge_id in gone:
            planner.remove_judge(judge_id)
        return planner.finish()

    updates.update(folder, plan)
    return result


class _Planner:
    """Works out the smallest change that brings a folder up to date."""

    def __init__(self, folder: Path, fetch_source: FetchSource, result: PullResult) -> None:
        self._folder = folder
        self._fetch_source = fetch_source
        self._result = result
        self._record = pull_record.read(folder)
        self._saved_paths = pulled.saved_files(folder)
        self._writes: dict[str, bytes] = {}
        self._removes: set[str] = set()

    def add_judge(self, judge_id: str, project_id: str, snapshot: Snapshot) -> None:
        path = self._saved_paths.setdefault(judge_id, self._folder / f"{judge_id}.json")
        saved = _saved_judge(path)
        response = snapshot.masked().response
        source = _under(path.stem, snapshot.source or {})

        ours = self._recorded_files(judge_id, path) | self._files_equal_to(source)
        if saved and folders.is_plain_file(path):
            ours.add(path.name)
        # In a folder with no record, the server can still tell which files a pull once wrote.
        if saved and isinstance(saved.judge, CodeJudge) and self._users_files(path, ours):
            ours |= self._files_equal_to(_under(path.stem, self._fetch_source(saved)))

        writes = {name: data for name, data in source.items() if not self._has(name, data)}
        if saved is None or not _says_the_same(saved, response):
            text = json.dumps(response.to_dict(), indent=2, ensure_ascii=False) + "\n"
            writes[path.name] = text.encode(errors="backslashreplace")
        wanted = {path.name, *source}
        removes = {name for name in ours if name in writes or name not in wanted}
        self._writes |= writes
        self._removes |= removes
        self._record[judge_id] = PulledJudge(project_id, list(wanted))

        self._result.written += sorted(wanted)
        if writes or removes:
            self._result.changed.add(judge_id)
        for name in self._users_files(path, ours) if source else ():
            self._result.warnings.append(
                f"{name} is kept, as pull did not write it; "
                "`check` counts it as a difference until you move it"
            )

    def remove_judge(self, judge_id: str) -> None:
        path = self._saved_paths.pop(judge_id, None)
        if path is None:  # Another pull was quicker.
            return
        saved = _saved_judge(path)
        name = saved.judge.to_dict().get("name") if saved else "(its file was damaged)"
        self._result.removed[judge_id] = str(name)
        ours = self._recorded_files(judge_id, path)
        self._removes |= ours
        if kept := self._users_files(path, ours):
            self._result.warnings.append(
                f"{path.stem}/ is kept for {len(kept)} of its files, such as {kept[0]}, "
                f"as {pull_record.NAME} does not say that pull wrote them"
            )

    def finish(self) -> updates.FolderChange | None:
        """Add the record and the guards, and return the whole change, if there is any."""
        # This forgets the judges that have been removed, by hand too, and adopts unlisted ones.
        record = {}
        for judge_id, path in self._saved_paths.items():
            if judge_id in self._record:
                record[judge_id] = self._record[judge_id]
            elif _saved_judge(path):
                record[judge_id] = PulledJudge(None, [path.name])
        content = pull_record.to_bytes(record)
        if not self._has(pull_record.NAME, content):
            self._writes[pull_record.NAME] = content
            if folders.is_plain_file(self._folder / pull_record.NAME):
                self._removes.add(pull_record.NAME)
        self._add_guards(record)
        if not self._writes and not self._removes:
            return None
        return updates.FolderChange(self._writes, sorted(self._removes))

    def _source_entries(self, response_path: Path) -> list[str]:
        """List what is in the source folder beside a saved response."""
        folder = pulled.source_folder(response_path)
        if folder.is_symlink() or not folder.is_dir():
            return []
        return [f"{folder.name}/{name}" for name in folders.entries(folder)]

    def _recorded_files(self, judge_id: str, response_path: Path) -> set[str]:
        """Return the judge's files that are there, and that the record lists."""
        if judge_id not in self._record:
            return set()
        # Going by what is there, a name in the record can lead neither out nor through a link.
        present = {response_path.name, *self._source_entries(response_path)}
        listed = present.intersection(self._record[judge_id].files)
        return {name for name in listed if folders.is_plain_file(self._folder / name)}

    def _files_equal_to(self, files: folders.Files) -> set[str]:
        return {name for name, content in files.items() if self._has(name, content)}

    def _users_files(self, response_path: Path, ours: set[str]) -> list[str]:
        """Return the files among a judge's source that are not proven ours, apart from caches."""
        names = self._source_entries(response_path)
        return [name for name in names if name not in ours and pulled.is_source_file(name)]

    def _has(self, name: str, content: bytes) -> bool:
        """Return whether the folder has this file with this content, and no link leads to it."""
        path = self._folder / name
        if not path.is_file() or os.path.realpath(path) != str(path):
            return False
        return folders.as_committed(path.read_bytes()) == folders.as_committed(content)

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


def _under(folder_name: str, files: folders.Files) -> folders.Files:
    return {f"{folder_name}/{name}": content for name, content in files.items()}


def _saved_judge(path: Path) -> LookupResponse | None:
    """Return the response in a file, if it reads as the judge that the file is named for."""
    try:
        response = pulled.read_response(path)
    except InvalidInputError:
        return None
    return response if response.judge.id.lower() == path.stem.lower() else None


def _says_the_same(saved: LookupResponse, response: LookupResponse) -> bool:
    before, after = _api.to_comparable_json(saved), _api.to_comparable_json(response)
    # A draft saved since the last pull clears `is_latest`, which is no reason for a commit.
    if before["judge"].get("is_latest") is True and after["judge"].get("is_latest") is False:
        before["judge"]["is_latest"] = False
    return _content.is_same(before, after)
