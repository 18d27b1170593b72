"""Reads a tar.gz that nobody has vouched for. tarfile's own filters have no caps."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator

from .._errors import BundleError
from . import layout
from .folders import Executable
from .layout import Layout, MemberPath, steps_of
from .locks import Checkpoint, carry_on

_MAX_HEADER = 2**16
_HEADER_ROOM = 2048  # For each entry's header and padding, which are not extracted.
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError)


def read(archive: bytearray, checkpoint: Checkpoint = carry_on) -> dict[str, bytes]:
    """Return the archive's files and folders by name. A link becomes a copy of its target.

    The archive is read twice. The first pass checks names and sizes, and only the second loads.
    """
    try:
        tree = Layout()
        for _, member in _members(archive, checkpoint):
            tree.add(member)
        sources = tree.sources()
        contents = _contents(archive, checkpoint)
    except _DAMAGE:
        raise BundleError("the bundle is not an intact tar.gz archive") from None
    return {name: contents.get(source, b"") for name, source in sources.items()}


def _contents(archive: bytearray, checkpoint: Checkpoint) -> dict[MemberPath, bytes]:
    contents: dict[MemberPath, bytes] = {}
    for stream, member in _members(archive, checkpoint):
        if not member.isreg():
            continue
        content = stream.content_of(member)
        if member.mode & 0o100:
            content = Executable(content)
        if contents.setdefault(steps_of(member.name), content) != content:
            raise layout.held_twice(member.name)
    return contents


class _Gunzipped(gzip.GzipFile):
    """Bounds what tarfile may read, since it loads a header of any claimed size whole."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MAX_HEADER:
            raise BundleError(f"the bundle has a header larger than {_MAX_HEADER >> 10} KiB")
        layout.check_caps(size=self.tell() - layout.MAX_ENTRIES * _HEADER_ROOM)
        return super().read(size)

    def content_of(self, member: tarfile.TarInfo) -> bytes:
        """Not through tarfile, which would come back to `read` with a buffer of any size."""
        self.seek(member.offset_data)
        return super().read(member.size)


def _members(
    archive: bytearray, checkpoint: Checkpoint
) -> Iterator[tuple[_Gunzipped, tarfile.TarInfo]]:
    stream = _Gunzipped(fileobj=io.BytesIO(archive))
    with stream, tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as tar:
        size = 0
        for count, member in enumerate(tar, 1):
            checkpoint()
            size += member.size
            layout.check_caps(count, size)
            yield stream, member
        while stream.read(_MAX_HEADER):  # gzip's checksum comes last.
            pass
