"""What a run knows before the rules ask: the judges, their versions, how the server says no."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from judge_client._inputs import web_url

from .._contract.operation import refusal_statuses
from .exchange import Exchange
from .findings import LATEST_CAME, OLDER_CAME, Premise
from .request import LATEST, PRODUCTION, Request, VersionNumbers, exact
from .settings import Target
from .violations import Skip, Untestable


@frozen
class Refusals:
    """How the server answers three malformed values, and a well-formed one that is unknown."""

    subject: str
    malformed: tuple[Exchange, ...]
    unknown: Exchange

    @property
    def malformed_status(self) -> int:
        """The majority's status, so that one fault does not pass for the server's manner."""
        statuses = Counter(exchange.status for exchange in self.malformed)
        return statuses.most_common(1)[0][0]

    @property
    def ambiguity(self) -> str:
        """Why malformed and unknown values cannot be told apart, if they cannot."""
        statuses = {self.malformed_status, self.unknown.status}
        if len(statuses) == 1:
            return f"a malformed {self.subject} and an unknown one both get {statuses.pop()}"
        if not all(400 <= status < 500 for status in statuses):
            return f"the server does not refuse both a malformed {self.subject} and an unknown one"
        return ""


class Link(NamedTuple):
    """A lookup that asked for the code URL, and the download if one was made."""

    lookup: Exchange
    download: Exchange | None


class Burst(NamedTuple):
    """Lookups that were sent at the same moment."""

    usual: Mapping[Request, Exchange]
    """What each gets when it is sent by itself."""
    rounds: list[list[Exchange]]
    """Their answers, for each time that they were sent together."""

    def mixed_up(self, answers: list[Exchange]) -> list[Exchange]:
        """Return those of one round's answers that their requests do not get alone."""
        return [each for each in answers if is_mixed_up(each, self.usual[each.request])]


def is_mixed_up(in_burst: Exchange, alone: Exchange) -> bool:
    """Return whether a lookup that is served alone got another judge or version in a burst.

    With another request's version, it may also be told that there is no such version. Any other
    error, such as a 429, may only mean that the server limits how many requests overlap.
    """
    if alone.status != 200 or in_burst.agrees_with(alone):
        return False
    not_found = refusal_statuses("unknown judge") + refusal_statuses("unknown version")
    return in_burst.status == 200 or (in_burst.refused and in_burst.status in not_found)


@frozen
class History:
    """The answers about one judge."""

    id: str
    latest: Exchange
    production: Exchange
    probes: tuple[Exchange, ...] = ()
    """Requests for versions by number, whether or not the version exists."""
    links: tuple[Link, ...] = ()

    @property
    def versions(self) -> dict[VersionNumbers, Exchange]:
        """The versions that have turned up, oldest first, each with an answer that holds it."""
        hits = [probe for probe in self.probes if probe.version == asked_for(probe)]
        answers: dict[VersionNumbers, Exchange] = {}
        for answer in *hits, self.production, self.latest:
            if answer.version:
                answers[answer.version] = answer
        return {version: answers[version] for version in sorted(answers)}

    @property
    def live_version(self) -> VersionNumbers:
        """The version in production, or else the latest."""
        return self.production.version or self.latest.version or (0, 0)

    @property
    def live_body(self) -> dict[str, Any]:
        """The body that asks for `live_version` by name."""
        return PRODUCTION if self.production.version else LATEST

    @property
    def numbered_body(self) -> dict[str, Any]:
        """The body that asks for `live_version` by number, if its number could be read."""
        return exact(*self.live_version) if self.latest.version else LATEST

    def claimants(self, flag: str) -> list[Exchange]:
        """Return the answers in which the flag is true, whether asked for by name or by number."""
        answers = self.latest, self.production, *self.probes
        return [answer for answer in answers if answer.version and answer.flag(flag)]

    @property
    def has_draft(self) -> bool:
        return self.live_version != self.latest.version


@frozen
class Discovery:
    """Rules read this and never change it."""

    target: Target
    seed: int
    examples: int
    quick: bool
    histories: Mapping[str, History] = field(factory=dict)
    anchor: tuple[str, VersionNumbers] | None = None
    """One judge and one of its versions. They stay the same for a whole run, through any edit."""
    id_refusals: Refusals | None = None
    version_refusals: Refusals | None = None
    unstable: tuple[tuple[Exchange, Exchange], ...] = ()
    """Pairs of answers to one request that differ, with no edit to explain it."""
    bursts: tuple[Burst, ...] = ()

    def request(self, judge_id: str, body: Any, **changes: Any) -> Request:
        """Return a lookup in the target's project. `changes` replace any of its attributes."""
        request = Request.of(self.target.project_id, judge_id, body)
        return evolve(request, **changes) if changes else request

    def production_version(self, judge_id: str) -> VersionNumbers | None:
        """Return the version that a judge's `production` gives, or else one that claims to be."""
        history = self._history_of(judge_id)
        if history is None:
            return None
        answers = history.production, *history.claimants("is_production")
        return next((answer.version for answer in answers if answer.version), None)

    def what_came(self, answer: Exchange) -> str:
        """Say what a lookup got, in words that do not depend on its judge's version numbers."""
        history = self._history_of(answer.request.judge_id)
        if history is None or answer.version is None:
            return f"HTTP {answer.status}"
        return LATEST_CAME if answer.version == history.latest.version else OLDER_CAME

    def _history_of(self, judge_id: str) -> History | None:
        by_id = {each.id.lower(): each for each in self.histories.values()}
        return by_id.get(judge_id.lower())

    # With nothing to give, each of these skips the rule that asks.

    @property
    def served(self) -> list[History]:
        """The judges that got a 200, however broken its document was."""
        served = [history for history in self.histories.values() if history.latest.status == 200]
        if not served:
            raise Untestable("no judge was served")
        return served

    @property
    def subject_id(self) -> str:
        """A real judge's id, for the rules that need nothing else."""
        return self.anchor[0] if self.anchor else self.served[0].id

    @property
    def judges(self) -> list[History]:
        """The judges that were served with a version that can be read."""
        readable = [history for history in self.served if history.latest.version]
        if not readable:
            raise _no_version()
        return readable

    @property
    def code_judges(self) -> list[History]:
        code_judges = [history for history in self.judges if history.latest.has_code]
        if code_judges:
            return code_judges
        for history in self.histories.values():
            if history.latest.version is None or history.latest.definition("entrypoint_path"):
                reason = f"judge {history.id} may be a Code judge, but was not served as one"
                raise Untestable(reason, Premise.RIGHT_TAGS, Premise.VALID_DOCUMENT)
        raise Skip("no judge given is a Code judge", Premise.RIGHT_TAGS)

    @property
    def links(self) -> list[Link]:
        """The links that have a usable URL."""
        usable = []
        for history in self.code_judges:
            usable += [link for link in history.links if web_url(link.lookup.code_url)]
        if not usable:
            reason = "no answer held a usable code_url"
            raise Untestable(reason, Premise.CODE_URL_GIVEN, Premise.VALID_DOCUMENT)
        return usable

    @property
    def subject(self) -> tuple[str, VersionNumbers]:
        """A judge's id and a real version of it, for the rules that need only one."""
        if self.anchor is None:
            raise _no_version()
        return self.anchor


def _no_version() -> Untestable:
    return Untestable("no judge came with a version that can be read", Premise.VALID_DOCUMENT)


def asked_for(exchange: Exchange) -> VersionNumbers:
    """Return the version that a request asked for by number."""
    version = exchange.request.body["version"]
    return version["major"], version["minor"]
