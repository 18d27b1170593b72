"""What a rule is: cases to ask, each with a pure function that judges the answer."""

from collections.abc import Callable, Iterable
from enum import Flag, IntEnum, auto
from typing import TYPE_CHECKING, Literal

from attrs import field, frozen

from .exchange import Exchange, Response
from .request import Download, Request

if TYPE_CHECKING:
    from .discovery import Discovery

Basis = Literal["documented", "assumed"]
Verify = Callable[[Exchange, "Discovery"], None]
Cases = Callable[["Discovery"], Iterable["Case"]]
Inspect = Callable[[Response, Request], Iterable[str]]


class Needs(Flag):
    """What discovery must find out for a rule, beyond each judge's `latest` and `production`."""

    NOTHING = 0
    ID_REFUSALS = auto()
    VERSION_REFUSALS = auto()
    HISTORY = auto()
    LINKS = auto()
    BUNDLES = auto()


class Rank(IntEnum):
    """A run takes cases in this order while it has requests left. A quick one takes no `FULL`."""

    GENERATED = auto()
    QUICK = auto()
    IF_ROOM = auto()
    FULL = auto()


@frozen
class Case:
    request: Request | Download
    verify: Verify
    rank: Rank = Rank.FULL
    last: bool = False
    """Sent at the end, to show what has changed since discovery."""
    generated: bool = False
    """If it fails, it is worth shrinking."""


@frozen
class Rule:
    """A `documented` rule follows from the vendor's page, SDK or OpenAPI file. The rest only warn.

    `name`, `basis` and `text` are public. A rule has `cases`, or else it `inspect`s every response.
    """

    name: str
    basis: Basis
    text: str
    cases: Cases | None = field(default=None, repr=False)
    inspect: Inspect | None = field(default=None, repr=False)
    statuses: range = field(default=range(0), repr=False)
    """Those of the responses to inspect."""
    needs: Needs = field(default=Needs.NOTHING, repr=False)
    premises: tuple[str, ...] = field(default=(), repr=False)
    """Rules or groups. If one has failed, this rule can show nothing."""
    causes: tuple[str, ...] = field(default=(), repr=False)
    """Rules or groups whose failure would explain any violation of this one."""

    def __str__(self) -> str:
        return self.name


def rule(
    name: str,
    basis: Basis,
    text: str,
    *,
    needs: Needs = Needs.NOTHING,
    premises: tuple[str, ...] = (),
    causes: tuple[str, ...] = (),
) -> Callable[[Cases], Rule]:
    return lambda cases: Rule(
        name, basis, text, cases, needs=needs, premises=premises, causes=causes
    )


def response_rule(
    name: str,
    basis: Basis,
    text: str,
    *,
    statuses: range = range(200, 201),
    causes: tuple[str, ...] = (),
) -> Callable[[Inspect], Rule]:
    return lambda inspect: Rule(
        name, basis, text, inspect=inspect, statuses=statuses, causes=causes
    )


def is_named(name: str, groups: Iterable[str]) -> bool:
    return any(name == group or name.startswith(f"{group}.") for group in groups)


class Violation(Exception):
    """A server's fault. No text may quote a response, beyond its status, names, tags and version.

    Args:
        against: An answer that this one contradicts. An edit between the two would excuse it.
        causes: Rules or groups whose failure would explain it.
        unless: A request that excuses it by getting the same status.
        assumed: It rests on something that the vendor has not promised.
    """

    def __init__(
        self,
        exchange: Exchange,
        expected: str,
        actual: str | None = None,
        *,
        against: Exchange | None = None,
        causes: tuple[str, ...] = (),
        unless: Request | None = None,
        assumed: bool = False,
    ) -> None:
        super().__init__()
        self.exchange, self.expected, self.actual = exchange, expected, actual or str(exchange)
        self.against, self.causes, self.unless, self.assumed = against, causes, unless, assumed


class Inconclusive(Exception):
    """The answer neither bears the rule out nor breaks it. The message says why."""


class Skip(Exception):
    """The rule has nothing to ask of these judges. `causes` are as for a violation."""

    def __init__(self, reason: str, causes: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.causes = ("lookup.found", "response.status", *causes)
