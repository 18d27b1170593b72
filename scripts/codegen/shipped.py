"""The spec that ships as `openapi.json`, in which JSON Schema alone says what OpenAPI means."""

import json

from judge_conformance._openapi import SpecNode, spell_out_inheritance

from . import dialect, operation, tags


def for_validators(written: SpecNode) -> SpecNode:
    # Through JSON, so that two uses of a YAML alias become two objects.
    spec: SpecNode = json.loads(json.dumps(written))
    spell_out_inheritance(spec)
    operation.keep_only_get_judge(spec)
    dialect.replace_anchors(spec)
    operation.drop_reserved_headers(spec)
    operation.refuse_what_cannot_be_sent(spec)
    dialect.spell_out_nullable(spec)
    dialect.spell_out_exclusive_limits(spec)
    dialect.excuse_one_way_fields(spec)
    tags.pin(spec)
    return spec
