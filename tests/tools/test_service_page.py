"""Builds the service of docs/service.md in an empty repository, type-checks it and tests it."""

import os
import re

import pytest

from support import blocks, python, shell

# What the pages must handle. A variant or a value that the spec gains later needs no new case.
KNOWN = {
    *("AgentJudge", "CodeJudge", "ConditionJudge", "ExternalJudge", "UnknownJudge"),
    *("AnyCondition", "BinaryCondition", "CategoricalCondition", "NumericCondition"),
    *("WebhookAction", "EmailAction", "SlackAction", "DatasetAction", "RunBehaviorAction"),
    *("UnknownCondition", "UnknownAction", "continuous", "on_demand"),
}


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


def type_errors(folder):
    result = python("-m", "mypy", "--strict", "--no-error-summary", "acme", cwd=folder)
    errors = []
    for line in (result.stdout + result.stderr).splitlines():
        is_about_an_addition = "assert_never" in line and KNOWN.isdisjoint(re.findall(r"\w+", line))
        if not is_about_an_addition:
            errors.append(line)
    return errors


def test_its_own_tests_pass(host):
    result = python("-m", "pytest", "-q", "-Werror", cwd=host)
    assert result.returncode == 0, result.stdout
    assert "7 passed" in result.stdout


def test_mypy_passes_it_and_finds_a_missing_case(host):
    (enums,) = [code for code in blocks("docs/client.md", "python") if "TypeGuard" in code]
    enums = "from acme._vendor.judges import models\n" + enums.partition("\nprint(")[0]
    (host / "acme/enums.py").write_text(enums)
    assert type_errors(host) == []

    describe = host / "acme/describe.py"
    describe.write_text(describe.read_text().replace("ExternalJudge()", "CodeJudge()"))
    (host / "acme/enums.py").write_text(enums.replace('case "on_demand"', 'case "continuous"'))
    errors = "\n".join(type_errors(host))
    assert "ExternalJudge" in errors
    assert "on_demand" in errors
