import json
import os
import sys

import pytest

import generate as script
from codegen import marks, prepare
from judge_api.recognition import Place
from judge_client._files.folders import read_text_files as read_tree
from judge_conformance._cli import guarded
from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from support import (
    ACTION,
    DROP,
    GROUP,
    ROOT,
    checkout,
    edited,
    example,
    mypy,
    package_path,
    python,
    save,
)

SCHEMAS = "components.schemas"
REF = "#/components/schemas/"
PARAMETERS = SPEC["paths"][PATH]["post"]["parameters"]
ANOTHER = {"responses": {"204": {"description": "Done."}}, "parameters": PARAMETERS}
DEPTH = {"name": "depth", "in": "query", "required": True, "schema": {"minimum": 1, "default": 0}}
BY_TAG = {"type": "object", "required": ["tag"], "properties": {"tag": {"type": "string"}}}


@pytest.fixture
def copy(tmp_path):
    return checkout(tmp_path / "a copy")


def generate(copy, changes=None, *args, **options):
    if changes:
        (copy / "openapi/openapi.yaml").write_text(json.dumps(edited(SPEC, changes)))
    return python(copy / "scripts/generate.py", *args, **options)


def test_the_same_bytes_whatever_the_surroundings(copy):
    before = read_tree(copy / "generated")
    (copy / "generated/judge_api/types.py").unlink()
    (copy / "generated/judge_api/stray.py").write_text("# Generated from the OpenAPI spec")
    (copy / "ruff.toml").write_text("line-length = 40")
    spec = copy / "openapi/openapi.yaml"
    spec.write_text(spec.read_text() + "\n\n", encoding="utf-8-sig", newline="\r\n")
    bare = {"PATH": "", "LC_ALL": "C", "PYTHONHASHSEED": "5", "TMPDIR": str(copy)}
    assert generate(copy, env=bare, cwd=copy).returncode == 0
    assert read_tree(copy / "generated") == before


def test_our_spec_masks_nothing_for_lack_of_a_mark():
    assert marks.masked_for_lack_of_a_mark(prepare.for_generator(SPEC).table, Place()) == set()


def test_a_file_that_was_not_generated_is_not_deleted(copy):
    (copy / "generated/judge_api/mine.py").write_text("mine")
    assert "mine.py was not generated" in generate(copy).stderr
    assert (copy / "generated/judge_api/mine.py").exists()


@pytest.mark.parametrize("words", [["generate.py", "--check"], ["spec_diff.py", "a", "b"]])
def test_with_nothing_installed_a_script_says_what_to_install(words):
    result = python("-S", *words, cwd=ROOT / "scripts")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "[dev]" in result.stderr


def test_check_names_changed_missing_and_extra_files_and_writes_nothing(copy):
    package = copy / "generated/judge_api"
    (package / "client.py").write_text("")
    (package / "models/user.py").rename(package / "models/person.py")
    before = read_tree(package)
    result = generate(copy, None, "--check")
    assert result.returncode == 1
    assert read_tree(package) == before
    assert result.stdout.splitlines()[1:] == [
        "  changed: client.py",
        "  extra: models/person.py",
        "  missing: models/user.py",
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({f"{SCHEMAS}.User.properties": {"@id": {}, "id": {}}}, "Properties id and @id have"),
        ({f"{SCHEMAS}.User.properties.x": {"$ref": REF + "Nothing"}}, "Nothing"),
        ({f"{SCHEMAS}.User.type": "thing"}, "User: 'thing' is not a JSON Schema type"),
        ({f"{SCHEMAS}.User.description": 5}, "the spec is invalid"),
        ({f"{SCHEMAS}.User.properties.x": {"title": "Mapping", "enum": ["a"]}}, "called Mapping"),
        ({f"{SCHEMAS}.BinaryCondition.properties.kind.const": "any"}, "have the tag 'any'"),
        ({("paths", f"{PATH}/log"): {"get": ANOTHER}}, f"remove GET {PATH}/log from the spec"),
        ({("paths", PATH, "delete"): ANOTHER}, f"remove DELETE {PATH} from the spec"),
        (
            {f"{SCHEMAS}.LookupRequest.properties.version.anyOf[+]": BY_TAG},
            "has a new form",
        ),
        (
            {
                f"{SCHEMAS}.LookupRequest.properties.x": {"$ref": REF + "Operator", "default": "a"},
                f"{SCHEMAS}.LookupRequest.required": ["x"],
            },
            "the default of the body field x, 'a', breaks its own schema",
        ),
        (
            {("paths", PATH, "post", "parameters", "+"): DEPTH},
            "the default of the query parameter depth, 0, breaks",
        ),
        (
            {f"{SCHEMAS}.Action.discriminator.mapping.hook": REF + "WebhookAction"},
            "WebhookAction the tag 'hook', which its field type does not allow",
        ),
    ],
)
def test_a_bad_spec_writes_nothing(tmp_path, monkeypatch, capsys, changes, cause):
    monkeypatch.setattr(script, "SPEC", save(tmp_path / "spec.json", edited(SPEC, changes)))
    monkeypatch.setattr(script, "OUTPUT", tmp_path / "judge_api")
    monkeypatch.setattr(sys, "argv", ["generate.py"])
    assert guarded(script.main) == 2
    assert cause in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["spec.json"]


PIGEON = {
    "type": "object",
    "required": ["type", "to"],
    "properties": {
        "type": {"const": "pigeon"},
        "to": {"type": "string"},
        "pin": {"type": "string", "x-sensitive": True},
    },
}
NEW_FIELDS = {
    "owner": {"type": "string", "description": 'Says """hi""" \\ and ends in a "quote"'},
    "tier": {"type": ["string", "null"], "enum": ["free", "paid", None]},
    "limits": {
        "type": ["object", "null"],
        "properties": {"from": {"type": "string", "format": "date-time"}},
    },
    "weights": {
        "type": "object",
        "additionalProperties": {"type": "array", "items": {"type": "number"}},
    },
    "list": {"type": "array", "items": {"type": ["integer", "string"]}},
    "x-y": {"type": "boolean", "default": True},
    "keys": {"type": "array", "items": {"anyOf": [{"type": "string", "x-sensitive": True}]}},
    "llm": {"$ref": REF + "Model"},
    "camelCase": {"$ref": REF + "Rule"},
}
RULE = {
    "type": "object",
    "properties": {
        "all": {"type": "array", "items": {"$ref": REF + "Rule"}},
        "then": {"$ref": REF + "Step"},
    },
}
STEP = {"type": "object", "properties": {"unless": {"$ref": REF + "Rule"}}}
VALUES = {
    "owner": "me",
    "tier": "paid",
    "limits": {"from": "2026-01-01T00:00:00.000Z"},
    "weights": {"a": [1.5]},
    "list": [1, "a"],
    "x-y": False,
    "keys": ["hush"],
    "llm": {"size": 7},
    "camelCase": {"all": [{"then": {"unless": {}}}]},
}
CONSUMER = """
import json, typing
from judge_client import models

document = json.load(open("good.json"))
judge = (result := models.LookupResponse.from_dict(document)).judge
assert result.to_dict() == document and not judge.additional_properties
assert type(judge.action_config.action_groups[0].actions[1]) is models.PigeonAction
assert "hush" not in repr(result) and not isinstance(judge, models.Model)
assert models.UnknownAction.from_dict({"type": "x", "id": "a"}).id == "a"
assert (judge.owner, judge.limits.from_[:4]) == ("me", "2026")
assert (judge.list_, judge.x_y) == ([1, "a"], False)
assert type(judge.camelCase.all[0].then.unless) is models.Rule
assert "max" in typing.get_args(models.ReasoningLevel)
assert typing.get_args(models.JudgeBaseTier) == ("free", "paid")
"""


def test_a_spec_edit_is_the_only_edit(copy):
    base, actions = (
        SPEC["components"]["schemas"]["JudgeBase"],
        SPEC["components"]["schemas"]["Action"],
    )
    changes = {
        f"{SCHEMAS}.JudgeBase.properties": base["properties"] | NEW_FIELDS,
        f"{SCHEMAS}.JudgeBase.required": sorted({*base["required"], "owner"}),
        f"{SCHEMAS}.ReasoningLevel.enum": ["lite", "normal", "high", "max"],
        f"{SCHEMAS}.PigeonAction": PIGEON,
        f"{SCHEMAS}.Action.oneOf": [*actions["oneOf"], {"$ref": REF + "PigeonAction"}],
        f"{SCHEMAS}.Rule": RULE,
        f"{SCHEMAS}.Step": STEP,
        f"{SCHEMAS}.Model": {"type": "object", "properties": {"size": {"type": "integer"}}},
        ("paths", PATH, "summary"): "Shared parameters may move up here.",
        ("paths", PATH, "parameters"): SPEC["paths"][PATH]["post"]["parameters"],
        ("paths", PATH, "post", "parameters"): DROP,
    }
    result = generate(copy, changes)
    assert result.returncode == 0, result.stderr
    values = {("judge", key): value for key, value in VALUES.items()}
    values["judge.definition.reasoning_level"] = "max"
    values[f"{GROUP}.actions[1]"] = {"type": "pigeon", "to": "555", "pin": "hush"}
    save(copy / "good.json", example(values))
    save(copy / "bad.json", example({ACTION: {"type": "pigeon"}}))
    paths = package_path(copy)

    def inside(*args):
        result = python(*args, cwd=copy, env=os.environ | {"PYTHONPATH": paths})
        return result.returncode, result.stdout + result.stderr

    assert inside("-c", CONSUMER) == (0, "")
    result = mypy("generated", "client", cwd=copy)
    assert result.returncode == 0, result.stdout
    status, output = inside(
        "-m", "judge_conformance", "validate", "--strict", "good.json", "bad.json"
    )
    assert "good.json: valid" in output
    assert f"{ACTION}.to: required" in output
    assert "judge.owner: required" in output
    status, output = inside(
        "-m", "judge_conformance", "run", "--only", "version.latest", "--strict"
    )
    assert status == 0
    assert "PigeonAction" in output.partition("Variants not seen:")[2]
