"""What a rule reports when an answer does not bear it out."""

from collections.abc import Sequence

from attrs import define

from .exchange import Exchange
from .findings import Finding, Premise
from .request import Request


@define(eq=False, repr=False, slots=False)
class Violation(Exception):
    """A server's fault. Its texts quote only a response's status, names, tags and version."""

    exchange: Exchange
    expected: str
    actual: str = ""
    """What came. The default describes the exchange."""
    kind: str = ""
    """What came, in words that are the same for every judge. By default `actual`, or the status."""
    instead: str = ""
    """What came in place of the right version or source, as `Discovery.what_came` says it."""
    is_general: bool = False
    """It harms no consumer of `production` or `latest`, even if it shows in such a lookup."""
    against: Exchange | None = None
    """An answer that this one contradicts. An edit between the two would excuse it."""
    explained_by: Sequence[Premise] = ()
    """Premises whose failure could have led to it."""
    caused_by: Sequence[Finding] = ()
    """Findings in these very answers that account for it."""
    unless: Request | None = None
    """A request that excuses it by getting the same status."""
    assumed: bool = False
    """It rests on something that the vendor has not promised."""
    harmful: bool = False
    """A consumer would certainly get the wrong version, the wrong code or somebody's secret."""
    is_evidence: bool = True
    """False if it says only that the rule was given nothing to judge."""
    alongside: Sequence[Request] = ()
    """The requests that were sent at the same moment, its own among them."""

    def __attrs_post_init__(self) -> None:
        status = self.exchange.error or f"HTTP {self.exchange.status}"
        self.kind = self.kind or self.actual or status
        self.actual = self.actual or str(self.exchange)

    @property
    def is_contradiction(self) -> bool:
        """Whether it is about two lookups that disagree, beyond one being taken as malformed."""
        is_lookup = self.exchange.download is None
        return self.against is not None and is_lookup and self.exchange.status != 400


class Inconclusive(Exception):
    """The answer neither bears the rule out nor breaks it. The message says why."""


class Skip(Exception):
    """The rule has nothing to ask of these judges. `explained_by` is as for a violation."""

    def __init__(self, reason: str, *explained_by: Premise) -> None:
        super().__init__(reason)
        self.explained_by = (Premise.JUDGE_SERVED, Premise.ANSWERED, *explained_by)


class Untestable(Skip):
    """A fault of the server's has left the rule nothing to ask, so no run may pass."""
