"""Nothing is deleted or overwritten without proof that it is ours."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ACTION, AGENT, CODE, edited, files, save

SLACK = "https://hooks.slack.com/services/T0/B0/TOKEN"


def write(path, content="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


@pytest.mark.parametrize("name", ["{id}/s.py", "{id}.json", "{id}/lib", "{id}"])
def test_a_file_in_the_way_of_a_first_pull_is_named_and_kept(cli, code, tmp_path, name):
    name = name.format(id=code.id)
    write(tmp_path / name)
    status, text = cli("pull", tmp_path, AGENT, code.id)
    assert (status, files(tmp_path)) == (2, {name: b"mine"})
    assert name in text


@pytest.mark.parametrize("record", ["sound", "missing"])
def test_a_new_bundle_does_not_overwrite_a_users_file(cli, folder, code, record):
    write(folder / code.id / "notes.py")
    if record == "missing":
        (folder / ".pulled-files").unlink()
    before = files(folder)
    code.publish(files={"s.py": "", "notes.py": "theirs"})
    code.promote()
    status, text = cli("pull", folder)
    assert (status, files(folder)) == (2, before)
    assert "notes.py" in text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<<<<<<< HEAD", "it has git's conflict markers"),
        ('{"format": 1, "sources": {"a": "b"}}', "damaged"),
        ('{"format": 2, "judges": {"a": {"project": 1, "files": []}}}', "damaged"),
        ('{"format": 2, "judges": {"a": {"project": "p", "files": [1]}}}', "damaged"),
        ('{"format": 4, "shape": "another"}', "newer"),
        (None, "larger than 32 MiB"),
    ],
)
def test_a_record_that_cannot_be_read_stops_a_pull(cli, mock, folder, content, cause):
    record = folder / ".pulled-files"
    record.write_text(content) if content else os.truncate(record, 3 * 2**30)
    size, requests = record.stat().st_size, len(mock.requests)
    status, text = cli("pull", folder)
    assert (status, record.stat().st_size, len(mock.requests)) == (2, size, requests)
    assert cause in text


@pytest.mark.parametrize("record_format", [None, 1])
def test_an_older_folder_opens_and_migrates(cli, make, mock, folder, code, record_format):
    """Such a folder has no record or one of format 1, and a webhook's URL in the clear."""
    webhook = {"type": "webhook", "config": {"url": f"{SLACK}?env=prod", "secret": "s"}}
    groups = [{"when": {"kind": "any"}, "actions": [webhook]}]
    mock.judge(AGENT).edit("production", action_config={"action_groups": groups})
    cli("pull", folder)
    migrated, path = files(folder), folder / f"{AGENT}.json"
    save(path, edited(json.loads(path.read_text()), {f"{ACTION}.config.url": f"{SLACK}?***"}))
    (folder / ".pulled-files").unlink()
    if record_format:
        save(folder / ".pulled-files", {"format": 1, "sources": {code.id: ["lib/old.py", "s.py"]}})

    status, text = cli("check", folder)
    assert status == 1
    assert "pull again" in text
    assert "TOKEN" not in text
    with mock.outage():
        assert make(fallback=folder).get().stale
    assert cli("pull", folder)[0] == 0
    assert files(folder) == migrated
    assert b"TOKEN" not in b"".join(migrated.values())


def test_a_half_written_folder_with_no_marker_is_explained_and_left(cli, folder):
    scratch = folder / ".judge-client-0123456789ab"
    for name in "journal", "old/a.json", "new/a.json":
        write(scratch / name)
    before = files(folder)
    for command in "pull", "check":
        status, text = cli(command, folder)
        assert (status, files(folder)) == (2, before)
        assert "half written" in text


PLACES = ["", "judges/", f"judges/{CODE}/", "out/", "pkg/", "pkg/judges/"]
NAMES = [
    ".judge-client-venv/bin/python",
    ".judge-client-venv/journal",
    ".judge-client-0123456789ab/journal",
    ".judge-client-0123456789ab/new/a",
    "__pycache__/mine.txt",
    f"{AGENT}.json",
    "11111111-1111-4111-8111-111111111111.json",
    "scorer.py",
    "ruff.toml",
    "conftest.py",
    "__init__.py",
    "vendor-manifest.json",
    "a b\n\u00e9",
]
COMMANDS = [
    ("pull", "judges", AGENT, CODE),
    ("pull", "judges", CODE, "--version", "latest"),
    ("pull", "judges", "--prune"),
    ("pull", "judges", "--prune", "--project-id", "another"),
    ("bundle", CODE, "out"),
    ("bundle", CODE, "out/below"),
    ("vendor", "pkg/judges"),
]
users_files = st.lists(st.tuples(st.sampled_from(PLACES), st.sampled_from(NAMES)), max_size=3)
faults = st.tuples(st.integers(0, 3), st.sampled_from([None, None, 404, 410, 422, 503]))


@settings(max_examples=25)
@given(steps=st.lists(st.tuples(users_files, st.sampled_from(COMMANDS), faults), min_size=3))
def test_no_sequence_of_commands_touches_a_users_file(cli, mock, tmp_path, monkeypatch, steps):
    root, mine = Path(tempfile.mkdtemp(dir=tmp_path)), []
    monkeypatch.chdir(root)
    for added, command, (good_answers, status) in steps[:6]:
        for path in (root / (place + name) for place, name in added):
            if not path.exists():
                write(path)
                mine.append(path)
        retries = [] if command[0] == "vendor" else ["--max-retries", 0]
        mock._queue.clear()
        if status:
            for _ in range(good_answers):
                mock.queue()
            mock.queue(status, times=9)
        assert cli(*command, *retries)[0] in (0, 2)
        assert [path.read_text() for path in mine] == ["mine"] * len(mine)
    shutil.rmtree(root)
