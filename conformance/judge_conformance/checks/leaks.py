"""What a response gives away. A finding says where, and never what."""

import base64
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from .._contract.document import unknown_names
from .._contract.json_values import Steps, walk_json
from .._contract.secrets import SECRET_FIELDS
from .._engine.exchange import Response
from .._engine.findings import Finding, Premise
from .._engine.request import Request
from .._engine.rules import response_rule
from .._engine.settings import Target

_SHORTEST_KEY = 8  # A shorter one, as a test server may have, turns up by chance.
_MAX_TEXT = 2**16  # Of one value. What is looked for stands near the start.

_INTERNALS = {
    "a stack trace": re.compile(
        r"\bat [^\n]{0,200}\.(?:[cm]?[jt]sx?|java|kt|cs):(?:line )?\d+"  # JavaScript, Java, C#
        r"|Traceback \(most recent call last\)|File \"[^\"\n]{1,200}\", line \d+"  # Python
        r"|\.(?:go|rb|rs):\d+"
    ),
    "a URL with a password": re.compile(r"://[^\s/:@]{0,200}:(?!\*+@)[^\s/@]{1,200}@"),
    "an SQL statement": re.compile(
        r"\bSELECT\b[^\n]{1,500}?\bFROM\b|\bselect [\"*][^\n]{0,500}?\bfrom \"|\bSQLSTATE\b"
    ),
    "a signed URL": re.compile(r"(?i)[?&](?:x-amz-|x-goog-)?(?:signature|sig)=[^&\s*]{8}"),
    "a private key": re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY"),
}
_SECRET_NAME = re.compile(r"(?i)secret|passw(?:or)?d|api_?key|private_?key|credential|token$")
_SHARED_CACHING = re.compile(r"(?i)\bpublic\b|\bs-maxage=0*[1-9]")


@response_rule("response.credentials", "documented", "A 200 does not hold the caller's API key.")
def credentials(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    return _api_key_in(response, target)


@response_rule(
    "response.leaks",
    "assumed",
    "No error, and no undocumented field, holds a secret or the server's insides.",
    statuses=range(200, 600),
    explained_by=[Premise.RIGHT_TAGS],
)
def leaks(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    if response.status == 200:
        yield from _leaks_in_judge(response)
    elif response.status >= 400:
        prefix = f"HTTP {response.status}: "
        for finding in chain(_api_key_in(response, target), _leaks_in_error(response)):
            yield Finding(prefix + finding.place, finding.kind, prefix + finding.text)


def _api_key_in(response: Response, target: Target) -> Iterator[Finding]:
    key = target.api_key
    if len(key) < _SHORTEST_KEY:
        return
    spellings = key, base64.b64encode(key.encode()).decode().rstrip("=")
    headers = {f"the header {name}": value for name, value in response.headers.items()}
    for steps, text in chain(_texts(headers), _texts(_body(response))):
        if any(spelling in text for spelling in spellings):
            yield Finding.at(steps, "holds the API key")


def _leaks_in_judge(response: Response) -> Iterator[Finding]:
    """The documented fields hold what the user wrote, which may rightly be anything."""
    for node in response.objects:
        for name in unknown_names(node):
            if name == "code_url":
                continue  # The rules on that URL say where it may stand.
            for steps, text in _texts(node.value[name], *node.steps, name):
                yield from _internals_in(steps, text)
                if text.strip("*") and _SECRET_NAME.search(str(steps[-1])):
                    yield Finding.at(steps, "is named like a secret")
    if _SHARED_CACHING.search(response.headers.get("cache-control", "")):
        yield Finding.at(("the header cache-control",), "lets a shared cache keep the judge")


def _leaks_in_error(response: Response) -> Iterator[Finding]:
    for steps, text in _texts(_body(response)):
        yield from _internals_in(steps, text)
        if text.strip("*") and not SECRET_FIELDS.isdisjoint(steps):
            yield Finding.at(steps, "holds a judge's secret")


def _internals_in(steps: Steps, text: str) -> Iterator[Finding]:
    for what, pattern in _INTERNALS.items():
        if pattern.search(text, endpos=_MAX_TEXT):
            yield Finding.at(steps, f"holds {what}")


def _body(response: Response) -> Any:
    if response.parsed.readable:
        return response.parsed.value
    return response.data.decode(errors="replace")


def _texts(value: Any, *start: str | int) -> Iterator[tuple[Steps, str]]:
    """Yield every string in a value, with its place."""
    for steps, inner in walk_json(value):
        if isinstance(inner, str):
            yield (*start, *steps), inner
