"""The commands in the errors of `pull` and `check` work, and lose nothing."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support import AGENT, CODE, CONDITION, example, files, git


def follow(cli, text):
    """Run each command of an error as it is printed."""
    commands = re.findall(r"`((?:git|judge-client) .*?)`", text)
    assert commands
    for program, *words in map(shlex.split, commands):
        if program == "git":
            git(os.curdir, *words)
        else:
            status, output = cli(*words)
            assert status == 0, output


def commit(message):
    git(os.curdir, "add", "-A")
    git(os.curdir, "commit", "-m", message)


def versions_in(folder):
    judges = json.loads(Path(folder, ".pulled-files").read_text())["judges"]
    return {judge_id: judge["version"] for judge_id, judge in judges.items()}


@pytest.mark.parametrize("folder", ["my judges", "."])
@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_conflict_is_mended_and_nobodys_work_is_lost(
    cli, code, tmp_path, monkeypatch, how, folder
):
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init", "-b", "ours")
    code.edit(files={"s.py": "A = 1\n", "same.py": "", "old.py": "1"})
    cli("pull", folder, AGENT, code.id, CONDITION)
    notes, app = Path(folder, "notes.md"), Path("app.py")
    notes.write_text("base")
    commit("Base")

    git(tmp_path, "switch", "-c", "theirs")
    code.edit(name="Theirs", files={"s.py": "A = 2\n", "same.py": "", "[n]ew.py": ""})
    cli("pull", folder, code.id, CODE)
    cli("pull", folder, AGENT, "--version", "2.1")
    app.write_text("their work")
    commit("Theirs")

    git(tmp_path, "switch", "ours")
    code.edit(name="Ours", files={"s.py": "A = 3\n", "same.py": "", "old.py": "3"})
    cli("pull", folder, code.id, "--version", "latest")
    Path(folder, "ours.md").write_text("our work")
    commit("Ours")

    with pytest.raises(subprocess.CalledProcessError):
        git(tmp_path, how, "theirs")
    uncommitted = notes, Path(folder, "draft.md"), Path(folder, f"{CONDITION}.json")
    for path in uncommitted:
        path.write_text(
            path.read_text().replace('"name": "', '"name": "My ') if path.exists() else ""
        )
    notes.write_text("not committed")
    mine = {path: path.read_bytes() for path in uncommitted}

    status, text = cli("pull", folder)
    assert (status, cli("check", folder)) == (2, (2, text))
    follow(cli, text)
    assert {path: path.read_bytes() for path in uncommitted} == mine
    assert (app.read_text(), Path(folder, "ours.md").read_text()) == ("their work", "our work")
    wanted = {AGENT: "2.1", code.id: "latest", CODE: "production", CONDITION: "production"}
    assert versions_in(folder) == wanted
    assert files(Path(folder, code.id)).keys() == {"s.py", "same.py", "old.py"}

    git(tmp_path, "checkout", "--", uncommitted[2])
    git(tmp_path, "add", folder)
    git(tmp_path, "-c", "core.editor=true", how, "--continue")
    assert cli("check", folder)[0] == 0


def test_two_branches_that_each_begin_the_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init", "-b", "base")
    git(tmp_path, "commit", "--allow-empty", "-m", "Base")
    for branch, judge_id in ("theirs", CODE), ("ours", AGENT):
        git(tmp_path, "switch", "-c", branch, "base")
        cli("pull", "judges", judge_id, "--version", "latest")
        commit(branch)
    with pytest.raises(subprocess.CalledProcessError):
        git(tmp_path, "merge", "theirs")
    follow(cli, cli("check", "judges")[1])
    assert versions_in("judges") == {AGENT: "latest", CODE: "latest"}
    assert cli("check", "judges")[0] == 0


def test_the_advice_of_pull_for_a_judge_that_is_gone_or_has_no_production(cli, mock, folder, code):
    draft = mock.add_judge("prompt", is_production=False)
    follow(cli, cli("pull", folder, draft.id)[1])
    code.delete()
    follow(cli, cli("pull", folder)[1])
    assert versions_in(folder) == {AGENT: "production", draft.id: "latest"}


@pytest.mark.parametrize("version", ["2.1", "9.9"])
def test_checks_advice_for_a_version_that_a_judge_lacks(cli, folder, code, version):
    (edited := folder / code.id / "s.py").write_text("mine")
    text = cli("check", folder, "--version", version)[1]
    assert f"copy any work of yours out of {edited};" in text
    follow(cli, text)
    assert cli("check", folder)[0] == 0


def test_advice_does_not_repeat_a_header_and_says_that_it_is_needed(cli, folder, code):
    code.edit(name="New")
    text = cli("check", folder, "--header", "X-Pin: hush")[1]
    assert ("hush" in text, "` (with your other options)" in text) == (False, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"runs": 1}, {"runs": 2}),
        ({"to": ["https://example.com/?sig=1"]}, {"to": ["https://example.com/?sig=2"]}),
    ],
)
def test_check_names_the_mark_for_a_field_that_changes_by_itself(cli, tmp_path, old, new):
    cli("pull", tmp_path, AGENT, serving=[example({"judge.usage": old})])
    text = cli("check", tmp_path, serving=[example({"judge.usage": new})])[1]
    assert re.search("if judge.usage changes by itself.*`x-identifies-version: true`", text)
    renamed = example({"judge.usage": old, "judge.name": "New"})
    assert "by itself" not in cli("check", tmp_path, serving=[renamed])[1]
