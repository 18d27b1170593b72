"""The spec, and what ships beside it."""

import pytest

from judge_conformance import _spec
from judge_conformance._document import everything, problems
from support import BUILT_IN, EXAMPLE, edited

OPERATION = _spec.SPEC["paths"][_spec.PATH]["post"]
EXAMPLES = [
    *(
        (_spec.REQUEST, each["value"])
        for each in OPERATION["requestBody"]["content"]["application/json"]["examples"].values()
    ),
    *((_spec.RESPONSE, each["value"]) for each in _spec.SPEC["components"]["examples"].values()),
    *((_spec.ERROR, each) for each in _spec.resolve(_spec.ERROR)["examples"]),
    *((_spec.RESPONSE, each) for history in BUILT_IN.values() for each in history.values()),
]


@pytest.mark.parametrize(("schema", "value"), EXAMPLES)
def test_examples_and_built_in_judges_are_valid(schema, value):
    assert problems(schema, value) == []


def test_no_format_or_bound_is_invented():
    """The vendor's own example has placeholders for ids, dates and addresses."""
    listed = {
        "score_type",
        "online_evaluation_mode",
        "judge_type",
        "reasoning_level",
        "kind",
        "type",
        "operator",
    }
    texts = [steps for steps, value in everything(EXAMPLE["judge"]) if isinstance(value, str)]
    loose = {("judge", *steps): "string" for steps in texts if steps[-1] not in listed}
    loose |= {"judge.online_sampling_rate": -1.5, "judge.judge_major_version": 0.5}
    assert problems(_spec.RESPONSE, edited(EXAMPLE, loose)) == []


def test_each_mapping_agrees_with_the_variants_tags():
    unions = [s for s in _spec.SPEC["components"]["schemas"].values() if "discriminator" in s]
    assert len(unions) >= 3
    for union in unions:
        pairs = zip(_spec.tags(union), union["oneOf"], strict=True)
        assert union["discriminator"]["mapping"] == {tag: m["$ref"] for tag, m in pairs if tag}


def test_every_error_is_marked_as_assumed():
    assert all(each["x-assumed"] for each in _spec.SPEC["components"]["responses"].values())
