import json

import pytest
from spec_spellings import POST, S, respelled

from judge_conformance._cli import main
from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from support import DROP, ROOT, edited, save

NEW_PARAMETER = (*POST, "parameters", len(SPEC["paths"][PATH]["post"]["parameters"]))
JUDGE = "response.200.judge"
GROUP = f"{JUDGE}.action_config.action_groups[]"
MAJOR = f"{S}.ExactVersion.properties.major"
NAME = f"{S}.JudgeBase.properties.name"
CONTENT = (*POST, "responses", "200", "content")
CHAINED_MERGES = "a0: &a0 {key: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}\n" for n in range(11)
)


def with_media_types(types):
    """The spec, with a response whose one field has the given type in each media type."""
    content = {name: {"schema": {"properties": {"x": {"type": types[name]}}}} for name in types}
    return edited(SPEC, {CONTENT: content})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "second", ["application/json; version=2", "application/json;charset=utf-8"]
)
def test_each_media_type_is_compared(diff, order, second):
    names = ["application/json", second][::order]
    old = dict.fromkeys(names, "string")
    for name, path in ("application/json", "response.200.x"), (second, f"response.200({second}).x"):
        status, lines = diff(with_media_types(old), with_media_types(old | {name: "number"}))
        assert status == 1
        assert {line.partition(": ")[0] for line in lines} == {f"breaking {path}", f"safe {path}"}


@pytest.mark.parametrize(
    ("new", "status"), [('Application/JSON;charset="UTF-8";v=1', 0), ("application/json; v=2", 1)]
)
def test_a_media_types_parameters_count_but_not_their_spelling(diff, new, status):
    specs = [with_media_types({name: "string"}) for name in ("application/json; v=1", new)]
    assert diff(*specs)[0] == status


def test_spelling_makes_no_difference(diff):
    same = 0, ["no change in meaning"]
    assert (
        diff(ROOT / "openapi/openapi.yaml", respelled(SPEC)) == diff(respelled(SPEC), SPEC) == same
    )
    spellings = {
        f"{S}.AgentDefinition.properties.description": {"type": "string", "nullable": True},
        f"{S}.ConditionDefinition.properties.expression": True,
        f"{MAJOR}": {"type": "integer", "exclusiveMinimum": -1, "allOf": [{"maximum": 2**53 - 1}]},
        f"{S}.User.additionalProperties": True,
        f"{NAME}.minLength": 0,
        f"{NAME}.deprecated": False,
        (*POST, "parameters", 0, "style"): "simple",
        (*POST, "parameters", 0, "explode"): False,
        f"{NAME}.description": "Reworded.",
    }
    assert diff(SPEC, edited(SPEC, spellings)) == same


# ruff: noqa: E501
# The edit; then the verdict and path; then the verdict of undoing it.
EDITS = [
    ({f"{MAJOR}.maximum": 100}, "breaking request.body.version.major", "safe"),
    ({f"{MAJOR}.type": "number"}, "safe request.body.version.major", "breaking"),
    ({f"{S}.NamedVersion.enum[1]": DROP}, "breaking request.body.version", "safe"),
    ({f"{S}.LookupRequest.required": ["version"]}, "breaking request.body.version", "safe"),
    ({f"{S}.LookupRequest.properties.x": {}}, "safe request.body.x", "breaking"),
    ({f"{S}.LookupRequest.additionalProperties": False}, "breaking request.body", "safe"),
    ({f"{S}.LookupRequest.properties.version.default": "production"}, "breaking request.body.version", "breaking"),
    ({f"{S}.LookupRequest.properties.version.anyOf[1]": DROP}, "breaking request.body.version", "safe"),
    ({(*POST, "requestBody", "required"): False}, "safe request.body", "breaking"),
    ({(*POST, "parameters", 0, "schema", "pattern"): "^a"}, "breaking request.path.projectId", "safe"),
    ({(*POST, "parameters", 1, "schema", "pattern"): "^a"}, "unjudged request.path.judgeId", "unjudged"),
    ({NEW_PARAMETER: {"in": "query", "name": "q", "required": True}}, "breaking request.query.q", "breaking"),
    ({NEW_PARAMETER: {"in": "query", "name": "q", "required": True, "schema": {"default": 1}}}, "breaking request.query.q", "breaking"),
    ({"security[0].OrganizationId": DROP}, "safe security", "breaking"),
    ({"components.securitySchemes.OrganizationId.name": "X-Org"}, "breaking security", "breaking"),
    ({"servers[0].url": "https://elsewhere.example"}, "breaking servers", "breaking"),
    ({(*POST, "responses", "429"): DROP}, "safe responses", "safe"),
    ({(*POST, "responses", "200"): DROP}, "breaking responses", "breaking"),
    ({f"{S}.JudgeBase.required[1]": DROP}, f"breaking {JUDGE}.name", "safe"),
    ({f"{NAME}.type": ["string", "null"]}, f"breaking {JUDGE}.name", "safe"),
    ({f"{NAME}.not": {"const": ""}}, f"unjudged {JUDGE}.name", "unjudged"),
    ({f"{S}.JudgeBase.properties.new": {"type": "string"}}, f"safe {JUDGE}.new", "breaking"),
    ({f"{S}.ReasoningLevel.enum[+]": "no_such_level"}, f"safe {JUDGE}<prompt>.definition.reasoning_level", "safe"),
    ({f"{S}.ScoreType.enum": DROP}, f"breaking {JUDGE}.score_type", "safe"),
    ({f"{S}.Frequency.properties.count.minimum": 0}, f"breaking {GROUP}.frequency.count", "safe"),
    ({f"{S}.Action.oneOf[0]": DROP}, f"safe {GROUP}.actions[]", "safe"),
    ({f"{S}.NumericCondition.required[1]": DROP}, f"breaking {GROUP}.when<numeric>.operator", "safe"),
    ({f"{S}.CodeDefinition.properties.code_url.format": DROP}, f"breaking {JUDGE}<custom>.definition.code_url", "safe"),
    ({f"{S}.WebhookConfig.properties.secret.x-sensitive": DROP}, f"breaking {GROUP}.actions[]<webhook>.config.secret", "safe"),
    ({(*POST, "deprecated"): True}, f"safe POST {PATH}", "safe"),
    ({(*POST, "parameters", 0, "deprecated"): True}, "safe request.path.projectId", "safe"),
    ({(*POST, "parameters", 0, "style"): "label"}, "unjudged request.path.projectId", "unjudged"),
    ({f"{S}.LookupRequest.properties.x": {"readOnly": True}, f"{S}.LookupRequest.required": ["x"]}, "safe request.body.x", "breaking"),
    ({f"{S}.SlackConfig.properties.message.writeOnly": True}, f"breaking {GROUP}.actions[]<slack>.config.message", "safe"),
    ({f"{S}.User.deprecated": True}, f"safe {JUDGE}.updated_by", "safe"),
    ({"servers[1]": {"url": "https://eu.example"}}, "safe servers", "breaking"),
    ({"security[0].ApiKey": ["read"]}, "breaking security", "safe"),
]  # fmt: skip


@pytest.mark.parametrize(("changes", "start", "undone"), EDITS, ids=[edit[1] for edit in EDITS])
def test_one_line_with_a_path_and_a_direction(diff, changes, start, undone):
    new = edited(SPEC, changes)
    for old in SPEC, respelled(SPEC):
        status, (line,) = diff(old, new)
        assert line.startswith(f"{start}: ")
        assert status == (not start.startswith("safe"))
    status, (line,) = diff(new, SPEC)
    assert line.split()[0] == undone
    assert status == (undone != "safe")


def test_a_renamed_tag_or_value_breaks_although_each_half_is_safe(diff):
    for changes in (
        {f"{S}.AnyCondition.properties.kind.const": "all"},
        {f"{S}.ScoreType.enum[0]": "x"},
    ):
        status, lines = diff(SPEC, edited(SPEC, changes))
        assert (status, [line.split()[0] for line in lines]) == (1, ["breaking", "safe"])


def with_request_field(keyword, members):
    return edited(SPEC, {f"{S}.LookupRequest.properties.x": {keyword: members}})


def tagged(tag):
    return {"type": "object", "required": ["kind"], "properties": {"kind": {"const": tag}}}


@pytest.mark.parametrize(
    ("members", "overlap"),
    [
        ([{"type": "integer"}, {"type": "number"}], True),
        ([{"type": "string"}, {"enum": ["a"]}], True),
        ([{"type": "object", "required": ["a"]}, {"type": "object", "required": ["b"]}], True),
        ([{"type": "string"}, {"type": "number"}], False),
        ([{"enum": ["a"]}, {"enum": ["b"]}], False),
        ([tagged("a"), tagged("b")], False),
    ],
)
def test_a_requests_any_of_may_become_a_one_of_unless_its_members_overlap(diff, members, overlap):
    any_of, one_of = with_request_field("anyOf", members), with_request_field("oneOf", members)
    status, (line,) = diff(any_of, one_of)
    assert (status, line.startswith("unjudged request.body.x: ")) == (overlap, overlap)
    assert diff(one_of, one_of)[0] == diff(one_of, any_of)[0] == 0


def test_paths_that_differ_only_in_a_parameters_name_are_kept_apart(diff):
    def shelf(name, kind):
        parameter = {"name": name, "in": "path", "required": True, "schema": {"type": kind}}
        return {f"/shelves/{{{name}}}": {"get": {"parameters": [parameter], "responses": {}}}}

    spec = {"openapi": "3.1.0", "paths": shelf("slug", "string") | shelf("number", "integer")}
    assert diff(spec, spec) == (0, ["no change in meaning"])


@pytest.mark.filterwarnings("error")
def test_a_yaml_anchor_may_be_used_twice(diff, tmp_path):
    path = tmp_path / "twice.yaml"
    text = (ROOT / "openapi/openapi.yaml").read_text()
    path.write_text(f"{text}\nx-first: &same 1\nx-second: &same 2\n")
    assert diff(SPEC, path) == (0, ["no change in meaning"])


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
        (
            json.dumps(edited(SPEC, {f"{S}.User.properties.x": {"$ref": "#/no"}})),
            "User/properties/x",
        ),
        (
            json.dumps(edited(SPEC, {(*POST, "parameters", 0, "name"): DROP})),
            "parameters/0: a parameter needs a `name`",
        ),
        (
            json.dumps(edited(SPEC, {f"{S}.User": {"$ref": "#/components/schemas/User"}})),
            "by itself",
        ),
        ('"\\e[2J": 1\n"\\e[2J": 2', r"\x1b[2J"),
        ("a: &a [*a]", "nested too deeply"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases",
        ),
        (CHAINED_MERGES, "its merges (`<<`) copy more than"),
    ],
    ids=range(15),
)
def test_a_bad_file_is_no_verdict(diff, tmp_path, content, cause):
    (tmp_path / "bad.yaml").write_text(content)
    status, lines = diff(SPEC, tmp_path / "bad.yaml")
    assert status == 2
    assert cause in " ".join(lines)


def test_an_operation_that_is_removed_while_another_stays(diff):
    old = edited(SPEC, {("paths", "/other"): {"get": {"responses": {}}}})
    new = edited(old, {("paths", PATH): DROP})
    assert diff(old, new) == (1, [f"breaking POST {PATH}: the operation is gone"])


def test_a_mapping_gives_the_tags_that_no_const_does(diff):
    mapping = SPEC["components"]["schemas"]["Condition"]["discriminator"]["mapping"]
    swap = {
        f"{S}.Condition.discriminator.mapping.{a}": mapping[b]
        for a, b in (("any", "binary"), ("binary", "any"))
    }
    old = edited(
        SPEC, {f"{S}.{kind}Condition.properties.kind.const": DROP for kind in ("Any", "Binary")}
    )
    assert diff(SPEC, old) == (0, ["no change in meaning"])
    line = f"breaking {GROUP}.when<binary>.value: the field is gone [AnyCondition.value]"
    assert line in diff(old, edited(old, swap))[1]
    assert diff(SPEC, edited(SPEC, swap))[0] == 1


def test_a_wider_number_format_breaks_a_response(diff):
    small, large = (
        edited(SPEC, {f"{S}.Frequency.properties.count.format": f"int{n}"}) for n in (32, 64)
    )
    line = f'breaking {GROUP}.frequency.count: format was "int32", is now "int64" [Frequency.count]'
    assert diff(small, large) == (1, [line])
    assert diff(large, small)[0] == 0


def test_a_new_variant_breaks_if_it_lacks_the_common_fields(diff):
    bare = {
        "type": "object",
        "required": ["judge_type"],
        "properties": {"judge_type": {"const": "x"}},
    }
    status, lines = diff(SPEC, edited(SPEC, {f"{S}.Judge.oneOf[+]": bare}))
    assert status == 1
    assert f"breaking {JUDGE}<x>.name: the other variants require this [JudgeBase.name]" in lines


def test_a_lost_class_is_told_only_when_asked(diff):
    new = json.loads(json.dumps(SPEC).replace("AgentDefinition", "PromptDefinition"))
    assert diff(SPEC, new)[0] == 0
    line = "breaking judge_client.models.AgentDefinition: the class is gone"
    assert diff(SPEC, new, "--classes") == (1, [line])


def test_a_class_whose_name_another_schema_takes_is_breaking(diff):
    team = {"type": "object", "properties": {"size": {"type": "integer"}}}
    old = edited(SPEC, {f"{S}.User.properties.team": team})
    with_component = edited(old, {f"{S}.UserTeam": team})
    reference = {"$ref": "#/components/schemas/UserTeam"}
    moved = edited(with_component, {f"{S}.User.properties.team": reference})
    assert diff(old, moved, "--classes")[0] == 0
    taken = edited(with_component, {f"{S}.Output.properties.team": reference})
    status, lines = diff(old, taken, "--classes")
    assert status == 1
    assert "models.UserTeam: the class was User.team, and is now UserTeam" in lines[0]


@pytest.mark.parametrize(("count", "links"), [(16, 16), (1200, 2)])
def test_a_change_among_schemas_that_refer_to_each_other_is_one_line(diff, count, links):
    def reference(number):
        return {"$ref": f"#/components/schemas/N{number % count}"}

    web = {f"{S}.User.properties.web": reference(0), f"{S}.Output.not": reference(0)}
    for n in range(count):
        fields = {f"f{k}": {"anyOf": [reference(n + k), {"type": "null"}]} for k in range(links)}
        web[f"{S}.N{n}"] = {"type": "object", "properties": fields | {"size": {"maximum": 5}}}
    old = edited(SPEC, web)
    last = f"{S}.N{count - 1}.properties"
    status, lines = diff(old, edited(old, {f"{last}.size.maximum": 6, f"{last}.new": {}}))
    assert status == 1
    assert sorted(line.split()[0] for line in lines) == [
        "breaking",
        "safe",
        "unjudged",
    ]
    assert max(map(len, lines)) < 250


def test_a_team_reviews_a_change_once(tmp_path, capsys):
    def run(changes, *flags):
        new = save(tmp_path / "new.json", edited(SPEC, changes))
        return main(
            ["spec-diff", str(new), "--fail-on", "any", *map(str, flags)]
        ), capsys.readouterr().out

    accepted = tmp_path / "accepted.json"
    changes = {f"{S}.ScoreType.enum[+]": "no_such_score", f"{NAME}.not": {"const": "a"}}
    status, report = run(changes, "--format", "json")
    assert status == 1
    assert [c["verdict"] for c in json.loads(report)["changes"]] == [
        "unjudged",
        "safe",
    ]
    accepted.write_text(report, encoding="utf-8-sig", newline="\r\n")
    assert run(changes, "--accept", accepted) == (0, "accepted changes passed over: 2\n")
    accepted.write_text(run(changes, "--accept", accepted, "--format", "json")[1])
    assert run(changes | {f"{NAME}.not": {"const": "b"}}, "--accept", accepted)[0] == 1
    status, text = run({}, "--accept", accepted)
    assert status == 0
    assert f'no longer applies: {JUDGE}.score_type: new value "no_such_score"' in text
    accepted.write_text('{"changes": [1]}')
    assert run({}, "--accept", accepted)[0] == 2


def test_a_specs_text_stays_text_in_markdown(diff):
    new = edited(
        SPEC,
        {
            f"{S}.User.properties": SPEC["components"]["schemas"]["User"]["properties"]
            | {"`<b>\n# x": {}}
        },
    )
    status, lines = diff(SPEC, new, "--format", "markdown")
    assert (status, lines[2]) == (
        0,
        rf"- **safe** `` {JUDGE}.updated_by.`<b>\n# x ``: `new optional field` in `` User.`<b>\n# x ``",
    )


def test_a_cookies_default_style_is_form(diff):
    cookie = {"name": "region", "in": "cookie", "schema": {"type": "string"}}
    implied = edited(SPEC, {NEW_PARAMETER: cookie})
    stated = edited(SPEC, {NEW_PARAMETER: cookie | {"style": "form", "explode": True}})
    assert diff(implied, stated) == (0, ["no change in meaning"])


def test_a_response_that_refers_to_itself_is_no_verdict(diff):
    loop = {"$ref": "#/components/responses/Loop"}
    changes = {"components.responses": {"Loop": loop}, (*POST, "responses"): {"200": loop}}
    status, lines = diff(SPEC, edited(SPEC, changes))
    assert status == 2
    assert "'#/components/responses/Loop' leads back to itself" in " ".join(lines)


def test_a_tagged_union_that_is_no_list_is_named(diff):
    status, lines = diff(SPEC, edited(SPEC, {f"{S}.Action.oneOf": 5}))
    assert status == 2
    assert "Action: oneOf must be" in " ".join(lines)
