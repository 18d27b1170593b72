"""Both credentials are required together. Each is spoiled alone, with the other one good."""

from collections.abc import Iterator, Mapping

from .._engine.discovery import UNKNOWN_ID, Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import expect_refusal
from .._engine.request import LATEST, WITH_URL, exact
from .._engine.rules import Case, Rank, Violation, rule

QUICK, FULL = Rank.QUICK, Rank.FULL


def _spoiled(found: Discovery, header: str, values: Mapping[str | None, Rank]) -> Iterator[Case]:
    """Every value on one judge, and the first on every judge with the fullest request."""
    for value, rank in values.items():
        yield Case(found.request(found.subject[0], LATEST, **{header: value}), expect_refusal, rank)
    for history in found.judges:
        body = exact(*history.live_version) | WITH_URL
        yield Case(found.request(history.id, body, **{header: next(iter(values))}), expect_refusal)


@rule("auth.key-missing", "documented", "A request with no key, or an empty one, is refused.")
def key_missing(found: Discovery) -> Iterator[Case]:
    return _spoiled(found, "authorization", {None: QUICK, "": FULL, "Bearer": FULL})


@rule(
    "auth.key-wrong",
    "documented",
    "A wrong key is refused, however near to the right one.",
    causes=("auth.key-missing",),
)
def key_wrong(found: Discovery) -> Iterator[Case]:
    keys = {"{key_cut}": QUICK, "{key} x": QUICK}
    keys |= dict.fromkeys(["not-a-real-key", "{key}-x", "x-{key}", "{key_swapcase}", "{org}"], FULL)
    return _spoiled(found, "authorization", {f"Bearer {key}": rank for key, rank in keys.items()})


@rule(
    "auth.scheme",
    "documented",
    "The right key is refused under another scheme. That it is with none is assumed.",
    causes=("auth.key-missing", "auth.key-wrong"),
)
def scheme(found: Discovery) -> Iterator[Case]:
    judge_id, _ = found.subject
    for value, rank in ("Basic {key}", QUICK), ("Digest {key}", FULL):
        yield Case(found.request(judge_id, LATEST, authorization=value), expect_refusal, rank)
    yield Case(found.request(judge_id, LATEST, authorization="{key}"), _assume_refusal)


def _assume_refusal(exchange: Exchange, found: Discovery) -> None:
    if not exchange.refused:
        raise Violation(exchange, "a 4xx, as the key does not follow `Bearer`", assumed=True)


@rule("auth.org-missing", "documented", "A request with no organization is refused.")
def organization_missing(found: Discovery) -> Iterator[Case]:
    return _spoiled(found, "organization", {None: QUICK, "": FULL})


@rule(
    "auth.org-wrong",
    "documented",
    "A request for another organization is refused.",
    causes=("auth.org-missing",),
)
def organization_wrong(found: Discovery) -> Iterator[Case]:
    values: dict[str | None, Rank] = {UNKNOWN_ID: QUICK}
    values |= dict.fromkeys(["no-such-org", "{org_cut}", "{org}-x"], FULL)
    return _spoiled(found, "organization", values)


@rule(
    "auth.neither",
    "documented",
    "A request with neither credential is refused.",
    causes=("auth.key-missing", "auth.org-missing"),
)
def neither(found: Discovery) -> Iterator[Case]:
    request = found.request(found.subject[0], LATEST, authorization=None, organization=None)
    yield Case(request, expect_refusal)
