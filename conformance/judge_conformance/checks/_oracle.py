"""Decides what any call should get, from the spec and the survey, and holds the target to it."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve
from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis.errors import Flaky
from hypothesis.strategies import SearchStrategy, characters

from .. import _spec
from .._document import Document, problems, spelled
from .._errors import CannotRun
from ._exchange import Answer, Call
from ._rules import Violation, expect
from ._survey import MALFORMED_IDS, Baseline, Survey

SHRINK_REQUESTS = 40
# Not the default alphabet, whose codec table takes hypothesis seconds to build on each run.
LETTERS = characters(exclude_categories=["Cs"])
FIELDS = _spec.resolve(_spec.REQUEST)["properties"]


def hold(survey: Survey, call: Call) -> None:
    """Send a call that has good credentials, and check that it is rightly served or refused."""
    answer = survey.target.ask(call)
    request = Document(call.content.encode())
    faults = request.flaws or [problem.text for problem in problems(_spec.REQUEST, request.value)]
    known = call.judge_id in survey.target.judge_ids
    if not _spec.is_judge_id(call.judge_id):
        expect(answer.refused, answer, "a 4xx, as the id does not match the pattern")
        if not faults and _reaches_validation(survey, answer):
            _is_malformed(survey, answer, survey.id_baseline)
    elif faults:
        expect(answer.refused, answer, f"a 4xx, as the body is invalid: {faults[0]}")
        # Were another field let through, the answer would be 200. A version could just go unfound.
        if known and all(fault.startswith("version") for fault in faults):
            _is_malformed(survey, answer, survey.version_baseline)
    else:
        version = request.value.get("version", FIELDS["version"].get("default", "latest"))
        if answer.refused and isinstance(version, dict) and float in map(type, version.values()):
            return  # Whether 2.0 is an integer has a rule of its own.
        if known:
            _is_selected(survey, answer, version)
        elif not same_id(answer):
            _is_unknown(survey, answer, survey.id_baseline)


def hold_all(survey: Survey, judge_ids: Iterable[str], bodies: Iterable[Any]) -> None:
    bodies = list(bodies)
    for judge_id in judge_ids:
        for body in bodies:
            hold(survey, survey.call(judge_id, body))


def same_id(answer: Answer) -> bool:
    return (
        answer.status == 200 and str(answer.judge.get("id")).lower() == answer.call.judge_id.lower()
    )


def expect_same(answer: Answer, reference: Answer) -> None:
    """Both have the same status and, in every documented field but `code_url`, the same content."""
    expected = f"the same as for the body {reference.call.content}: {reference}"
    expect(answer.status == reference.status, answer, expected)
    ours, theirs = answer.document.facts, reference.document.facts
    if answer.status == 200 and ours != theirs:
        absent = object()
        places = [p for p in ours | theirs if ours.get(p, absent) != theirs.get(p, absent)]
        listed = ", ".join(sorted(map(spelled, places))[:5])
        raise Violation(answer, expected, f"{answer}; it differs in {listed}")


def _is_selected(survey: Survey, answer: Answer, version: Any) -> None:
    judge_id = answer.call.judge_id
    if not isinstance(version, dict):
        expect_same(answer, survey.ask(judge_id, {"version": version}))
        return
    numbers = version["major"], version["minor"]
    if reference := survey.versions(judge_id).get(numbers):
        expect_same(answer, reference)
    elif answer.version != numbers:
        _is_unknown(survey, answer, survey.version_baseline)


def _is_malformed(survey: Survey, answer: Answer, baseline: Baseline) -> None:
    if baseline.doubt:
        survey.undecided.append(baseline.doubt)
    else:
        expected = f"HTTP {baseline.malformed}, as for any malformed {baseline.subject}"
        actual = f"{answer}, as for a well-formed one that is unknown"
        expect(answer.status != baseline.unknown, answer, expected, actual)


def _is_unknown(survey: Survey, answer: Answer, baseline: Baseline) -> None:
    expect(answer.refused, answer, f"that very {baseline.subject}, or a 4xx if there is none")
    if baseline.doubt:
        survey.undecided.append(baseline.doubt)
    else:
        expected = f"HTTP {baseline.unknown}, as for any well-formed but unknown {baseline.subject}"
        expect(answer.status == baseline.unknown, answer, expected)


def _reaches_validation(survey: Survey, answer: Answer) -> bool:
    """False if a router or a proxy turns away any id that has this one's odd characters."""
    odd = "".join(c for c in answer.call.judge_id if not (c.isascii() and c.isalnum()) and c != "-")
    if not odd or answer.status != survey.id_baseline.unknown or survey.id_baseline.doubt:
        return True
    control = survey.target.ask(evolve(answer.call, judge_id=MALFORMED_IDS[0] + odd))
    return control.status != answer.status


class _Enough(BaseException):
    """Stops hypothesis, which would take an ordinary exception for one more failure."""


def forall(
    survey: Survey, calls: SearchStrategy[Call], check: Callable[[Survey, Call], None] = hold
) -> None:
    """Check a property with hypothesis. A failure is shrunk, at a bounded cost in requests."""
    failures: list[tuple[int, Call, Violation]] = []

    @seed(survey.seed)
    @settings(
        settings.get_profile("default"),
        max_examples=survey.examples,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(calls)
    def holds(call: Call) -> None:
        if failures and survey.target.sent > failures[0][0] + SHRINK_REQUESTS:
            raise _Enough
        try:
            check(survey, call)
        except Violation as violation:
            failures.append((survey.target.sent, call, violation))
            raise

    # A failure in hand stands, even if the budget runs out while it is being shrunk.
    try:
        holds()
    except (_Enough, Violation, CannotRun, Flaky):
        if not failures:
            raise
    if failures:
        raise _pruned(survey, check, *failures[-1][1:])


def _pruned(
    survey: Survey, check: Callable[[Survey, Call], None], call: Call, violation: Violation
) -> Violation:
    """Finish the shrinking by cutting whole fields, which takes hypothesis far more requests."""
    limit = survey.target.sent + SHRINK_REQUESTS
    candidates = _smaller(Document(call.content.encode()).value)
    with suppress(CannotRun):
        while survey.target.sent < limit and (body := next(candidates, None)) is not None:
            try:
                check(survey, evolve(call, content=json.dumps(body)))
            except Violation as smaller:
                violation, candidates = smaller, _smaller(body)
    return violation


def _smaller(body: Any) -> Iterator[dict[str, Any]]:
    for key, value in body.items() if isinstance(body, dict) else ():
        yield {other: body[other] for other in body if other != key}
        yield from ({**body, key: inner} for inner in _smaller(value))
        if value is not None and key not in FIELDS:
            yield {**body, key: None}
