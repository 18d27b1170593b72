"""The bundle behind `code_url`."""

import gzip
import io
import posixpath
import re
import tarfile
import zlib
from collections.abc import Iterator
from itertools import islice

import httpx
import pytest

from .._document import everything, spelled
from ._exchange import Answer
from ._rules import Violation, expect, rule
from ._survey import LATEST, Survey
from ._target import Unreachable, is_loopback
from .code_url import links

MAX_UNPACKED = 256 * 2**20
MAX_MEMBERS = 100_000


@rule("bundle.signed", "assumed", "Without its query, a signed URL does not serve the bundle.")
def check_signed(survey: Survey) -> None:
    answer, url = next(links(survey))
    if not url.query:
        survey.undecided.append("the URL has no query")
    elif download := _download(survey, answer, url.copy_with(query=None)):
        expect(download[0] != 200, answer, "a refusal of the bare URL", "it is served")


def _download(survey: Survey, answer: Answer, url: httpx.URL) -> tuple[int, bytes, str] | None:
    try:
        return survey.target.download(str(url))
    except Unreachable as error:
        if url.host == survey.target.url.host or is_loopback(url.host):
            raise Violation(answer, "a code_url that can be fetched", str(error)) from None
        # As behind a firewall.
        survey.undecided.append("the bundle's host cannot be reached from here")
        return None


def _bundles(survey: Survey) -> Iterator[tuple[Answer, dict[str, bytes]]]:
    """Each link's files by name, fetched while the link is new."""
    for answer, url in links(survey, fresh=True):
        if download := _download(survey, answer, url):
            status, data, trouble = download
            expected = "HTTP 200 from code_url, fetched without credentials"
            expect(status == 200, answer, expected, trouble or f"HTTP {status}")
            yield answer, _unpacked(answer, data)


def _unpacked(answer: Answer, data: bytes) -> dict[str, bytes]:
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED + 1)
        if len(plain) > MAX_UNPACKED:
            pytest.skip(f"the bundle unpacks to more than {MAX_UNPACKED >> 20} MiB")
        with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as archive:
            members = islice(archive, MAX_MEMBERS)
            return {
                posixpath.normpath(m.name): plain[m.offset_data : m.offset_data + m.size]
                for m in members
                if m.isreg()
            }
    except (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError) as error:
        raise Violation(
            answer, "a tar.gz at code_url", f"it is not one ({type(error).__name__})"
        ) from None


@rule(
    "bundle.archive", "documented", "The URL serves a tar.gz with the files that the judge names."
)
def check_archive(survey: Survey) -> None:
    for answer, files in _bundles(survey):
        for field in "entrypoint_path", "requirements_path":
            if isinstance(path := answer.definition.get(field), str):
                expect(
                    posixpath.normpath(path) in files, answer, f"a file at {field}", "there is none"
                )


@rule("bundle.version", "documented", "The bundle is that of the selected judge and version.")
def check_bundle_version(survey: Survey) -> None:
    bundles = list(_bundles(survey))
    names = {str(answer.definition.get("class_name")).encode() for answer, _ in bundles}
    for answer, files in bundles:
        peers = [(a, f) for a, f in bundles if a.call.judge_id == answer.call.judge_id]
        same = all(other == files for a, other in peers if a.version == answer.version)
        expect(same, answer, "one bundle for one version", "it depends on how the version is named")
        own = answer.definition.get("class_name")
        defined = {name for name in names if any(_defines(name, text) for text in files.values())}
        wrong = isinstance(own, str) and defined and own.encode() not in defined
        expect(not wrong, answer, "its class_name in the bundle", "only another version's is there")
        if all(other == files for _, other in peers):
            survey.undecided.append("no two versions of a Code judge had different bundles")


def _defines(name: bytes, source: bytes) -> bool:
    return re.search(rb"\bclass\s+" + re.escape(name) + rb"\b", source) is not None


@rule("bundle.omitted", "documented", "The response does not hold the bundle's source.")
def check_omitted(survey: Survey) -> None:
    for answer, files in _bundles(survey):
        path = posixpath.normpath(str(answer.definition.get("entrypoint_path")))
        source = files.get(path, b"").decode(errors="replace").strip()
        for each in answer, survey.ask(answer.call.judge_id, LATEST):
            for steps, value in everything(each.document.value):
                if len(source) >= 16 and isinstance(value, str) and source in value:
                    raise Violation(
                        each, "no source code", f"{spelled(steps)} holds the entrypoint"
                    )
