"""`include_code_url`, and the URL that it brings."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx
import pytest

from .._document import everything, spelled
from ._exchange import Answer, exact
from ._oracle import hold
from ._rules import Violation, expect, rule
from ._survey import LATEST, PRODUCTION, Survey
from ._target import http_date, web_url

MAX_LIFETIME = 55 * 60
MAX_VERSIONS = 5
_CLOCK_SLACK = 5
_ON = {"include_code_url": True}


def _bodies(survey: Survey, judge_id: str) -> list[dict[str, Any]]:
    """Each way of selecting a version."""
    return [{}, LATEST, PRODUCTION, *map(exact, list(survey.versions(judge_id))[-MAX_VERSIONS:])]


def _judges(survey: Survey, code: bool) -> list[str]:
    found = [judge_id for judge_id, latest in survey.judges.items() if latest.is_code == code]
    return found or pytest.skip(f"{'no' if code else 'every'} judge given is a Code judge")


def links(survey: Survey, fresh: bool = False) -> Iterator[tuple[Answer, httpx.URL]]:
    """Each version of each Code judge that comes with a usable URL."""
    found = False
    for judge_id in _judges(survey, code=True):
        for body in _bodies(survey, judge_id)[1:]:
            answer = survey.ask(judge_id, {**body, **_ON}, fresh)
            if url := web_url(str(answer.definition.get("code_url"))):
                found = True
                yield answer, url
    if not found:
        pytest.skip("no answer held a usable code_url")


def _with_the_flag(survey: Survey, code: bool) -> Iterator[Answer]:
    """The answer to each way of selecting a version, once it is held to be the right version."""
    for judge_id in _judges(survey, code):
        for body in _bodies(survey, judge_id):
            call = survey.call(judge_id, {**body, **_ON})
            hold(survey, call)
            yield survey.target.ask(call)


def _expect_no_url(answer: Answer, reason: str) -> None:
    for steps, _ in everything(answer.document.value):
        if steps[-1:] == ("code_url",) and steps[:-1] in ((), ("judge",), ("judge", "definition")):
            raise Violation(answer, f"no code_url, as {reason}", f"{spelled(steps)} is present")


@rule("code-url.asked", "documented", "A Code judge has a `code_url` when asked, in any version.")
def check_asked(survey: Survey) -> None:
    for answer in _with_the_flag(survey, code=True):
        usable = web_url(str(answer.definition.get("code_url")))
        expect(usable or not answer.is_code, answer, "an http or https code_url", "there is none")


@rule("code-url.unasked", "documented", "There is no `code_url` if the flag is false or left out.")
def check_unasked(survey: Survey) -> None:
    for judge_id, latest in survey.judges.items():
        for body in _bodies(survey, judge_id) if latest.is_code else [LATEST]:
            survey.ask(judge_id, {**body, **_ON})  # First, in case the server keeps the URL.
            for flag in {"include_code_url": False}, {}:
                answer = survey.ask(judge_id, {**body, **flag}, fresh=True)
                _expect_no_url(answer, "none was asked for")


@rule("code-url.ignored", "documented", "On other types of judge, the flag changes nothing.")
def check_ignored(survey: Survey) -> None:
    for answer in _with_the_flag(survey, code=False):
        if not answer.is_code:
            _expect_no_url(answer, "this is not a Code judge")


@rule("code-url.lifetime", "documented", "The URL expires within 55 minutes.")
def check_lifetime(survey: Survey) -> None:
    for answer, url in links(survey):
        now = max(answer.received_at, http_date(answer.headers.get("date", "")) or 0)
        lifetimes = list(_lifetimes(url, now + _CLOCK_SLACK))
        if not lifetimes:
            survey.undecided.append("the URL does not show its expiry in a form that is known here")
        for seconds in lifetimes:
            expect(seconds <= MAX_LIFETIME, answer, f"{MAX_LIFETIME} s or less", f"{seconds:.0f} s")


def _lifetimes(url: httpx.URL, now: float) -> Iterator[float]:
    """Reads the query styles of S3, Google Cloud, CloudFront and Azure, and a JWT."""
    for name, value in url.params.multi_items():
        with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
            if "expir" in name.lower() or name.lower() in ("exp", "se", "ttl"):
                if not value.isdigit():
                    yield datetime.fromisoformat(value).timestamp() - now
                elif (number := float(value)) < 1e9:
                    yield number
                else:
                    yield (number / 1000 if number > 1e12 else number) - now
            else:
                yield json.loads(base64.urlsafe_b64decode(value.split(".")[1] + "=="))["exp"] - now
