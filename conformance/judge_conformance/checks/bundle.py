"""The bundle behind `code_url`."""

from collections.abc import Iterator

import httpx

from .._contract.json_values import format_path, walk_json
from .._engine.archive import MAX_UNPACKED, Archive, member_name
from .._engine.discovery import Discovery, Link
from .._engine.exchange import Exchange
from .._engine.request import Download
from .._engine.rules import Case, Inconclusive, Needs, Rank, Skip, Verify, Violation, rule
from .._engine.settings import is_loopback

_SHORTEST_SOURCE = 16


def _each_link(found: Discovery, verify: Verify) -> Iterator[Case]:
    return (Case(link.lookup.request, verify, Rank.QUICK) for link in found.links)


def _archive(lookup: Exchange, found: Discovery) -> tuple[Exchange, Archive]:
    """The download that followed a lookup, provided that it gave a tar.gz."""
    links = found.histories[lookup.request.judge_id].links
    download = next((link.download for link in links if link.lookup is lookup), None)
    if not (download and download.download and download.archive):
        raise Inconclusive("the judge was edited, and this version's bundle was not fetched again")
    host = httpx.URL(download.download.url).host
    if download.unreachable and host != found.target.host and not is_loopback(host):
        raise Inconclusive("the bundle's host cannot be reached from here")  # As behind a firewall.
    if download.status != 200:
        expected = "HTTP 200 from code_url, fetched without credentials"
        raise Violation(download, expected, causes=("response.schema", "bundle.archive"))
    if download.archive.too_large:
        raise Skip(f"the bundle unpacks to more than {MAX_UNPACKED >> 20} MiB")
    if error := download.archive.error:
        actual = f"it is not one ({error})"
        raise Violation(download, "a tar.gz at code_url", actual, causes=("bundle.archive",))
    return download, download.archive


@rule(
    "bundle.archive",
    "documented",
    "The URL serves a tar.gz with the entrypoint. That it has the requirements is assumed.",
    needs=Needs.BUNDLES,
)
def archive(found: Discovery) -> Iterator[Case]:
    return _each_link(found, _verify_files)


def _verify_files(lookup: Exchange, found: Discovery) -> None:
    download, archive = _archive(lookup, found)
    # The vendor's uploader may leave the requirements file out.
    for field, assumed in ("entrypoint_path", False), ("requirements_path", True):
        path = lookup.definition(field)
        if path and member_name(path) not in archive.files:
            expected = f"a file at {field}"
            raise Violation(download, expected, "there is none", against=lookup, assumed=assumed)


@rule(
    "bundle.version",
    "documented",
    "The bundle is that of the selected judge and version.",
    needs=Needs.BUNDLES,
    causes=("bundle.archive", "lookup.repeatable"),
)
def version(found: Discovery) -> Iterator[Case]:
    return _each_link(found, _verify_version)


def _verify_version(lookup: Exchange, found: Discovery) -> None:
    download, archive = _archive(lookup, found)
    own = lookup.definition("class_name")
    names = {link.lookup.definition("class_name") for link in found.links}
    if own and own not in archive.classes and names & archive.classes:
        actual = "only another version's is there"
        raise Violation(download, "its class_name in the bundle", actual, against=lookup)
    peers = [link for link in found.histories[lookup.request.judge_id].links if _files(link)]
    for peer in peers:
        if peer.lookup.version == lookup.version and _files(peer) != archive.files:
            actual = "it depends on how the version is named"
            raise Violation(lookup, "one bundle for one version", actual, against=peer.lookup)
    if all(_files(peer) == archive.files for peer in peers):
        raise Inconclusive("no two versions of a Code judge had different bundles")


def _files(link: Link) -> object:
    return link.download and link.download.archive and link.download.archive.files


@rule(
    "bundle.omitted",
    "documented",
    "The response does not hold the bundle's source.",
    needs=Needs.BUNDLES,
)
def omitted(found: Discovery) -> Iterator[Case]:
    return _each_link(found, _expect_no_source)


def _expect_no_source(lookup: Exchange, found: Discovery) -> None:
    source = _archive(lookup, found)[1].source
    if len(source) < _SHORTEST_SOURCE:
        return
    for exchange in lookup, found.histories[lookup.request.judge_id].latest:
        for steps, value in walk_json(exchange.document):
            if isinstance(value, str) and source in value:
                actual = f"{format_path(steps)} holds the entrypoint"
                raise Violation(exchange, "no source code", actual)


@rule(
    "bundle.signed",
    "assumed",
    "Without its query, a signed URL does not serve the bundle.",
    needs=Needs.LINKS,
)
def signed(found: Discovery) -> Iterator[Case]:
    lookup = found.links[0].lookup
    url = httpx.URL(lookup.definition("code_url") or "")
    if url.query:
        yield Case(Download(str(url.copy_with(query=None)), lookup.request), _expect_not_served)
    else:
        yield Case(lookup.request, _has_no_query)


def _expect_not_served(download: Exchange, found: Discovery) -> None:
    if download.status == 200:
        raise Violation(download, "a refusal of the bare URL", "it is served")
    if download.unanswered:
        raise Inconclusive("the bundle's host gave no answer")


def _has_no_query(lookup: Exchange, found: Discovery) -> None:
    raise Inconclusive("the URL has no query")
