"""hypothesis strategies for a consumer's own tests. See docs/host-tests.md.

schemathesis draws the single values. Objects and lists are put together here: left to itself it
adds fields of its own, and seldom gets as deep as an action.
"""

import copy
import string
import sys
from functools import cache
from typing import Any

import jsonschema_rs
from hypothesis import note
from hypothesis import strategies as st
from schemathesis.generation.jsonschema.builder import build
from schemathesis.generation.jsonschema.context import Alphabet
from schemathesis.specs.openapi.formats import get_default_format_strategies

from ._contract.examples import alternatives, example
from ._contract.operation import JUDGE, RESPONSE
from ._contract.schema import SPEC, Schema
from ._openapi import reference_to

__all__ = ["responses"]

_MAX_DEPTH = 10  # Only a schema that holds itself goes deeper.
_MAX_ITEMS = 3  # Lists nest, and hypothesis fails a test whose first ten draws take a second.
_ABSENT = object()

# Both shrink to False.
_USUALLY = st.sampled_from([False] + [True] * 9)
_SOMETIMES = st.sampled_from([False] * 3 + [True])
_NEW_NAMES = st.text(string.ascii_lowercase, max_size=4).map("new_{}".format)
_NEW_VALUES = st.sampled_from([None, True, 7, "new", ["new"], {"new": 1.5}])


def responses(*, drift: bool = False) -> st.SearchStrategy[dict[str, Any]]:
    """JSON documents that Get judge may answer with. They are valid, and have no unknown field.

    With `drift`, they also hold what the service may add tomorrow: kinds of judge, condition and
    action, enum values and fields that the spec does not know. The client reads them all.
    """
    return st.deferred(lambda: _documents(_values(RESPONSE, 0), drift))


@st.composite
def _documents(draw: st.DrawFn, valid: st.SearchStrategy[Any], drift: bool) -> Any:
    document = draw(valid)
    # The spec allows any string and any numbers, but no request could ask for such a judge.
    judge = document["judge"] | {
        "judge_major_version": draw(st.integers(0, 99)),
        "judge_minor_version": draw(st.integers(0, 99)),
        "id": str(draw(st.uuids(version=4))),
    }
    if JUDGE.allows(judge):
        document = document | {"judge": judge}
    if drift:
        document = _drifted(draw, RESPONSE, document)
    document = copy.deepcopy(document)  # Some of its parts are constants that a test may change.
    # This module, which schemathesis 4.32's pytest plugin loads, blanks every failing example.
    if "schemathesis.generation.hypothesis.builder" in sys.modules:
        note(f"responses() gave {document!a}")
    return document


@cache
def _values(schema: Schema, depth: int) -> st.SearchStrategy[Any]:
    if depth > _MAX_DEPTH:
        return st.just(example(schema))
    containers: list[st.SearchStrategy[Any]] = []
    others = []
    for choice in alternatives(schema):
        if choice.fields and choice.may_be("object"):
            containers.append(_objects(choice, depth))
        elif choice.get("items") and not choice.get("prefixItems") and choice.may_be("array"):
            containers.append(_lists(choice, depth))
        else:
            others.append(_single_values(choice))
    if not containers:
        return st.one_of(others)
    if schema.allows(None):
        others.append(st.none())
    return _usually(st.one_of(containers), st.one_of(others)).filter(schema.allows)


def _objects(schema: Schema, depth: int) -> st.SearchStrategy[dict[str, Any]]:
    fields = {name: _values(schema.field(name), depth + 1) for name in schema.required}
    for name, field in schema.fields.items():
        if name not in fields and not field.get("writeOnly"):
            fields[name] = _usually(_values(field, depth + 1), st.just(_ABSENT))
    return st.fixed_dictionaries(fields).map(
        lambda drawn: {name: value for name, value in drawn.items() if value is not _ABSENT}
    )


def _lists(schema: Schema, depth: int) -> st.SearchStrategy[list[Any]]:
    least = max([1, *schema.values_of("minItems")])
    most = max(least, min([_MAX_ITEMS, *schema.values_of("maxItems")]))
    filled = st.lists(
        _values(schema.item(0), depth + 1),
        min_size=least,
        max_size=most,
        unique_by=repr if schema.get("uniqueItems") else None,
    )
    return _usually(filled, st.just([]) if schema.allows([]) else st.nothing())


def _usually(usual: st.SearchStrategy[Any], rare: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    if usual.is_empty or rare.is_empty:
        return usual | rare
    # Behind `flatmap`, hypothesis would do this during a draw, and count it as slow generation.
    usual.validate()
    rare.validate()
    return _USUALLY.flatmap(lambda is_usual: usual if is_usual else rare)


def _drifted(draw: st.DrawFn, schema: Schema, value: Any) -> Any:
    schema = schema.narrow(value)
    if isinstance(value, list):
        return [_drifted(draw, schema.item(index), item) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        if schema.get("enum") and type(value) in (str, int) and draw(_SOMETIMES):
            unlisted = _NEW_NAMES if isinstance(value, str) else st.integers()
            return draw(unlisted.filter(lambda new: new not in schema.literals))
        return value
    fields = {
        name: item if name == schema.tag_field else _drifted(draw, schema.field(name), item)
        for name, item in value.items()
    }
    if len(schema.variants) > 0 and draw(_SOMETIMES):
        fields = _new_variant(draw, schema, fields)
    if len(schema.fields) > 0 and draw(_SOMETIMES):
        name = draw(_NEW_NAMES)
        if not schema.field(name).places:
            fields[name] = draw(_NEW_VALUES)
    return fields


def _new_variant(draw: st.DrawFn, union: Schema, known: dict[str, Any]) -> dict[str, Any]:
    """Keep the fields that all variants have. Replace an object that each shapes its own way."""
    fields = {}
    for name, value in known.items():
        definitions = {variant.field(name).places for variant in union.variants}
        if () in definitions:
            continue
        is_reshaped = len(definitions) > 1 and isinstance(value, dict)
        fields[name] = {draw(_NEW_NAMES): draw(_NEW_VALUES)} if is_reshaped else value
    tag = draw(_NEW_NAMES.filter(lambda new: new not in union.all_tags))
    return fields | {union.tag_field or "": tag}


def _single_values(schema: Schema) -> st.SearchStrategy[Any]:
    """Return schemathesis's strategy for a string, a number or a boolean."""
    references = [{"$ref": reference_to(place)} for place in schema.places]
    root = {"paths": SPEC["paths"], "components": SPEC["components"], "allOf": references or [{}]}
    # Short of the surrogates. A codec would do too, but its table takes seconds to build.
    alphabet = Alphabet(codec=None, max_codepoint=0xD7FF)
    formats = get_default_format_strategies()
    values = build(root, draft=jsonschema_rs.Draft202012, formats=formats, alphabet=alphabet)
    values.validate()  # Now, as hypothesis would count the time against the first example.
    return values.filter(schema.allows)
