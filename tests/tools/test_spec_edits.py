"""Edits a copy of the spec, regenerates, and runs the tests in spec_edits/ on the result."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

import check_rules
from judge_conformance._contract.operation import _FIELDS_OF_EVERY_JUDGE, PATH
from judge_conformance._contract.schema import SPEC
from judge_conformance.checks import RULES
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


@pytest.mark.parametrize("name", ["additions", "grammar", "renames"])
def test_a_spec_edit_reaches_the_client_the_mock_and_the_suite(name, tmp_path):
    env = regenerated(tmp_path, yaml.safe_load((EDITS / f"{name}.yaml").read_bytes()))
    options = "-q", "--tb=short", "--noconftest", "-pno:cacheprovider", "-pno:schemathesis"
    result = python("-m", "pytest", *options, EDITS / f"after_{name}.py", env=env, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    variants = python(tmp_path / "scripts/check_variants.py", env=env)
    assert variants.returncode == 0, variants.stdout + variants.stderr


def test_a_rule_that_reads_a_renamed_field_is_named(tmp_path):
    shipped = checkout(tmp_path) / "generated/judge_api/openapi.json"
    spec = shipped.read_text().replace("online_sampling_rate", "rate").replace("class_name", "cls")
    shipped.write_text(spec)
    env = os.environ | {"PYTHONPATH": package_path(tmp_path)}
    result = python(tmp_path / "scripts/check_rules.py", env=env)
    assert (result.returncode, re.findall(r"rule (\S+) reads (\S+),", result.stdout)) == (
        1,
        [
            ("bundle.version", "definition.class_name"),
            ("response.plausible", "judge.online_sampling_rate"),
        ],
    )
    assert check_rules.main() == 0


def test_each_rule_declares_the_fields_that_it_reads_by_name():
    """`make generate` refuses to rename some fields. Any other that a rule names needs `reads`."""
    refused = {"judge", "definition", "code_url", "entrypoint_path", *_FIELDS_OF_EVERY_JUDGE}
    declared = {name.rpartition(".")[2] for rule in RULES.values() for name in rule.reads}
    named = set()
    for module in (ROOT / "conformance/judge_conformance/checks").glob("*.py"):
        named.update(re.findall(r'"(\w+)"', module.read_text()))
    assert (named & check_rules.field_names()) - refused == declared


def test_a_variant_that_the_mock_cannot_make_is_named(tmp_path):
    properties = {"type": {"const": "pigeon"}, "ring": {"type": "string", "pattern": "^R[0-9]{4}$"}}
    pigeon = {"type": "object", "required": ["type", "ring"], "properties": properties}
    env = regenerated(tmp_path, {"S.Action.oneOf[+]": pigeon})
    result = python(tmp_path / "scripts/check_variants.py", env=env)
    assert result.returncode == 2
    assert "actions[0].ring; add `examples: [VALUE]`" in result.stderr


def test_a_variant_that_the_client_reads_wrongly_is_named(tmp_path):
    models = checkout(tmp_path) / "generated/judge_api/models"
    for module in models.glob("*.py"):
        module.write_text(module.read_text().replace('"webhook"', '"hook"'))
    env = os.environ | {"PYTHONPATH": package_path(tmp_path)}
    result = python(tmp_path / "scripts/check_variants.py", env=env)
    assert result.returncode == 1
    assert result.stdout.startswith("a variant of judge.action_config.action_groups[0].actions[0]")


def test_a_required_header_that_the_mock_cannot_fill_is_named(tmp_path):
    header = {"required": True, "schema": {"type": "string", "pattern": "^S-[0-9]{4}$"}}
    env = regenerated(tmp_path, {"OP.responses.200.headers": {"X-Shard": header}})
    result = python("-m", "judge_conformance", "run", "--quick", env=env)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "add `examples: [VALUE]`" in result.stdout + result.stderr


def test_a_field_that_the_mock_cannot_fill_is_named(tmp_path):
    edits = {"S.User.properties.badge": {"type": "string", "pattern": "^B-[0-9]{4}$"}}
    env = regenerated(tmp_path, edits | {"S.User.required[+]": "badge"})
    result = python("-m", "judge_conformance", "run", "--quick", env=env)
    assert result.returncode == 2
    assert "judge.updated_by.badge; add `examples: [VALUE]`" in result.stdout + result.stderr
