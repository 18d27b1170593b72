"""Loads an OpenAPI file and finds the way through it, for `spec-diff`, the suite and `codegen`."""

from .._errors import CannotRun
from .inheritance import spell_out_inheritance
from .loading import load_spec
from .operations import Operation, SpecFile, server_url
from .references import (
    Place,
    SpecNode,
    anchor_place,
    follow,
    mapped_tags,
    name_of,
    node_at,
    place_of,
    reference_to,
    resolved,
)
from .structure import subschemas
from .walking import field_parts, parts, parts_by_place, reachable

__all__ = [
    "CannotRun",
    "Operation",
    "Place",
    "SpecFile",
    "SpecNode",
    "anchor_place",
    "field_parts",
    "follow",
    "load_spec",
    "mapped_tags",
    "name_of",
    "node_at",
    "parts",
    "parts_by_place",
    "place_of",
    "reachable",
    "reference_to",
    "resolved",
    "server_url",
    "spell_out_inheritance",
    "subschemas",
]
