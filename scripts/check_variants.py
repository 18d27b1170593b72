"""Have the mock make every variant of the response, and read each with the client's models.

Exit status: 0 each came back equal, 1 one did not, 2 could not run.
"""

import sys
from collections.abc import Iterator
from typing import Any

from judge_api.types import unknown_fields
from judge_client.models import LookupResponse
from judge_conformance._cli import guarded
from judge_conformance._contract.examples import alternatives, example
from judge_conformance._contract.json_values import format_path
from judge_conformance._contract.operation import JUDGE, RESPONSE
from judge_conformance._contract.schema import Schema
from judge_conformance.mock._judge import add_judge
from judge_conformance.mock._store import Versions

Visited = list[list[Schema]]
"""The `identity` of each schema that has been walked."""


def variants(schema: Schema, visited: Visited, *steps: str | int) -> Iterator[tuple[str, Any]]:
    """Yield a name and a value for each member of each union in a schema, at any depth.

    An object that only leads to a union is left incomplete, as a test would give it to `add_judge`.
    """
    if schema.identity in visited or not schema.places:
        return
    visited.append(schema.identity)

    for alternative in alternatives(schema):
        around: dict[str, Any] = {}
        if schema.members:
            member = smallest(alternative, *steps)
            yield format_path(steps), member
            around = member if isinstance(member, dict) else {}
        for field, inner in alternative.fields.items():
            for name, value in variants(inner, visited, *steps, field):
                yield name, around | {field: value}
        for name, value in variants(alternative.item(0), visited, *steps, 0):
            yield name, [value] * max(alternative.get("minItems", 1), 1)


def smallest(member: Schema, *steps: str | int) -> Any:
    """Return a small value of one member of a union. It may hold others of the same union."""
    if member.fields and member.may_be("object"):
        return {name: example(member.field(name), *steps, name) for name in member.required}
    if member.may_be("array") and (length := member.get("minItems")):
        return [example(member.item(index), *steps, index) for index in range(length)]
    return example(member, *steps)


def judges_to_add() -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Yield a name, a judge's type and the fields to give `add_judge`, for every variant."""
    visited: Visited = [JUDGE.identity]
    for judge_type in JUDGE.all_tags:
        yield "judge", judge_type, {}
        of_judge = JUDGE.narrow({JUDGE.tag_field: judge_type}).fields
        for field, schema in (RESPONSE.fields | of_judge).items():
            steps = ("judge", field) if field in of_judge else (field,)
            for name, value in variants(schema, visited, *steps):
                yield name, judge_type, {field: value}


def fault_in_round_trip(judge_type: Any, fields: dict[str, Any]) -> str | None:
    """Add a judge to an empty mock, and decode it. Return what went wrong, if anything did."""
    judges: dict[str, Versions] = {}
    try:
        added = add_judge(judges, judge_type, None, dict(fields))
        (saved,) = judges[added.id].values()
        response = LookupResponse.from_dict(saved.document)
    except ValueError as error:
        return str(error)
    # The mock sends only what the spec has, so an unknown field means that the class is wrong.
    if unknown := [format_path(steps) for steps in unknown_fields(response)]:
        return f"the client does not know {', '.join(unknown)}"
    if response.to_dict() != saved.document:
        return "it came back changed"
    return None


def main() -> int:
    cases = list(judges_to_add())
    failures = 0
    for name, judge_type, fields in cases:
        if fault := fault_in_round_trip(judge_type, fields):
            failures += 1
            print(f"a variant of {name}, with the judge type {judge_type}: {fault}")
    print(f"{len(cases) - failures} of {len(cases)} variants came back equal")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(guarded(main))
