"""Both credentials are required together. Each is made wrong alone, with the other one right."""

from collections.abc import Iterator, Mapping
from functools import partial

from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import expect_refusal
from .._engine.request import LATEST, PRODUCTION, UNKNOWN_ID, WITH_URL, Request
from .._engine.rules import Case, Rank, rule
from .._engine.violations import Violation

CONSUMER = Rank.CONSUMER  # Whoever gets past these checks reads somebody else's judge.
FULL = Rank.FULL


def _with_wrong(
    discovery: Discovery, header: str, values: Mapping[str | None, Rank], production: Rank = FULL
) -> Iterator[Case]:
    """Try every value on one judge. Try the first on every judge, and for `production` too."""
    for value, rank in values.items():
        yield Case(
            discovery.request(discovery.subject_id, LATEST, **{header: value}), expect_refusal, rank
        )
    wrong = {header: next(iter(values))}
    for history in discovery.served:
        fullest_body = history.numbered_body | WITH_URL
        yield Case(discovery.request(history.id, fullest_body, **wrong), expect_refusal)
    # Services ask for `production`, so that is what a cache in front of the check would hold.
    for_production = discovery.request(discovery.subject_id, PRODUCTION, **wrong)
    for_latest = discovery.request(discovery.subject_id, LATEST, **wrong)
    yield Case(for_production, partial(_expect_refusal_unless_like, for_latest), production)


def _expect_refusal_unless_like(other: Request, exchange: Exchange, discovery: Discovery) -> None:
    """Expect a refusal. If `other` gets the same status, that case already reports the fault."""
    try:
        expect_refusal(exchange, discovery)
    except Violation as violation:
        violation.unless = other
        raise


@rule("auth.key-missing")
def key_missing(discovery: Discovery) -> Iterator[Case]:
    """A request with no key, or an empty one, is refused."""
    values = {None: CONSUMER, "": FULL, "Bearer": FULL}
    return _with_wrong(discovery, "authorization", values, production=CONSUMER)


@rule("auth.key-wrong", explained_by=[key_missing])
def key_wrong(discovery: Discovery) -> Iterator[Case]:
    """A wrong key is refused, however near to the right one."""
    keys = {"{key_cut}": CONSUMER, "{key} x": CONSUMER}
    keys |= dict.fromkeys(["not-a-real-key", "{key}-x", "x-{key}", "{key_swapcase}", "{org}"], FULL)
    return _with_wrong(
        discovery, "authorization", {f"Bearer {key}": rank for key, rank in keys.items()}
    )


@rule("auth.scheme", explained_by=[key_missing, key_wrong])
def scheme(discovery: Discovery) -> Iterator[Case]:
    """The right key is refused under another scheme. That it is with none is assumed."""
    judge_id = discovery.subject_id
    for value, rank in ("Basic {key}", CONSUMER), ("Digest {key}", FULL):
        yield Case(discovery.request(judge_id, LATEST, authorization=value), expect_refusal, rank)
    yield Case(discovery.request(judge_id, LATEST, authorization="{key}"), _assume_refusal)


def _assume_refusal(exchange: Exchange, discovery: Discovery) -> None:
    if not exchange.refused:
        raise Violation(exchange, "a 4xx, as the key does not follow `Bearer`", assumed=True)


@rule("auth.org-missing")
def organization_missing(discovery: Discovery) -> Iterator[Case]:
    """A request with no organization is refused."""
    return _with_wrong(discovery, "organization", {None: CONSUMER, "": FULL})


@rule("auth.org-wrong", explained_by=[organization_missing])
def organization_wrong(discovery: Discovery) -> Iterator[Case]:
    """A request for another organization is refused."""
    values: dict[str | None, Rank] = {UNKNOWN_ID: CONSUMER}
    values |= dict.fromkeys(["no-such-org", "{org_cut}", "{org}-x"], FULL)
    return _with_wrong(discovery, "organization", values)


@rule("auth.neither", explained_by=[key_missing, organization_missing])
def neither(discovery: Discovery) -> Iterator[Case]:
    """A request with neither credential is refused."""
    request = discovery.request(discovery.subject_id, LATEST, authorization=None, organization=None)
    yield Case(request, expect_refusal)
