"""What any request should get, by the spec and by what discovery found. All are pure functions."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from attrs import evolve

from .._contract.json_values import generic_path_of
from .._contract.operation import VERSION, is_judge_id, refusal_statuses
from .discovery import Discovery, Refusals
from .exchange import Exchange
from .findings import ANOTHER_VERSION, Finding, Premise
from .request import Request
from .rules import Case, Rank
from .violations import Inconclusive, Violation

WRONG_SELECTION = (
    Premise.JUDGE_SERVED,
    Premise.REPEATABLE,
    Premise.RIGHT_JUDGE,
    Premise.RIGHT_VERSION,
)
"""If one of these is false, any request may get another document than it should."""

_PATHS_SHOWN = 5


def verify(exchange: Exchange, discovery: Discovery) -> None:
    """Check that a request with good credentials is rightly served, or rightly refused."""
    request = exchange.request
    if not is_judge_id(request.judge_id):
        _verify_malformed_id(exchange, discovery)
    elif request.errors:
        _verify_invalid_input(exchange, discovery)
    elif request.judge_id in discovery.histories:
        _verify_selection(exchange, discovery)
    elif not exchange.is_judge_asked_for:
        premises = Premise.UNKNOWN_JUDGE_REFUSED, Premise.RIGHT_JUDGE
        _expect_unknown(exchange, discovery.id_refusals, premises)


def by_spec(requests: Iterable[Request], rank: Rank = Rank.FULL) -> Iterator[Case]:
    """Make cases that the spec alone decides."""
    for request in requests:
        yield Case(request, verify, rank)


def generated(requests: Iterable[Request], rank: Rank = Rank.FULL) -> Iterator[Case]:
    """Make cases of generated requests. A full run takes `examples` of them, a quick run one."""
    for request in dict.fromkeys(requests):
        yield Case(evolve(request, generated=True), verify, rank)


def sharing(request: Request, without_own_part: Request, *plainer: Request) -> Case:
    """Make a quick case of a valid request that also tries a later rule's point, to save one.

    If it is refused, `without_own_part` is sent to learn which rule is to blame. `plainer` is as
    for a `Case`.
    """

    def verify_own_part(exchange: Exchange, discovery: Discovery) -> None:
        try:
            verify(exchange, discovery)
        except Violation as violation:
            violation.unless = without_own_part if exchange.refused else None
            raise

    return Case(request, verify_own_part, Rank.QUICK, plainer=plainer)


def expect_refusal(exchange: Exchange, discovery: Discovery) -> None:
    if not exchange.refused:
        raise Violation(exchange, "a 4xx, with no judge in its body")


def expect_same(exchange: Exchange, reference: Exchange) -> None:
    """Check that two answers have one status, and agree in each documented field but `code_url`."""
    if exchange.agrees_with(reference):
        return
    violation = partial(Violation, exchange, against=reference, explained_by=WRONG_SELECTION)
    expected = f"the same as for the body {reference.request.content}: {reference}"
    if exchange.status != reference.status:
        raise violation(expected, kind=f"HTTP {exchange.status}")

    paths = exchange.differences_from(reference)
    actual = f"{exchange}; it differs in {shown(paths)}"
    if exchange.version and reference.version and exchange.version != reference.version:
        raise violation(expected, actual, kind=ANOTHER_VERSION)

    kind = f"it differs in {shown(sorted(set(map(generic_path_of, paths))))}"
    causes = _invalidity_behind(paths, exchange, reference)
    if not (exchange.version and reference.version):
        raise violation(expected, actual, kind=kind, caused_by=causes)
    if not causes:  # With causes, only broken fields differ, and a response rule reports those.
        actual = f"{both_answers(reference, exchange)}; they differ in {shown(paths)}"
        raise violation("one answer for one version, however it is asked for", actual, kind=kind)


def both_answers(*answers: Exchange) -> str:
    """Describe two answers that contradict each other, when either may be the wrong one."""
    in_order = sorted(answers, key=lambda answer: answer.number)
    return ", but ".join(f"the body {each.request.content} got {each}" for each in in_order)


def shown(paths: list[str]) -> str:
    return ", ".join(paths[:_PATHS_SHOWN])


def why_no_version(exchange: Exchange) -> tuple[Finding, ...]:
    """Return the findings that account for a 200 whose version cannot be read."""
    if exchange.version is not None:
        return ()
    return exchange.invalid_at("judge.judge_major_version", "judge.judge_minor_version")


def _invalidity_behind(paths: list[str], *answers: Exchange) -> tuple[Finding, ...]:
    """Return the findings that account for a difference at every one of the paths, if some do."""
    causes: list[Finding] = []
    for path in dict.fromkeys(map(generic_path_of, paths)):
        here = [finding for answer in answers for finding in answer.invalid_at(path)]
        if not here:
            return ()
        causes += here
    return tuple(causes)


def _verify_malformed_id(exchange: Exchange, discovery: Discovery) -> None:
    request = exchange.request
    if not exchange.refused:
        expected = "a 4xx, as the id does not match the pattern"
        premises = Premise.UNKNOWN_JUDGE_REFUSED, Premise.IDS_VALIDATED
        raise Violation(exchange, expected, explained_by=premises)
    if request.errors:
        return  # Either fault may have decided the status.
    # A router or a proxy may turn away any id that has this one's odd characters.
    odd = "".join(filter(_is_odd_in_a_path, request.judge_id))
    control = evolve(request, judge_id=f"not-a-uuid{odd}") if odd else None
    _expect_malformed(exchange, discovery.id_refusals, Premise.IDS_VALIDATED, control)


def _is_odd_in_a_path(char: str) -> bool:
    return char != "-" and not (char.isascii() and char.isalnum())


def _verify_invalid_input(exchange: Exchange, discovery: Discovery) -> None:
    request = exchange.request
    refusals = discovery.version_refusals
    if not exchange.refused:
        checks_nothing = refusals is not None and not 400 <= refusals.malformed_status < 500
        premises = [Premise.BODIES_VALIDATED] if checks_nothing else []
        expected = f"a 4xx, as the request is invalid: {request.errors[0]}"
        raise Violation(exchange, expected, explained_by=premises)
    # Were another field let through, the answer would be 200. A version could just go unfound.
    is_about_version = all(error.startswith("version") for error in request.errors)
    if is_about_version and request.judge_id in discovery.histories:
        _expect_malformed(exchange, refusals, Premise.JUDGE_SERVED)


def known_answer(request: Request, discovery: Discovery) -> Exchange | None:
    """Return discovery's answer for the judge and version of a valid request, if it has one."""
    history = discovery.histories[request.judge_id]
    version = _version_in(request)
    if isinstance(version, dict):
        return history.versions.get((version["major"], version["minor"]))
    return {"latest": history.latest, "production": history.production}.get(version)


def _version_in(request: Request) -> Any:
    return request.body.get("version", VERSION.get("default", "latest"))


def _verify_selection(exchange: Exchange, discovery: Discovery) -> None:
    reference = known_answer(exchange.request, discovery)
    version = _version_in(exchange.request)
    if isinstance(version, dict):
        numbers = version["major"], version["minor"]
        if exchange.refused and float in map(type, numbers):
            return  # Whether 2.0 is an integer has a rule of its own.
        if reference is None and exchange.version == numbers:
            return  # Discovery had not come across this version.
    elif reference is None and exchange.status == 200:
        return  # The spec has gained a name, and no rule knows which version it selects.

    if reference is None:
        _expect_unknown(exchange, discovery.version_refusals, WRONG_SELECTION)
    elif not exchange.request.has_new_inputs:
        expect_same(exchange, reference)
    else:
        _expect_same_version(exchange, reference)


def _expect_same_version(exchange: Exchange, reference: Exchange) -> None:
    """An input that the spec has gained may rightly change the content, or narrow the search."""
    is_filtered_out = exchange.status in refusal_statuses("unknown judge")
    if exchange.version != reference.version and not is_filtered_out:
        expected = f"{reference}, as the request is valid"
        raise Violation(exchange, expected, against=reference, explained_by=WRONG_SELECTION)


def _expect_malformed(
    exchange: Exchange, refusals: Refusals | None, premise: Premise, control: Request | None = None
) -> None:
    """Check that a refusal is the server's answer to a malformed value."""
    if refusals is None:
        return
    if refusals.ambiguity:
        raise Inconclusive(refusals.ambiguity)
    if exchange.status == refusals.unknown.status:
        expected = f"HTTP {refusals.malformed_status}, as for any malformed {refusals.subject}"
        actual = f"{exchange}, as for a well-formed one that is unknown"
        raise Violation(exchange, expected, actual, explained_by=[premise], unless=control)


def _expect_unknown(
    exchange: Exchange, refusals: Refusals | None, premises: tuple[Premise, ...]
) -> None:
    """Check that the answer is the server's refusal of a well-formed value that is unknown."""
    if not exchange.refused:
        expected = "just what was asked for, or a 4xx if it is not there"
        causes = why_no_version(exchange)
        raise Violation(exchange, expected, explained_by=premises, caused_by=causes)
    if refusals is None:
        return
    if refusals.ambiguity:
        raise Inconclusive(refusals.ambiguity)
    if exchange.status != refusals.unknown.status:
        expected = f"{refusals.unknown}, as for any well-formed but unknown {refusals.subject}"
        raise Violation(exchange, expected, explained_by=premises)
