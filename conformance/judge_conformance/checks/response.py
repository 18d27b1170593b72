"""Rules for every response that any request brought. They ask nothing themselves."""

import json
from collections.abc import Iterator

from judge_api.models import DecodeError, LookupResponse

from .._contract.document import mismatches, unknown_fields
from .._contract.operation import RESPONSE, definition_of, error_schema, is_judge_id
from .._engine.exchange import Response
from .._engine.request import Request
from .._engine.rules import response_rule

_INVALID = ("response.tags", "response.schema")


@response_rule(
    "response.status",
    "documented",
    "Every request gets a whole answer: 200 or a 4xx.",
    statuses=range(1000),
)
def status(response: Response, request: Request) -> Iterator[str]:
    if response.is_retryable:
        yield f"{response}, each time, while other requests worked"
    elif response.status != 200 and not 400 <= response.status < 500:
        yield str(response)


@response_rule("response.content-type", "documented", "A 200 is sent as `application/json`.")
def content_type(response: Response, request: Request) -> Iterator[str]:
    return _wrong_media_type(response)


def _wrong_media_type(response: Response) -> Iterator[str]:
    header = response.headers.get("content-type", "(absent)")
    kind, *parameters = header.lower().replace(" ", "").split(";")
    charsets = {p.partition("=")[2].strip('"') for p in parameters if p.startswith("charset=")}
    if kind != "application/json" or not charsets <= {"utf-8", "utf8"}:
        yield f"Content-Type: {header}"


@response_rule(
    "response.json", "documented", "A 200 is strict JSON: UTF-8, no BOM, NaN or repeated key."
)
def strict_json(response: Response, request: Request) -> Iterator[str]:
    yield from response.parsed.errors
    if json.detect_encoding(response.data) != "utf-8":
        yield "it has a BOM, or is not UTF-8"


@response_rule(
    "response.tags", "documented", "Each judge, condition and action has the tag of its variant."
)
def tags(response: Response, request: Request) -> Iterator[str]:
    return (mismatch.text for mismatch in response.mismatches if mismatch.about_tag)


@response_rule(
    "response.schema", "documented", "A 200 has every field, type and bound of the spec."
)
def schema(response: Response, request: Request) -> Iterator[str]:
    return (mismatch.text for mismatch in response.mismatches if not mismatch.about_tag)


@response_rule("response.identity", "documented", "A 200 holds the judge whose id was in the path.")
def identity(response: Response, request: Request) -> Iterator[str]:
    served = response.judge.get("id")
    if not is_judge_id(request.judge_id) or not isinstance(served, str):
        return  # Other rules report these.
    if served.lower() != request.judge_id.lower():
        yield "judge.id is another"


@response_rule(
    "response.models",
    "documented",
    "A 200 goes through the generated models and comes back equal.",
    causes=("response.json", *_INVALID),
)
def models(response: Response, request: Request) -> Iterator[str]:
    document = response.parsed.value
    try:
        if LookupResponse.from_dict(document).to_dict() != document:
            yield "it has changed"
    except DecodeError as error:
        yield str(error)


@response_rule(
    "response.extra-fields",
    "assumed",
    "A 200 has no field that the spec lacks.",
    causes=("response.tags",),
)
def extra_fields(response: Response, request: Request) -> Iterator[str]:
    return unknown_fields(RESPONSE, response.parsed.value)


@response_rule(
    "response.plausible", "assumed", "Sampling is 0 to 100; a Condition judge has two categories."
)
def plausible(response: Response, request: Request) -> Iterator[str]:
    judge = response.judge
    if response.mismatches:
        return
    rate = judge.get("online_sampling_rate")
    if isinstance(rate, int | float) and not 0 <= rate <= 100:
        yield "online_sampling_rate is not a percentage"
    shape = judge.get("score_type"), len(judge.get("outputs") or ())
    if "expression" in definition_of(judge).fields and shape != ("categorical", 2):
        yield "a Condition judge is not categorical with two outputs"


@response_rule(
    "response.error-body",
    "assumed",
    "A 4xx is strict JSON of the spec's schema for its status.",
    statuses=range(400, 500),
)
def error_body(response: Response, request: Request) -> Iterator[str]:
    if expected := error_schema(response.status):
        texts = [*_wrong_media_type(response)] or response.parsed.errors
        texts = texts or [each.text for each in mismatches(expected, response.parsed.value)]
        yield from (f"HTTP {response.status}: {text}" for text in texts)
