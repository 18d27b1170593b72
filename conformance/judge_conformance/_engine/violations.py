"""What a rule raises when an answer does not bear it out."""

from collections.abc import Sequence

from .exchange import Exchange
from .findings import Finding, Premise
from .request import Request


class Violation(Exception):
    """A server's fault. No text may quote a response, beyond its status, names, tags and version.

    Args:
        actual: What came. The default describes the exchange.
        kind: What came, in words that are the same for every judge. The default is `actual`, or
            else the status.
        against: An answer that this one contradicts. An edit between the two would excuse it.
        explained_by: Premises whose failure could have led to it.
        caused_by: Findings in these very answers that account for it.
        unless: A request that excuses it by getting the same status.
        assumed: It rests on something that the vendor has not promised.
        harmful: It is certain that a consumer would get the wrong version, the wrong code or
            somebody's secret.
    """

    def __init__(
        self,
        exchange: Exchange,
        expected: str,
        actual: str | None = None,
        *,
        kind: str | None = None,
        against: Exchange | None = None,
        explained_by: Sequence[Premise] = (),
        caused_by: Sequence[Finding] = (),
        unless: Request | None = None,
        assumed: bool = False,
        harmful: bool = False,
    ) -> None:
        super().__init__()
        self.exchange = exchange
        self.expected = expected
        self.actual = actual or str(exchange)
        self.kind = kind or actual or exchange.error or f"HTTP {exchange.status}"
        self.against = against
        self.explained_by = tuple(explained_by)
        self.caused_by = tuple(caused_by)
        self.unless = unless
        self.assumed = assumed
        self.harmful = harmful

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
