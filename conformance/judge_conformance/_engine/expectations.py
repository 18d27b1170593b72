"""What any request should get, by the spec and by what discovery found. All are pure functions."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from attrs import evolve

from .._contract.json_values import generic_path_of
from .._contract.operation import VERSION, is_judge_id, refusal_statuses
from .discovery import Discovery, Refusals
from .exchange import Exchange
from .findings import MANY_FIELDS_DIFFER, TAKEN_AS_VALID, WRONG_VERSION, Finding, Premise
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


def verify(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    """Check that a request with good credentials is rightly served, or rightly refused."""
    request = exchange.request
    if not is_judge_id(request.judge_id):
        yield from _verify_malformed_id(exchange, discovery)
    elif request.errors:
        yield from _verify_invalid_input(exchange, discovery)
    elif request.judge_id in discovery.histories:
        yield from _verify_selection(exchange, discovery)
    elif not exchange.is_judge_asked_for:
        premises = Premise.UNKNOWN_JUDGE_REFUSED, Premise.RIGHT_JUDGE
        yield from _expect_unknown(exchange, discovery.id_refusals, premises)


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

    def verify_own_part(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
        for violation in verify(exchange, discovery):
            violation.unless = without_own_part if exchange.refused else None
            yield violation

    return Case(request, verify_own_part, Rank.QUICK, plainer=plainer)


def expect_refusal(exchange: Exchange, discovery: Discovery) -> None:
    if not exchange.refused:
        raise Violation(exchange, "a 4xx, with no judge in its body")


def expect_same(answer: Exchange, reference: Exchange, discovery: Discovery) -> Iterator[Violation]:
    """Check that two answers have one status, and agree in each documented field but `code_url`."""
    if answer.agrees_with(reference):
        return
    violation = partial(Violation, answer, against=reference, explained_by=WRONG_SELECTION)
    wrong_version = partial(violation, kind=WRONG_VERSION, instead=discovery.what_came(answer))
    expected = f"the same as for the body {reference.request.content}: {reference}"
    if answer.status != reference.status:
        yield wrong_version(expected) if _missed_its_number(answer) else violation(expected)
        return

    paths = answer.differences_from(reference)
    actual = f"{answer}; it differs in {shown(paths)}"
    has_versions = answer.version and reference.version
    if has_versions and answer.version != reference.version:
        yield wrong_version(expected, actual)
        return
    if has_versions:
        expected = "one answer for one version, however it is asked for"
        actual = f"{both_answers(reference, answer)}; they differ in {shown(paths)}"

    for count, path in enumerate(sorted(set(map(generic_path_of, paths))), start=1):
        causes = answer.invalid_at(path) + reference.invalid_at(path)
        if causes and has_versions:
            continue  # It is a broken field, which a response rule reports.
        difference = partial(violation, expected, actual, caused_by=causes)
        if path == "judge.is_latest":
            flag = json.dumps(answer.flag("is_latest"))
            yield difference(kind=f"is_latest={flag}", is_general=True)
        elif count <= _PATHS_SHOWN:
            yield difference(kind=f"it differs in {path}")
        else:
            yield difference(kind=MANY_FIELDS_DIFFER)


def _missed_its_number(answer: Exchange) -> bool:
    """Return whether a lookup by number was served, or was told that there is no such version.

    If that is wrong, then which of the two happens depends only on the versions that exist.
    """
    is_by_number = isinstance(_version_in(answer.request), dict)
    return is_by_number and answer.status in (200, *refusal_statuses("unknown version"))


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


def _verify_malformed_id(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    request = exchange.request
    if not exchange.refused:
        expected = "a 4xx, as the id does not match the pattern"
        premises = Premise.UNKNOWN_JUDGE_REFUSED, Premise.IDS_VALIDATED
        yield Violation(exchange, expected, explained_by=premises)
    elif not request.errors:  # Otherwise either fault may have decided the status.
        # A router or a proxy may turn away any id that has this one's odd characters.
        odd = "".join(filter(_is_odd_in_a_path, request.judge_id))
        control = evolve(request, judge_id=f"not-a-uuid{odd}") if odd else None
        refusals = discovery.id_refusals
        yield from _expect_malformed(exchange, refusals, Premise.IDS_VALIDATED, unless=control)


def _is_odd_in_a_path(char: str) -> bool:
    return char != "-" and not (char.isascii() and char.isalnum())


def _verify_invalid_input(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    request = exchange.request
    refusals = discovery.version_refusals
    if not exchange.refused:
        checks_nothing = refusals is not None and not 400 <= refusals.malformed_status < 500
        premises = [Premise.BODIES_VALIDATED] if checks_nothing else []
        expected = f"a 4xx, as the request is invalid: {request.errors[0]}"
        kind = TAKEN_AS_VALID if exchange.status == 200 else ""
        yield Violation(exchange, expected, kind=kind, explained_by=premises)
        return
    # Were another field let through, the answer would be 200. A version could just go unfound.
    is_about_version = all(error.startswith("version") for error in request.errors)
    if is_about_version and request.judge_id in discovery.histories:
        yield from _expect_malformed(exchange, refusals, Premise.JUDGE_SERVED, kind=TAKEN_AS_VALID)


def known_answer(request: Request, discovery: Discovery) -> Exchange | None:
    """Return discovery's answer for the judge and version of a valid request, if it has one."""
    history = discovery.histories[request.judge_id]
    version = _version_in(request)
    if isinstance(version, dict):
        return history.versions.get((version["major"], version["minor"]))
    return {"latest": history.latest, "production": history.production}.get(version)


def _version_in(request: Request) -> Any:
    return request.body.get("version", VERSION.get("default", "latest"))


def _verify_selection(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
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
        yield from _expect_unknown(exchange, discovery.version_refusals, WRONG_SELECTION)
    elif not exchange.request.has_new_inputs:
        yield from expect_same(exchange, reference, discovery)
    else:
        yield from _expect_same_version(exchange, reference)


def _expect_same_version(exchange: Exchange, reference: Exchange) -> Iterator[Violation]:
    """An input that the spec has gained may rightly change the content, or narrow the search."""
    is_filtered_out = exchange.status in refusal_statuses("unknown judge")
    if exchange.version != reference.version and not is_filtered_out:
        expected = f"{reference}, as the request is valid"
        yield Violation(exchange, expected, against=reference, explained_by=WRONG_SELECTION)


def _expect_malformed(
    exchange: Exchange, refusals: Refusals | None, premise: Premise, **details: Any
) -> Iterator[Violation]:
    """Check that a refusal is the server's answer to a malformed value.

    `details` are for the violation.
    """
    if refusals is None:
        return
    if refusals.ambiguity:
        raise Inconclusive(refusals.ambiguity)
    if exchange.status == refusals.unknown.status:
        expected = f"HTTP {refusals.malformed_status}, as for any malformed {refusals.subject}"
        actual = f"{exchange}, as for a well-formed one that is unknown"
        yield Violation(exchange, expected, actual, explained_by=[premise], **details)


def _expect_unknown(
    exchange: Exchange, refusals: Refusals | None, premises: tuple[Premise, ...]
) -> Iterator[Violation]:
    """Check that the answer is the server's refusal of a well-formed value that is unknown."""
    kind = WRONG_VERSION if _missed_its_number(exchange) else ""
    violation = partial(Violation, exchange, kind=kind, explained_by=premises)
    if not exchange.refused:
        expected = "just what was asked for, or a 4xx if it is not there"
        yield violation(expected, caused_by=why_no_version(exchange))
        return
    if refusals is None:
        return
    if refusals.ambiguity:
        raise Inconclusive(refusals.ambiguity)
    if exchange.status != refusals.unknown.status:
        expected = f"{refusals.unknown}, as for any well-formed but unknown {refusals.subject}"
        yield violation(expected)
