"""Writes a pulled folder. It never deletes a file that it did not write.

To know which those are, it lists the source files of each Code judge in `.pulled-files`.
"""

import json
from collections.abc import Callable, Collection, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from attrs import Factory, define

from .. import _content
from .._errors import InvalidInputError
from ..models import LookupResponse
from . import folders, pulled
from .pulled import Snapshot

RECORD = ".pulled-files"
RECORD_FORMAT = 1

_SOURCE_FOLDERS = "????????-????-????-????-????????????"
_GUARD_NOTE = "# Written by `judge-client pull`. The judges' source must stay as it was pulled.\n"
_RUFF_GUARD = f'{_GUARD_NOTE}exclude = ["{_SOURCE_FOLDERS}"]\n'
_PYTEST_GUARD = f'{_GUARD_NOTE}collect_ignore_glob = ["{_SOURCE_FOLDERS}"]\n'
_SIGNS_OF_A_PROJECT = ("pyproject.toml", ".ruff.toml", ".git")
_COLLECTED_BY_PYTEST = ("test_*.py", "*_test.py", "conftest.py", "test*.txt")

FilesOfSavedVersion = Callable[[LookupResponse], Collection[str]]
"""Gives the names in a saved version's bundle, for a folder that was pulled with no record."""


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
    snapshots: Mapping[str, Snapshot],
    gone: Collection[str],
    files_of_saved_version: FilesOfSavedVersion,
) -> PullResult:
    """Save the snapshots and remove the judges whose ids are in `gone`: all of it, or nothing."""
    result = PullResult()

    def plan() -> folders.FolderChange | None:
        nonlocal result
        planner = _Planner(folder, files_of_saved_version)
        for judge_id, snapshot in snapshots.items():
            planner.add_judge(judge_id, snapshot)
        for judge_id in gone:
            planner.remove_judge(judge_id)
        result = planner.result
        return planner.finish()

    folders.update(folder, plan)
    return result


class _Planner:
    """Works out the smallest change that brings a folder up to date."""

    def __init__(self, folder: Path, files_of_saved_version: FilesOfSavedVersion) -> None:
        self.result = PullResult()
        self._folder = folder
        self._files_of_saved_version = files_of_saved_version
        self._saved_paths = pulled.saved_files(folder)
        self._old_record = _read_record(folder / RECORD)
        # This forgets the judges that somebody has removed by hand.
        self._record = {
            judge_id: names
            for judge_id, names in self._old_record.items()
            if judge_id in self._saved_paths
        }
        self._files: dict[str, bytes] = {}
        self._replaced: set[str] = set()
        self._kept: list[str] = []

    def add_judge(self, judge_id: str, snapshot: Snapshot) -> None:
        path = self._saved_paths.get(judge_id, self._folder / f"{judge_id}.json")
        self._add_response(judge_id, path, snapshot.masked().response)
        # Beside a judge with no code, a folder of its name can only be the user's own.
        if snapshot.source is not None:
            self._add_source(judge_id, path, snapshot.source)

    def remove_judge(self, judge_id: str) -> None:
        path = self._saved_paths.get(judge_id)
        if path is None:  # Another pull was quicker.
            return
        self.result.removed[judge_id] = _saved_name(path)
        self._replaced.add(path.name)

        written = set(self._record.pop(judge_id, ()))
        folder = pulled.source_folder(path)
        if folder.is_symlink() or not folder.is_dir():
            return
        present = _entries(folder)
        foreign = [name for name in present if name not in written]
        if foreign:
            self.result.warnings.append(
                f"{folder.name}/ is kept for {len(foreign)} of its files, such as {foreign[0]}, "
                f"as {RECORD} does not say that pull wrote them"
            )
        if written:
            self._kept += [f"{folder.name}/{name}" for name in foreign]
            self._replaced.add(folder.name)

    def finish(self) -> folders.FolderChange | None:
        if self._record != self._old_record:
            self._put(RECORD, _record_text(self._record))
        self._add_guards()
        if not self._replaced:
            return None
        present = self._replaced.intersection(folders.children(self._folder))
        return folders.FolderChange(self._files, present, self._kept)

    def _put(self, name: str, text: str) -> None:
        self._files[name] = text.encode(errors="backslashreplace")
        self._replaced.add(name)

    def _add_response(self, judge_id: str, path: Path, response: LookupResponse) -> None:
        self.result.written.append(path.name)
        if not _holds(path, response):
            text = json.dumps(response.to_dict(), indent=2, ensure_ascii=False)
            self._put(path.name, text + "\n")
            self.result.changed.add(judge_id)

    def _add_source(self, judge_id: str, response_path: Path, source: folders.Files) -> None:
        folder = pulled.source_folder(response_path)
        present = _entries(folder)
        foreign = self._foreign_files(judge_id, response_path, present, source)
        for name in foreign:
            _refuse_if_in_the_way(folder, name, source)
            self.result.warnings.append(
                f"{folder.name}/{name} is kept, as pull did not write it; "
                "`check` counts it as a difference until you move it"
            )
        self._record[judge_id] = set(source)
        self.result.written += [f"{folder.name}/{name}" for name in source]

        ours = set(present) - set(foreign)
        if ours == source.keys() and all(_is_same_text(folder / n, source[n]) for n in ours):
            return
        for name, content in source.items():
            self._files[f"{folder.name}/{name}"] = content
        self._kept += [f"{folder.name}/{name}" for name in foreign]
        self._replaced.add(folder.name)
        self.result.changed.add(judge_id)

    def _foreign_files(
        self, judge_id: str, response_path: Path, present: list[str], source: folders.Files
    ) -> list[str]:
        """Return the files in a source folder that no pull has written."""
        if judge_id in self._old_record:
            written = set(self._old_record[judge_id])
            # One that the new bundle has too, to the letter, loses nothing by being replaced.
            folder = pulled.source_folder(response_path)
            arrivals = (source.keys() & present) - written
            written |= {name for name in arrivals if _is_same_text(folder / name, source[name])}
        else:
            written = set(source)
            if not written.issuperset(present):
                written.update(self._saved_bundle_names(response_path))
        return [name for name in present if name not in written]

    def _saved_bundle_names(self, response_path: Path) -> Collection[str]:
        try:
            saved = pulled.read_response(response_path)
        except InvalidInputError:
            return ()
        return self._files_of_saved_version(saved)

    def _add_guards(self) -> None:
        """Keep the host's ruff and pytest out of the source, but never override its settings."""
        names = [PurePosixPath(path).name for paths in self._record.values() for path in paths]
        present = folders.children(self._folder)
        is_a_project = any(name in present for name in _SIGNS_OF_A_PROJECT)
        if not names or is_a_project:
            return
        if "ruff.toml" not in present:
            self._put("ruff.toml", _RUFF_GUARD)
        # Only where it is needed, since a second conftest.py can shadow the host's own on import.
        has_tests = any(fnmatch(name, each) for name in names for each in _COLLECTED_BY_PYTEST)
        if has_tests and "conftest.py" not in present:
            self._put("conftest.py", _PYTEST_GUARD)


def _entries(folder: Path) -> list[str]:
    """List every file and link below a folder, apart from caches."""
    if folder.is_symlink() or folder.is_file():
        raise InvalidInputError(f"{str(folder)!r} is in the way of the judge's source; move it")
    names = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if (path.is_symlink() or path.is_file()) and not folders.is_incidental(name):
            names.append(name)
    return names


def _refuse_if_in_the_way(folder: Path, name: str, source: folders.Files) -> None:
    for new in source:
        if f"{new}/".startswith(f"{name}/") or name.startswith(f"{new}/"):
            raise InvalidInputError(
                f"pull did not write {str(folder / name)!r}, and the bundle now needs its place; "
                "move it. Nothing was written"
            )


def _is_same_text(path: Path, content: bytes) -> bool:
    if not path.is_file():
        return False
    return pulled.as_committed(path.read_bytes()) == pulled.as_committed(content)


def _holds(path: Path, response: LookupResponse) -> bool:
    """Whether the saved file already says what the response says."""
    try:
        saved = pulled.read_response(path).to_dict()
    except InvalidInputError:
        return False
    document = response.to_dict()
    # A draft saved since the last pull clears `is_latest`, which is no reason for a commit.
    if saved["judge"].get("is_latest") is True and document["judge"].get("is_latest") is False:
        saved["judge"]["is_latest"] = False
    return _content.is_same(saved, document)


def _saved_name(path: Path) -> str:
    try:
        return str(pulled.read_response(path).judge.to_dict().get("name"))
    except InvalidInputError:
        return "(its file was damaged)"


def _record_text(record: Mapping[str, set[str]]) -> str:
    sources = {key: sorted(map(folders.portable_name, record[key])) for key in sorted(record)}
    return json.dumps({"format": RECORD_FORMAT, "sources": sources}, indent=2) + "\n"


def _read_record(path: Path) -> dict[str, set[str]]:
    """Return the names that pull wrote, by judge. An absent or damaged record is empty."""
    try:
        record = json.loads(path.read_bytes())
        is_newer = record["format"] > RECORD_FORMAT
        sources = {
            key: set(map(folders.local_name, names)) for key, names in record["sources"].items()
        }
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    if is_newer:
        raise InvalidInputError(
            f"{str(path)!r} was written by a newer judge-client; update this one"
        )
    return sources
