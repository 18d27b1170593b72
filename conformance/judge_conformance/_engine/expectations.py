"""What any request should get, by the spec and by what discovery found. All are pure functions."""

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve

from .._contract.operation import VERSION, is_judge_id
from .discovery import Discovery, Refusals
from .exchange import Exchange
from .request import Request
from .rules import Case, Inconclusive, Rank, Violation

INVALID_RESPONSE = ("response.json", "response.tags", "response.schema")
WRONG_SELECTION: tuple[str, ...] = (
    "lookup.found",
    "lookup.repeatable",
    "response.identity",
    "version",
)


def verify(exchange: Exchange, found: Discovery) -> None:
    """A request with good credentials is rightly served, or rightly refused."""
    request = exchange.request
    if not is_judge_id(request.judge_id):
        _verify_malformed_id(exchange, found)
    elif request.errors:
        _verify_invalid_input(exchange, found)
    elif request.judge_id in found.histories:
        _verify_selection(exchange, found)
    elif not exchange.is_judge_asked_for:
        _expect_unknown(exchange, found.id_refusals, ("lookup.unknown", "response.identity"))


def by_spec(requests: Iterable[Request], rank: Rank = Rank.FULL) -> Iterator[Case]:
    """Cases that the spec alone decides."""
    return (Case(request, verify, rank) for request in requests)


def sharing(request: Request, without_own_part: Request) -> Case:
    """A quick case on a valid request that tries a later rule's point too, to save a request."""

    def verify_own_part(exchange: Exchange, found: Discovery) -> None:
        try:
            verify(exchange, found)
        except Violation as violation:
            violation.unless = without_own_part if exchange.refused else None
            raise

    return Case(request, verify_own_part, Rank.QUICK)


def expect_refusal(exchange: Exchange, found: Discovery) -> None:
    if not exchange.refused:
        raise Violation(exchange, "a 4xx, with no judge in its body")


def expect_same(exchange: Exchange, reference: Exchange) -> None:
    """Both have one status and, in every documented field but `code_url`, the same content."""
    if exchange.agrees_with(reference):
        return
    actual, causes = str(exchange), WRONG_SELECTION
    if exchange.status == reference.status:
        ours, theirs = exchange.facts, reference.facts
        places = sorted(place for place in {*ours, *theirs} if ours.get(place) != theirs.get(place))
        actual += f"; it differs in {', '.join(places[:5])}"
        if exchange.version in (reference.version, None) or reference.version is None:
            causes += invalidity(exchange) + invalidity(reference)
    expected = f"the same as for the body {reference.request.content}: {reference}"
    raise Violation(exchange, expected, actual, against=reference, causes=causes)


def invalidity(exchange: Exchange) -> tuple[str, ...]:
    """The rules that this answer's document breaks."""
    return tuple(name for name in INVALID_RESPONSE if name in exchange.findings)


def _verify_malformed_id(exchange: Exchange, found: Discovery) -> None:
    request = exchange.request
    if not exchange.refused:
        expected = "a 4xx, as the id does not match the pattern"
        raise Violation(exchange, expected, causes=("lookup.unknown", "uuid"))
    # A router or a proxy may turn away any id that has this one's odd characters.
    odd = "".join(c for c in request.judge_id if not (c.isascii() and c.isalnum()) and c != "-")
    control = evolve(request, judge_id=f"not-a-uuid{odd}") if odd else None
    if not request.errors:
        _expect_malformed(exchange, found.id_refusals, ("uuid",), control)


def _verify_invalid_input(exchange: Exchange, found: Discovery) -> None:
    request, refusals = exchange.request, found.version_refusals
    unchecked = refusals is not None and not 400 <= refusals.malformed_status < 500
    if not exchange.refused:
        expected = f"a 4xx, as the request is invalid: {request.errors[0]}"
        raise Violation(exchange, expected, causes=("body",) if unchecked else ())
    # Were another field let through, the answer would be 200. A version could just go unfound.
    if request.judge_id in found.histories and all(e.startswith("version") for e in request.errors):
        _expect_malformed(exchange, refusals, ("lookup.found",))


def _verify_selection(exchange: Exchange, found: Discovery) -> None:
    history = found.histories[exchange.request.judge_id]
    version: Any = exchange.request.body.get("version", VERSION.get("default", "latest"))
    if isinstance(version, dict):
        numbers = version["major"], version["minor"]
        if exchange.refused and float in map(type, numbers):
            return  # Whether 2.0 is an integer has a rule of its own.
        reference = history.versions.get(numbers)
        if reference is None and exchange.version == numbers:
            return
    else:
        reference = {"latest": history.latest, "production": history.production}.get(version)
        if reference is None and exchange.status == 200:
            return  # The spec has gained a name, and no rule knows which version it selects.
    if reference is None:
        causes = (*WRONG_SELECTION, *(invalidity(exchange) if exchange.version is None else ()))
        _expect_unknown(exchange, found.version_refusals, causes)
    elif not exchange.request.has_new_inputs:
        expect_same(exchange, reference)
    elif exchange.version != reference.version and exchange.status != 404:
        expected = f"{reference}, as the request is valid"
        raise Violation(exchange, expected, against=reference, causes=WRONG_SELECTION)


def _expect_malformed(
    exchange: Exchange,
    refusals: Refusals | None,
    causes: tuple[str, ...],
    control: Request | None = None,
) -> None:
    if refusals and refusals.ambiguity:
        raise Inconclusive(refusals.ambiguity)
    if refusals and exchange.status == refusals.unknown.status:
        expected = f"HTTP {refusals.malformed_status}, as for any malformed {refusals.subject}"
        actual = f"{exchange}, as for a well-formed one that is unknown"
        raise Violation(exchange, expected, actual, causes=causes, unless=control)


def _expect_unknown(exchange: Exchange, refusals: Refusals | None, causes: tuple[str, ...]) -> None:
    if not exchange.refused:
        raise Violation(
            exchange, "just what was asked for, or a 4xx if it is not there", causes=causes
        )
    if refusals and refusals.ambiguity:
        raise Inconclusive(refusals.ambiguity)
    if refusals and exchange.status != refusals.unknown.status:
        expected = f"{refusals.unknown}, as for any well-formed but unknown {refusals.subject}"
        raise Violation(exchange, expected, causes=causes)
