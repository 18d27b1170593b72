import copy
import pickle
from types import MappingProxyType

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judge_client import models
from judge_client._cli.summary import summary
from judge_client.models import UNSET, DecodeError, LookupResponse
from judge_conformance._contract.document import mismatches, walk_objects
from judge_conformance._contract.json_values import format_path
from judge_conformance._contract.operation import RESPONSE
from judge_conformance._contract.schema import SPEC
from judge_conformance.strategies import responses
from support import (
    ACTION,
    BUILT_IN,
    DROP,
    EXAMPLE,
    GROUP,
    ROOT,
    SECRET,
    edited,
    example,
    places,
    python,
)

SCHEMAS = SPEC["components"]["schemas"]
UNIONS = "Judge", "Condition", "Action"
VARIANTS = {member["$ref"].split("/")[-1] for name in UNIONS for member in SCHEMAS[name]["oneOf"]}
DOCUMENTS = [document for history in BUILT_IN.values() for document in history.values()]


def parts(judge):
    group = judge.action_config.action_groups[0]
    return {f"{GROUP}.when": group.when, ACTION: group.actions[0]}


@pytest.mark.parametrize("drift", [False, True])
def test_every_variant_drawn_from_the_spec_round_trips(drift):
    seen = set()

    @settings(max_examples=200, suppress_health_check=[HealthCheck.too_slow])
    @given(responses(drift=drift))
    def check(document):
        result = LookupResponse.from_dict(document)
        assert result.to_dict() == document
        assert "\noutputs:" in "\n".join(summary(document, type(result.judge).__name__))
        groups = result.judge.action_config.action_groups if result.judge.action_config else []
        variants = [result.judge, *(each for g in groups for each in (g.when, *g.actions))]
        names = [type(variant).__name__ for variant in variants]
        seen.update(names)
        if not drift:
            nodes = walk_objects(RESPONSE, document)
            tagged = (node.schema.variant_of(node.value) for node in nodes if node.schema.variants)
            assert sorted(names) == sorted(variant.name for variant in tagged)

    check()
    assert seen == VARIANTS | {f"Unknown{union}" for union in UNIONS if drift}


@settings(max_examples=300)
@given(data=st.data())
def test_damage_is_refused_with_its_path_exactly_when_the_spec_minds(data):
    document = data.draw(st.sampled_from(DOCUMENTS))
    steps = data.draw(st.sampled_from(places(document)[1:]))
    damage = data.draw(st.sampled_from([DROP, None, True, 1.5, 7, "text", [], [None], {}]))
    damaged = edited(document, {steps: damage})
    found = mismatches(RESPONSE, damaged)
    structural = [p.text for p in found if "required" in p.text or "not of type" in p.text]
    try:
        assert LookupResponse.from_dict(damaged).to_dict() == damaged
    except DecodeError as error:
        assert found
        assert error.path.startswith(format_path(steps))
    else:
        # Without its null tag or its mode, an external judge is an unknown one, and no error.
        assert not structural or steps[-1] in ("judge_type", "execution_mode")


@pytest.mark.parametrize(
    ("path", "value", "problem"),
    [
        ("judge.definition.prompt", DROP, "this required field is missing"),
        ("judge.updated_by.first_name", DROP, "this required field is missing"),
        ("judge.judge_type", DROP, "this required field is missing"),
        (f"{ACTION}.type", DROP, "this required field is missing"),
        (f"{ACTION}.type", [], "expected string or null, got array"),
        (ACTION, "webhook", "expected object, got string"),
        ("judge.is_latest", "false", "expected boolean, got string"),
        ("judge.is_latest", 1, "expected boolean, got number"),
        ("judge.updated_by", [], "expected object or null, got array"),
        ("optimistic_eval_eligibility.blockers[0]", None, "expected string, got null"),
        ("judge.definition.threshold", True, "expected number, got boolean"),
        ("judge.definition.threshold", float("inf"), "expected number, got NaN or infinity"),
        ("judge.definition.reasoning_level", 3, "expected string, got number"),
        (f"{GROUP}.frequency.count", 1.5, "expected integer, got number"),
        (f"{GROUP}.frequency.count", True, "expected integer, got boolean"),
    ],
)
def test_errors(path, value, problem):
    with pytest.raises(DecodeError) as caught:
        LookupResponse.from_dict(example({path: value}))
    assert str(pickle.loads(pickle.dumps(caught.value))) == f"{path}: {problem}"


def test_a_whole_float_is_an_integer_and_bounds_are_left_to_the_suite():
    changes = {f"{GROUP}.frequency.count": 5.0, f"{GROUP}.cooldown_seconds": -1, f"{GROUP}.id": ""}
    group = LookupResponse.from_dict(example(changes)).judge.action_config.action_groups[0]
    assert (repr(group.frequency.count), group.cooldown_seconds) == ("5", -1)


def test_new_fields_anywhere_are_kept_and_not_shown():
    objects = places(EXAMPLE, dict)
    typed = [steps for steps in objects if "online_span_triggers" not in steps]
    document = example(
        {(*steps, key): "hush" for steps in typed for key in ("new", "additional_properties")}
    )
    result = LookupResponse.from_dict(document)
    assert result.to_dict() == document
    assert "hush" not in repr(result)
    assert result.judge.definition.additional_properties["new"] == "hush"


@pytest.mark.parametrize("tag", ["pigeon", None, ""])
def test_unknown_variants_keep_their_data_and_their_siblings_stay_typed(tag):
    document = example(
        {
            "judge.judge_type": tag,
            "judge.score_type": "no_such_score",
            f"{GROUP}.when": {"kind": tag, "payload": "hush"},
            f"{GROUP}.actions[1]": {"type": tag, "config": "hush"},
        }
    )
    result = LookupResponse.from_dict(document)
    group = result.judge.action_config.action_groups[0]
    kinds = [type(each).__name__ for each in (result.judge, group.when, *group.actions)]
    assert kinds == ["UnknownJudge", "UnknownCondition", "WebhookAction", "UnknownAction"]
    assert (result.judge.name, result.judge.score_type) == ("Refund accuracy", "no_such_score")
    assert group.actions[1].type == tag
    assert result.to_dict() == document
    assert "hush" not in repr(result)


def test_a_null_tag_is_the_external_judge_only_with_its_execution_mode():
    external = {"judge.judge_type": None, "judge.definition": None}
    kinds = [
        type(LookupResponse.from_dict(example({**external, "judge.execution_mode": mode})).judge)
        for mode in ("external", "hybrid")
    ]
    assert kinds == [models.ExternalJudge, models.UnknownJudge]
    drifted = LookupResponse.from_dict(example({"judge.execution_mode": "hybrid"})).judge
    assert (type(drifted), drifted.execution_mode) == (models.AgentJudge, "hybrid")


def test_absent_and_null_stay_apart_through_copies():
    for value, expected in (DROP, UNSET), (None, None):
        document = example({"judge.action_config": value})
        result = pickle.loads(pickle.dumps(copy.deepcopy(LookupResponse.from_dict(document))))
        assert result.judge.action_config is expected
        assert result.to_dict() == document


def test_the_input_is_any_mapping_and_is_left_alone():
    document = example()
    result = LookupResponse.from_dict(MappingProxyType(document))
    result.optimistic_eval_eligibility.blockers.append("changed")
    assert document == EXAMPLE
    assert result != LookupResponse.from_dict(document)


def test_secrets_stay_out_of_repr_but_not_out_of_the_data():
    result = LookupResponse.from_dict(example({f"{ACTION}.config.url": "https://h/p?sig=hush"}))
    assert SECRET not in repr(result)
    assert "hush" not in repr(result)
    assert "redacted:h/***#" in repr(result)
    assert parts(result.judge)[ACTION].config.secret == SECRET


def test_models_are_keyword_only_documented_and_well_named():
    classes = [each for each in vars(models).values() if isinstance(each, type) and attrs.has(each)]
    assert len(classes) > 25
    for model in classes:
        assert all(field.kw_only for field in attrs.fields(model))
        assert model.__doc__ or model.__name__ not in SCHEMAS
        assert not any(char.isdigit() for char in model.__name__)
    assert models.BinaryCondition(value=True).to_dict() == {"kind": "binary", "value": True}
    with pytest.raises(DecodeError, match="kind: expected the tag 'binary'"):
        models.BinaryCondition.from_dict({"kind": "numeric", "value": True})


def test_a_consumer_narrows_under_mypy():
    result = python("-m", "mypy", "--strict", "tests/typed_consumer.py", cwd=ROOT)
    assert result.returncode == 0, result.stdout
