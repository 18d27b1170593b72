"""Describes what is odd about a request, so that two ways to one fault can be recognised.

A generated input changes with the seed, so `--accept` cannot know it by its shape. It knows it by
what is odd about it, and by how the server reacted.
"""

import json
import string
from collections.abc import Iterator
from typing import Any

from .._contract.document import mismatches, unknown_fields
from .._contract.operation import REQUEST, is_judge_id
from .discovery import Discovery
from .exchange import Exchange
from .findings import TAKEN_AS_VALID, WRONG_VERSION, Symptom
from .request import UNKNOWN_ID, Request

_LARGE_NUMBER = 2**31


def symptom_of(
    exchange: Exchange, kind: str, discovery: Discovery, harmless: Request | None = None
) -> Symptom:
    """Describe an exchange that broke a rule in the way `kind`.

    `harmless` is a request that the server took, so none of its traits is to blame.
    """
    request = exchange.request
    cleared = _traits(harmless, discovery) if harmless else []
    traits = [each for each in _traits(request, discovery) if each not in cleared]
    is_valid = is_judge_id(request.judge_id) and not request.errors
    reaction = "looked up" if _was_looked_up(exchange, kind, discovery) else kind
    reaction = f"{'valid' if is_valid else 'invalid'}, {reaction}"
    return Symptom(reaction, tuple(traits), request.is_own_lookup(discovery.target))


def _was_looked_up(exchange: Exchange, kind: str, discovery: Discovery) -> bool:
    """Whether the fault is only that a judge or a version was wrongly found, or not found.

    One fault can do either, depending on whether the input happens to name something real.
    """
    statuses = {200}
    for refusals in discovery.id_refusals, discovery.version_refusals:
        if refusals:
            statuses.add(refusals.unknown.status)
    return exchange.status in statuses and kind.startswith(("HTTP ", WRONG_VERSION, TAKEN_AS_VALID))


def _traits(request: Request, discovery: Discovery) -> list[str]:
    """List what sets a request apart, the likeliest cause of a fault first."""
    traits = []
    if request.has_wrong_credentials or request.project_id != discovery.target.project_id:
        traits.append("other credentials or another project")
    if request.judge_id not in discovery.target.judge_ids:
        traits += _in_id(request.judge_id)
    traits += _breaches(request)
    if request.content_type != "application/json":
        traits.append("another Content-Type")
    if isinstance(request.body, dict):
        if request.content != json.dumps(request.body):
            traits.append("JSON that is spelled another way")
        traits += _in_body(request.body)
    traits += [f"the {location} parameter {name}" for location, name, _ in request.parameters]
    return list(dict.fromkeys(traits))


def _in_id(judge_id: str) -> Iterator[str]:
    lengths = [len(group) for group in judge_id.split("-")]
    usual_lengths = [len(group) for group in UNKNOWN_ID.split("-")]
    if len(lengths) != len(usual_lengths):
        yield "an id with another number of groups"
    elif lengths != usual_lengths:
        for index, length in enumerate(lengths):
            if length != usual_lengths[index]:
                yield f"an id whose group {index + 1} has another length"
    elif not set(judge_id) <= {*string.hexdigits, "-"}:
        yield "an id with a character that is no hex digit"
    else:
        if is_judge_id(judge_id) and judge_id != judge_id.lower():
            yield "an id in upper case"
        for at, digit in enumerate(judge_id):
            # Most places take any digit, and so do not tell one id from another.
            is_restricted = not is_judge_id(f"{UNKNOWN_ID[:at]}f{UNKNOWN_ID[at + 1 :]}")
            if is_restricted and digit != UNKNOWN_ID[at]:
                yield f"an id with {digit} in place {at + 1}"
        yield "an unknown id"


def _breaches(request: Request) -> Iterator[str]:
    """Yield the keywords of the spec that a request breaks, such as "version breaks `enum`"."""
    if not request.errors:
        return
    if not isinstance(request.body, dict):
        yield f"a body that is {type(request.body).__name__ if request.content else 'absent'}"
        return
    for mismatch in mismatches(REQUEST, request.body):
        where = str(mismatch.steps[0]) if mismatch.steps else "the body"
        if len(mismatch.steps) > 1:
            where = f"a part of {where}"
        yield f"{where} breaks `{mismatch.keyword}`"
    yield from (error for error in request.errors if error.startswith("the parameter"))


def _in_body(body: dict[str, Any]) -> Iterator[str]:
    unknown = list(unknown_fields(REQUEST, body))
    if not all(path.isascii() for path in unknown):
        yield "a field name that is not ASCII"
    if unknown:
        yield "an unknown field"

    version = body.get("version")
    if isinstance(version, dict):
        numbers = [part for part in version.values() if type(part) is int]
        if any(number >= _LARGE_NUMBER for number in numbers):
            yield "a large version number"
        if any(type(part) is float for part in version.values()):
            yield "a version number with a decimal point"
        if version.get("major") == 0:
            yield "major version 0"
        if next(iter(version), None) == "minor":
            yield "minor before major"

    for name in REQUEST.fields:
        if name in body and name != "version":
            yield f"{name} is {json.dumps(body[name]) if type(body[name]) is bool else 'given'}"
    if isinstance(version, dict):
        yield "a version by number"
    elif "version" not in body:
        yield "no version"
    elif REQUEST.field("version").allows(version):
        yield f"the version {version}"
