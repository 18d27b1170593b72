"""Rules for every response that any other check received. These send nothing themselves."""

import json
from collections.abc import Callable, Iterable

import pytest

from judge_api.models import DecodeError, LookupResponse

from .. import _spec
from .._document import problems
from ._exchange import Answer
from ._oracle import same_id
from ._rules import Violation, rule
from ._survey import Survey

_SHOWN = 5


def _every(answers: list[Answer], expected: str, faults: Callable[[Answer], Iterable[str]]) -> None:
    """Report the shortest request that shows a fault, and the first few faults of all."""
    found: dict[str, Answer] = {}
    for answer in sorted(answers, key=lambda answer: len(answer.call.content)):
        for fault in faults(answer):
            found.setdefault(fault, answer)
    if found:
        more = f"; and {len(found) - _SHOWN} more" if len(found) > _SHOWN else ""
        raise Violation(
            next(iter(found.values())), expected, "; ".join(list(found)[:_SHOWN]) + more
        )


def _served(survey: Survey) -> list[Answer]:
    answers = [answer for answer in survey.target.answers if answer.status == 200]
    return answers or pytest.skip("no lookup was answered with 200")


def _media_type(answer: Answer) -> list[str]:
    kind, *parameters = answer.headers.get("content-type", "").lower().replace(" ", "").split(";")
    charsets = {p.partition("=")[2].strip('"') for p in parameters if p.startswith("charset=")}
    if kind == "application/json" and charsets <= {"utf-8", "utf8"}:
        return []
    return [f"Content-Type: {answer.headers.get('content-type', '(absent)')}"]


@rule("response.status", "documented", "Every request gets a whole answer: 200 or a 4xx.")
def check_status(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        return [] if answer.status == 200 or 400 <= answer.status < 500 else [str(answer)]

    _every(survey.target.answers, "HTTP 200 or a 4xx", faults)


@rule("response.content-type", "documented", "A 200 is sent as `application/json`.")
def check_content_type(survey: Survey) -> None:
    _every(_served(survey), "Content-Type: application/json", _media_type)


@rule("response.json", "documented", "A 200 is strict JSON: UTF-8, no BOM, NaN or repeated key.")
def check_json(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        plain = json.detect_encoding(answer.data) == "utf-8"
        return answer.document.flaws + ([] if plain else ["it has a BOM, or is not UTF-8"])

    _every(_served(survey), "strict JSON", faults)


@rule("response.schema", "documented", "A 200 has every field, type and bound of the spec.")
def check_schema(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        found = [problem.text for problem in answer.document.problems if not problem.about_tag]
        return found if answer.document.readable else ["it cannot be read"]

    _every(_served(survey), "a LookupResponse", faults)


@rule("response.tags", "documented", "Each judge, condition and action has the tag of its variant.")
def check_tags(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        return [problem.text for problem in answer.document.problems if problem.about_tag]

    _every(_served(survey), "a tag that selects its variant", faults)


@rule("response.identity", "documented", "A 200 holds the judge whose id was in the path.")
def check_identity(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        return ["judge.id is another"] if "id" in answer.judge and not same_id(answer) else []

    _every(_served(survey), "the judge that was asked for", faults)


@rule(
    "response.models", "documented", "A 200 goes through the generated models and comes back equal."
)
def check_models(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        value = answer.document.value
        try:
            return [] if LookupResponse.from_dict(value).to_dict() == value else ["it has changed"]
        except DecodeError as error:
            return [str(error)]

    _every(_served(survey), "to_dict() equal to the response", faults)


@rule("response.extra-fields", "assumed", "A 200 has no field that the spec lacks.")
def check_no_extra_fields(survey: Survey) -> None:
    _every(_served(survey), "only documented fields", lambda answer: answer.document.undocumented)


@rule(
    "response.plausible", "assumed", "Sampling is 0 to 100; a Condition judge has two categories."
)
def check_plausible(survey: Survey) -> None:
    def faults(answer: Answer) -> Iterable[str]:
        judge = answer.judge
        if answer.document.problems or not judge:
            return
        if not 0 <= judge["online_sampling_rate"] <= 100:
            yield "online_sampling_rate is not a percentage"
        shape = judge["score_type"], len(judge["outputs"])
        if judge["judge_type"] == "deterministic" and shape != ("categorical", 2):
            yield "a Condition judge is not categorical with two outputs"

    _every(_served(survey), "what the vendor's guides describe", faults)


@rule("response.error-body", "assumed", "A 4xx is strict JSON of the spec's `ErrorResponse`.")
def check_error_body(survey: Survey) -> None:
    def faults(answer: Answer) -> list[str]:
        found = _media_type(answer) or answer.document.flaws
        return found or [problem.text for problem in problems(_spec.ERROR, answer.document.value)]

    refusals = [answer for answer in survey.target.answers if 400 <= answer.status < 500]
    _every(refusals or pytest.skip("no request was refused"), "an ErrorResponse", faults)
