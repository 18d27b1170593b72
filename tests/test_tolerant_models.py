"""With `strict=False`, a broken field spoils only itself."""

import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge_client.models import DecodeError, LookupResponse
from judge_conformance._contract.document import walk_objects
from judge_conformance._contract.json_values import format_path
from judge_conformance._contract.operation import RESPONSE
from judge_conformance.strategies import responses
from support import ACTION, BUILT_IN, DROP, SECRET, edited, example

DOCUMENTS = [document for history in BUILT_IN.values() for document in history.values()]
WRONG_VALUES = [DROP, None, "text", 1.5, [[]]]


def fields_of(document):
    """The steps to each documented field, and whether a response is nothing without it."""
    for node in walk_objects(RESPONSE, document):
        for name, schema in node.schema.fields.items():
            if name in node.value:
                yield (*node.steps, name), schema.get("x-essential", False)


def read(model, steps):
    for step in steps:
        model = model[step] if isinstance(step, int) else getattr(model, step)
    return model


def check_damage(document, steps, is_essential, value):
    damaged = edited(document, {steps: value})
    try:
        LookupResponse.from_dict(damaged)
        return 0  # The spec allows this value, or it makes an unknown variant.
    except DecodeError as error:
        strict_error = error
    if is_essential:
        with pytest.raises(DecodeError):
            LookupResponse.from_dict(damaged, strict=False)
        return 1

    response = LookupResponse.from_dict(damaged, strict=False)
    assert response.to_dict() == damaged
    assert response.judge.id == document["judge"]["id"]
    holder = read(response, steps[:-1])
    with pytest.raises(DecodeError) as raised:
        getattr(holder, steps[-1])
    assert raised.value.path == strict_error.path
    assert raised.value.path.startswith(format_path(steps))
    if not type(holder).__name__.startswith("Unknown"):
        for sibling, _ in fields_of(document):
            if sibling[:-1] == steps[:-1] and sibling != steps:
                getattr(holder, sibling[-1])
    return 1


@pytest.mark.parametrize("document", DOCUMENTS, ids=range(len(DOCUMENTS)))
def test_every_field_of_every_variant_in_turn(document):
    fields = list(fields_of(document))
    broken = 0
    for steps, is_essential in fields:
        for value in WRONG_VALUES:
            if value != [[]] or not isinstance(read_raw(document, steps), list):
                broken += check_damage(document, steps, is_essential, value)
    assert broken > 2 * len(fields)


def read_raw(document, steps):
    for step in steps:
        document = document[step]
    return document


@settings(max_examples=60)
@given(responses(), st.data())
def test_any_field_of_any_response(document, data):
    steps, is_essential = data.draw(st.sampled_from(list(fields_of(document))))
    check_damage(document, steps, is_essential, data.draw(st.sampled_from(WRONG_VALUES[:-1])))


def test_a_broken_model_prints_compares_copies_and_pickles():
    document = example({"judge.updated_by.user_id": None, f"{ACTION}.config.secret": [SECRET]})
    response = LookupResponse.from_dict(document, strict=False)
    assert SECRET not in repr(response)
    assert response != LookupResponse.from_dict(example())
    for twin in copy.copy(response), copy.deepcopy(response), pickle.loads(pickle.dumps(response)):
        assert twin == response
        assert twin.to_dict() == document
        with pytest.raises(DecodeError, match=r"judge\.updated_by\.user_id"):
            _ = twin.judge.updated_by.user_id
