"""The requests that make up discovery. Which ones are sent depends on the answers so far."""

from attrs import evolve

from judge_client._inputs import web_url

from .discovery import Discovery, History, Link, Refusals
from .exchange import Ask, Exchange
from .probing import probe_quickly, probe_thoroughly
from .request import (
    LATEST,
    MALFORMED_ID,
    PRODUCTION,
    UNKNOWN_ID,
    UNKNOWN_NUMBER,
    WITH_URL,
    Download,
    VersionNumbers,
    exact,
)
from .rules import Needs

MAX_LINKS = 6
"""Bundles that a full run downloads for each Code judge."""


def discover(start: Discovery, needs: Needs, ask: Ask) -> Discovery:
    """Find out what the rules need. `ask` sends a request only once, so this is cheap to repeat."""
    histories = {}
    for judge_id in start.target.judge_ids:
        latest = ask(start.request(judge_id, LATEST), keep=True)
        production = ask(start.request(judge_id, PRODUCTION))
        histories[judge_id] = History(judge_id, latest, production)
    discovery = evolve(start, histories=histories)
    readable = [history for history in histories.values() if history.latest.version]
    if readable and not start.anchor:
        discovery = evolve(discovery, anchor=_choose_anchor(readable))
    is_served = any(history.latest.status == 200 for history in histories.values())
    if is_served and Needs.ID_REFUSALS in needs:
        discovery = evolve(discovery, id_refusals=_id_refusals(discovery, ask))
    if not readable:
        return discovery
    if Needs.VERSION_REFUSALS in needs:
        discovery = evolve(discovery, version_refusals=_version_refusals(discovery, ask))
    if Needs.HISTORY in needs:
        discovery = _with_probes(discovery, ask)
    if needs & (Needs.LINKS | Needs.BUNDLES):
        discovery = _with_links(discovery, ask, download=Needs.BUNDLES in needs)
    return discovery


def _choose_anchor(served: list[History]) -> tuple[str, VersionNumbers]:
    """Choose the judge that shows the most: one that works, with a draft and a high minor."""

    def worth(history: History) -> tuple[bool, bool, int]:
        _, minor = history.latest.version or (0, 0)
        is_faulty = history.production.unanswered or history.production.broke_own_schema
        return not is_faulty, history.has_draft, minor

    best = max(served, key=worth)
    return best.id, best.live_version


def _id_refusals(discovery: Discovery, ask: Ask) -> Refusals:
    real_id = discovery.subject_id
    malformed = []
    for judge_id in MALFORMED_ID, real_id.replace("-", ""), f"0{real_id}":
        malformed.append(ask(discovery.request(judge_id, LATEST)))
    unknown = ask(discovery.request(UNKNOWN_ID, LATEST))
    return Refusals("judge id", tuple(malformed), unknown)


def _version_refusals(discovery: Discovery, ask: Ask) -> Refusals:
    judge_id, (major, minor) = discovery.subject
    malformed = []
    for version in "Production", ["production"], {"major": major}:
        malformed.append(ask(discovery.request(judge_id, {"version": version})))
    unknown = ask(discovery.request(judge_id, exact(major, minor + UNKNOWN_NUMBER)))
    return Refusals("version", tuple(malformed), unknown)


def _with_probes(discovery: Discovery, ask: Ask) -> Discovery:
    probe = probe_quickly if discovery.quick else probe_thoroughly
    histories = dict(discovery.histories)
    for judge_id, probes in probe(discovery, ask).items():
        histories[judge_id] = evolve(histories[judge_id], probes=probes)
    return evolve(discovery, histories=histories)


def _with_links(discovery: Discovery, ask: Ask, download: bool) -> Discovery:
    """Ask for the Code judges' URLs, and fetch each at once, before it can expire."""
    histories = dict(discovery.histories)
    code_judges = [history for history in discovery.judges if history.latest.has_code]
    for history in code_judges:
        bodies = [exact(*history.live_version)]
        if history is code_judges[0] or not discovery.quick:
            bodies.append(LATEST)
        if not discovery.quick:
            bodies.append(PRODUCTION)
            bodies += [exact(*each) for each in _further_versions(history)]
        requests = dict.fromkeys(discovery.request(history.id, body | WITH_URL) for body in bodies)
        links = []
        for request in list(requests)[:MAX_LINKS]:
            lookup = ask(request, keep=True)
            links.append(Link(lookup, _download(lookup, ask) if download else None))
        histories[history.id] = evolve(history, links=tuple(links))
    return evolve(discovery, histories=histories)


def _further_versions(history: History) -> list[VersionNumbers]:
    """Sort the versions besides the live and the latest one by how much a download could show.

    First comes one version for each scorer that those two do not name. If such a version is given
    another's bundle, a file or a class is missing, which is certain proof. The rest follow, newest
    first.
    """
    versions = history.versions
    live_and_latest = history.live_version, history.latest.version
    known_scorers = [_scorer(versions[each]) for each in live_and_latest if each in versions]
    unlike, alike = [], []
    for version, answer in reversed(versions.items()):
        if _scorer(answer) not in known_scorers:
            known_scorers.append(_scorer(answer))
            unlike.append(version)
        elif version not in live_and_latest:
            alike.append(version)

    def has_latest_entrypoint(version: VersionNumbers) -> bool:
        entrypoint = versions[version].definition("entrypoint_path")
        return entrypoint == history.latest.definition("entrypoint_path")

    # A missing entrypoint is the plainest proof, so the versions with another one go first.
    unlike.sort(key=has_latest_entrypoint)
    return unlike + alike


def _scorer(answer: Exchange) -> list[str]:
    """Return the files and the class that a Code judge's definition names."""
    return list(map(answer.definition, ("entrypoint_path", "class_name", "requirements_path")))


def _download(lookup: Exchange, ask: Ask) -> Exchange | None:
    if not web_url(lookup.code_url):
        return None
    entrypoint = lookup.definition("entrypoint_path")
    return ask(Download(lookup.code_url, lookup.request, entrypoint))
