"""`include_code_url`, and the URL that it brings."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import httpx

from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import invalidity, verify
from .._engine.request import LATEST, PRODUCTION, WITH_URL, WITHOUT_URL, exact
from .._engine.rules import Case, Inconclusive, Needs, Rank, Skip, Violation, rule
from .._engine.settings import web_url

MAX_LIFETIME = 55 * 60
_CLOCK_SLACK = 5
_SIGNING_DATES = ("x-amz-date", "x-goog-date", "x-oss-date")


@rule(
    "code-url.asked",
    "documented",
    "A Code judge has a `code_url` when asked, in any version.",
    needs=Needs.LINKS,
)
def asked(found: Discovery) -> Iterator[Case]:
    for history in found.code_judges:
        yield from (Case(link.lookup.request, _expect_url, Rank.QUICK) for link in history.links)
        yield Case(found.request(history.id, WITH_URL), _expect_url)


def _expect_url(exchange: Exchange, found: Discovery) -> None:
    verify(exchange, found)
    if exchange.has_code and not web_url(exchange.definition("code_url") or ""):
        causes = invalidity(exchange)
        raise Violation(exchange, "an http or https code_url", "there is none", causes=causes)


@rule(
    "code-url.unasked",
    "documented",
    "There is no `code_url` if the flag is false or left out.",
    needs=Needs.LINKS,
)
def unasked(found: Discovery) -> Iterator[Case]:
    """Discovery has asked for the URL by now, which shows a server that keeps it."""
    for history in found.judges:
        for named in history.latest, history.production:
            yield Case(named.request, _expect_no_url, Rank.QUICK)
        if history.latest.has_code:
            request = found.request(history.id, LATEST | WITHOUT_URL)
            yield Case(request, _expect_same_with_no_url, Rank.QUICK, last=True)
            by_number = exact(*history.live_version)
            for body in (
                {},
                PRODUCTION,
                PRODUCTION | WITHOUT_URL,
                by_number,
                by_number | WITHOUT_URL,
            ):
                yield Case(found.request(history.id, body, repeat=1), _expect_no_url)


def _expect_no_url(exchange: Exchange, found: Discovery) -> None:
    if exchange.judge and exchange.judge.url_place:
        reason = "none was asked for" if exchange.has_code else "this is not a Code judge"
        causes = () if exchange.has_code else ("code-url.unasked", *invalidity(exchange))
        actual = f"{exchange.judge.url_place} is present"
        raise Violation(exchange, f"no code_url, as {reason}", actual, causes=causes)


def _expect_same_with_no_url(exchange: Exchange, found: Discovery) -> None:
    verify(exchange, found)
    _expect_no_url(exchange, found)


@rule("code-url.ignored", "documented", "On other types of judge, the flag changes nothing.")
def ignored(found: Discovery) -> Iterator[Case]:
    others = [history for history in found.judges if not history.latest.has_code]
    if not others:
        raise Skip("every judge given is a Code judge")
    for history in others:
        rank = Rank.QUICK if history is others[0] else Rank.IF_ROOM
        yield Case(found.request(history.id, WITH_URL), _expect_no_effect, rank, last=True)
        for body in PRODUCTION, exact(*history.live_version):
            yield Case(found.request(history.id, body | WITH_URL), _expect_no_effect)


def _expect_no_effect(exchange: Exchange, found: Discovery) -> None:
    verify(exchange, found)
    if not exchange.has_code:
        _expect_no_url(exchange, found)


@rule("code-url.lifetime", "documented", "The URL expires within 55 minutes.", needs=Needs.LINKS)
def lifetime(found: Discovery) -> Iterator[Case]:
    return (Case(link.lookup.request, _verify_lifetime, Rank.QUICK) for link in found.links)


def _verify_lifetime(exchange: Exchange, found: Discovery) -> None:
    url = httpx.URL(exchange.definition("code_url") or "")
    lifetimes = list(_lifetimes(url, exchange.received_at + _CLOCK_SLACK))
    if not lifetimes:
        raise Inconclusive("the URL does not show its expiry in a form that is known here")
    if max(lifetimes) > MAX_LIFETIME:
        raise Violation(exchange, f"{MAX_LIFETIME} s or less", f"{max(lifetimes):.0f} s")


def _lifetimes(url: httpx.URL, now: float) -> Iterator[float]:
    """Seconds left, by the query styles of S3, Google Cloud, CloudFront and Azure, or a JWT."""
    query = {name.lower(): value for name, value in url.params.multi_items()}
    age = 0.0
    for name in query.keys() & _SIGNING_DATES:
        with suppress(ValueError, OverflowError):
            age = max(now - datetime.fromisoformat(query[name]).timestamp(), 0)
    for name, value in query.items():
        with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
            if "expir" not in name and name not in ("exp", "se", "ttl"):
                yield json.loads(base64.urlsafe_b64decode(value.split(".")[1] + "=="))["exp"] - now
            elif not value.isdigit():
                yield datetime.fromisoformat(value).timestamp() - now
            elif (number := float(value)) < 1e9:
                yield number - age
            else:
                yield (number / 1000 if number > 1e12 else number) - now
