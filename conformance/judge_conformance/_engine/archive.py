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

from attrs import field, frozen

MAX_UNPACKED = 256 * 2**20
MAX_MEMBERS = 100_000
_MAX_SOURCE = 2**20
_CLASS = re.compile(rb"\bclass\s+([\w\x80-\xff]+)")


@frozen
class Archive:
    files: Mapping[str, bytes] = field(factory=dict)
    """A digest of each file, or of a link's target, by name."""
    classes: frozenset[str] = frozenset()
    source: str = ""
    """The start of the entrypoint."""
    error: str = ""
    too_large: bool = False


def member_name(path: str) -> str:
    """An uploader on Windows writes backslashes."""
    return posixpath.normpath(path.replace("\\", "/"))


def read_archive(data: bytes, entrypoint: str) -> Archive:
    files, classes, source = {}, set(), b""
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED + 1)
        if len(plain) > MAX_UNPACKED:
            return Archive(too_large=True)
        with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as archive:
            for member in islice(archive, MAX_MEMBERS):
                if member.isreg() or member.issym() or member.islnk():
                    name = member_name(member.name)
                    content = plain[member.offset_data : member.offset_data + member.size]
                    files[name] = hashlib.sha256(content + ascii(member.linkname).encode()).digest()
                    classes.update(_CLASS.findall(content))
                    if name == member_name(entrypoint):
                        source = content[:_MAX_SOURCE]
    except (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError) as error:
        return Archive(error=type(error).__name__)
    names = frozenset(name.decode(errors="replace") for name in classes)
    return Archive(files, names, source.decode(errors="replace").strip())
