"""Names a finding, in words that stay the same from run to run for as long as the fault does.

A name is exact where a consumer is hurt, and general elsewhere. So it never depends on the judge or
the version that a rule happened to pick.
"""

import json
from typing import Any

from attrs import evolve

from .discovery import Discovery, asked_for
from .exchange import Exchange
from .findings import (
    ANY_VERSION,
    BY_NUMBER,
    GENERATED_INPUT,
    LARGE_VERSION,
    OVERLAPPING_LOOKUPS,
    THE_BUNDLE,
    Finding,
    Scope,
)
from .request import LARGEST_REAL_NUMBER, Request
from .rules import Case, Rule
from .symptoms import symptom_of
from .violations import Violation


def name_violation(rule: Rule, case: Case, violation: Violation, discovery: Discovery) -> Finding:
    """Return the finding for a violation of one of a rule's cases."""
    exchange = violation.exchange
    finding = Finding("", violation.kind, str(exchange.request), rule.name)
    scope = Scope() if violation.is_general else _lookup_scope(exchange, discovery)
    if case.in_burst:
        # Chance decides which of a judge's lookups is hit, so only production is set apart.
        seen_in = "production" if scope.seen_in in ("production", BY_NUMBER) else ""
        scope = Scope(exchange.request.judge_id.lower(), seen_in, violation.instead)
        return evolve(finding, place=OVERLAPPING_LOOKUPS, scope=scope)

    if scope.seen_in:
        scope = scope._replace(instead=violation.instead)
    if exchange.download:
        return evolve(finding, place=THE_BUNDLE, scope=scope)
    return _about_request(evolve(finding, scope=scope), exchange, discovery, violation.unless)


def name_response_finding(finding: Finding, exchange: Exchange, discovery: Discovery) -> Finding:
    """Fill in the parts of a response rule's finding that depend on what was asked."""
    if finding.spoils_lookup:
        finding = evolve(finding, scope=_lookup_scope(exchange, discovery))
    elif exchange.status == 200 and _holds_production(exchange, discovery):
        finding = evolve(finding, scope=Scope(seen_in="production"))
    return finding if finding.place else _about_request(finding, exchange, discovery)


def _about_request(
    finding: Finding, exchange: Exchange, discovery: Discovery, harmless: Request | None = None
) -> Finding:
    """Give a finding the request as its place. `harmless` is as for `symptom_of`."""
    request = exchange.request
    if request.generated and not finding.scope.judge:
        place = GENERATED_INPUT
    elif request.is_plain(discovery.target):
        body = request.body | {"version": _placeholder_for(request.body["version"])}
        place = evolve(request, content=json.dumps(body)).shape(discovery.target)
    else:
        place = request.shape(discovery.target)
    symptom = symptom_of(exchange, finding.kind, discovery, harmless)
    return evolve(finding, place=place, symptom=symptom)


def _placeholder_for(version: Any) -> str:
    is_large = isinstance(version, dict) and max(version.values()) > LARGEST_REAL_NUMBER
    return LARGE_VERSION if is_large else ANY_VERSION


def _lookup_scope(exchange: Exchange, discovery: Discovery) -> Scope:
    """Return whom it harms if this answer is wrong as a whole, or is no answer at all."""
    request = exchange.request
    judge_id = request.judge_id.lower()
    if request.is_forbidden(discovery.target):
        return Scope(judge_id)
    # An odd request's fault lies with what is odd, unless the plain request fails too.
    if not request.is_plain(discovery.target):
        return Scope()
    version = request.body["version"]
    if isinstance(version, str):
        return Scope(judge_id, version)
    if asked_for(exchange) != discovery.production_version(request.judge_id):
        return Scope()
    return Scope(judge_id, "production" if exchange.download else BY_NUMBER)


def _holds_production(exchange: Exchange, discovery: Discovery) -> bool:
    """Return whether an answer is a judge's production version, however it was asked for."""
    request = exchange.request
    if isinstance(request.body, dict) and request.body.get("version") == "production":
        return True
    production = discovery.production_version(request.judge_id)
    return production is not None and exchange.version == production
