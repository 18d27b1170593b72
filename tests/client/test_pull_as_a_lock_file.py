"""A pulled folder keeps its versions, its user's edits and its secrets, and its advice works."""

import json
import os
import re
import shlex
import shutil

import pytest

from judge_client._files import pulling
from support import (
    ACTION,
    AGENT,
    CODE,
    GROUP,
    ROOT,
    SECRET,
    edited,
    example,
    files,
    git,
    save,
    shell,
)

PAGER = {"id": "page", "enabled": True, "type": "pagerduty", "config": {"routing_key": "hush1"}}


def change(path, changes):
    save(path, edited(json.loads(path.read_text()), changes))


def follow_the_advice(cli, text):
    commands = re.findall(r"`judge-client (pull .*?)`", text)
    assert commands
    for command in commands:
        assert cli(*shlex.split(command))[0] == 0


def test_each_judge_stays_at_the_version_that_was_asked_for(cli, tmp_path):
    cli("pull", tmp_path, AGENT, "--version", "v2.1")
    cli("pull", tmp_path, CODE, "--version", "Latest")
    before = files(tmp_path)
    assert cli("check", tmp_path)[0] == cli("pull", tmp_path)[0] == 0
    assert cli("pull", tmp_path, AGENT)[0] == 0
    assert files(tmp_path) == before

    status, text = cli("check", tmp_path, "--version", "production")
    assert (status, files(tmp_path)) == (1, before)
    follow_the_advice(cli, text)
    judges = json.loads((tmp_path / ".pulled-files").read_text())["judges"]
    assert [judge["version"] for judge in judges.values()] == ["production"] * 2


def test_checks_advice_works_for_every_trouble_at_once(cli, mock, folder, code):
    demoted, deleted = mock.add_judge("prompt"), mock.add_judge("prompt")
    cli("pull", folder, demoted.id, deleted.id)
    demoted.demote()
    deleted.delete()
    (folder / code.id / "s.py").write_text("mine")
    (notes := folder / code.id / "notes.md").write_text("mine")
    status, text = cli("check", folder)
    assert status == 1
    assert f"move {notes}," in text
    assert "discards any edits" in text
    notes.unlink()
    follow_the_advice(cli, text)
    assert cli("check", folder)[0] == 0


def test_check_advises_no_force_without_an_edit(cli, folder, code):
    code.edit(files={"s.py": "A = 2\n"})
    assert cli("check", folder)[1].endswith(f"`judge-client pull {folder}` accepts the changes\n")


def test_a_prompt_that_looks_like_a_mask_is_compared(cli, mock, tmp_path):
    judge = mock.add_judge("prompt", definition={"prompt": "***Is the refund right?***"})
    cli("pull", tmp_path, judge.id)
    judge.edit(definition={"prompt": "***Is the refund right?*** Be brief."})
    for command in ["check", tmp_path], ["diff", judge.id, tmp_path / f"{judge.id}.json"]:
        status, text = cli(*command)
        assert status == 1
        assert "\n+***Is the refund right?*** Be brief." in text


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (f"{GROUP}.actions[1]", PAGER),
        (f"{ACTION}.config.headers", [{"name": "X-Key", "value": "hush1"}]),
    ],
)
def test_what_the_spec_lacks_in_an_action_is_masked_and_compared(cli, tmp_path, path, value):
    served = example({path: value})
    rotated = json.loads(json.dumps(served).replace("hush1", "hush2"))
    results = [
        cli("pull", tmp_path, AGENT, serving=[served]),
        cli("get", AGENT, serving=[served]),
        cli("check", tmp_path, serving=[served]),
        cli("check", tmp_path, serving=[rotated]),
        cli("diff", AGENT, serving=[served, rotated]),
    ]
    assert [status for status, _ in results] == [0, 0, 0, 1, 1]
    assert "hush" not in str(results) + str(files(tmp_path))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (f"{ACTION}.config.url", "https://hooks.example.com/hush"),
        (f"{ACTION}.config.secret", "hush"),
        (f"{ACTION}.config.pin", "hush"),
        ("judge.session_token", "hush"),
    ],
)
def test_a_secret_in_the_clear_fails_check_until_a_pull(cli, tmp_path, path, value):
    serving = [example({path: value})]
    cli("pull", tmp_path, AGENT, serving=serving)
    change(tmp_path / f"{AGENT}.json", {path: value})
    status, text = cli("check", tmp_path, serving=serving)
    assert status == 1
    assert f"in the clear at {path}; pull again" in text
    assert "replace the token" in text
    assert "hush" not in text
    assert "--force" not in text
    assert cli("pull", tmp_path, serving=serving)[0] == 0
    assert cli("check", tmp_path, serving=serving)[0] == 0


@pytest.mark.parametrize("has_record", [True, False])
def test_source_without_its_response_is_named_and_mended(cli, folder, code, has_record):
    before = files(folder)
    (folder / f"{code.id}.json").unlink()
    if not has_record:
        (folder / ".pulled-files").unlink()
    status, text = cli("check", folder)
    assert status == 2
    assert f"{code.id}.json" in text
    follow_the_advice(cli, text)
    assert files(folder) == before


def test_a_judge_with_no_files_left_is_noted(cli, folder):
    (folder / f"{AGENT}.json").unlink()
    status, text = cli("check", folder)
    assert status == 0
    assert f"{AGENT} is not checked" in text


def test_a_huge_file_is_named_and_never_read(cli, folder, code, tmp_path):
    cli("vendor", tmp_path / "copy")
    cli("bundle", code.id, tmp_path / "bundle")
    for path in folder / code.id / "s.py", tmp_path / "copy/models.py", tmp_path / "bundle/s.py":
        os.truncate(path, 2 * 2**30)
    commands = f"""
        ulimit -v {2**20}
        judge-client check judges || judge-client pull judges || judge-client vendor copy ||
        judge-client bundle {code.id} bundle --exist-ok
    """
    output = shell(commands, os.environ, tmp_path).stdout
    assert output.count("error: ") == 4
    assert output.count("more than 256 MiB") == 2
    assert "Traceback" not in output
    assert cli("pull", folder, "--force")[0] == cli("check", folder)[0] == 0


def test_a_large_source_file_is_only_said_to_differ(cli, folder, code):
    (folder / code.id / "s.py").write_bytes(b"a" * 17 * 2**20)
    text = cli("check", folder)[1]
    assert "bundle/s.py: changed" in text
    assert len(text) < 1000


def test_the_mock_takes_a_pulled_folder_beside_the_same_version_unsorted(cli, mock, tmp_path):
    served = example({"judge.online_environment_names": ["b", "a"]})
    cli("pull", tmp_path, AGENT, serving=[served])
    mock.load([tmp_path, json.loads(cli("get", AGENT, "--json", serving=[served])[1])])
    assert cli("check", tmp_path)[0] == 0


@pytest.fixture
def on_branch(cli, folder):
    """Commits a pull on a branch of its own, which starts from the pulled folder."""
    host = folder.parent
    for command in ["init", "-b", "base"], ["add", "."], ["commit", "-m", "Pull"]:
        git(host, *command)

    def on_branch(name, *args):
        git(host, "switch", "-c", name, "base")
        assert cli("pull", folder, *args)[0] == 0
        git(host, "add", ".")
        git(host, "commit", "-m", name)

    return on_branch


def test_branches_merge_if_they_pull_the_same_change_or_other_judges(cli, folder, code, on_branch):
    code.edit(files={"s.py": "A = 2\n"})
    on_branch("one", code.id)
    on_branch("same", code.id)
    assert git(folder, "diff", "one", "same") == ""
    on_branch("other", AGENT, "--version", "2.1")
    for name in "one", "same":
        git(folder, "merge", name, "-m", "Merge")
    assert cli("check", folder)[0] == 0
    assert "saved" not in cli("pull", folder)[1]


@pytest.fixture
def older(mock, tmp_path):
    """A folder that release 0.4.0 wrote, with a routing key in the clear. The mock serves it."""
    folder = shutil.copytree(ROOT / "tests/client/pulled-by-0.4.0", tmp_path / "judges")
    mock.load(folder)
    return folder


def test_a_folder_that_0_4_0_pulled_opens_and_migrates(cli, make, mock, older):
    status, text = cli("check", older, "--no-strict")
    assert status == 1
    assert "1 of 2 judges differ" in text
    assert "actions[1].config.routing_key" in text
    with mock.outage():
        assert make(fallback=older).get().stale

    mock.judge(CODE).publish(files={"new.py": ""})
    mock.judge(CODE).promote()
    assert cli("pull", older, "--no-strict")[0] == cli("check", older, "--no-strict")[0] == 0
    assert files(older / CODE) == {"new.py": b""}
    assert "invented-routing-key" not in str(files(older))
    assert json.loads((older / ".pulled-files").read_text())["format"] == 3


@pytest.mark.parametrize("is_deleted", [False, True])
def test_checks_advice_works_for_a_folder_that_0_4_0_pulled(cli, mock, older, is_deleted):
    mock.judge(CODE).publish(files={"new.py": ""})
    mock.judge(CODE).delete() if is_deleted else mock.judge(CODE).promote()
    text = cli("check", older)[1]
    assert ("--force" in text) == is_deleted
    follow_the_advice(cli, text)
    assert cli("check", older)[0] == 0


def test_an_edit_in_a_folder_that_0_4_0_pulled_is_kept(cli, older):
    (older / CODE / "scorer.py").write_text("mine")
    change(older / f"{AGENT}.json", {"judge.definition.prompt": "Mine"})
    before = files(older)
    status, text = cli("pull", older, "--no-strict")
    assert (status, files(older)) == (2, before)
    assert re.findall(r"([^/]+): perhaps edited", text) == [f"{AGENT}.json", "scorer.py"]


def test_check_sees_a_change_beside_a_broken_action(cli, tmp_path):
    broken = example({f"{GROUP}.actions[+]": None})
    judge_id = broken["judge"]["id"]
    cli("pull", tmp_path, judge_id, "--no-strict", "--version", "latest", serving=[broken])
    assert SECRET not in str(files(tmp_path))
    assert cli("check", tmp_path, "--no-strict", serving=[broken])[0] == 0
    moved = edited(broken, {f"{ACTION}.config.url": "https://elsewhere.example/hook"})
    status, text = cli("check", tmp_path, "--no-strict", serving=[moved])
    assert status == 1
    assert re.search(r"`judge-client pull \S+ --base-url http\S+ --no-strict`", text)


def test_an_older_mask_with_no_fingerprint_is_no_edit(cli, older):
    path = older / f"{AGENT}.json"
    change(path, {f"{GROUP}.actions[1].config.routing_key": "redacted:***"})
    assert cli("pull", older, "--no-strict")[0] == 0
    assert "redacted:***#" in path.read_text()


def test_a_slow_pull_does_not_undo_anothers_version(cli, folder, monkeypatch):
    write = pulling.write

    def overtaken(*args):
        monkeypatch.setattr(pulling, "write", write)
        assert cli("pull", folder, AGENT, "--version", "2.1")[0] == 0
        return write(*args)

    monkeypatch.setattr(pulling, "write", overtaken)
    assert cli("pull", folder)[0] == 2
    assert json.loads((folder / ".pulled-files").read_text())["judges"][AGENT]["version"] == "2.1"


def test_a_repeated_key_is_an_edit(cli, mock, folder):
    path = folder / f"{AGENT}.json"
    path.write_text(path.read_text().replace('"prompt": ', '"prompt": "My draft", "prompt": '))
    assert cli("pull", folder)[0] == 2
    assert "My draft" in path.read_text()
    assert cli("pull", folder, "--force")[0] == 0
    assert "My draft" not in path.read_text()


def test_a_binary_file_has_no_line_endings(cli, folder, code):
    code.edit(files={"s.py": "", "weights": b"\xff\x01\r\n\x02"})
    cli("pull", folder)
    (folder / code.id / "weights").write_bytes(b"\xff\x01\n\x02")
    assert (cli("check", folder)[0], cli("pull", folder)[0]) == (1, 2)


def test_a_new_version_brings_its_own_line_endings(cli, folder, code):
    code.publish(files={"s.py": b"A = 1\r\n"})
    code.promote()
    assert cli("pull", folder)[0] == 0
    assert (folder / code.id / "s.py").read_bytes() == b"A = 1\r\n"


def test_check_names_a_stray_file_and_does_not_print_it(cli, folder, code):
    (folder / code.id / ".env").write_text("API_KEY=hush")
    status, text = cli("check", folder)
    assert (status, "bundle/.env" in text, "hush" in text) == (1, True, False)


def test_checks_advice_works_for_an_edit_that_no_record_lists(cli, folder):
    (folder / ".pulled-files").unlink()
    path = folder / f"{AGENT}.json"
    change(path, {"judge.definition.prompt": "Mine"})
    text = cli("check", folder)[1]
    assert f"move {path}" in text
    path.unlink()
    follow_the_advice(cli, text)
    assert cli("check", folder)[0] == 0
