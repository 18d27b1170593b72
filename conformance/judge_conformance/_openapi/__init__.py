"""Loads an OpenAPI file and finds the way through it, for `spec-diff`, the suite and `codegen`."""

# mypy: implicit-reexport
# ruff: noqa: F401

from .._errors import CannotRun
from .inheritance import spell_out_inheritance
from .loading import load_spec
from .operations import Operation, SpecFile, serialization_of, server_url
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
