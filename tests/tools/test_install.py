"""The built wheel, a git URL and a vendored copy, each outside the checkout and with no network.

`make test` fills the wheelhouse that they install from.
"""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support import AGENT, ROOT, checkout, python

WHEELS = Path(sys.prefix, "wheels")
pytestmark = pytest.mark.skipif(
    not WHEELS.exists() and not os.environ.get("CI"), reason="`make test` fills the wheelhouse"
)


def succeeds(*command, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=280, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeeds(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def environment(folder, wheelhouse, *requirements):
    """The scripts folder of a new virtual environment."""
    succeeds(sys.executable, "-m", "venv", "--without-pip", folder)
    offline = "--no-index", "--no-compile", "--find-links", WHEELS / wheelhouse
    pip = sys.executable, "-m", "pip", "--isolated", "--python", folder / "bin/python"
    succeeds(*pip, "install", *offline, *requirements)
    return folder / "bin"


@pytest.mark.parametrize("versions", ["lowest", "newest"])
def test_the_base_wheel_and_a_vendored_copy(wheel, versions, mock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scripts = environment(tmp_path / "env", versions, "httpx", "attrs")
    succeeds(scripts / "python", ROOT / "scripts/vendor.py", "acme/_vendor/judges")
    assert "Refund accuracy" in succeeds(
        scripts / "python", "-m", "acme._vendor.judges", "get", AGENT
    )

    environment(tmp_path / "env", versions, wheel)
    assert (
        json.loads(succeeds(scripts / "judge-client", "get", AGENT, "--json"))["judge"]["id"]
        == AGENT
    )
    bare = python("run", executable=scripts / "judge-conformance")
    assert (bare.returncode, bare.stderr.count("\n")) == (2, 1) and "[conformance]" in bare.stderr

    # The client's own tests, with this environment's packages ahead of the pinned ones.
    (packages,) = (tmp_path / "env/lib").glob("*/site-packages")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    found = succeeds(
        sys.executable, "-c", "import attrs, httpx, judge_client as j; print(attrs, httpx, j)"
    )
    assert found.count(str(packages)) == 3
    succeeds(sys.executable, "-m", "pytest", "-qx", "-pno:cacheprovider", ROOT / "tests/client")


def test_the_lowest_versions_are_the_declared_ones():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for requirement in declared:
        assert list((WHEELS / "lowest").glob(f"{requirement.replace('>=', '-')}-*.whl"))


def test_the_extra_from_a_git_url(mock, tmp_path, monkeypatch):
    monkeypatch.chdir(checkout(tmp_path / "repo"))
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for args in ["init"], ["add", "."], [*identity, "commit", "-m", "test"]:
        succeeds("git", *args)
    monkeypatch.chdir(tmp_path)
    scripts = environment(
        tmp_path / "env",
        "pinned",
        f"judge-client[conformance] @ git+file://localhost{tmp_path}/repo",
    )
    assert "Refund accuracy" in succeeds(scripts / "judge-client", "get", AGENT)
    assert "PASS" in succeeds(scripts / "judge-conformance", "run", "--examples", "5")
