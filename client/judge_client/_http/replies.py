"""Turns a reply into a model, or into the error that it stands for."""

from collections.abc import Sequence
from typing import Any

from .. import _api, _inputs, _json
from .._errors import BY_STATUS, InvalidResponseError, StatusError, printable, why_not_a_refusal
from .._lookup import Lookup
from .._redaction import redact
from ..models import DecodeError, LookupResponse
from . import error_bodies
from .attempt import Reply
from .retries import retry_after
from .tls import asks_for_certificate

_MAX_TEXT = 300
_MAX_TEXT_TO_MASK = 4096


def lookup_response(reply: Reply, lookup: Lookup, strict: bool) -> LookupResponse:
    """Decode a 200. Raises `InvalidResponseError` unless it holds the judge that was asked for."""
    document = None
    try:
        document = _document(reply)
        response = _api.parse_response(document, strict=strict)
        failure = lookup.wrong_answer(document["judge"])
        if failure is None:
            return response
    except DecodeError as error:
        problem = "; ".join([str(error), *getattr(error, "__notes__", ())])
        failure = InvalidResponseError(printable(f"invalid response: {problem}"), error.path)
    except ValueError as error:
        failure = InvalidResponseError(f"invalid response: {error}")
    except RecursionError:
        failure = InvalidResponseError("invalid response: it is nested too deeply for the models")
    failure.body = document
    raise failure  # Outside the handlers, whose errors hold the body and its secrets.


def status_error(reply: Reply, secrets: Sequence[str], base_url: str) -> StatusError:
    """Return the error for a reply. `secrets` are what we sent and the server may echo."""
    try:
        body = _document(reply)
        reason = error_bodies.reason_in(body)
    except ValueError:
        body = None
        reason = error_bodies.Reason(message=_plain_text(reply))
    error = BY_STATUS.get(reply.status, StatusError)(
        reply.status,
        safe_text(reason.code, secrets),
        safe_text(reason.message, secrets),
        safe_text(reason.hint, secrets),
        retry_after(reply.headers),
    )
    error.body = body
    notes = [safe_text(reason.details, secrets), why_not_a_refusal(error)]
    if asks_for_certificate(reply.status, reply.body):
        notes = ["a gateway wants a client certificate; give --cert, or in code, verify="]
    if reply.proxy:
        notes.insert(0, f"this may be from the proxy {reply.proxy}; see HTTP_PROXY and NO_PROXY")
    if reply.status in (404, 405) and _inputs.has_doubled_prefix(base_url):
        notes.append("the base URL ends in /v1, which the client adds")
    error._notes = [note for note in notes if note]
    return error


def _document(reply: Reply) -> Any:
    if reply.cut_short:
        raise ValueError(reply.cut_short)
    return _json.parse(reply.body)


def _plain_text(reply: Reply) -> str | None:
    """Return a body that is one short sentence. A gateway's page of HTML gives no reason."""
    if len(reply.body) > _MAX_TEXT:
        return None
    text = " ".join(reply.body.decode(errors="replace").split())
    return None if text.startswith(("<", "{", "[")) else text


def safe_text(text: str | None, secrets: Sequence[str]) -> str | None:
    """Make other people's text short, printable and free of secrets."""
    if not text:
        return None
    # Secrets go before the text is cut, or the start of one could be left at its end.
    text = redact(text, secrets)
    text = _api.with_urls_masked(text[:_MAX_TEXT_TO_MASK])
    return printable(text[:_MAX_TEXT])
