"""The examples in the docs run, and print what they say. test_install.py runs host-tests.md."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from faults import FAULTS

from judge_conformance._contract.schema import SPEC
from judge_conformance.checks import RULES
from support import AGENT, BUILT_IN, CODE, ROOT, blocks, edited, save


@pytest.mark.parametrize(
    "page", ["README.md", "docs/client.md", "docs/cache.md", "docs/mock.md", "docs/conformance.md"]
)
def test_python_examples(page, mock, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "".join(blocks(page, "python"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code) != []


def test_the_readmes_commands(mock, tmp_path):
    (session,) = blocks("README.md", "console")
    env = os.environ | {"PATH": str(Path(sys.executable).parent)}
    for entry in session.split("$ judge-")[1:]:
        command, _, shown = entry.partition("\n")
        result = subprocess.run(
            f"judge-{command}", shell=True, env=env, cwd=tmp_path, capture_output=True, text=True
        )
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, result.stdout, re.S), result.stdout + result.stderr


def test_the_ci_workflow(mock, tmp_path):
    (workflow,), (preparation,) = blocks("docs/ci.md", "yaml"), blocks("docs/ci.md", "sh")
    steps = [step["run"] for step in yaml.safe_load(workflow)["jobs"]["judges"]["steps"][3:]]
    published = save(tmp_path / "api.json", edited(SPEC, {"components.schemas.User.required": []}))
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "JUDGE_IDS": f"{AGENT} {CODE}",
        "SPEC_URL": Path(shutil.copy(published, tmp_path / "published.json")).as_uri(),
        "QUICK": "--quick",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }

    def status(script):
        return subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, timeout=100).returncode

    assert [status(script) for script in (preparation, *steps)] == [1, 0, 0, 0, 0]
    assert "PASS" in (tmp_path / "summary.md").read_text()
    (tmp_path / "acme/_vendor/judges/extra.py").touch()
    mock.judge(AGENT).promote()
    save(tmp_path / "published.json", edited(SPEC, {"components.schemas.Output.required": []}))
    assert [status(script) for script in steps[:3]] == [1, 1, 1]


def test_links_lead_somewhere():
    for page in ROOT / "README.md", *(ROOT / "docs").iterdir():
        for name, anchor in re.findall(r"\]\(([\w/.-]+)#?([\w-]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*?)\??$", (page.parent / name).read_text(), re.M)
            assert anchor in ["", *(each.lower().replace(" ", "-") for each in headings)]


def test_the_rule_table_and_the_counts():
    rows = re.findall(
        r"^\| `(\S+)` \| (documented|assumed) \| (.*) \|$",
        (ROOT / "docs/conformance.md").read_text(),
        re.M,
    )
    assert rows == [(rule.name, rule.basis, rule.text) for rule in RULES.values()]
    readme = (ROOT / "README.md").read_text()
    assert f"{len(RULES)} rules" in readme
    assert f"{len(FAULTS)} faults" in readme


def test_the_mocks_judges_and_every_page_are_listed():
    listed = re.findall(r"^\| `([0-9a-f-]{36})`", (ROOT / "docs/mock.md").read_text(), re.M)
    assert listed == list(BUILT_IN)[:4]  # A judge that is added for a new type needs no row.
    linked = re.findall(r"\]\(docs/(.*?)\)", (ROOT / "README.md").read_text())
    assert set(linked) == set(os.listdir(ROOT / "docs"))
