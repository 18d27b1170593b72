"""Rules on the form of every response that any request brought. They ask nothing themselves."""

import json
import re
from collections.abc import Iterator
from functools import partial

from attrs import evolve

from judge_api.models import DecodeError, LookupResponse
from judge_api.recognition import SECRET_NAME

from .._contract import corrections
from .._contract.corrections import Correction
from .._contract.document import Mismatch, mismatches, unknown_names, walk_objects
from .._contract.json_values import REPEATED_KEY, format_path, generic_path, steps_of
from .._contract.operation import (
    error_media_types,
    error_schema,
    is_assumed,
    is_judge_id,
    response_headers,
    response_key,
    usual_error_schema,
)
from .._engine.exchange import Exchange, Response
from .._engine.findings import Finding, Premise
from .._engine.request import Request
from .._engine.rules import response_rule
from .._engine.settings import Target

_THE_REQUEST = ""  # The engine puts the request's shape here.
_THE_BODY = "the body"
_THE_JUDGE = "judge"
_WHOLE_DOCUMENT = ""

_document_rule = partial(response_rule, can_judge=Exchange.has_fields)


@response_rule("response.status", statuses=range(1000), shows=[Premise.ANSWERED])
def status(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """Every request gets a whole answer: 200, or a 4xx that refuses it."""
    if response.is_retryable:
        kind, text = str(response), f"{response}, each time, while other requests worked"
    elif response.broke_own_schema:
        kind = 'HTTP 422 with "on": "response"'
        text = f"{kind}: {_version_asked_for(request)} breaks the server's own response schema"
    elif response.status != 200 and not 400 <= response.status < 500:
        kind = text = str(response)
    else:
        return
    yield Finding(_THE_REQUEST, kind, text, spoils_lookup=True)


def _version_asked_for(request: Request) -> str:
    version = request.body.get("version", "latest") if isinstance(request.body, dict) else None
    if isinstance(version, dict):
        version = f"{version.get('major')}.{version.get('minor')}"
    return f"version {version} of judge {request.judge_id}"


@response_rule("response.encoding", statuses=range(200, 500), shows=[Premise.VALID_DOCUMENT])
def encoding(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """Asked for gzip, the server sends a body that is plain, or compressed once as it says."""
    if error := response.encoding_error:
        yield _in_the_body(response, error, error)


def _in_the_body(response: Response, kind: str, text: str) -> Finding:
    """Return a finding that keeps a client from reading the body at all."""
    return Finding(
        _THE_BODY,
        kind,
        text,
        spoils_lookup=response.status == 200,
        invalid_path=None if response.parsed.readable else _WHOLE_DOCUMENT,
    )


@response_rule("response.content-type")
def content_type(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 is sent as `application/json`."""
    if not _is_sent_as_json(response):
        header = response.headers.get("content-type", "(absent)")
        yield Finding("Content-Type", header, f"Content-Type: {header}")


def _media_type(response: Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


def _is_sent_as_json(response: Response) -> bool:
    for parameter in response.headers.get("content-type", "").lower().split(";")[1:]:
        name, _, value = parameter.partition("=")
        if name.strip() == "charset" and value.strip(' "') not in ("utf-8", "utf8"):
            return False
    return _media_type(response) == "application/json"


@response_rule("response.headers", statuses=range(200, 600))
def headers(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """Each header that the spec declares for a status fits its schema, and is there if required."""
    status = response.status
    for header in response_headers(status):
        text = response.headers.get(header.name.lower())
        if text is None:
            kind = "missing" if header.required else ""
        else:
            kind = "" if header.allows_text(text) else "it breaks its schema"
        if kind:
            place = f"HTTP {status}: the header {header.name}"
            yield Finding(place, kind, f"{place}: {kind}", assumed=is_assumed(status))


@response_rule("response.json", shows=[Premise.VALID_DOCUMENT])
def strict_json(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 is strict JSON: UTF-8, with no BOM or NaN. That no key is repeated is assumed."""
    if response.encoding_error and not response.parsed.readable:
        return  # That is the fault of the compression.
    errors = list(response.parsed.errors)
    if json.detect_encoding(response.data) != "utf-8":
        errors.append("it has a BOM, or is not UTF-8")
    for error in errors:
        kind, _, _position = error.partition(":")
        # JSON only discourages a repeated key. But parsers differ in which value they keep, so two
        # consumers would read two different judges.
        is_repeat = error == REPEATED_KEY
        yield evolve(_in_the_body(response, kind, error), assumed=is_repeat, harmful=is_repeat)


@_document_rule("response.tags", shows=[Premise.RIGHT_TAGS])
def tags(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """Each judge, condition and action has the tag of its variant."""
    objects = {node.steps: node for node in response.objects}
    for mismatch in response.mismatches:
        if mismatch.about_tag:
            # With a wrong tag, nothing else in the same object can be judged.
            holder = generic_path(mismatch.steps[:-1])
            finding = _finding(mismatch, objects)
            yield evolve(finding, invalid_path=holder, spoils_lookup=holder == _THE_JUDGE)


@_document_rule("response.schema", shows=[Premise.VALID_DOCUMENT])
def schema(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 has every field, type and bound of the spec."""
    objects = {node.steps: node for node in response.objects}
    for mismatch in response.mismatches:
        if not mismatch.about_tag:
            finding = _finding(mismatch, objects)
            has_no_judge = finding.invalid_path in (_WHOLE_DOCUMENT, _THE_JUDGE)
            yield evolve(finding, spoils_lookup=has_no_judge)


def _finding(mismatch: Mismatch, objects: corrections.Objects) -> Finding:
    place = generic_path(mismatch.steps)
    return Finding(
        place,
        # Not the message, which lists the spec's values and so changes with the spec.
        kind=f"{mismatch.seen} breaks `{mismatch.keyword}`",
        text=mismatch.text,
        steps=mismatch.steps,
        invalid_path=place if mismatch.steps else _WHOLE_DOCUMENT,
        correction=corrections.for_mismatch(mismatch, objects),
    )


def _has_id(exchange: Exchange) -> bool:
    return bool(exchange.judge and exchange.judge.id)


@response_rule("response.identity", shows=[Premise.RIGHT_JUDGE], can_judge=_has_id)
def identity(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 holds the judge whose id was in the path."""
    served = response.judge.get("id")
    if not is_judge_id(request.judge_id) or not isinstance(served, str):
        return  # Other rules report these.
    if served.lower() != request.judge_id.lower():
        yield Finding("judge.id", "another judge's", "judge.id is another", spoils_lookup=True)


@_document_rule("response.models", explained_by=[Premise.VALID_DOCUMENT, Premise.RIGHT_TAGS])
def models(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 goes through the generated models and comes back equal."""
    document = response.parsed.value
    # Strict decoding ends at the first broken field, which may be one that has been accepted.
    for strict in True, False:
        try:
            if LookupResponse.from_dict(document, strict=strict).to_dict() != document:
                yield Finding(_THE_BODY, "it has changed", "it has changed")
            return
        except DecodeError as error:
            steps = steps_of(error.path)
            yield Finding(generic_path(steps), error.args[0], str(error), steps=steps)


@_document_rule("response.extra-fields", "assumed", explained_by=[Premise.RIGHT_TAGS])
def extra_fields(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 has no field that the spec lacks."""
    for node in response.objects:
        for name in unknown_names(node):
            steps = (*node.steps, name)
            # Such a field may be null today, and a secret tomorrow.
            is_suspect = re.search(SECRET_NAME, name)
            correction = None if is_suspect else corrections.for_unknown_field(node, name)
            finding = Finding.at(steps, "not in the spec")
            yield evolve(finding, text=format_path(steps), correction=correction)


@response_rule("response.error-body", "assumed", statuses=range(400, 500))
def error_body(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 4xx is strict JSON of the spec's schema for its status. That schema is our assumption."""
    code = response.status
    is_listed = response_key(code) is not None
    expected = error_schema(code) if is_listed else usual_error_schema()
    if expected is None or response.broke_own_schema:
        return
    if response.encoding_error and not response.parsed.readable:
        return
    if not _is_sent_as_json(response):
        if _media_type(response) not in set(error_media_types(code)) - {"application/json"}:
            yield _wrong_error_type(response)
        return
    for error in response.parsed.errors:
        yield Finding(f"HTTP {code}", error.partition(":")[0], f"HTTP {code}: {error}")
    if response.parsed.errors:
        return
    body = response.parsed.value
    objects = {node.steps: node for node in walk_objects(expected, body)}
    for mismatch in mismatches(expected, body):
        finding = _finding(mismatch, objects)
        place = f"HTTP {code}: {finding.place}"
        yield evolve(finding, place=place, text=f"HTTP {code}: {finding.text}", invalid_path=None)


def _wrong_error_type(response: Response) -> Finding:
    header = response.headers.get("content-type", "(absent)")
    place = f"HTTP {response.status}"
    correction = None
    if _media_type(response) not in ("", "application/json"):
        where = f"the response {response.status}"
        correction = Correction(where, "also list {seen} under `content`", _media_type(response))
    kind = f"Content-Type: {header}"
    return Finding(place, kind, f"{place}: {kind}", correction=correction)
