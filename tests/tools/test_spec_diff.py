import json
import sys

import pytest

import spec_diff
from _common import follow, run
from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from support import DROP, ROOT, edited, save

S = "components.schemas"
POST = ("paths", PATH, "post")
JUDGE = "response.200.judge"
GROUP = f"{JUDGE}.action_config.action_groups[]"
MAJOR = f"{S}.ExactVersion.properties.major"
NAME = f"{S}.JudgeBase.properties.name"


def respelled(node):
    """The same meaning as a vendor's tool writes it: inlined, merged, reordered, with anyOf."""
    if isinstance(node, list):
        return [respelled(item) for item in reversed(node)]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return respelled(follow(SPEC, node["$ref"]))
    node = {
        k: v if k in ("examples", "default") else respelled(v) for k, v in reversed(node.items())
    }
    node.pop("discriminator", None)
    for part in node.pop("allOf", []):
        node |= {
            "type": "object",
            "properties": node.get("properties", {}) | part["properties"],
            "required": node.get("required", []) + part.get("required", []),
        }
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if "enum" in node:
        return {"anyOf": [{"const": value} for value in node["enum"]]}
    if isinstance(node.get("type"), list):
        return {"anyOf": [{**node, "type": kind} for kind in node["type"]]}
    return node


@pytest.fixture
def diff(tmp_path, monkeypatch, capsys):
    def diff(old, new):
        pair = [("old.json", old), ("new.json", new)]
        paths = [save(tmp_path / name, s) if isinstance(s, dict) else s for name, s in pair]
        monkeypatch.setattr(sys, "argv", ["spec_diff.py", *map(str, paths)])
        with pytest.raises(SystemExit) as stop:
            run(spec_diff.main)
        return stop.value.code, [
            " ".join(line.split()) for line in "".join(capsys.readouterr()).splitlines()
        ]

    return diff


def test_spelling_makes_no_difference(diff):
    same = 0, ["no change in meaning"]
    assert (
        diff(ROOT / "openapi/openapi.yaml", respelled(SPEC)) == diff(respelled(SPEC), SPEC) == same
    )
    spellings = {
        f"{S}.JudgeBase.properties.judge_description": {"type": "string", "nullable": True},
        f"{S}.JudgeBase.properties.online_span_triggers": True,
        f"{MAJOR}": {"type": "integer", "exclusiveMinimum": -1, "allOf": [{"maximum": 2**53 - 1}]},
        f"{S}.User.additionalProperties": True,
        f"{NAME}.minLength": 0,
        f"{NAME}.description": "Reworded.",
    }
    assert diff(SPEC, edited(SPEC, spellings)) == same


# ruff: noqa: E501
# The edit; then the verdict and path; then the verdict of undoing it.
EDITS = [
    ({f"{MAJOR}.maximum": 100}, "breaking request.body.version.major", "safe"),
    ({f"{MAJOR}.type": "number"}, "safe request.body.version.major", "breaking"),
    ({f"{S}.NamedVersion.enum": ["latest"]}, "breaking request.body.version", "safe"),
    ({f"{S}.LookupRequest.required": ["version"]}, "breaking request.body.version", "safe"),
    ({f"{S}.LookupRequest.properties.x": {}}, "safe request.body.x", "breaking"),
    ({f"{S}.LookupRequest.additionalProperties": False}, "breaking request.body", "safe"),
    ({f"{S}.LookupRequest.properties.version.default": "production"}, "breaking request.body.version", "breaking"),
    ({f"{S}.LookupRequest.properties.version.anyOf[1]": DROP}, "breaking request.body.version", "safe"),
    ({(*POST, "requestBody", "required"): False}, "safe request.body", "breaking"),
    ({(*POST, "parameters", 0, "schema", "pattern"): "^a"}, "breaking request.path.projectId", "safe"),
    ({(*POST, "parameters", 1, "schema", "pattern"): "^a"}, "unjudged request.path.judgeId", "unjudged"),
    ({(*POST, "parameters", 2): {"in": "query", "name": "q", "required": True}}, "breaking request.query.q", "breaking"),
    ({"security[0].OrganizationId": DROP}, "safe security", "breaking"),
    ({"components.securitySchemes.OrganizationId.name": "X-Org"}, "breaking security", "breaking"),
    ({"servers[0].url": "https://elsewhere.example"}, "breaking servers", "breaking"),
    ({(*POST, "responses", "429"): DROP}, "safe responses", "safe"),
    ({(*POST, "responses", "200"): DROP}, "breaking responses", "breaking"),
    ({f"{S}.JudgeBase.required[1]": DROP}, f"breaking {JUDGE}.name", "safe"),
    ({f"{NAME}.type": ["string", "null"]}, f"breaking {JUDGE}.name", "safe"),
    ({f"{NAME}.not": {"const": ""}}, f"unjudged {JUDGE}.name", "unjudged"),
    ({f"{S}.JudgeBase.properties.new": {"type": "string"}}, f"safe {JUDGE}.new", "breaking"),
    ({f"{S}.ReasoningLevel.enum[3]": "max"}, f"safe {JUDGE}<prompt>.definition.reasoning_level", "safe"),
    ({f"{S}.ScoreType.enum": DROP}, f"breaking {JUDGE}.score_type", "safe"),
    ({f"{S}.Frequency.properties.count.minimum": 0}, f"breaking {GROUP}.frequency.count", "safe"),
    ({f"{S}.Action.oneOf[0]": DROP}, f"safe {GROUP}.actions[]", "safe"),
    ({f"{S}.NumericCondition.required[1]": DROP}, f"breaking {GROUP}.when<numeric>.operator", "safe"),
    ({f"{S}.CodeDefinition.properties.code_url.format": DROP}, f"breaking {JUDGE}<custom>.definition.code_url", "safe"),
    ({f"{S}.WebhookConfig.properties.secret.x-sensitive": DROP}, f"safe {GROUP}.actions[]<webhook>.config.secret", "safe"),
]  # fmt: skip


@pytest.mark.parametrize(("changes", "start", "undone"), EDITS, ids=[edit[1] for edit in EDITS])
def test_one_line_with_a_path_and_a_direction(diff, changes, start, undone):
    new = edited(SPEC, changes)
    for old in SPEC, respelled(SPEC):
        status, (line,) = diff(old, new)
        assert line.startswith(f"{start}: ") and status == (not start.startswith("safe"))
    status, (line,) = diff(new, SPEC)
    assert line.split()[0] == undone and status == (undone != "safe")


def test_a_renamed_tag_or_value_breaks_although_each_half_is_safe(diff):
    for changes in (
        {f"{S}.AnyCondition.properties.kind.const": "all"},
        {f"{S}.ScoreType.enum[0]": "x"},
    ):
        status, lines = diff(SPEC, edited(SPEC, changes))
        assert (status, [line.split()[0] for line in lines]) == (1, ["breaking", "safe"])


def test_against_a_large_spec_only_our_operation_counts(diff):
    vendor = respelled(SPEC)
    item = vendor["paths"].pop(PATH)
    vendor["paths"] = {f"/v1/other/{n}": item for n in range(8)}
    assert len(json.dumps(vendor, indent=2)) > 10**6
    assert diff(SPEC, vendor) == (1, [f"breaking POST {PATH}: the operation is gone"])
    vendor["paths"][PATH.replace("judgeId", "id")] = json.loads(
        json.dumps(item).replace("judgeId", "id")
    )
    assert diff(SPEC, vendor) == diff(vendor, SPEC) == (0, ["no change in meaning"])


def test_recursion_and_changes_behind_an_unjudged_keyword(diff):
    user = {"$ref": "#/components/schemas/User"}
    old = edited(SPEC, {f"{S}.User.properties.boss": user, f"{S}.Output.if": user})
    assert diff(old, old)[0] == 0
    lines = diff(old, edited(old, {f"{S}.User.required": ["user_id", "first_name", "last_name"]}))[
        1
    ]
    places = [line.split(":")[0] for line in lines]
    assert f"unjudged {JUDGE}.outputs[]" in places
    assert f"breaking {JUDGE}.updated_by.user_email" in places


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a: [", "cannot parse"),
        ("a: 1\na: 2", "duplicate key"),
        ("- 1", "not an OpenAPI 3 document"),
        ("openapi: 3.1.0\npaths: [1]", "not valid OpenAPI"),
        ("[" * 600, "nested too deeply"),
        (json.dumps(edited(SPEC, {f"{MAJOR}.maximum": "9"})), "maximum must be a number"),
        (json.dumps(edited(SPEC, {NAME: {"$ref": "#/nothing"}})), "points at nothing"),
        (json.dumps(edited(SPEC, {NAME: {"$ref": "other.yaml#/a"}})), "outside its file"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_no_verdict(diff, tmp_path, content, cause):
    (tmp_path / "bad.yaml").write_text(content)
    status, lines = diff(SPEC, tmp_path / "bad.yaml")
    assert status == 2 and cause in " ".join(lines)
