"""Builds the service of docs/service.md in an empty repository, type-checks it and tests it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import blocks, mypy, python, shell


@pytest.fixture
def host(mock, tmp_path):
    (set_up,) = blocks("docs/service.md", "sh")
    assert shell(set_up, os.environ, tmp_path).returncode == 0
    for code in blocks("docs/service.md", "python"):
        path = tmp_path / code.splitlines()[0].removeprefix("# ")
        path.parent.mkdir(exist_ok=True)
        path.write_text(code)
    (tmp_path / "acme/__init__.py").touch()
    return tmp_path


def test_the_service(host):
    shutil.copy(Path(__file__).with_name("service_scenarios.py"), host / "test_service.py")
    result = python("-m", "pytest", "-q", "-pno:schemathesis", cwd=host)
    assert "12 passed" in result.stdout, result.stdout
    assert result.returncode == 0


def test_mypy_passes_the_pages_and_finds_a_missing_case(host):
    (enums,) = [code for code in blocks("docs/client.md", "python") if "TypeGuard" in code]
    enums = "from acme._vendor.judges import models\n" + enums.partition("\nprint(")[0]
    (host / "acme/enums.py").write_text(enums.replace('case "on_demand"', 'case "continuous"'))
    (host / "acme/unions.py").write_text(
        "from typing import assert_never\nfrom acme._vendor.judges import models\n"
        "def check(judge: models.Judge) -> None:\n"
        "    if not isinstance(judge, models.AgentJudge):\n        assert_never(judge)\n"
    )
    result = mypy("--strict", "--no-error-summary", "acme", cwd=host)
    about_enums, about_unions = sorted(result.stdout.splitlines())
    assert re.match("acme/enums.py.*on_demand", about_enums)
    assert re.match("acme/unions.py.*ExternalJudge", about_unions)
