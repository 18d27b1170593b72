"""Prepares the spec for its readers. Each step has one reason, which its docstring gives."""

import copy

from judge_conformance._specdiff.loading import Schema

from . import aliases, all_of, dialect, document, enums, names, operation, table, unions


def for_validators(written: Schema) -> Schema:
    """The spec that ships, in which JSON Schema alone says what OpenAPI means."""
    spec = copy.deepcopy(written)
    operation.keep_only_get_judge(spec)
    operation.drop_reserved_headers(spec)
    operation.refuse_what_cannot_be_sent(spec)
    dialect.spell_out_nullable(spec)
    dialect.excuse_one_way_fields(spec)
    dialect.pin_tags(spec)
    return spec


def for_generator(spec: Schema) -> Schema:
    """The same spec, in the part of OpenAPI that openapi-python-client reads correctly."""
    schemas = table.list_schemas(spec)
    all_of.inherit_annotations(schemas)
    all_of.separate_types(schemas)
    all_of.merge(schemas)
    all_of.imply_types(schemas)
    all_of.declare_required_fields(schemas)
    unions.tag(schemas)
    unions.note_literals(schemas)
    enums.drop_untypable(schemas)
    enums.admit_new_values(schemas)
    aliases.name_maps_and_lists(schemas)
    names.give_titles(schemas)
    return document.assemble(spec, schemas)
