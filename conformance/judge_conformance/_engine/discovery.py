"""What a run learns before the rules ask: the judges, their versions, how the server says no."""

from collections import Counter
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple, Protocol

from attrs import evolve, field, frozen

from .exchange import Exchange
from .request import LATEST, PRODUCTION, WITH_URL, Download, Request, Version, exact
from .rules import Needs, Skip
from .settings import Target, web_url

UNKNOWN_ID = "3f6c1e84-52ad-4b97-8d03-c7e9a1b4f620"
UNKNOWN_NUMBER = 654
PROBES = 20
"""For each judge. Twice as many are spent on finding a production version that is not served."""
QUICK_PROBES = 6
MAX_LINKS = 5


class Ask(Protocol):
    def __call__(self, request: Request | Download, keep: bool = False) -> Exchange: ...


@frozen
class Refusals:
    """How the server answers three malformed values, and a well-formed one that is unknown."""

    subject: str
    malformed: tuple[Exchange, ...]
    unknown: Exchange

    @property
    def malformed_status(self) -> int:
        """By majority, so that one fault does not pass for the server's manner."""
        return Counter(exchange.status for exchange in self.malformed).most_common(1)[0][0]

    @property
    def ambiguity(self) -> str:
        """Why the two cannot be told apart, if they cannot."""
        statuses = {self.malformed_status, self.unknown.status}
        if len(statuses) == 1:
            return f"a malformed {self.subject} and an unknown one both get {statuses.pop()}"
        if not all(400 <= status < 500 for status in statuses):
            return f"the server does not refuse both a malformed {self.subject} and an unknown one"
        return ""


class Link(NamedTuple):
    """A lookup that asked for the URL, and the download if one was made."""

    lookup: Exchange
    download: Exchange | None


@frozen
class History:
    """The answers about one judge."""

    id: str
    latest: Exchange
    production: Exchange
    probes: tuple[Exchange, ...] = ()
    links: tuple[Link, ...] = ()

    @property
    def versions(self) -> dict[Version, Exchange]:
        """The versions that have turned up, in order, each with the answer that stands for it."""
        hits = [each for each in self.probes if each.version == asked_for(each)]
        found = {e.version: e for e in (*hits, self.production, self.latest) if e.version}
        return {version: found[version] for version in sorted(found)}

    @property
    def live_version(self) -> Version:
        """The version in production, or else the latest."""
        return self.production.version or self.latest.version or (0, 0)


@frozen
class Discovery:
    """Rules read this and never change it."""

    target: Target
    seed: int
    examples: int
    quick: bool
    histories: Mapping[str, History] = field(factory=dict)
    anchor: tuple[str, Version] | None = None
    """One judge and one of its versions. They stay the same for a whole run, through any edit."""
    id_refusals: Refusals | None = None
    version_refusals: Refusals | None = None
    unsteady: tuple[tuple[Exchange, Exchange], ...] = ()

    def request(self, judge_id: str, body: Any, **changes: Any) -> Request:
        request = Request.of(self.target.project_id, judge_id, body)
        return evolve(request, **changes) if changes else request

    @property
    def judges(self) -> list[History]:
        """The judges that were served. With none, the rule that asks is skipped."""
        served = [history for history in self.histories.values() if history.latest.version]
        if not served:
            raise _no_judge()
        return served

    @property
    def code_judges(self) -> list[History]:
        if found := [history for history in self.judges if history.latest.has_code]:
            return found
        raise Skip("no judge given is a Code judge", ("response.tags",))

    @property
    def links(self) -> list[Link]:
        """Those with a usable URL."""
        links = [link for history in self.code_judges for link in history.links]
        if usable := [link for link in links if web_url(link.lookup.definition("code_url") or "")]:
            return usable
        raise Skip("no answer held a usable code_url", ("code-url.asked", "response.schema"))

    @property
    def subject(self) -> tuple[str, Version]:
        """For the rules that need only one judge."""
        if self.anchor is None:
            raise _no_judge()
        return self.anchor


def _no_judge() -> Skip:
    return Skip("no lookup gave a judge with a version", ("response.json", "response.schema"))


def asked_for(exchange: Exchange) -> Version:
    """The version that a probe asked for."""
    version = exchange.request.body["version"]
    return version["major"], version["minor"]


def discover(start: Discovery, needs: Needs, ask: Ask) -> Discovery:
    """`ask` sends each request once, so discovering again costs only what has changed."""
    histories = {}
    for judge_id in start.target.judge_ids:
        latest = ask(start.request(judge_id, LATEST), keep=True)
        histories[judge_id] = History(judge_id, latest, ask(start.request(judge_id, PRODUCTION)))
    anchor = start.anchor or _choose_anchor(list(histories.values()))
    found = evolve(start, histories=histories, anchor=anchor)
    if not any(history.latest.version for history in histories.values()):
        return found
    if Needs.ID_REFUSALS in needs:
        found = evolve(found, id_refusals=_id_refusals(found, ask))
    if Needs.VERSION_REFUSALS in needs:
        found = evolve(found, version_refusals=_version_refusals(found, ask))
    if Needs.HISTORY in needs:
        found = _with_probes(found, ask)
    if needs & (Needs.LINKS | Needs.BUNDLES):
        found = _with_links(found, ask, download=Needs.BUNDLES in needs)
    return found


def _choose_anchor(histories: list[History]) -> tuple[str, Version] | None:
    """The judge that shows the most: one with a draft, and with a high minor version."""
    served = [history for history in histories if history.latest.version]
    if not served:
        return None

    def worth(history: History) -> tuple[bool, int]:
        latest = history.latest.version or (0, 0)
        return history.live_version != latest, latest[1]

    best = max(served, key=worth)
    return best.id, best.live_version


def _id_refusals(found: Discovery, ask: Ask) -> Refusals:
    real = found.subject[0]
    ids = [UNKNOWN_ID[:-1] + "g", real.replace("-", ""), f"0{real}", UNKNOWN_ID]
    *malformed, unknown = (ask(found.request(judge_id, LATEST)) for judge_id in ids)
    return Refusals("judge id", tuple(malformed), unknown)


def _version_refusals(found: Discovery, ask: Ask) -> Refusals:
    judge_id, (major, minor) = found.subject
    versions = ["Production", ["production"], {"major": major}]
    malformed = tuple(ask(found.request(judge_id, {"version": version})) for version in versions)
    unknown = ask(found.request(judge_id, exact(major, minor + UNKNOWN_NUMBER)))
    return Refusals("version", malformed, unknown)


def _with_probes(found: Discovery, ask: Ask) -> Discovery:
    """The operation lists no versions, so try those near the known ones, then low numbers.

    A quick run probes only for a production version that the server seems to hold back, and once
    just past the highest minor version, as a server that sorts versions as text stops at 9.
    """
    histories = dict(found.histories)
    none_served = all(history.production.refused for history in found.judges)
    suspects = [
        h for h in found.judges if none_served or h.production.flag("is_production") is False
    ]
    highest = max(found.judges, key=lambda history: max(history.versions)[1])
    for history in found.judges:
        if history not in suspects:
            limit = 0 if found.quick else PROBES
        else:
            limit = min(QUICK_PROBES // len(suspects), 3) if found.quick else 2 * PROBES
        probes = _probe(found, history, ask, limit)
        if found.quick and history is highest:
            major, minor = max(history.versions)
            probes += (ask(found.request(history.id, exact(major, minor + 1))),)
        histories[history.id] = evolve(history, probes=probes)
    return evolve(found, histories=histories)


def _probe(found: Discovery, history: History, ask: Ask, limit: int) -> tuple[Exchange, ...]:
    known = list(history.versions)[::-1]
    queue = [near for version in known for near in neighbours(version)]
    low = [(major, minor) for minor, major in product(range(13), range(4))]
    probes: dict[Version, Exchange] = {}
    while len(probes) < limit and (queue or low):
        version = (queue or low).pop(0)
        if version not in probes and version not in known:
            probes[version] = ask(found.request(history.id, exact(*version)))
            if probes[version].version == version:
                queue += neighbours(version)
                if found.quick and probes[version].flag("is_production"):
                    break
    return tuple(probes.values())


def neighbours(version: Version) -> list[Version]:
    """Versions close to this one or easily confused with it, likely predecessors first."""
    major, minor = version
    near = [(major, minor - 1), (major, 0), (major - 1, 0), (major - 1, 1)]
    near += [(major, minor + 1), (major + 1, 0), (major, minor // 10), (major, minor * 10)]
    near += [(minor, major), (1, 0), (0, 0)]
    return [each for each in dict.fromkeys(near) if min(each) >= 0 and each != version]


def _with_links(found: Discovery, ask: Ask, download: bool) -> Discovery:
    """Ask for Code judges' URLs, and fetch each while it is new."""
    histories = dict(found.histories)
    code_judges = [history for history in found.judges if history.latest.has_code]
    for history in code_judges:
        bodies = [exact(*history.live_version)]
        if history is code_judges[0] or not found.quick:
            bodies.append(LATEST)
        if not found.quick:
            bodies += [PRODUCTION, *(exact(*version) for version in list(history.versions)[::-1])]
        requests = dict.fromkeys(found.request(history.id, body | WITH_URL) for body in bodies)
        links = []
        for request in list(requests)[:MAX_LINKS]:
            lookup = ask(request, keep=True)
            url, entrypoint = lookup.definition("code_url"), lookup.definition("entrypoint_path")
            if download and url and web_url(url):
                links.append(Link(lookup, ask(Download(url, request, entrypoint or ""))))
            else:
                links.append(Link(lookup, None))
        histories[history.id] = evolve(history, links=tuple(links))
    return evolve(found, histories=histories)
