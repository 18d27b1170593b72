"""What a response gives away. A finding says where, and never what.

A value that can be nothing but a secret is `harmful`. A name or a pattern alone is a guess.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from attrs import evolve

from judge_api import recognition

from .._contract.document import unknown_names
from .._contract.json_values import Steps, walk_json
from .._contract.secrets import SECRET_FIELDS
from .._engine.exchange import Response
from .._engine.findings import Finding, Premise
from .._engine.request import Request
from .._engine.rules import response_rule
from .._engine.settings import Target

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
    "a private key": re.compile(recognition.PRIVATE_KEY),
}
_LOGIN = re.compile(r"""://([^\s/:@?#"']{0,200}):([^\s/@?#"']{1,200})@[\w\[]""")
# What a manual or a careful logger puts where the password would be.
_STAND_IN = re.compile(
    r"(?i)[<\[{($%].*[>\]})%]|\$[A-Z_]+|(%2A|[*x.\u2022])+|redacted|hidden|masked"
)
_EXAMPLE_LOGIN = re.compile(r"(?i)(your_?)?user(name)?:(your_?)?pass(word)?")
_KEY_MATERIAL = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*[\w+/-]{8}")
_NAMED_SO = "is named like a secret"
_MASK = re.compile(r"\.{3}|\*{3}|[\u2022\u2026]|[xX]{8}")
_SHORTEST_SECRET = 12
_SHARED_CACHING = re.compile(r"(?i)\bpublic\b|\bs-maxage=0*[1-9]")


@response_rule("response.credentials", "assumed", shows=[Premise.NO_LEAK])
def credentials(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """A 200 does not hold the caller's API key."""
    return _api_key_in(response, request, target)


@response_rule(
    "response.leaks",
    "assumed",
    statuses=range(200, 600),
    shows=[Premise.NO_LEAK],
    explained_by=[Premise.RIGHT_TAGS],
)
def leaks(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    """No error, and no undocumented field, holds a secret or the server's insides."""
    if response.status == 200:
        yield from _leaks_in_judge(response)
    elif response.status >= 400:
        prefix = f"HTTP {response.status}: "
        for finding in chain(_api_key_in(response, request, target), _leaks_in_error(response)):
            yield evolve(finding, place=prefix + finding.place, text=prefix + finding.text)


def _api_key_in(response: Response, request: Request, target: Target) -> Iterator[Finding]:
    headers = {f"the header {name}": value for name, value in response.headers.items()}
    for steps, text in chain(_texts(headers), _texts(_body(response))):
        if recognition.holds_api_key(text, target.api_key):
            # A refusal that quotes a key which we spoiled says nothing of how real keys are kept.
            is_echo = response.status != 200 and not request.has_right_key
            yield _leak(steps, "holds the API key", "the real one", is_certain=not is_echo)


def _leaks_in_judge(response: Response) -> Iterator[Finding]:
    """Search the undocumented fields. The rest hold the user's own text, which may be anything."""
    for node in response.objects:
        for name in unknown_names(node):
            if name == "code_url":
                continue  # The rules on that URL say where it may stand.
            for steps, text in _texts(node.value[name], *node.steps, name):
                yield from _internals_in(steps, text)
                yield from _secret_in_unknown_field(steps, text)
    if _SHARED_CACHING.search(response.headers.get("cache-control", "")):
        yield Finding.at(("the header cache-control",), "lets a shared cache keep the judge")


def _secret_in_unknown_field(steps: Steps, text: str) -> Iterator[Finding]:
    """Yield a finding if a text's name or its form suggests a secret."""
    # An item of a list goes by the list's name.
    name = next(step for step in reversed(steps) if isinstance(step, str))
    if text.strip("*") and re.search(recognition.SECRET_NAME, name):
        yield _named_like_a_secret(steps, name, text)
    elif _is_password_hash(steps, text):
        yield Finding.at(steps, "holds a password hash", harmful=True)
    elif _is_unmasked(recognition.KEY_WITH_PREFIX, text):
        yield Finding.at(steps, "holds a whole key", harmful=True)


def _named_like_a_secret(steps: Steps, name: str, text: str) -> Finding:
    """Return a finding whose kind says how much of a secret the field holds.

    So a field that was accepted while it held `sk-...abcd` is not covered once it holds a key.
    """
    if _is_password_hash(steps, text):
        return Finding.at(steps, f"{_NAMED_SO} (it holds a password hash)", harmful=True)
    if _is_masked(text):
        return Finding.at(steps, _NAMED_SO)

    names_the_secret_itself = re.search(recognition.KEY_NAME, name) is not None
    could_be_a_key = _is_unmasked(recognition.ANY_KEY, text)
    has_known_prefix = _is_unmasked(recognition.KEY_WITH_PREFIX, text)
    # A known prefix is proof by itself. Otherwise the name and the value must both point to a key.
    if has_known_prefix or (names_the_secret_itself and could_be_a_key):
        return Finding.at(steps, f"{_NAMED_SO} (it holds a whole key)", harmful=True)
    if names_the_secret_itself or could_be_a_key:
        return Finding.at(steps, f"{_NAMED_SO} (its value is not masked)")
    return Finding.at(steps, _NAMED_SO)


def _is_masked(text: str) -> bool:
    start = text[:_MAX_TEXT]
    return bool(_MASK.search(start) or _STAND_IN.fullmatch(start))


def _is_unmasked(form: str, text: str) -> bool:
    """Return whether a text has this form of a key, with no part of it masked."""
    return re.fullmatch(form, text[:_MAX_TEXT]) is not None and not _is_masked(text)


def _leaks_in_error(response: Response) -> Iterator[Finding]:
    for steps, text in _texts(_body(response)):
        yield from _internals_in(steps, text)
        if _is_password_hash(steps, text):
            yield Finding.at(steps, "holds a password hash", harmful=True)
        was_served = any(_is_distinct(each) and each in text for each in response.served_secrets)
        if was_served or (text.strip("*") and not SECRET_FIELDS.isdisjoint(steps)):
            yield _leak(steps, "holds a judge's secret", "one that a 200 has held", was_served)


def _internals_in(steps: Steps, text: str) -> Iterator[Finding]:
    text = text[:_MAX_TEXT]
    for what, pattern in _INTERNALS.items():
        if pattern.search(text):
            yield _leak(steps, f"holds {what}", "no placeholder", _is_real_secret(what, text))


def _is_real_secret(what: str, text: str) -> bool:
    """Return whether what a pattern of `_INTERNALS` has found can only be a real secret."""
    if what == "a URL with a password":
        return any(map(_is_real_login, _LOGIN.finditer(text)))
    if what == "a private key":
        return _KEY_MATERIAL.search(text) is not None
    return False


def _leak(steps: Steps, kind: str, proof: str, is_certain: bool) -> Finding:
    """Return a finding. A certain one has a kind of its own, which no accepted guess covers."""
    if is_certain:
        return Finding.at(steps, f"{kind} ({proof})", harmful=True)
    return Finding.at(steps, kind)


def _is_real_login(login: re.Match[str]) -> bool:
    user, password = login.groups()
    return not _STAND_IN.fullmatch(password) and not _EXAMPLE_LOGIN.fullmatch(f"{user}:{password}")


def _is_password_hash(steps: Steps, text: str) -> bool:
    return recognition.is_password_hash(text[:_MAX_TEXT], str(steps[-1]) if steps else "")


def _is_distinct(secret: str) -> bool:
    """Whether a secret is too long and varied to turn up by chance, or to be a row of stars."""
    return len(secret) >= _SHORTEST_SECRET and len(set(secret)) > _SHORTEST_SECRET // 2


def _body(response: Response) -> Any:
    if response.parsed.readable:
        return response.parsed.value
    return response.data.decode(errors="replace")


def _texts(value: Any, *start: str | int) -> Iterator[tuple[Steps, str]]:
    """Yield every string in a value, with its place."""
    for steps, inner in walk_json(value):
        if isinstance(inner, str):
            yield (*start, *steps), inner
