"""Reads a tar.gz that nobody has vouched for. tarfile's own filters have no caps."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePath, PureWindowsPath

from .._errors import BundleError
from .folders import SCRATCH_PREFIX, Executable

MAX_EXTRACTED = 256 * 2**20
MAX_ENTRIES = 10_000
MAX_FOLDER_DEPTH = 64
_MAX_HEADER = 2**16
_MAX_LINK_HOPS = 40
_DEVICES = {"con", "prn", "aux", "nul", "conin$", "conout$"}
_DEVICES |= {kind + digit for kind in ("com", "lpt") for digit in "0123456789¹²³"}
_THIS_SYSTEM = type(PurePath())

Steps = tuple[str, ...]


def read(archive: bytearray, checkpoint: Callable[[], None] = lambda: None) -> dict[str, bytes]:
    """Its files and folders, with links as copies. Nothing is loaded until all is in order."""
    try:
        layout = _Layout()
        for _, member in _members(archive, checkpoint):
            layout.add(member)
        sources = layout.sources()
        contents: dict[Steps, bytes] = {}
        for tar, member in _members(archive, checkpoint):
            if member.isreg() and (file := tar.extractfile(member)):
                content = b"".join(iter(lambda: file.read(_MAX_HEADER // 2), b""))
                content = Executable(content) if member.mode & 0o100 else content
                if contents.setdefault(steps_of(member.name), content) != content:
                    raise _twice(member.name)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError):
        raise BundleError("the bundle is not an intact tar.gz archive") from None
    return {name: contents.get(source, b"") for name, source in sources.items()}


def steps_of(name: str, system: type[PurePath] = _THIS_SYSTEM) -> Steps:
    """The parts of a path that stays inside the destination. A backslash is a separator."""
    steps = _split(name)
    if PureWindowsPath(name).anchor or ".." in steps or "\0" in name:
        raise BundleError(f"the bundle's path {name[:200]!r} could leave the destination")
    if issubclass(system, PureWindowsPath) and any(map(_is_special_on_windows, steps)):
        raise BundleError(f"on Windows, {name[:200]!r} names a drive, a stream or a device")
    if len(steps) > MAX_FOLDER_DEPTH:
        raise BundleError(f"the bundle nests folders more than {MAX_FOLDER_DEPTH} deep")
    if any(step.startswith(SCRATCH_PREFIX) for step in steps):
        raise BundleError(f"the bundle's path {name[:200]!r} has a name that the client reserves")
    return steps


def _split(name: str) -> Steps:
    return tuple(step for step in name.replace("\\", "/").split("/") if step not in ("", "."))


def _is_special_on_windows(step: str) -> bool:
    """Windows also drops a name's last dots and spaces, which makes `.. ` the parent."""
    is_device = step.partition(".")[0].rstrip().lower() in _DEVICES
    return is_device or ":" in step or step.endswith((".", " "))


class _Gunzipped(gzip.GzipFile):
    """Bounds what tarfile may read, since it loads a header of any claimed size whole."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MAX_HEADER:
            raise BundleError(f"the bundle has a header larger than {_MAX_HEADER >> 10} KiB")
        _check_caps(size=self.tell() - MAX_ENTRIES * 2048)
        return super().read(size)


def _members(
    archive: bytearray, checkpoint: Callable[[], None]
) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    stream = _Gunzipped(fileobj=io.BytesIO(archive))
    with stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        size = 0
        for count, member in enumerate(tar, 1):
            checkpoint()
            size += member.size
            _check_caps(count, size)
            yield tar, member
        while stream.read(_MAX_HEADER):  # gzip's checksum comes last.
            pass


class _Layout:
    """The archive's tree. Links are followed in here, and never on a disk."""

    def __init__(self) -> None:
        self._folders: dict[Steps, dict[str, None]] = {(): {}}
        self._others: dict[Steps, tarfile.TarInfo] = {}

    def add(self, member: tarfile.TarInfo) -> None:
        steps = steps_of(member.name)
        is_known = member.isreg() or member.isdir() or member.issym() or member.islnk()
        if not is_known or member.issparse() or member.size < 0:
            raise BundleError(f"the bundle's {member.name[:200]!r} is not a plain file or folder")
        for depth, step in enumerate(steps):
            self._folders.setdefault(steps[:depth], {})[step] = None
        if member.isdir():
            self._folders.setdefault(steps, {})
        else:
            first = self._others.setdefault(steps, member)
            repeats = member.islnk() and _split(member.linkname) == steps
            if not repeats and (first.type, first.linkname) != (member.type, member.linkname):
                raise _twice(member.name)
        _check_caps(len(self._folders) + len(self._others) - 1)

    def sources(self) -> dict[str, Steps]:
        """Each name to write, and the member that it is a copy of."""
        for steps in self._folders.keys() & self._others.keys():
            raise _twice("/".join(steps))
        found: dict[str, Steps] = {}
        size = 0
        queue: list[tuple[str, tuple[Steps, ...]]] = [("", ((),))]
        for prefix, folders in queue:
            for child in self._folders[folders[-1]]:
                name = prefix + child
                source = self._resolve(folders[-1], child, name)
                if source in folders or len(folders) > MAX_FOLDER_DEPTH:
                    raise BundleError(f"the bundle's link {name[:200]!r} loops or nests too deep")
                if source in self._folders:
                    name += "/"
                    queue.append((name, (*folders, source)))
                else:
                    size += self._others[source].size
                found[name] = source
                _check_caps(len(found), size)
        return found

    def _resolve(self, folder: Steps, child: str, name: str) -> Steps:
        here, ahead, hops = folder, [child], 0
        while ahead:
            step = ahead.pop()
            if step == ".." and not here:
                raise BundleError(f"the bundle's link {name[:200]!r} would leave the destination")
            here = here[:-1] if step == ".." else (*here, step)
            member = self._others.get(here)
            if member is None and here not in self._folders:
                raise BundleError(f"the bundle's link {name[:200]!r} points at nothing in it")
            if member and not member.isreg():
                if (hops := hops + 1) > _MAX_LINK_HOPS or len(member.linkname) > 4096:
                    raise BundleError(f"the bundle's link {name[:200]!r} loops or is too long")
                if PureWindowsPath(member.linkname).anchor:
                    raise BundleError(
                        f"the bundle's link {name[:200]!r} would leave the destination"
                    )
                here = here[:-1] if member.issym() else ()  # A hard link starts from the top.
                ahead += reversed(_split(member.linkname))
        return here


def _check_caps(count: int = 0, size: int = 0) -> None:
    if count > MAX_ENTRIES:
        raise BundleError(f"the bundle has more than {MAX_ENTRIES} files and folders")
    if size > MAX_EXTRACTED:
        raise BundleError(f"the bundle is larger than {MAX_EXTRACTED >> 20} MiB when extracted")


def _twice(name: str) -> BundleError:
    return BundleError(f"the bundle holds {name[:200]!r} twice")
