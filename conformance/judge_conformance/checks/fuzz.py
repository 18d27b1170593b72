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
from .._engine.discovery import UNKNOWN_ID, Discovery
from .._engine.generation import draw, generated, printer_kept
from .._engine.request import WITH_URL, WITHOUT_URL, Request, exact
from .._engine.rules import Case, Needs, Rank, rule

_FIXED_RULES = ("version", "code-url.asked", "code-url.ignored", "body")
_MAX_CONTENT = 800  # A longer body shows no more, and is hard to read in a report.
_LOCATIONS = {"query": "query", "header": "headers", "cookie": "cookies"}


@cache
@printer_kept()
def _drawn(valid: bool, seed: int, count: int) -> tuple[Any, ...]:
    """schemathesis's cases. The path is pinned, as `uuid` tests it with fewer requests."""
    import schemathesis  # Slow to import, and not needed by the other rules.

    config = schemathesis.Config()  # Empty, which keeps the host's schemathesis.toml out.
    config.projects.default.generation.codec = None  # Its table takes seconds to build.
    spec = copy.deepcopy({**SPEC, "security": []})  # Credentials have rules of their own.
    operation = schemathesis.openapi.from_dict(spec, config=config)[PATH]["POST"]
    names = (step[1:-1] for step in PATH.split("/") if step.startswith("{"))
    modes = schemathesis.GenerationMode
    mode = modes.POSITIVE if valid else modes.NEGATIVE
    strategy = operation.as_strategy(mode, path_parameters=dict.fromkeys(names, UNKNOWN_ID))
    return draw(strategy, seed, count)


def _requests(found: Discovery, valid: bool) -> Iterator[Request]:
    """For real judges, so that valid ones reach a 200."""
    cases = _drawn(valid, found.seed, 3 * found.examples)
    for case, history in zip(cases, cycle(found.judges)):
        try:
            content = json.dumps(case.body, allow_nan=False)
        except (TypeError, ValueError):
            continue  # No body, or raw bytes that no curl line could carry.
        request = found.request(history.id, case.body)
        request = request if valid else evolve(request, content=content)
        for parameter in PARAMETERS:
            drawn = getattr(case, _LOCATIONS[parameter.location]) or {}
            if parameter.name in drawn:
                request = request.with_parameter(parameter, drawn[parameter.name])
        if len(content) <= _MAX_CONTENT and request.is_sendable and valid != bool(request.errors):
            yield request


@rule(
    "fuzz.valid",
    "documented",
    "Valid requests from schemathesis get the judge they select.",
    needs=Needs.VERSION_REFUSALS,
    causes=_FIXED_RULES,
)
def valid(found: Discovery) -> Iterator[Case]:
    return generated(_requests(found, valid=True), rank=Rank.GENERATED)


@rule(
    "fuzz.invalid",
    "documented",
    "Invalid requests from schemathesis are refused.",
    needs=Needs.VERSION_REFUSALS,
    causes=("body",),
)
def invalid(found: Discovery) -> Iterator[Case]:
    if found.quick:  # Drawing these is slow, and a quick run has no room for them.
        return iter(())
    return generated(_requests(found, valid=False))


@rule(
    "fuzz.variants",
    "documented",
    "However a judge is selected, it is the same variant with the same fields.",
    needs=Needs.HISTORY,
    causes=_FIXED_RULES,
)
def variants(found: Discovery) -> Iterator[Case]:
    """Every judge, way of naming a version and flag, in an order that the seed gives."""
    requests = []
    for history in found.judges:
        selectors: list[dict[str, Any]] = [{}, *({"version": name} for name in VERSION_NAMES)]
        selectors += [exact(*version) for version in history.versions]
        bodies = (selector | flag for selector, flag in product(selectors, [WITH_URL, WITHOUT_URL]))
        requests += [found.request(history.id, body) for body in bodies]
    Random(found.seed).shuffle(requests)
    # Numbers first, as other rules send most of the names.
    return generated(
        sorted(requests, key=lambda each: not isinstance(each.body.get("version"), dict))
    )
