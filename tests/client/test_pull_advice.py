"""The commands in the errors of `pull` and `check` work, and lose nothing."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from judge_client._cli.server import Server
from support import AGENT, CODE, CONDITION, example, files, git


def follow(cli, text):
    """Run each command of an error as it is printed."""
    commands = re.findall(r"`((?:cp|git|judge-client) .*?)`", text)
    assert commands
    for program, *words in map(shlex.split, commands):
        if program == "cp":
            subprocess.run([program, *words], check=True)
        elif program == "git":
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
    assert "`cp " not in text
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


@pytest.fixture
def two_branches(cli, code, tmp_path, monkeypatch):
    """Makes branches that pull two states of a judge. Each may do more before it commits."""

    def two_branches(incoming=lambda: None, head=lambda: None):
        monkeypatch.chdir(tmp_path)
        git(tmp_path, "init", "-b", "base")
        cli("pull", "judges", AGENT, code.id)
        commit("Base")
        for branch, more in ("incoming", incoming), ("head", head):
            git(tmp_path, "switch", "-c", branch, "base")
            code.edit(files={"s.py": f"A = {branch!r}\n", f"{branch}.py": "B = 1\n"})
            cli("pull", "judges", code.id)
            more()
            commit(branch)

    return two_branches


def run_into_a_conflict(how):
    with pytest.raises(subprocess.CalledProcessError):
        git(os.curdir, how, "incoming")


@pytest.mark.parametrize("how", ["merge", "cherry-pick"])
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("name", ["s.py", "incoming.py"])
def test_an_edit_to_a_pulled_file_outlasts_the_advice(
    cli, code, two_branches, how, is_committed, name
):
    def edit():
        with Path("judges", code.id, name).open("a") as file:
            file.write("# Mine\n")

    two_branches(incoming=edit if is_committed else lambda: None)
    run_into_a_conflict(how)
    if not is_committed:
        edit()
    earlier_copy = Path("judges", code.id, f"{name}.edited-1")
    earlier_copy.write_text("An earlier edit")
    follow(cli, cli("pull", "judges")[1])
    assert "# Mine\n" in Path("judges", code.id, f"{name}.edited-2").read_text()
    assert earlier_copy.read_text() == "An earlier edit"


def test_a_new_judge_that_has_been_deleted_keeps_no_other_out(cli, mock, code, two_branches):
    two_branches(incoming=lambda: cli("pull", "judges", CODE, CONDITION))
    run_into_a_conflict("merge")
    mock.judge(CODE).delete()
    lines = cli("pull", "judges")[1].splitlines()
    follow(cli, "\n".join(line for line in lines if not (CODE in line and "skip it" in line)))
    assert versions_in("judges").keys() == {AGENT, code.id, CONDITION}
    assert cli("check", "judges")[0] == 0


def test_a_judge_that_is_no_longer_followed_stays_away(cli, code, two_branches):
    def stop_following():
        git(os.curdir, "clean", "-fdq")
        git(os.curdir, "rm", "-rfq", f"judges/{code.id}", f"judges/{code.id}.json")
        cli("pull", "judges")

    two_branches(head=stop_following)
    run_into_a_conflict("merge")
    follow(cli, cli("pull", "judges")[1])
    assert versions_in("judges").keys() == {AGENT}
    assert not list(Path("judges").glob(f"{code.id}*/*"))


def test_a_pull_during_a_check_is_not_taken_for_an_edit(cli, mock, folder, code, monkeypatch):
    code.edit(name="New")
    fetch = Server.fetch_with_source

    def after_another_pull(*args):
        monkeypatch.setattr(Server, "fetch_with_source", fetch)
        assert cli("pull", folder)[0] == 0
        code.edit(name="Newer")
        return fetch(*args)

    monkeypatch.setattr(Server, "fetch_with_source", after_another_pull)
    status, text = cli("check", folder)
    assert (status, "--force" in text) == (1, False)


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
