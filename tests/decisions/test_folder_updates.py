"""A folder changes whole or not at all, and only our own scratch folders are ever cleared."""

import os
import shutil
from types import SimpleNamespace

import pytest

from caseless import ignore_case
from judge_client import InvalidInputError
from judge_client._files import folders, locks, updates
from judge_client._files.updates import FolderChange
from support import files

SCRATCH = ".judge-client-0123456789ab"
OLD = {"a": b"old", "gone/deep/b": b"old", "kept/c": b"old"}
CHANGE = FolderChange({"a": b"new", "kept/d": b"new", "x/y/e": b"new", "z/": b""}, list(OLD))


def fill(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.fixture
def killed(tmp_path, monkeypatch):
    """Gives the folder as an update leaves it that is killed after this many renames."""

    def killed(renames):
        folder, move = fill(tmp_path / "live", OLD), updates._move
        moves = iter(range(99))

        def move_or_die(*args):
            if next(moves) == renames:
                shutil.copytree(folder, tmp_path / "killed")
                raise KeyboardInterrupt
            move(*args)

        before = tree(folder)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(updates, "_move", move_or_die)
            updates.update(folder, lambda: CHANGE)
        assert (files(folder), tree(folder)) == (OLD, before)
        return tmp_path / "killed"

    return killed


def test_an_update(tmp_path):
    kept = (fill(tmp_path, OLD) / "kept").stat().st_ino
    with pytest.MonkeyPatch.context() as patch:
        removed, rmdir = [], os.rmdir
        patch.setattr(
            os, "rmdir", lambda *args, **rest: [rmdir(*args, **rest), removed.append(args)]
        )
        updates.update(tmp_path, lambda: CHANGE)
    assert tree(tmp_path) == ["a", "kept", "kept/d", "x", "x/y", "x/y/e", "z"]
    assert set(files(tmp_path).values()) == {b"new"}
    assert (tmp_path / "kept").stat().st_ino == kept
    assert (tmp_path / "kept",) not in removed


def test_an_update_on_windows_does_without_locks_and_signal_masks(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.delattr(locks, "fcntl")
    monkeypatch.delattr("signal.pthread_sigmask")
    updates.update(fill(tmp_path, OLD), lambda: CHANGE)
    assert files(tmp_path) == {"a": b"new", "kept/d": b"new", "x/y/e": b"new"}


def test_a_new_folder_arrives_with_its_modes_and_asks_the_checkpoint(tmp_path):
    writes = {"run": folders.Executable(b"1"), "a/b/": b"", "a/b/c/d": b"2", "a/": b""}
    calls, umask = [], os.umask(0)
    try:
        updates.update(tmp_path / "p/q", lambda: FolderChange(writes), lambda: calls.append(1))
    finally:
        os.umask(umask)
    modes = [(tmp_path / "p/q" / name).stat().st_mode & 0o777 for name in ("run", "a/b/c/d")]
    assert (modes, len(calls), os.listdir(tmp_path)) == ([0o777, 0o666], 5, ["p"])


@pytest.mark.parametrize(
    ("before", "plain", "executable"),
    [(0o600, 0o600, 0o700), (0o660, 0o660, 0o770), (0o755, 0o644, 0o755), (0o446, 0o446, 0o557)],
)
def test_a_file_that_is_written_anew_keeps_its_mode(tmp_path, before, plain, executable):
    writes = {"a": b"new", "kept/c": folders.Executable(b"new")}
    for name in writes:
        (fill(tmp_path, OLD) / name).chmod(before)
    updates.update(tmp_path, lambda: FolderChange(writes, list(writes)))
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in writes] == [plain, executable]


def test_a_new_folder_takes_no_mode_from_a_file_beside_it(tmp_path):
    (fill(tmp_path, {"a": b""}) / "a").chmod(0o400)
    updates.update(tmp_path / "new", lambda: FolderChange({"a": b""}))
    assert (tmp_path / "new/a").stat().st_mode & 0o200


@pytest.mark.parametrize("disk", ["heeds case", "ignores case"])
def test_a_failed_change_of_letter_case_is_undone(tmp_path, monkeypatch, disk):
    fill(tmp_path, {"Lib/a": b"old", "Lib/mine": b"", "z": b"mine"})
    if disk == "ignores case":
        ignore_case(tmp_path, monkeypatch)
    with pytest.raises(InvalidInputError, match="in the way"):
        updates.update(tmp_path, lambda: FolderChange({"lib/a": b"new", "z": b""}, ["Lib/a"]))
    assert files(tmp_path) == {"Lib/a": b"old", "Lib/mine": b"", "z": b"mine"}


def test_a_file_that_is_named_like_a_folder_in_another_case_is_in_the_way(tmp_path):
    fill(tmp_path, {"Lib/X/a": b"old", "Lib/X/mine": b"", "lib": b"mine"})
    with pytest.raises(InvalidInputError, match="lib' is in the way"):
        updates.update(tmp_path, lambda: FolderChange({"lib/x/a": b"new"}, ["Lib/X/a"]))


def test_files_are_read_only_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_BYTES", 2**20)
    contents = {"a": b"1" * (2**20 - 1), "b": b"1"}
    assert folders.read_text_files(fill(tmp_path, contents)) == contents
    with pytest.raises(InvalidInputError) as caught:
        folders.read_text_files(fill(tmp_path, {"c": b"1"}))
    assert str(caught.value) == (
        "cannot read more than 1 MiB of files from one folder; "
        f"move out the largest, '{tmp_path}/a'"
    )


def test_a_writer_waits_its_turn_and_sees_what_the_other_has_made(tmp_path):
    other = locks.locked(tmp_path)
    other.__enter__()

    def finish_the_other():
        if not (tmp_path / "p").exists():
            fill(tmp_path, {"p/theirs": b""})
            other.__exit__(None, None, None)

    with updates.exclusive(tmp_path, wait=0) as has_lock:
        assert has_lock is False
    updates.update(tmp_path / "p", lambda: FolderChange({"ours": b""}), finish_the_other)
    assert tree(tmp_path) == ["p", "p/ours", "p/theirs"]


@pytest.mark.parametrize("name", ["a", "a/b", "link/b"])
def test_nothing_is_replaced_that_the_change_does_not_name(tmp_path, name):
    (fill(tmp_path, {"a": b"mine", "real/c": b""}) / "link").symlink_to("real")
    with pytest.raises(InvalidInputError) as caught:
        updates.update(tmp_path, lambda: FolderChange({name: b"new"}))
    assert str(caught.value) == (
        f"'{tmp_path / name.removesuffix('/b')}' is in the way, and nothing shows that "
        "judge-client wrote it; move it, or delete it if it is not yours. Nothing was written"
    )
    assert tree(tmp_path) == ["a", "link", "real", "real/c"]


@pytest.mark.parametrize("renames", range(6))
def test_a_killed_update_is_undone(killed, tmp_path, renames):
    with updates.exclusive(killed(renames)) as has_lock:
        assert has_lock is True
    assert (files(tmp_path / "killed"), tree(tmp_path / "killed")) == (OLD, tree(tmp_path / "live"))


def test_what_the_user_has_put_back_since_stays(killed):
    mine = {"a": b"mine", "kept/c": b"mine", "x/y/e": b"new"}
    with updates.exclusive(folder := fill(killed(5), mine)):
        assert files(folder) == OLD | mine


def test_a_journal_that_was_cut_off_means_that_nothing_has_moved(killed):
    (journal,) = (folder := killed(0)).rglob("journal")
    journal.write_text("{")
    with updates.exclusive(folder):
        assert files(folder) == OLD


@pytest.mark.parametrize("why", ["no marker", "another owner"])
def test_a_half_written_folder_that_is_not_provably_ours_is_refused(killed, monkeypatch, why):
    (scratch,) = (folder := killed(2)).glob(".judge-client-*")
    if why == "no marker":
        (scratch / f"made-by{scratch.name}").unlink()
    else:
        monkeypatch.setattr(os, "geteuid", lambda: -1)
    with pytest.raises(InvalidInputError) as caught:
        updates.update(folder, lambda: None)
    assert str(caught.value) == (
        f"'{folder}' is half written, as judge-client was stopped while it changed it. Move the "
        f"files in '{scratch}/old' back to their places. Then delete '{scratch}', and "
        "run this again"
    )


def test_a_name_is_no_proof(tmp_path):
    mine = {f"{SCRATCH}/journal": b"", f"{SCRATCH[:-1]}c": b"", "a/__pycache__/b": b"", "a/c": b"1"}
    mine |= {f".judge-client-x/{name}": b"" for name in ("journal", "old", "new")}
    mine |= {".judge-client-x/made-by.judge-client-x": b"", f"y/made-by{SCRATCH[:-1]}d": b""}
    fill(tmp_path, mine)
    (tmp_path / f"{SCRATCH[:-1]}d").symlink_to("y")
    (tmp_path / f"{SCRATCH[:-1]}e").mkdir()  # Ours is empty for a moment, and nobody else's is.
    updates.update(tmp_path, lambda: None)
    assert folders.entries(tmp_path) == sorted([*mine, f"{SCRATCH[:-1]}d"])
    assert folders.walk(tmp_path).keys() == mine.keys() - {"a/__pycache__/b"}
    assert f"{SCRATCH[:-1]}e" not in folders.children(tmp_path)


def test_text_is_compared_as_git_would_commit_it(tmp_path):
    fill(tmp_path, {"text": b"\xef\xbb\xbfa\r\nb", "binary": b"\0\r\n", "extra": b""})
    actual = folders.read_text_files(tmp_path)
    assert folders.differences(actual, {"text": b"a\nb", "binary": b"\0\n", "lost": b""}) == [
        "  changed: binary",
        "  extra: extra",
        "  missing: lost",
    ]
