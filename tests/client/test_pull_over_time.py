"""A pulled folder through deletions, new fields, and other people's machines."""

import json
import os
import shutil

import pytest

from support import ACTION, AGENT, GROUP, UNKNOWN, example, files, git, python
from wire import Wire, reply

NOT_FOUND = reply({"error": "Not Found"}, 404)


@pytest.fixture
def without_code(mock, folder, code):
    """The server, once the Code judge has been deleted."""
    code.delete()
    return mock


def test_a_deleted_judge_from_red_to_green(cli, folder, code, without_code):
    before = files(folder)
    for command, expected in ("check", 1), ("pull", 2):
        status, text = cli(command, folder)
        assert status == expected
        assert "pull --prune" in text
        assert "--version" not in text
    assert files(folder) == before

    without_code.judge(AGENT).edit(version="production", name="Edited")
    status, text = cli("pull", folder, "--prune")
    assert status == 0
    assert f"{code.id}  removed" in text
    assert f"{AGENT}  saved" in text
    assert sorted(os.listdir(folder)) == [".pulled-files", f"{AGENT}.json", "ruff.toml"]
    assert code.id not in (folder / ".pulled-files").read_text()
    assert cli("check", folder)[0] == 0


def test_a_prune_deletes_only_what_a_pull_wrote(cli, folder, code, without_code):
    (folder / code.id / "lib/NOTES.md").write_text("mine")
    (folder / code.id / "empty").mkdir()
    status, text = cli("pull", folder, "--prune")
    assert status == 0
    assert "lib/NOTES.md" in text
    assert set(files(folder / code.id)) == {"lib/NOTES.md"}
    assert (folder / code.id / "empty").is_dir()
    assert cli("check", folder)[0] == 0


@pytest.mark.parametrize(
    "trouble",
    [reply({"error": "x"}, status) for status in (400, 401, 403, 429, 503)]
    + [reply(b"<html>Not Found</html>", 404)],
    ids=["400", "401", "403", "429", "503", "gateway"],
)
@pytest.mark.parametrize("answers_before", [0, 1, 2])
def test_trouble_at_any_point_prunes_nothing(cli, folder, trouble, answers_before):
    before = files(folder)
    with Wire(*[NOT_FOUND] * answers_before, trouble) as server:
        flags = "--base-url", server.url, "--max-retries", 0
        assert cli("pull", folder, "--prune", *flags)[0] == 2
    assert files(folder) == before


def test_a_wrong_project_prunes_nothing(cli, folder, code):
    before = files(folder)
    for named in [], [code.id]:
        status, text = cli("pull", folder, *named, "--prune", "--project-id", "another")
        assert status == 2
        assert "another project id" in text
        assert f"{code.id}.json" in text
    assert "project id" in cli("check", folder, "--project-id", "another")[1]
    assert files(folder) == before


@pytest.mark.parametrize("status", [404, 422])
def test_a_prune_needs_another_judge_to_be_served_afterwards(cli, mock, folder, code, status):
    before = files(folder)
    mock.queue()
    mock.queue(status, times=9)
    assert cli("pull", folder, AGENT, code.id, "--prune")[0] == 2
    assert files(folder) == before


@pytest.mark.parametrize(
    "content", [b"my own", json.dumps(example({"judge.id": UNKNOWN})).encode()]
)
def test_a_prune_keeps_a_file_that_the_record_does_not_tie_to_the_project(cli, folder, content):
    (folder / f"{UNKNOWN}.json").write_bytes(content)
    assert cli("pull", folder, AGENT)[0] == 0
    before = files(folder)
    status, text = cli("pull", folder, "--prune")
    assert (status, files(folder)) == (2, before)
    assert "does not say that it was pulled from this project" in text


def test_a_judge_that_only_lacks_the_version_is_not_pruned(cli, mock, folder):
    demoted = mock.add_judge("prompt")
    cli("pull", folder, demoted.id)
    demoted.demote()
    before = files(folder)
    status, text = cli("pull", folder, "--prune")
    assert status == 2
    assert "the judge exists" in text
    assert files(folder) == before
    status, text = cli("check", folder)
    assert status == 1
    assert "its production version is gone" in text
    assert "--prune" not in text


def test_a_mistyped_id_is_an_error_even_with_prune(cli, folder):
    assert cli("pull", folder, AGENT, UNKNOWN, "--prune")[0] == 2


def test_a_judge_that_was_removed_by_hand_is_forgotten(cli, folder, code):
    (folder / f"{code.id}.json").unlink()
    shutil.rmtree(folder / code.id)
    assert cli("pull", folder)[0] == 0
    assert json.loads((folder / ".pulled-files").read_text())["judges"].keys() == {AGENT}


@pytest.mark.parametrize("holder", ["judge", "judge.definition", GROUP, f"{ACTION}.config"])
def test_a_new_field_is_no_change_until_it_is_pulled(cli, tmp_path, holder):
    def run(*command, **values):
        changes = {f"{holder}.{name}": value for name, value in values.items()}
        return cli(*command, serving=[example(changes)])

    run("pull", tmp_path, AGENT)
    status, text = run("check", tmp_path, novelty={"a": 1})
    assert status == 0
    assert text.count(holder.replace("[0]", "") + ".novelty") == 1

    run("pull", tmp_path, novelty={"a": 1})
    assert run("check", tmp_path, novelty={"a": 1}) == (
        0,
        f"0 of 1 judges differ from {tmp_path}\n",
    )
    for changed in {"novelty": {"a": 2}}, {"novelty": {"a": 1, "b": 1}}, {}:
        assert run("check", tmp_path, **changed)[0] == 1


def test_a_new_field_hides_no_change(cli, tmp_path):
    second = {"id": "2", "enabled": True, "type": "email", "config": {"email_address": "a@b.c"}}
    saved = {f"{GROUP}.actions[1]": second, f"{ACTION}.note": "known here"}
    cli("pull", tmp_path, AGENT, serving=[example(saved)])
    for change in (
        {"judge.name": "Another"},
        {f"{GROUP}.actions[1].note": "and set here"},
        {f"{ACTION}.config.url": "https://example.com/"},
    ):
        new = {"judge.novelty": 1, f"{GROUP}.actions[1].config.url": "x"}
        assert cli("check", tmp_path, serving=[example(saved | new)])[0] == 0
        assert cli("check", tmp_path, serving=[example(saved | new | change)])[0] == 1


def test_a_name_that_is_not_ascii_under_the_c_locale(cli, mock, tmp_path):
    source = {"\u00e9t\u00e9.py": "", "\u6570/\u00e0.txt": ""}
    definition = {"entrypoint_path": "\u00e9t\u00e9.py"}
    judge = mock.add_judge("custom", definition=definition, files=source)
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    cli("pull", tmp_path / "utf8", judge.id)
    for command in ("check", "utf8"), ("pull", "c", judge.id), ("bundle", judge.id, "bundle"):
        result = python("-m", "judge_client", *command, env=env, cwd=tmp_path)
        assert result.returncode == 2
        assert "PYTHONUTF8=1" in result.stderr
    assert os.listdir(tmp_path) == ["utf8"]


def test_a_pull_warns_of_a_gitattributes_and_its_advice_works(cli, mock, tmp_path):
    source = {"s.py": "", ".gitattributes": "* text eol=lf\n", "model.bin": b"\0\r\n"}
    judge = mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files=source)
    git(tmp_path, "init", "host")
    warning = cli("pull", tmp_path / "host/judges", judge.id)[1]
    (tmp_path / "host/.git/info/attributes").write_text(warning.split("`")[1])
    git(tmp_path / "host", "add", ".")
    git(tmp_path / "host", "commit", "-m", "Pull")
    git(tmp_path, "clone", "host", "clone")
    assert cli("check", tmp_path / "clone/judges")[0] == 0
