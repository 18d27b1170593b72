import hashlib
import json
import os
from pathlib import Path

import pytest

from judge_client._cli import main
from judge_client._files import folders, updates
from judge_client._files.folders import read_text_files as read_tree
from support import AGENT, ROOT, checkout, git, mypy, python

MANIFEST = "vendor-manifest.json"


def write_tree(folder, files):
    updates.update(folder, lambda: updates.FolderChange(files, folders.children(folder)))


def vendor(destination, *args, source=ROOT):
    """With -S, since the script must need nothing installed."""
    result = python("-S", source / "scripts/vendor.py", destination, *args)
    assert "Traceback" not in result.stderr
    return result.returncode, result.stdout + result.stderr


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "acme/_vendor/judges"
    assert vendor(folder)[0] == 0
    return folder


def test_two_copies_in_one_program_and_under_mypy(copy, mock, tmp_path):
    vendor(tmp_path / "second")
    (tmp_path / "host.py").write_text(
        "import sys\nimport second\nfrom acme._vendor import judges\n"
        "from acme._vendor.judges.models import AgentJudge\n\n"
        f"one = judges.JudgeClient().get_judge(None, {AGENT!r}).judge\n"
        f"two = second.JudgeClient().get_judge(None, {AGENT!r}).judge\n"
        "assert isinstance(one, AgentJudge) and one.to_dict() == two.to_dict()\n"
        "assert not {'judge_api', 'judge_client'} & set(sys.modules)\n"
    )
    for result in (
        python("host.py", cwd=tmp_path),
        mypy("--strict", "host.py", "second", cwd=tmp_path),
    ):
        assert result.returncode == 0, result.stdout + result.stderr


def test_the_manifest(copy):
    files = read_tree(copy)
    manifest = json.loads(files.pop(MANIFEST))
    assert manifest["files"] == {
        name: hashlib.sha256(data).hexdigest() for name, data in files.items()
    }
    assert manifest["spec_sha256"] == manifest["files"]["_judge_api/openapi.json"]
    assert (manifest["format"], manifest["version"]) == (1, "0.6.0")


def test_a_format_1_copy_is_understood_and_updated(tmp_path):
    """Users have stored this format. Keep this test as it is."""
    digest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    manifest = {
        "tool": "judge-client",
        "format": 1,
        "version": "0.1.0",
        "spec_sha256": digest,
        "files": {"old.py": digest},
    }
    write_tree(tmp_path / "judges", {"old.py": b"", MANIFEST: json.dumps(manifest).encode()})
    status, output = vendor(tmp_path / "judges", "--check")
    assert status == 1
    assert "stale" in output
    assert "edited" not in output
    assert vendor(tmp_path / "judges")[0] == 0
    assert not (tmp_path / "judges/old.py").exists()
    assert os.listdir(tmp_path) == ["judges"]


def test_caches_and_line_endings_are_not_edits(copy):
    for path in copy / "models.py", copy / MANIFEST:
        path.write_text(path.read_text(), newline="\r\n")
    (copy / "__pycache__").mkdir()
    (copy / "__pycache__/a.pyc").touch()
    assert vendor(copy, "--check")[0] == 0


@pytest.mark.parametrize("name", ["models.py", "mine.py"])
def test_local_edits_are_told_from_staleness_and_kept(copy, tmp_path, name):
    (copy / name).write_text("# mine")
    status, output = vendor(copy, "--check")
    assert status == 1
    assert "edited" in output
    assert name in output
    assert "stale" not in output
    newer = checkout(tmp_path / "newer")
    (newer / "generated/judge_api/openapi.json").write_text("{}")
    output = vendor(copy, "--check", source=newer)[1]
    assert "edited" in output
    assert "stale" in output
    assert "a different spec" in output
    assert vendor(copy)[0] == 2
    assert (copy / name).read_text() == "# mine"
    assert vendor(copy, "--force")[0] == vendor(copy, "--check")[0] == 0


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"mine.py": b"1"}, "did not write it"),
        ({MANIFEST: b"{"}, "damaged"),
        ({MANIFEST: b'{"tool": "other"}'}, "not ours"),
        ({MANIFEST: b'{"tool": "judge-client", "format": 2}'}, "newer"),
    ],
)
def test_a_folder_that_is_not_ours(tmp_path, files, cause):
    write_tree(tmp_path / "theirs", files)
    status, output = vendor(tmp_path / "theirs")
    assert status == 2
    assert cause in output
    assert read_tree(tmp_path / "theirs") == files


def test_places_that_not_even_force_replaces(tmp_path):
    source = checkout(tmp_path / "outer/source")
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "file").touch()
    for name in "repo", "file", "my-judges", "class", "outer", "outer/source/client/judge_client":
        assert vendor(tmp_path / name, "--force", source=source)[0] == 2
    assert vendor(tmp_path / "absent", "--check")[0] == 2


@pytest.mark.parametrize("failing", ["write_bytes", "rename"])
def test_an_update_that_fails_changes_nothing(tmp_path, monkeypatch, failing):
    write_tree(tmp_path / "judges", {"a": b"old"})
    real = getattr(Path, failing)

    def fail(path, argument):
        if path.name == "b":
            raise OSError("disk full")
        return real(path, argument)

    monkeypatch.setattr(Path, failing, fail)
    with pytest.raises(OSError, match="disk full"):
        write_tree(tmp_path / "judges", {"a": b"new", "b": b"new"})
    assert read_tree(tmp_path) == {"judges/a": b"old"}


def test_a_copy_verifies_itself_even_if_it_no_longer_imports(copy, tmp_path):
    def verify():
        result = python("-m", "acme._vendor.judges", "verify", cwd=tmp_path)
        return result.returncode, result.stdout.splitlines()[1:], result.stderr

    assert verify() == (0, [], "")
    (copy / "_client.py").write_text("not Python")
    (copy / "_judge_api/models/user.py").unlink()
    (copy / "mine.py").touch()
    edits = ["  changed: _client.py", "  missing: _judge_api/models/user.py", "  extra: mine.py"]
    assert verify() == (1, edits, "")
    (copy / MANIFEST).write_text("{")
    assert verify()[0] == 2


def test_only_a_copy_verifies_and_only_an_install_vendors(copy, tmp_path, capsys):
    assert main(["verify"]) == 2
    assert "vendored copy" in capsys.readouterr().err
    assert main(["vendor", str(copy), "--check"]) == 0
    result = python("-m", "acme._vendor.judges", "vendor", "other", cwd=tmp_path)
    assert result.returncode == 2
    assert "installed" in result.stderr


def test_the_commit_is_recorded_only_for_a_clean_checkout(tmp_path):
    def recorded():
        vendor(tmp_path / "judges", source=source)
        return json.loads((tmp_path / "judges" / MANIFEST).read_text())["commit"]

    source = checkout(tmp_path / "source")
    assert recorded() is None
    for args in ["init"], ["add", "."], ["commit", "-m", "test"]:
        git(source, *args)
    assert recorded() == git(source, "rev-parse", "HEAD").strip()
    (source / "client/judge_client/new.py").touch()
    assert recorded() is None


def test_files_that_git_would_drop_are_warned_of(tmp_path):
    git(tmp_path, "init")
    (tmp_path / ".gitignore").write_text("*.json\n!*.json\nmodels/\n")
    (tmp_path / "judges/__pycache__").mkdir(parents=True)
    (tmp_path / "judges/__pycache__/a.pyc").touch()
    status, output = vendor(tmp_path / "judges")
    assert status == 0
    assert "'models/' (.gitignore:3)" in output
    assert output.count("warning") == 1


def test_a_hosts_ruff_leaves_the_copy_alone(copy, tmp_path):
    before = read_tree(copy)
    (tmp_path / "ruff.toml").write_text('line-length = 40\nlint.select = ["ALL"]')
    python("-m", "ruff", "format", ".", cwd=tmp_path)
    python("-m", "ruff", "check", "--fix", ".", cwd=tmp_path)
    assert read_tree(copy) == before
