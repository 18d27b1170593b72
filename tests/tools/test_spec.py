"""The spec, and what ships beside it."""

import pytest

from judge_conformance._contract.document import mismatches
from judge_conformance._contract.operation import PATH, REQUEST, RESPONSE, error_schema
from judge_conformance._contract.schema import SPEC, all_schemas
from support import BUILT_IN, EXAMPLE, edited, places

OPERATION = SPEC["paths"][PATH]["post"]
WRITTEN_EXAMPLE = SPEC["components"]["examples"]["AgentJudge"]["value"]
ERROR = error_schema(404)
EXAMPLES = [
    *(
        (REQUEST, each["value"])
        for each in OPERATION["requestBody"]["content"]["application/json"]["examples"].values()
    ),
    *((ERROR, each) for each in ERROR.get("examples")),
    *((RESPONSE, each) for history in BUILT_IN.values() for each in history.values()),
]


@pytest.mark.parametrize(("schema", "value"), EXAMPLES)
def test_examples_and_built_in_judges_are_valid(schema, value):
    assert mismatches(schema, value) == []


def test_the_specs_own_example_has_no_wrong_value():
    """It may lack a field that has become required since."""
    for each in SPEC["components"]["examples"].values():
        assert {mismatch.keyword for mismatch in mismatches(RESPONSE, each["value"])} <= {
            "required"
        }


def test_no_format_or_bound_is_invented():
    """The vendor's own example has placeholders for ids, dates and addresses."""
    placeholders = "id", "_id", "_at", "_email", "url"
    texts = [
        steps for steps in places(WRITTEN_EXAMPLE, str) if str(steps[-1]).endswith(placeholders)
    ]
    loose = dict.fromkeys(texts, "string")
    loose |= {"judge.definition.threshold": -1.5, "judge.judge_major_version": 0.5}
    assert mismatches(RESPONSE, edited(EXAMPLE, loose)) == []


def test_each_mapping_agrees_with_the_variants_tags():
    unions = [schema for schema in all_schemas(RESPONSE) if schema.variants]
    assert len(unions) >= 3
    for union in unions:
        tags = {union.tags(each)[0]: each.get("$ref") for each in union.variants}
        tags.pop(None, None)
        assert union.get("discriminator")["mapping"].items() <= tags.items()


def test_every_error_is_marked_as_assumed():
    assert all(each["x-assumed"] for each in SPEC["components"]["responses"].values())
