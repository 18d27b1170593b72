"""What a rule is: requests to send, each with a pure function that judges the answer."""

from collections.abc import Callable, Iterable, Sequence
from enum import Flag, IntEnum, auto
from typing import Any, Literal

from attrs import field, frozen

from .discovery import Discovery
from .exchange import Exchange, Response
from .findings import Finding, Premise
from .request import Download, Request
from .settings import Target
from .violations import Violation

Basis = Literal["documented", "assumed"]
Verify = Callable[[Exchange, Discovery], Iterable[Violation] | None]
"""It yields each violation after which there is more to check, and raises one that leaves nothing.

Otherwise an accepted violation would hide the next one in the same answer.
"""
Cases = Callable[[Discovery], Iterable["Case"]]
Inspect = Callable[[Response, Request, Target], Iterable[Finding]]


class Needs(Flag):
    """What discovery must find out for a rule, beyond each judge's `latest` and `production`."""

    NOTHING = 0
    ID_REFUSALS = auto()
    VERSION_REFUSALS = auto()
    HISTORY = auto()
    LINKS = auto()
    BUNDLES = auto()


class Rank(IntEnum):
    """A run takes cases in this order for as long as it has requests left."""

    CONSUMER = auto()
    """It guards against the wrong version, somebody else's judge or a leak."""
    GENERATED = auto()
    QUICK = auto()
    IF_ROOM = auto()
    FULL = auto()
    """A quick run never sends these."""


@frozen
class Case:
    request: Request | Download
    verify: Verify
    rank: Rank = Rank.FULL
    last: bool = False
    """It is sent at the end, to show what has changed since discovery."""
    in_burst: bool = False
    """It is sent at the end, at the same moment as the other cases that have this."""
    refusal: str = ""
    """The kind of refusal whose status it reveals, as `x-refusals` in the spec names it."""
    plainer: Sequence[Request] = ()
    """If the request is odd in several ways, one for each way. The first to fail is shown."""

    @property
    def generated(self) -> bool:
        return isinstance(self.request, Request) and self.request.generated


@frozen
class Rule:
    """A `documented` rule follows from the vendor's page, SDK or OpenAPI file.

    `name`, `basis` and `text` are public. A rule has `cases`, or else it `inspect`s every response.
    """

    name: str
    basis: Basis
    text: str
    cases: Cases | None = field(default=None, repr=False)
    inspect: Inspect | None = field(default=None, repr=False)
    statuses: range = field(default=range(200, 201), repr=False)
    """The statuses of the responses to inspect."""
    can_judge: Callable[[Exchange], bool] = field(default=lambda exchange: True, repr=False)
    """False of an inspected answer that lacks what the rule looks at, and so is no evidence."""
    needs: Needs = field(default=Needs.NOTHING, repr=False)
    reads: Sequence[str] = field(default=(), converter=tuple, repr=False)
    """The fields that it reads by name, as in `judge.outputs`. `make check` looks them up."""
    shows: Sequence[Premise] = field(default=(), converter=tuple, repr=False)
    """What can be taken for granted once this rule has passed."""
    explained_by: Sequence["Premise | Rule"] = field(default=(), converter=tuple, repr=False)
    """If one of these has failed, that could explain any violation of this rule.

    Only a rule that is judged earlier counts: see `checks/__init__.py` for the order.
    """

    def is_among(self, grounds: Iterable["Premise | Rule"]) -> bool:
        """Whether it is one of these rules, or shows one of these premises."""
        for ground in grounds:
            if isinstance(ground, Rule) and ground.name == self.name:
                return True
            if ground in self.shows:
                return True
        return False

    def __str__(self) -> str:
        return self.name


def rule(name: str, basis: Basis = "documented", **attributes: Any) -> Callable[[Cases], Rule]:
    """Make a rule of a function that gives its cases. The docstring is the rule's text."""
    return lambda cases: Rule(name, basis, _text_of(cases), cases=cases, **attributes)


def response_rule(
    name: str, basis: Basis = "documented", **attributes: Any
) -> Callable[[Inspect], Rule]:
    """Make a rule of a function that gives the findings in one response, as `rule` does."""
    return lambda inspect: Rule(name, basis, _text_of(inspect), inspect=inspect, **attributes)


def _text_of(function: object) -> str:
    return " ".join((function.__doc__ or "").split())
