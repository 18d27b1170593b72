"""The built wheel, a git URL and a vendored copy, each outside the checkout and with no network.

`make test` fills the wheelhouse that they install from.
"""

import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from judge_conformance._contract.schema import SPEC
from support import AGENT, CODE, HANG, ROOT, blocks, checkout, edited, git, python, save

SPEC_FILE = ROOT / "openapi/openapi.yaml"
WHEELS = Path(sys.prefix, "wheels")
pytestmark = pytest.mark.skipif(
    not WHEELS.exists() and not os.environ.get("CI"), reason="`make test` fills the wheelhouse"
)


def succeeds(*command, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=HANG, **options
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
    assert (bare.returncode, bare.stderr.count("\n")) == (2, 1)
    assert "[conformance]" in bare.stderr

    # The client's tests that touch httpx and attrs, with these versions ahead of the pinned ones.
    (packages,) = (tmp_path / "env/lib").glob("*/site-packages")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    found = succeeds(
        sys.executable, "-c", "import attrs, httpx, judge_client as j; print(attrs, httpx, j)"
    )
    assert found.count(str(packages)) == 3
    if all(any(packages.glob(f"{name}-{version(name)}.*")) for name in ("attrs", "httpx")):
        return  # These are the pinned versions, on which all the other tests run.
    tests = [
        "client/test_network.py",
        "client/test_answers_and_secrets.py::test_httpxs_own_transport_cannot_print_a_signed_query",
        "test_tolerant_models.py",
    ]
    # These test only our own code.
    ours = "-k", "not (error_body or bomb or 32_threads or any_response)"
    paths = [ROOT / "tests" / name for name in tests]
    succeeds(sys.executable, "-m", "pytest", "-qx", "-pno:cacheprovider", *ours, *paths)


def test_the_lowest_versions_are_the_declared_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = [*project["dependencies"], *extras["mock"], *extras["conformance"]]
    wheels = [parse_wheel_filename(path.name)[:2] for path in (WHEELS / "lowest").iterdir()]
    for requirement in map(Requirement, declared):
        lowest = [Version(each.version) for each in requirement.specifier if each.operator == ">="]
        assert [
            found for name, found in wheels if name == canonicalize_name(requirement.name)
        ] == lowest


def test_a_host_repository_with_the_lowest_extras(wheel, mock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # pytest would spend seconds on rewriting the assertions of each newly installed plugin.
    monkeypatch.setenv("PYTEST_ADDOPTS", "--assert=plain")
    Path("test_host.py").write_text("\n\n".join(blocks("docs/host-tests.md", "python")))

    scripts = environment(tmp_path / "env", "lowest", wheel, "pytest")
    Path("test_other.py").write_text("def test_one(): pass\ndef test_two(judge_mock): pass")
    result = python("-m", "pytest", "-Werror", "test_other.py", executable=scripts / "python")
    assert "1 passed, 1 error" in result.stdout
    assert "judge-client[mock]" in result.stdout

    environment(tmp_path / "env", "lowest", f"{wheel}[mock]")
    assert "2 passed" in succeeds(scripts / "pytest", "test_other.py")
    assert not (scripts / "schemathesis").exists()

    environment(tmp_path / "env", "lowest", f"{wheel}[conformance]")
    assert "3 passed" in succeeds(scripts / "pytest", "-pno:schemathesis", "test_host.py")
    assert "PASS" in succeeds(scripts / "judge-conformance", "run", "--strict", "--examples", 3)
    assert "no change" in succeeds(scripts / "judge-conformance", "spec-diff", SPEC_FILE)
    removed = save(Path("new.json"), edited(SPEC, {"components.schemas.User.required": []}))
    assert python("spec-diff", removed, executable=scripts / "judge-conformance").returncode == 1

    succeeds(scripts / "judge-client", "vendor", "acme/judges")
    succeeds(scripts / "judge-client", "vendor", "acme/judges", "--check")
    vendored = scripts / "python", "-m", "acme.judges"
    succeeds(*vendored, "verify")
    succeeds(*vendored, "pull", "judges", AGENT, CODE)
    succeeds(scripts / "judge-client", "check", "judges")
    mock.judge(CODE).edit("production", files={"scorer.py": "EDITED = True"})
    result = python("check", "judges", executable=scripts / "judge-client")
    assert result.returncode == 1
    assert "+EDITED = True" in result.stdout


def test_from_a_git_url(mock, tmp_path, monkeypatch):
    repository = checkout(tmp_path / "repo")
    for args in ["init"], ["add", "."], ["commit", "-m", "test"]:
        git(repository, *args)
    monkeypatch.chdir(tmp_path)
    url = f"git+file://localhost{repository}"
    scripts = environment(tmp_path / "env", "newest", f"judge-client @ {url}")
    assert "Refund accuracy" in succeeds(scripts / "judge-client", "get", AGENT)
    succeeds(scripts / "judge-client", "vendor", "judges")
    manifest = json.loads(Path("judges/vendor-manifest.json").read_text())
    assert manifest["commit"] == git(repository, "rev-parse", "HEAD").strip()
