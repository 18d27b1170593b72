"""schemathesis writes the requests. We send and judge them, as its own checks raise false alarms
on correct servers and print secrets."""

import copy
import json
from collections.abc import Iterator
from functools import cache
from itertools import cycle, product
from random import Random
from typing import Any

from attrs import evolve

from .._contract.operation import PARAMETERS, PATH, VERSION_NAMES
from .._contract.schema import SPEC
from .._engine.discovery import Discovery
from .._engine.expectations import generated
from .._engine.findings import Premise
from .._engine.generation import draw, printer_kept
from .._engine.request import UNKNOWN_ID, WITH_URL, WITHOUT_URL, Request, exact
from .._engine.rules import Case, Needs, Rank, rule

_FIXED_CASES = (Premise.RIGHT_VERSION, Premise.CODE_URL_GIVEN, Premise.BODIES_VALIDATED)
"""If a case that was written by hand fails too, it is the better one to show."""
_MAX_CONTENT = 800  # A longer body shows no more, and is hard to read in a report.
_LOCATIONS = {"query": "query", "header": "headers", "cookie": "cookies"}


@cache
@printer_kept()
def _drawn(valid: bool, seed: int, count: int) -> tuple[Any, ...]:
    """Return schemathesis's cases. The path is pinned, as `uuid` tests it with fewer requests."""
    import schemathesis  # Slow to import, and not needed by the other rules.

    config = schemathesis.Config()  # Empty, which keeps the host's schemathesis.toml out.
    config.projects.default.generation.codec = None  # Its table would take seconds to build.
    spec = copy.deepcopy({**SPEC, "security": []})  # Credentials have rules of their own.
    operation = schemathesis.openapi.from_dict(spec, config=config)[PATH]["POST"]
    names = (step[1:-1] for step in PATH.split("/") if step.startswith("{"))
    modes = schemathesis.GenerationMode
    mode = modes.POSITIVE if valid else modes.NEGATIVE
    strategy = operation.as_strategy(mode, path_parameters=dict.fromkeys(names, UNKNOWN_ID))
    return draw(strategy, seed, count)


def _requests(discovery: Discovery, valid: bool) -> Iterator[Request]:
    """Aim the drawn cases at real judges, so that the valid ones reach a 200."""
    cases = _drawn(valid, discovery.seed, 3 * discovery.examples)
    for case, history in zip(cases, cycle(discovery.judges)):
        try:
            content = json.dumps(case.body, allow_nan=False)
        except (TypeError, ValueError):
            continue  # No body, or raw bytes that no curl line could carry.
        request = discovery.request(history.id, case.body)
        if not valid:
            request = evolve(request, content=content)  # With no required field filled in.
        for parameter in PARAMETERS:
            drawn = getattr(case, _LOCATIONS[parameter.location]) or {}
            if parameter.name in drawn:
                request = request.with_parameter(parameter, drawn[parameter.name])
        is_as_intended = valid == (not request.errors)
        if is_as_intended and request.is_sendable and len(content) <= _MAX_CONTENT:
            yield request


@rule("fuzz.valid", needs=Needs.VERSION_REFUSALS, explained_by=_FIXED_CASES)
def valid(discovery: Discovery) -> Iterator[Case]:
    """Valid requests from schemathesis get the judge they select."""
    return generated(_requests(discovery, valid=True), rank=Rank.GENERATED)


@rule("fuzz.invalid", needs=Needs.VERSION_REFUSALS, explained_by=[Premise.BODIES_VALIDATED])
def invalid(discovery: Discovery) -> Iterator[Case]:
    """Invalid requests from schemathesis are refused."""
    if discovery.quick:  # Drawing these is slow, and a quick run has no room for them.
        return iter(())
    return generated(_requests(discovery, valid=False))


@rule("fuzz.variants", needs=Needs.HISTORY, explained_by=_FIXED_CASES)
def variants(discovery: Discovery) -> Iterator[Case]:
    """However a judge is selected, it is the same variant with the same fields."""
    # Try every judge, way of naming a version and flag, in an order that the seed gives.
    requests = []
    for history in discovery.judges:
        selectors: list[dict[str, Any]] = [{}, *({"version": name} for name in VERSION_NAMES)]
        selectors += [exact(*version) for version in history.versions]
        for selector, flag in product(selectors, [WITH_URL, WITHOUT_URL]):
            requests.append(discovery.request(history.id, selector | flag))
    Random(discovery.seed).shuffle(requests)
    # Numbers first, as other rules send most of the names.
    requests.sort(key=lambda request: not isinstance(request.body.get("version"), dict))
    return generated(requests)
