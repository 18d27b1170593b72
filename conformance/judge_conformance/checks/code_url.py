"""`include_code_url`, and the URL that it brings."""

from collections.abc import Iterator

import httpx

from judge_client._inputs import web_url

from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import verify
from .._engine.expiry import roughly, seconds_left
from .._engine.findings import Premise
from .._engine.request import LATEST, PRODUCTION, WITH_URL, WITHOUT_URL, exact
from .._engine.rules import Case, Needs, Rank, rule
from .._engine.violations import Inconclusive, Skip, Violation

MAX_LIFETIME = 55 * 60
_CLOCK_SLACK = 5


@rule("code-url.asked", needs=Needs.LINKS, shows=[Premise.CODE_URL_GIVEN])
def asked(discovery: Discovery) -> Iterator[Case]:
    """A Code judge has a `code_url` when asked, in any version."""
    for history in discovery.code_judges:
        for link in history.links:
            yield Case(link.lookup.request, _expect_url, Rank.CONSUMER)
        rank = Rank.CONSUMER if history is discovery.code_judges[0] else Rank.FULL
        yield Case(discovery.request(history.id, history.live_body | WITH_URL), _expect_url, rank)
        yield Case(discovery.request(history.id, WITH_URL), _expect_url)


def _expect_url(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    yield from verify(exchange, discovery)
    if exchange.has_code and not web_url(exchange.code_url):
        causes = exchange.invalid_at("judge.definition.code_url")
        yield Violation(exchange, "an http or https code_url", "there is none", caused_by=causes)


@rule("code-url.unasked", needs=Needs.LINKS, shows=[Premise.CODE_URL_WITHHELD])
def unasked(discovery: Discovery) -> Iterator[Case]:
    """There is no `code_url` if the flag is false or left out."""
    # Discovery has asked for the URL by now, which shows a server that keeps it.
    for history in discovery.judges:
        for named in history.latest, history.production:
            yield Case(named.request, _expect_no_url, Rank.CONSUMER)
        if not history.latest.has_code:
            continue
        request = discovery.request(history.id, history.live_body | WITHOUT_URL)
        yield Case(request, _expect_same_with_no_url, Rank.CONSUMER, last=True)
        # A cache may keep the URL under the very words that asked for it.
        by_number = exact(*history.live_version)
        yield Case(discovery.request(history.id, by_number), _expect_no_url, Rank.CONSUMER)
        rank = Rank.CONSUMER if history is discovery.code_judges[0] else Rank.FULL
        yield Case(discovery.request(history.id, LATEST, repeat=1), _expect_no_url, rank)
        for body in {}, LATEST | WITHOUT_URL, PRODUCTION, by_number | WITHOUT_URL:
            yield Case(discovery.request(history.id, body, repeat=1), _expect_no_url)


def _expect_no_url(exchange: Exchange, discovery: Discovery) -> None:
    if not (exchange.judge and exchange.judge.url_place):
        return
    actual = f"{exchange.judge.url_place} is present"
    if exchange.has_code:
        raise Violation(exchange, "no code_url, as none was asked for", actual)
    raise Violation(
        exchange,
        "no code_url, as this is not a Code judge",
        actual,
        explained_by=[Premise.CODE_URL_WITHHELD],
        caused_by=exchange.invalid_at(exchange.judge.url_place),
    )


def _expect_same_with_no_url(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    yield from verify(exchange, discovery)
    _expect_no_url(exchange, discovery)


@rule("code-url.ignored", shows=[Premise.CODE_URL_GIVEN])
def ignored(discovery: Discovery) -> Iterator[Case]:
    """On other types of judge, the flag changes nothing."""
    others = [history for history in discovery.judges if not history.latest.has_code]
    if not others:
        raise Skip("every judge given is a Code judge")
    for history in others:
        # By name, so that it is also one more look at whether `production` holds still.
        request = discovery.request(history.id, history.live_body | WITH_URL)
        yield Case(request, _expect_no_effect, Rank.CONSUMER, last=True)
        by_number = exact(*history.live_version)
        bodies = [body | WITH_URL for body in ({}, LATEST, by_number)]
        bodies += [body | WITHOUT_URL for body in (LATEST, history.live_body, by_number)]
        for body in bodies:
            yield Case(discovery.request(history.id, body), _expect_no_effect)


def _expect_no_effect(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    yield from verify(exchange, discovery)
    if not exchange.has_code:
        _expect_no_url(exchange, discovery)


@rule("code-url.lifetime", needs=Needs.LINKS)
def lifetime(discovery: Discovery) -> Iterator[Case]:
    """The URL expires within 55 minutes."""
    for link in discovery.links:
        yield Case(link.lookup.request, _verify_lifetime, Rank.CONSUMER)


def _verify_lifetime(exchange: Exchange, discovery: Discovery) -> None:
    left = seconds_left(httpx.URL(exchange.code_url), exchange.received_at + _CLOCK_SLACK)
    if left is None:
        raise Inconclusive("the URL does not show its expiry in a form that is known here")
    if left > MAX_LIFETIME:
        kind = f"too long ({roughly(left)})"
        raise Violation(exchange, f"{MAX_LIFETIME} s or less", f"{left:.0f} s", kind=kind)
