"""The examples in the docs run, and print what they say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from faults import FAULTS

from judge_conformance.checks import RULES
from support import BUILT_IN, ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/client.md", "docs/mock.md", "docs/conformance.md"]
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


def test_the_rule_table_and_the_counts():
    rows = re.findall(
        r"^\| `(\S+)` \| (documented|assumed) \| (.*) \|$",
        (ROOT / "docs/conformance.md").read_text(),
        re.M,
    )
    assert rows == [(rule.name, rule.basis, rule.text) for rule in RULES.values()]
    readme = (ROOT / "README.md").read_text()
    assert f"{len(RULES)} rules" in readme and f"{len(FAULTS)} faults" in readme


def test_the_mocks_judges_and_every_page_are_listed():
    assert re.findall(r"^\| `([0-9a-f-]{36})`", (ROOT / "docs/mock.md").read_text(), re.M) == list(
        BUILT_IN
    )
    linked = re.findall(r"\]\(docs/(.*?)\)", (ROOT / "README.md").read_text())
    assert set(linked) == set(os.listdir(ROOT / "docs"))
