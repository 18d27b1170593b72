"""Edits a copy of the spec, regenerates, and runs the tests in spec_edits/ on the result."""

import json
import os
from pathlib import Path

import pytest
import yaml

from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from support import DROP, ROOT, checkout, edited, package_path, python

EDITS = Path(__file__).with_name("spec_edits")
STARTS = {"S": ("components", "schemas"), "OP": ("paths", PATH, "post")}


def regenerated(folder, edits):
    """The environment in which Python imports the edited copy."""
    changes = {}
    for path, value in edits.items():
        start, *steps = path.replace("[", ".").replace("]", "").split(".")
        changes[*STARTS[start], *steps] = DROP if value == "DROP" else value
    (checkout(folder) / "openapi/openapi.yaml").write_text(json.dumps(edited(SPEC, changes)))
    result = python(folder / "scripts/generate.py")
    assert result.returncode == 0, result.stderr
    packages = package_path(folder)
    return os.environ | {
        "PYTHONPATH": f"{packages}{os.pathsep}{ROOT / 'tests'}",
        "MYPYPATH": packages,
    }


@pytest.mark.parametrize("name", ["additions", "renames"])
def test_a_spec_edit_reaches_the_client_the_mock_and_the_suite(name, tmp_path):
    env = regenerated(tmp_path, yaml.safe_load((EDITS / f"{name}.yaml").read_bytes()))
    options = "-q", "--tb=short", "--noconftest", "-pno:cacheprovider"
    result = python("-m", "pytest", *options, EDITS / f"after_{name}.py", env=env, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_field_that_the_mock_cannot_fill_is_named(tmp_path):
    edits = {"S.User.properties.badge": {"type": "string", "pattern": "^B-[0-9]{4}$"}}
    env = regenerated(tmp_path, edits | {"S.User.required[+]": "badge"})
    result = python("-m", "judge_conformance", "run", "--quick", env=env)
    assert result.returncode == 2
    assert "judge.updated_by.badge; add `examples: [VALUE]`" in result.stdout + result.stderr
