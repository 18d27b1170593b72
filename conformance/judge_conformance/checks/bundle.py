"""The bundle behind `code_url`."""

import base64
import binascii
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx

from .._contract.json_values import format_path, generic_path, walk_json
from .._contract.operation import JUDGE
from .._engine.archive import MAX_UNPACKED, Archive, member_name
from .._engine.discovery import Discovery, History
from .._engine.exchange import Exchange
from .._engine.expectations import WRONG_SELECTION
from .._engine.expiry import seconds_left
from .._engine.findings import LATEST_CAME, OLDER_CAME, Premise
from .._engine.request import Download
from .._engine.rules import Case, Needs, Rank, Verify, rule
from .._engine.settings import is_loopback
from .._engine.violations import Inconclusive, Skip, Violation

_DEFINITION = "judge.definition."
_SCORER = [f"{_DEFINITION}entrypoint_path", f"{_DEFINITION}class_name"]
_ABOUT_THE_SOURCE = _DEFINITION, "judge.judge_description"
_IDENTITY = [f"{_DEFINITION}id"] + [
    f"judge.{name}"
    for name, schema in JUDGE.along_with(JUDGE.variants[0]).fields.items()
    if schema.get("x-identifies-version")
]
_SHORTEST_SOURCE = 16
_SHORTEST_ARCHIVE = 32
_GZIP_MAGIC = b"\x1f\x8b\x08"
_TAR_MAGIC = b"ustar"
_TAR_MAGIC_OFFSET = 257


def _for_each_link(discovery: Discovery, *checks: Verify) -> Iterator[Case]:
    """Make a case of each check, so that one finding, perhaps accepted, hides no other."""
    for link in discovery.links:
        for check in checks:
            yield Case(link.lookup.request, check, Rank.CONSUMER)


def _downloaded(lookup: Exchange, discovery: Discovery) -> tuple[Exchange, Archive]:
    """Return the download that followed a lookup. Raises unless it gave a tar.gz."""
    links = discovery.histories[lookup.request.judge_id].links
    download = next((link.download for link in links if link.lookup is lookup), None)
    if download is None or download.archive is None:
        raise Inconclusive("the judge was edited, and this version's bundle was not fetched again")
    host = httpx.URL(lookup.code_url).host
    if download.unreachable and host != discovery.target.host and not is_loopback(host):
        raise Inconclusive("the bundle's host cannot be reached from here")  # As behind a firewall.
    no_bundle = partial(
        Violation, download, explained_by=[Premise.BUNDLE_READABLE], is_evidence=False
    )
    if download.status != 200:
        raise no_bundle(
            "HTTP 200 from code_url, fetched without credentials",
            f"{download}{_expiry_note(lookup, download)}",
            kind=str(download),
            caused_by=lookup.invalid_at("judge.definition.code_url"),
        )
    if download.archive.too_large:
        raise Skip(f"the bundle unpacks to more than {MAX_UNPACKED >> 20} MiB")
    if download.archive.error:
        raise no_bundle("a tar.gz at code_url", f"it is not one ({download.archive.error})")
    return download, download.archive


def _expiry_note(lookup: Exchange, download: Exchange) -> str:
    left = seconds_left(httpx.URL(lookup.code_url), download.received_at)
    if left is None or left > 0:
        return ""
    return f"; the URL's own date has passed: it expired {-left:.0f} s before it was used"


@rule(
    "bundle.archive",
    needs=Needs.BUNDLES,
    reads=["definition.requirements_path"],
    shows=[Premise.BUNDLE_READABLE],
)
def archive(discovery: Discovery) -> Iterator[Case]:
    """The URL serves a tar.gz with the entrypoint. Safe paths, the requirements file and no
    Content-Encoding are assumed.
    """
    files = (partial(_verify_file, field) for field in ("entrypoint_path", "requirements_path"))
    return _for_each_link(discovery, *files, _verify_safe, _verify_not_encoded)


def _verify_file(field: str, lookup: Exchange, discovery: Discovery) -> None:
    download, archive = _downloaded(lookup, discovery)
    path = lookup.definition(field)
    if path and member_name(path) not in archive.files:
        raise Violation(
            download,
            f"a file at {field}",
            "the bundle has none; it may be another version's",
            kind=f"no file at {field}",
            instead=_whose(archive, lookup, discovery),
            against=lookup,
            # The vendor's uploader may leave the requirements file out.
            assumed=field == "requirements_path",
        )


def _whose(archive: Archive, lookup: Exchange, discovery: Discovery) -> str:
    """Say which version's bundle came, or "" if it holds the scorer that was asked for."""
    if _has_scorer_of(lookup, archive):
        return ""
    latest = discovery.histories[lookup.request.judge_id].latest
    return LATEST_CAME if _has_scorer_of(latest, archive) else OLDER_CAME


def _has_scorer_of(answer: Exchange, archive: Archive) -> bool:
    class_name = answer.definition("class_name")
    if class_name and class_name not in archive.classes:
        return False
    return member_name(answer.definition("entrypoint_path")) in archive.files


def _verify_safe(lookup: Exchange, discovery: Discovery) -> Iterator[Violation]:
    download, archive = _downloaded(lookup, discovery)
    for hazard in sorted(archive.hazards):
        yield Violation(download, "an archive that is safe to extract", hazard, assumed=True)


def _verify_not_encoded(lookup: Exchange, discovery: Discovery) -> None:
    download, _ = _downloaded(lookup, discovery)
    if "gzip" in download.content_encoding:
        actual = "Content-Encoding: gzip, so most HTTP clients get a bare tar"
        raise Violation(download, "a tar.gz with no Content-Encoding", actual, assumed=True)


@rule(
    "bundle.version",
    needs=Needs.BUNDLES,
    reads=["definition.class_name", "judge_description"],
    explained_by=[Premise.BUNDLE_READABLE, Premise.REPEATABLE],
)
def version(discovery: Discovery) -> Iterator[Case]:
    """The bundle is that of the selected judge and version. That versions differ is assumed."""
    return _for_each_link(discovery, _verify_version)


def _verify_version(lookup: Exchange, discovery: Discovery) -> Iterator[Violation]:
    download, archive = _downloaded(lookup, discovery)
    own_class = lookup.definition("class_name")
    all_classes = {link.lookup.definition("class_name") for link in discovery.links}
    if own_class and own_class not in archive.classes and all_classes & archive.classes:
        expected, actual = "its class_name in the bundle", "only another version's is there"
        instead = _whose(archive, lookup, discovery)
        yield Violation(download, expected, actual, instead=instead, against=lookup)

    history = discovery.histories[lookup.request.judge_id]
    peers = _archives(history)
    for peer, peers_archive in peers.items():
        if peer.version == lookup.version and peers_archive.files != archive.files:
            actual = "it depends on how the version is named"
            yield Violation(lookup, "one bundle for one version", actual, against=peer)
    # Two uploads of the same files still differ in their timestamps. One upload does not.
    sharing = [peer for peer, its_archive in peers.items() if its_archive.digest == archive.digest]
    others = [peer for peer in sharing if peer.version != lookup.version]
    shared = partial(
        Violation, download, "a bundle of its own", explained_by=WRONG_SELECTION, assumed=True
    )
    # This has a kind of its own, so that it shows even where the weaker sign below is accepted.
    drafts = [peer for peer in others if peer.version == history.latest.version]
    if lookup.version == history.live_version and drafts and _needs_own_source(drafts[0], lookup):
        yield shared("production has the very same archive as a draft with new source")

    suspects = [peer for peer in others if not _is_same_but_for_settings(peer, lookup)]
    if suspects and len(sharing) == len(peers):
        yield shared("every version that was read has the very same archive")
    elif not any(map(_has_different_bundles, discovery.code_judges)):
        raise Inconclusive("no two versions of a Code judge had different bundles")


def _changes_between(first: Exchange, second: Exchange) -> list[str]:
    """Return the fields of the judge in which two versions differ, apart from their identity."""
    paths = [path for path in first.differences_from(second) if path.startswith("judge.")]
    return [path for path in paths if path not in _IDENTITY]


def _needs_own_source(draft: Exchange, live: Exchange) -> bool:
    """Return whether a draft names another scorer, or changes nothing if not the source."""
    changes = _changes_between(draft, live)
    return not changes or any(path in _SCORER for path in changes)


def _is_same_but_for_settings(first: Exchange, second: Exchange) -> bool:
    """Return whether two versions differ only in settings, and so may well share an upload."""
    changes = _changes_between(first, second)
    return bool(changes) and not any(path.startswith(_ABOUT_THE_SOURCE) for path in changes)


def _archives(history: History) -> dict[Exchange, Archive]:
    """Return the judge's readable bundles, each by the lookup that gave its URL."""
    archives = {}
    for lookup, download in history.links:
        if download and download.archive and download.archive.files:
            archives[lookup] = download.archive
    return archives


def _has_different_bundles(history: History) -> bool:
    archives = list(_archives(history).values())
    return any(each.files != archives[0].files for each in archives)


@rule("bundle.omitted", needs=Needs.BUNDLES)
def omitted(discovery: Discovery) -> Iterator[Case]:
    """The response holds neither the bundle nor its source, plain or encoded."""
    return _for_each_link(discovery, _expect_no_source)


def _expect_no_source(lookup: Exchange, discovery: Discovery) -> Iterator[Violation]:
    _, archive = _downloaded(lookup, discovery)
    for exchange in lookup, discovery.histories[lookup.request.judge_id].latest:
        for steps, value in walk_json(exchange.document):
            if held := _code_in(value, archive.source.encode()):
                actual = f"{format_path(steps)} holds {held}"
                kind = f"{generic_path(steps)} holds {held}"
                yield Violation(exchange, "no source code", actual, kind=kind)


def _code_in(value: Any, source: bytes) -> str:
    """Say what code a value holds, if any."""
    for content in _readings(value):
        is_tar = content.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET)
        if len(content) >= _SHORTEST_ARCHIVE and (is_tar or content.startswith(_GZIP_MAGIC)):
            return "an archive"
        if len(source) >= _SHORTEST_SOURCE and source in content:
            return "the entrypoint"
    return ""


def _readings(value: Any) -> Iterator[bytes]:
    """Yield the bytes that a value may stand for: as text, base64, hex, or a list of numbers."""
    if isinstance(value, list) and all(type(item) is int and 0 <= item < 256 for item in value):
        yield bytes(value)
    if not isinstance(value, str):
        return
    yield value.encode()
    encoded = value.rpartition("base64,")[2].encode()  # As in a data: URL.
    try:
        yield base64.b64decode(encoded.replace(b"-", b"+").replace(b"_", b"/") + b"==")
        yield binascii.unhexlify(encoded.removeprefix(b"\\x"))  # As Postgres prints bytes.
    except binascii.Error:
        return


@rule("bundle.signed", "assumed", needs=Needs.LINKS)
def signed(discovery: Discovery) -> Iterator[Case]:
    """Without its query, a signed URL does not serve the bundle."""
    lookup = discovery.links[0].lookup
    url = httpx.URL(lookup.code_url)
    if url.query:
        bare = Download(str(url.copy_with(query=None)), lookup.request)
        yield Case(bare, _expect_not_served, Rank.CONSUMER)
    else:
        yield Case(lookup.request, _has_no_query, Rank.CONSUMER)


def _expect_not_served(download: Exchange, discovery: Discovery) -> None:
    if download.status == 200:
        raise Violation(download, "a refusal of the bare URL", "it is served")
    if download.unanswered:
        raise Inconclusive("the bundle's host gave no answer")


def _has_no_query(lookup: Exchange, discovery: Discovery) -> None:
    raise Inconclusive("the URL has no query")
