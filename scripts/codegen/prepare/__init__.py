"""Rewrites the spec in the part of OpenAPI that openapi-python-client reads correctly.

Each step makes up for one thing that the generator lacks or misreads, and begins by saying which.
"""

from typing import NamedTuple

from judge_conformance._openapi import SpecNode

from . import aliases, all_of, document, enums, names, reading, simplify, texts, unions
from .shapes import Table


class Prepared(NamedTuple):
    document: SpecNode
    """What the generator is given."""
    table: Table
    """What the templates need to know beyond that."""


def for_generator(spec: SpecNode) -> Prepared:
    table = reading.read_shapes(spec)
    simplify.inherit_annotations(table)
    simplify.separate_types(table)
    all_of.merge(table)
    simplify.imply_types(table)
    simplify.declare_required_fields(table)
    unions.name_tagged_unions(table)
    unions.note_literals(table)
    texts.note_unmarked(table)
    enums.note_only_values(table)
    enums.drop_untypable(table)
    enums.admit_new_values(table)
    aliases.name_maps_and_lists(table)
    names.give_titles(table)
    return Prepared(document.assemble(spec, table), table)
