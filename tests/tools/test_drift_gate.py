"""`spec-diff` as a gate on the vendor's file: quiet at first, and never blind afterwards."""

import copy
import json
import random

import pytest
from random_schemas import Schemas
from spec_spellings import POST, REF, S, vendors

from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from judge_conformance._errors import CannotRun
from judge_conformance._openapi import SpecFile
from judge_conformance._specdiff.accepting import AcceptFile, Entry, Standing
from judge_conformance._specdiff.operations import compare
from support import DROP, edited

QUIET = 0, ["no change in meaning"]
BASE = f"{S}.JudgeBase.properties"
ANY_VALUE = f"{S}.ConditionDefinition.properties.expression"
VARIANT = {
    "allOf": [
        {"$ref": REF + "JudgeBase"},
        {"required": ["judge_type"], "properties": {"judge_type": {"const": "no_such_judge"}}},
    ]
}


def release(changes):
    return vendors(edited(SPEC, changes))


@pytest.fixture
def accept(diff, tmp_path):
    """Accept what a release changes. Gives the flags that pass over it."""

    def accept(new, old=SPEC):
        flags = "--accept", tmp_path / "accepted.json"
        diff(old, new, *flags, "--renew")
        return flags

    return accept


def test_what_only_we_state_is_no_drift(diff):
    assert diff(SPEC, vendors(), "--fail-on", "any") == QUIET
    assert diff(vendors(), SPEC, "--fail-on", "any") == QUIET


def test_a_new_variant_is_one_line(diff):
    new = release({f"{S}.Judge.oneOf[+]": VARIANT})
    line = 'safe response.200.judge: new variant judge_type="no_such_judge" [Judge]'
    assert diff(SPEC, new) == (0, [line])


def test_what_the_vendor_does_state_counts(diff):
    new = edited(vendors(), {"security": [], (*POST, "responses", "418"): {"description": ""}})
    assert [line.split(":")[0] for line in diff(SPEC, new)[1]] == [
        "safe security",
        "safe responses",
    ]


@pytest.mark.parametrize(
    ("changes", "component"),
    [
        ({f"{S}.User.properties.user_id.type": ["string", "null"]}, "User.user_id"),
        ({f"{S}.ReasoningLevel.enum[+]": "no_such_level"}, "ReasoningLevel"),
        ({f"{BASE}.no_such_field": {}}, "JudgeBase.no_such_field"),
        ({f"{S}.CodeJudge.allOf[1].properties.no_such_field": {}}, "CodeJudge.no_such_field"),
        ({f"{S}.Frequency.properties.count.minimum": 0}, "Frequency.count"),
        ({f"{S}.ExactVersion.required": ["major"]}, "ExactVersion.minor"),
    ],
)
def test_a_line_names_our_component(diff, changes, component):
    for pair in (SPEC, release(changes)), (release(changes), SPEC):
        (line,) = diff(*pair)[1]
        assert line.endswith(f" [{component}]")
    assert "[" + component not in diff(vendors(), release(changes))[1][0]


def nested(leaf, depth):
    return {"type": "object", "properties": {"a": nested(leaf, depth - 1)}} if depth else leaf


def with_field(field):
    variant = edited(VARIANT, {"allOf[1].properties.own": field})
    return {f"{S}.Judge.oneOf[+]": variant}


@pytest.mark.parametrize(
    "edit",
    [
        lambda kind: {f"{BASE}.no_such_field": {"type": kind}},
        lambda kind: {f"{BASE}.no_such_field": nested({"type": kind}, 20)},
        lambda kind: with_field({"type": kind}),
        lambda kind: {ANY_VALUE: {"type": "object", "properties": {"kind": {"type": kind}}}},
        lambda kind: {f"{BASE}.name": {"anyOf": [{"type": "string"}, nested({"type": kind}, 1)]}},
        lambda kind: {
            (*POST, "parameters", "+"): {"in": "query", "name": "z", "schema": {"type": kind}}
        },
    ],
    ids=["field", "deep", "variant", "anything", "type", "parameter"],
)
def test_a_change_inside_an_accepted_one_fails_the_gate(diff, accept, edit):
    flags = accept(release(edit("string")))
    assert diff(SPEC, release(edit("string")), *flags, "--fail-on", "any")[0] == 0
    status, lines = diff(SPEC, release(edit("integer")), *flags)
    assert status == 1
    assert "it has changed since it was accepted" in lines[0]


def test_an_accepted_change_cannot_spread_to_another_field_unseen(diff, accept):
    user, robot = {"$ref": REF + "User"}, {"$ref": REF + "Robot"}
    old = edited(SPEC, {f"{BASE}.first": user, f"{BASE}.second": user})
    more = edited(SPEC["components"]["schemas"]["User"], {"properties.serial": {}})
    once = edited(old, {f"{S}.Robot": more, f"{BASE}.first": robot})
    assert diff(old, edited(once, {f"{BASE}.second": robot}), *accept(once, old))[0] == 1


def test_an_accepted_field_that_becomes_optional_or_goes_fares_as_the_page_says(diff, accept):
    field = {f"{BASE}.x": {"type": "string"}}
    flags = accept(release(field | {f"{S}.JudgeBase.required[+]": "x"}))
    status, lines = diff(SPEC, release(field), *flags)
    assert (status, lines[0].split(" [")[0]) == (0, "safe response.200.judge.x: new optional field")
    assert diff(SPEC, release(field), *flags, "--fail-on", "any")[0] == 1
    status, lines = diff(SPEC, vendors(), *flags, "--fail-on", "any")
    assert (status, lines[0]) == (0, "no longer applies: response.200.judge.x: new required field")
    report = json.loads("".join(diff(SPEC, vendors(), *flags, "--format", "json")[1]))
    gone = {"verdict": "safe", "path": "response.200.judge.x", "text": "new required field"}
    assert report["no_longer_apply"] == [gone]


ACTIONS = "response.200.judge.action_config.action_groups[].actions[]"


def test_an_action_that_every_judge_loses_is_one_line_about_them_all(diff):
    status, (line,) = diff(SPEC, release({f"{S}.Action.oneOf[0]": DROP}))
    assert status == 0
    assert line.startswith(f"safe {ACTIONS}: the variant type=")


def test_an_entry_that_names_only_the_first_variant_does_not_count(diff, accept):
    new = release({f"{S}.Action.oneOf[0]": DROP})
    flag, path = accept(new)
    path.write_text(path.read_text().replace("200.judge.", "200.judge<prompt>."))
    status, lines = diff(SPEC, new, flag, path, "--fail-on", "any")
    assert status == 1
    assert "--renew" in lines[-1]


def test_renewing_says_what_changed_and_leaves_a_current_file_alone(diff, accept):
    flag, path = accept(release({f"{BASE}.x": {}}))
    newer = release({f"{BASE}.y": {}})
    status, lines = diff(SPEC, newer, flag, path, "--renew")
    assert (status, lines[:2]) == (
        0,
        [
            "added: safe response.200.judge.y: new optional field",
            "dropped: safe response.200.judge.x: new optional field",
        ],
    )
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    before = path.read_bytes()
    assert diff(SPEC, newer, flag, path, "--renew")[0] == 0
    assert path.read_bytes() == before


def test_renewing_keeps_a_users_notes(diff, accept):
    flag, path = accept(release({f"{BASE}.x": {}, f"{BASE}.y": {}}))
    document = json.loads(path.read_text())
    for change in document["changes"]:
        change["accepted"] = "by Ann"
    path.write_text(json.dumps(document | {"comment": "mine"}))
    newer = release({f"{BASE}.x": {}, f"{BASE}.y": {"type": "string"}, f"{BASE}.z": {}})
    assert diff(SPEC, newer, flag, path, "--renew")[0] == 0
    document = json.loads(path.read_text())
    assert [change.get("accepted") for change in document["changes"]] == ["by Ann", "by Ann", None]
    assert document["comment"] == "mine"


def test_a_report_serves_as_an_accept_file(diff, tmp_path):
    new = release({f"{BASE}.x": {}})
    (tmp_path / "a.json").write_text("\n".join(diff(SPEC, new, "--format", "json")[1]))
    assert diff(SPEC, new, "--accept", tmp_path / "a.json", "--fail-on", "any")[0] == 0


def test_a_lost_operation_cannot_be_accepted(diff, accept):
    gone = edited(vendors(), {("paths", PATH): DROP})
    flags = accept(release({f"{BASE}.x": {}}))
    assert diff(SPEC, gone, *flags, "--renew")[0] == diff(SPEC, gone, *flags)[0] == 1


def test_an_accept_file_without_digests_fails_the_gate_until_it_is_renewed(diff, tmp_path):
    change = {"verdict": "safe", "path": "response.200.judge.x", "text": "new optional field"}
    report = {"format": 1, "changes": [change | {"accepted": False}], "no_longer_apply": []}
    (tmp_path / "a.json").write_text(json.dumps(report))
    gate = SPEC, release({f"{BASE}.x": {}}), "--accept", tmp_path / "a.json"
    status, lines = diff(*gate)
    assert status == 1
    assert "--renew" in lines[-1]
    assert diff(*gate, "--renew")[0] == diff(*gate, "--fail-on", "any")[0] == 0


def changes_between(old, new):
    def file(maker):
        content = {"application/json": {"schema": {"$ref": REF + maker.prefix}}}
        paths = {"/": {"post": {"responses": {"200": {"content": content}}}}}
        return SpecFile({"paths": paths, "components": {"schemas": maker.components}}, "random")

    return compare(file(old), file(new), file(old).operations[0])


def mutated(maker):
    later = Schemas(maker.random, maker.prefix)
    later.components = copy.deepcopy(maker.components)
    later.mutate()
    return later


def test_for_any_two_edits_accepting_the_first_never_hides_the_second():
    source, tried = random.Random(0), 0
    for _ in range(1000):
        ours = Schemas(source, "Case")
        ours.components["Case"] = {"type": "object", "properties": {"v": ours.any(2)}}
        first = mutated(ours)
        second = mutated(first)
        accepted = changes_between(ours, first)
        if not accepted or not changes_between(first, second):
            continue
        tried += 1
        file = AcceptFile([Entry(c.verdict, c.path, c.text, c.digest) for c in accepted])
        later = changes_between(ours, second)
        is_told = any(file.standing(change) is not Standing.ACCEPTED for change in later)
        is_undone = file.no_longer_applying(later)
        assert is_told or is_undone, json.dumps([each.components for each in (ours, first, second)])
    assert tried > 200


@pytest.mark.parametrize("url", ["https://api.judgmentlabs.ai/v1", "/v1/"])
def test_a_prefix_may_move_into_the_servers(diff, url):
    moved = vendors() | {"servers": [{"url": url}]}
    moved["paths"] = {PATH.removeprefix("/v1"): moved["paths"][PATH]}
    assert diff(SPEC, moved) == diff(moved, SPEC) == QUIET
    moved["servers"] = [{"url": url.replace("v1", "v2")}]
    assert diff(SPEC, moved)[0] == 1


def test_a_reference_to_another_file_matters_only_where_it_is_compared(diff):
    elsewhere = {"$ref": "other.yaml#/path"}
    assert diff(SPEC, edited(vendors(), {("paths", "/other"): elsewhere})) == QUIET
    status, (line,) = diff(SPEC, edited(vendors(), {("paths", PATH): elsewhere}))
    assert status == 2
    assert "outside its file" in line


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{,", "it is not JSON"), ('{"format": 3}', "another `format`"), ("[]", "it lacks a")],
)
def test_an_unusable_accept_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "accepted.json").write_text(text, encoding="utf-16")
    with pytest.raises(CannotRun, match=cause):
        AcceptFile.read(tmp_path / "accepted.json")
