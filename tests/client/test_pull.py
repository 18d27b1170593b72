import json
import signal

import pytest

from judge_client._files.folders import walk
from judge_conformance.mock import MockServer
from support import AGENT, CODE, DROP, EXAMPLE, UNKNOWN, edited, example, files, git, python, save
from wire import Wire, reply


def test_what_a_pull_saves(folder, code):
    saved = files(folder)
    assert set(saved) == {
        ".pulled-files",
        "ruff.toml",
        f"{AGENT}.json",
        *(code.id + n for n in (".json", "/s.py", "/lib/old.py")),
    }
    assert json.loads(saved[f"{AGENT}.json"])["judge"]["is_production"]
    text = b"".join(saved.values())
    assert b"redacted:***" in text
    assert b"whsec" not in text
    assert b"code_url" not in text


def test_a_draft_is_no_change_to_check_or_to_pull(cli, folder, code):
    before = files(folder)
    code.publish(name="Draft", files={"s.py": "A = 2\n"})
    assert cli("check", folder)[0] == 0
    assert cli("pull", folder)[1].count("unchanged") == 2
    assert files(folder) == before
    assert cli("check", folder, "--version", "latest")[0] == 1


def test_a_promotion_is_found_and_then_pulled(cli, folder, code):
    (folder / "README.md").write_text("mine")
    code.publish(files={"s.py": "A = 2\n"})
    code.promote()
    status, text = cli("check", folder)
    assert status == 1
    assert "1 of 2 judges" in text
    assert "-> 1.1" in text
    assert "\n-A = 1\n+A = 2\n" in text
    assert "bundle/lib/old.py: removed" in text
    assert cli("pull", folder)[0] == cli("check", folder)[0] == 0
    assert files(folder / code.id) == {"s.py": b"A = 2\n"}
    assert "README.md" in files(folder)


def test_another_version_with_the_same_content(cli, folder, code):
    code.publish()
    code.promote()
    status, text = cli("check", folder)
    assert status == 1
    assert "the same content" in text


def test_an_edit_in_place_names_its_editor(cli, mock, folder):
    editor = {"user_id": "u", "first_name": "A", "last_name": "B", "user_email": "a@example.com"}
    mock.judge(AGENT).edit(version="production", definition={"threshold": 0.1}, updated_by=editor)
    status, text = cli("check", folder)
    assert status == 1
    assert "-> 0.1" in text
    assert "by A B <a@example.com>" in text


def test_a_judge_that_is_gone_is_a_finding_and_an_outage_is_not(cli, mock, folder, monkeypatch):
    with mock.outage():
        assert cli("check", folder, "--max-retries", 0)[0] == 2
    assert cli("check", folder, "--base-url", mock.base_url + "/v1")[0] == 2
    save(folder / f"{UNKNOWN}.json", example({"judge.id": UNKNOWN}))
    status, text = cli("check", folder)
    assert status == 1
    assert f"{UNKNOWN}  Refund accuracy: gone" in text
    monkeypatch.setenv("JUDGMENT_API_KEY", "wrong")
    assert cli("check", folder)[0] == 2


def test_a_failed_pull_changes_nothing(cli, folder, code, tmp_path):
    before = files(folder)
    code.edit(name="Edited")
    status, text = cli("pull", folder, code.id, UNKNOWN)
    assert status == 2
    assert UNKNOWN in text
    assert files(folder) == before
    assert cli("pull", tmp_path / "new", UNKNOWN)[0] == cli("pull", tmp_path / "new")[0] == 2
    assert not (tmp_path / "new").exists()


def test_files_as_editors_and_git_save_them(cli, folder, code):
    for path in walk(folder).values():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    (folder / code.id / "__pycache__").mkdir()
    (folder / code.id / "__pycache__/s.pyc").touch()
    assert cli("check", folder)[0] == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<<<<<<< HEAD", "not JSON"),
        ("{}", "required field"),
        (json.dumps(example({"judge.id": CODE})), "another judge"),
    ],
)
def test_a_broken_file_is_named_and_a_forced_pull_mends_it(cli, folder, content, cause):
    (folder / f"{AGENT}.json").write_text(content)
    status, text = cli("check", folder)
    assert status == 2
    assert cause in text
    assert AGENT in text
    assert cli("pull", folder)[0] == 2
    assert cli("pull", folder, "--force")[0] == cli("check", folder)[0] == 0


def test_an_empty_or_absent_folder_is_no_pass(cli, tmp_path):
    assert cli("check", tmp_path)[0] == cli("check", tmp_path / "absent")[0] == 2


def test_the_mock_serves_a_pulled_folder(cli, folder, code):
    with MockServer(data=folder) as server:
        assert cli("check", folder, "--base-url", server.base_url)[0] == 0
        server.judge(code.id).edit(files={"s.py": "A = 3\n"})
        assert cli("check", folder, "--base-url", server.base_url)[0] == 1


def test_diff_takes_a_saved_file_on_either_side(cli, folder, code, tmp_path, monkeypatch):
    agent, source = folder / f"{AGENT}.json", folder / f"{code.id}.json"
    assert cli("diff", AGENT, agent, "production")[0] == 0
    assert '"high" -> "normal"' in cli("diff", AGENT, "latest", agent)[1]
    code.edit(files={"s.py": "A = 2\n"})
    assert "\n+A = 2\n" in cli("diff", code.id, source)[1]
    monkeypatch.delenv("JUDGMENT_API_KEY")
    assert cli("diff", AGENT, agent, save(tmp_path / "other.json", EXAMPLE))[0] == 1
    assert "cannot read" in cli("diff", AGENT, tmp_path / "absent.json", agent)[1]


def test_a_file_from_before_a_required_field_opens_and_is_a_difference(cli, folder):
    path = folder / f"{AGENT}.json"
    older = edited(json.loads(path.read_text()), {"judge.score_type": DROP})
    assert cli("pull", folder, AGENT, "--no-strict", serving=[older])[0] == 0
    status, text = cli("check", folder)
    assert status == 1
    assert "score_type" in text
    assert cli("pull", folder)[0] == cli("check", folder)[0] == 0


@pytest.mark.parametrize(
    "answer",
    [reply(b"NOT_FOUND", 404), reply({"type": "validation", "on": "response"}, 422)],
    ids=["router", "own schema"],
)
def test_only_the_api_can_say_that_a_judge_is_gone(cli, folder, answer):
    with Wire(answer) as server:
        status, text = cli("check", folder, "--base-url", server.url)
    assert status == 2
    assert "gone" not in text


def test_a_pull_with_nothing_in_production_names_the_version(cli, mock, tmp_path):
    draft = mock.add_judge("prompt", is_production=False)
    status, text = cli("pull", tmp_path, draft.id)
    assert status == 2
    assert "`production`; `judge-client pull --version latest" in text
    assert cli("pull", tmp_path, "--version", "latest", draft.id)[0] == 0


@pytest.mark.parametrize("has_record", [True, False])
def test_a_pull_deletes_only_what_a_pull_wrote(cli, folder, code, has_record):
    if not has_record:
        (folder / ".pulled-files").unlink()
        (folder / "ruff.toml").unlink()
        assert cli("check", folder)[0] == 0
    notes = folder / AGENT / "NOTES.md", folder / code.id / "NOTES.md"
    for path in notes:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    code.publish(files={"s.py": "A = 2\n"})
    code.promote()
    assert cli("pull", folder)[0] == 0
    assert [path.read_text() for path in notes] == ["mine", "mine"]
    assert not (folder / code.id / "lib/old.py").exists()


def test_a_pull_in_an_autocrlf_checkout_touches_nothing(cli, folder):
    for path in walk(folder).values():
        path.write_text(path.read_text(), newline="\r\n")
    before = files(folder)
    assert "saved" not in cli("pull", folder)[1]
    assert files(folder) == before


def test_a_pull_warns_of_what_git_would_drop(cli, code, tmp_path):
    git(tmp_path, "init")
    (tmp_path / ".gitignore").write_text("lib/\n")
    assert "ignores 'lib/'" in cli("pull", tmp_path / "judges", code.id)[1]


def test_a_pull_warns_if_git_would_drop_the_record(cli, tmp_path):
    git(tmp_path, "init")
    (tmp_path / ".gitignore").write_text(".*\n")
    assert "1 of the files, as it ignores '.*'" in cli("pull", tmp_path / "judges", AGENT)[1]


def test_a_pull_works_on_a_disk_that_refuses_chmod(cli, folder, code, monkeypatch):
    def refuse(*args, **options):
        raise PermissionError

    monkeypatch.setattr("os.chmod", refuse)
    code.edit(files={"s.py": "A = 2\n"})
    assert cli("pull", folder)[0] == cli("check", folder)[0] == 0


def test_a_hosts_ruff_and_pytest_leave_the_source_alone(cli, mock, tmp_path):
    source = {"s.py": "import os\nA  =  1\n", "test_s.py": "def test_it(): assert False\n"}
    judge = mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files=source)
    cli("pull", tmp_path / "judges", judge.id)
    python("-m", "ruff", "format", ".", cwd=tmp_path)
    python("-m", "ruff", "check", "--fix", ".", cwd=tmp_path)
    assert python("-m", "pytest", cwd=tmp_path).returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    assert cli("check", tmp_path / "judges")[0] == 0


KILLED_AT_A_RENAME = """
import os, signal, sys
from judge_client._cli import main

renames_left = int(sys.argv[1])

def kill(event, arguments):
    global renames_left
    if event == "os.rename":
        if not renames_left:
            os.kill(os.getpid(), signal.SIGKILL)
        renames_left -= 1

sys.addaudithook(kill)
main(["pull", *sys.argv[2:]])
"""


@pytest.mark.parametrize("renames", [0, 1, 3, 4, 6])
def test_check_is_never_green_by_accident_after_a_killed_pull(cli, mock, folder, code, renames):
    mock.judge(AGENT).promote()
    code.edit(name="Edited", files={"s.py": "A = 2\n"})
    assert python("-c", KILLED_AT_A_RENAME, renames, folder).returncode == -signal.SIGKILL
    status, text = cli("check", folder)
    assert status == 1
    assert "2 of 2 judges differ" in text
    assert cli("pull", folder)[1].count("saved") == 2
    assert not list(folder.glob(".judge-client*"))


@pytest.mark.parametrize("renames", [0, 2])
def test_a_killed_prune_is_undone(cli, folder, code, renames):
    code.delete()
    before = files(folder)
    killed = python("-c", KILLED_AT_A_RENAME, renames, folder, "--prune")
    assert killed.returncode == -signal.SIGKILL
    assert "1 of 2 judges differ" in cli("check", folder)[1]
    assert files(folder) == before


@pytest.mark.parametrize("renames", [1, 4, 6])
def test_files_that_git_has_restored_after_a_killed_pull_stay(cli, mock, folder, code, renames):
    for command in ["init"], ["add", "."], ["commit", "-m", "Pull"]:
        git(folder, *command)
    mock.judge(AGENT).promote()
    code.edit(name="Edited", files={"s.py": "A = 2\n"})
    assert python("-c", KILLED_AT_A_RENAME, renames, folder).returncode == -signal.SIGKILL
    git(folder, "checkout", ".")
    assert cli("pull", folder)[1].count("saved") == 2
    assert cli("check", folder) == (0, f"0 of 2 judges differ from {folder}\n")


def test_a_field_that_sounds_like_a_secret_is_masked(cli, tmp_path):
    cli("pull", tmp_path, AGENT, serving=[example({"judge.updated_by.password_hash": "hush"})])
    assert "hush" not in (tmp_path / f"{AGENT}.json").read_text()


def test_diff_reads_utf_16_and_shows_a_new_files_lines(cli, folder, code):
    path = folder / f"{code.id}.json"
    path.write_text(path.read_text(), encoding="utf-16")
    code.edit(files={"s.py": "A = 1\n", "lib/old.py": "", "new.py": "B = 2\n"})
    assert "\n+B = 2\n" in cli("diff", code.id, path)[1]
