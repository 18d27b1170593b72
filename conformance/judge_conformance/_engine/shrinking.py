"""Makes a request plainer, for as long as it fails in the same way."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve

from .._contract.operation import REQUEST
from .._errors import CannotRun
from .discovery import Discovery
from .evidence import violation_from, violations_in
from .exchange import Exchange
from .request import UNKNOWN_ID, Request
from .rules import Case, Rule
from .violations import Inconclusive, Violation

AskWhileAllowed = Callable[[Request], Exchange | None]
"""Gives None once the requests for shrinking are spent."""


def shrink(
    rule: Rule, case: Case, violation: Violation, discovery: Discovery, ask: AskWhileAllowed
) -> Violation:
    """Return the violation of the plainest request that fails as this case did."""
    with suppress(CannotRun):  # Whatever happens now, the violation in hand stands.
        while plainer := _shrink_once(rule, case, violation, discovery, ask):
            violation = plainer
            if case.plainer:
                break  # Each of those has one unusual part only.
    return violation


def _shrink_once(
    rule: Rule, case: Case, known: Violation, discovery: Discovery, ask: AskWhileAllowed
) -> Violation | None:
    """Return the violation of the first plainer request that fails in the same way, if one does."""
    real_ids = discovery.target.judge_ids
    for request in case.plainer or _plainer_requests(known.exchange.request, real_ids):
        exchange = ask(request)
        if exchange is None:
            return None
        if exchange.status != known.exchange.status:
            continue
        if rule.inspect:
            for finding in exchange.findings:
                if (finding.rule, finding.kind) == (rule.name, known.kind):
                    return violation_from(rule, exchange, evolve(finding, text=known.actual))
            continue
        with suppress(Inconclusive):
            for violation in violations_in(evolve(case, request=request), exchange, discovery):
                return violation
    return None


def _plainer_requests(request: Request, real_ids: Iterable[str]) -> Iterator[Request]:
    for body in _plainer_bodies(request.body):
        yield evolve(request, content=json.dumps(body))
    for parameter in request.parameters:
        others = tuple(other for other in request.parameters if other != parameter)
        yield evolve(request, parameters=others)
    if request.judge_id not in real_ids:
        for judge_id in _plainer_ids(request.judge_id):
            yield evolve(request, judge_id=judge_id)


def _plainer_bodies(body: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(body, dict):
        return
    for key, value in body.items():
        yield {other: body[other] for other in body if other != key}
        for inner in _plainer_bodies(value):
            yield {**body, key: inner}
        if value is not None and key not in REQUEST.fields:
            yield {**body, key: None}


def _plainer_ids(judge_id: str) -> Iterator[str]:
    """Replace one group of digits at a time with that of an ordinary id."""
    groups = judge_id.split("-")
    ordinary = UNKNOWN_ID.split("-")
    if len(groups) != len(ordinary):
        return
    for index, group in enumerate(ordinary):
        if groups[index] != group:
            yield "-".join([*groups[:index], group, *groups[index + 1 :]])
