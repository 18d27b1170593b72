"""A hypothesis strategy for one string, number or boolean of the spec.

schemathesis draws these well, but through modules that it does not promise to keep. If they have
changed, the values come from the spec's own examples and bounds, which is less varied but valid.
"""

from typing import Any

import jsonschema_rs
from hypothesis import strategies as st

from ._contract.examples import EVERY_TYPE, edge_values, example
from ._contract.schema import SPEC, Schema
from ._openapi import reference_to


def single_values(schema: Schema) -> st.SearchStrategy[Any]:
    try:
        values = _from_schemathesis(schema)
    except Exception:  # A moved name, a changed signature, or a schema that it cannot draw from.
        return _from_examples(schema)
    return values.filter(schema.allows)


def _from_schemathesis(schema: Schema) -> st.SearchStrategy[Any]:
    from schemathesis.generation.jsonschema.builder import build
    from schemathesis.generation.jsonschema.context import Alphabet
    from schemathesis.specs.openapi.formats import get_default_format_strategies

    references = [{"$ref": reference_to(place)} for place in schema.places]
    root = {"paths": SPEC["paths"], "components": SPEC["components"], "allOf": references or [{}]}
    # Short of the surrogates. A codec would do too, but its table takes seconds to build.
    alphabet = Alphabet(codec=None, max_codepoint=0xD7FF)
    formats = get_default_format_strategies()
    values = build(root, draft=jsonschema_rs.Draft202012, formats=formats, alphabet=alphabet)
    values.validate()  # Now, as hypothesis would count the time against the first example.
    return values


def _from_examples(schema: Schema) -> st.SearchStrategy[Any]:
    usual = example(schema)
    candidates = [usual, *edge_values(schema, usual), *EVERY_TYPE]
    return st.sampled_from([value for value in candidates if schema.allows(value)])
