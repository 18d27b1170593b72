"""The gist of a bundle. Nothing is written to disk."""

import gzip
import hashlib
import io
import posixpath
import re
import tarfile
import zlib
from collections.abc import Mapping
from itertools import islice
from pathlib import PureWindowsPath

from attrs import field, frozen

MAX_UNPACKED = 256 * 2**20
MAX_MEMBERS = 100_000
_MAX_SOURCE = 2**20
_CLASS = re.compile(rb"\bclass\s+([\w\x80-\xff]+)")


@frozen
class Archive:
    files: Mapping[str, bytes] = field(factory=dict)
    """A digest of each file, or of a link's target, by name."""
    digest: bytes = b""
    """Of the bytes as they were served. Two uploads of the same files differ in it."""
    classes: frozenset[str] = frozenset()
    source: str = ""
    """The start of the entrypoint."""
    hazards: frozenset[str] = frozenset()
    """Why a careful consumer would refuse to extract it."""
    error: str = ""
    too_large: bool = False


def member_name(path: str) -> str:
    """Normalise a path. An uploader on Windows writes backslashes."""
    return posixpath.normpath(path.replace("\\", "/"))


def read_archive(data: bytes, entrypoint: str) -> Archive:
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED + 1)
        if len(plain) > MAX_UNPACKED:
            return Archive(too_large=True)
        with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as archive:
            members = list(islice(archive, MAX_MEMBERS))
    except (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError) as error:
        return Archive(error=type(error).__name__)

    files = {}
    classes: set[str] = set()
    source = ""
    for member in members:
        if not (member.isreg() or member.issym() or member.islnk()):
            continue
        name = member_name(member.name)
        content = plain[member.offset_data : member.offset_data + member.size]
        files[name] = hashlib.sha256(content + ascii(member.linkname).encode()).digest()
        classes.update(each.decode(errors="replace") for each in _CLASS.findall(content))
        if name == member_name(entrypoint):
            source = content[:_MAX_SOURCE].decode(errors="replace").strip()
    hazards = frozenset(filter(None, map(_hazard, members)))
    return Archive(files, hashlib.sha256(data).digest(), frozenset(classes), source, hazards)


def _hazard(member: tarfile.TarInfo) -> str:
    path = PureWindowsPath(member.name)  # It takes either slash, and knows of drives.
    if path.anchor or ".." in path.parts:
        return "a path in it leads out of the folder"
    if member.isdev():
        return "it holds a device or a pipe"
    return ""
