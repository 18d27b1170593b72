"""Unpacks a tar.gz that nobody has vouched for."""

import gzip
import io
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from ._errors import BundleError

MAX_EXTRACTED = 256 * 2**20
MAX_ENTRIES = 10_000
MAX_FOLDER_DEPTH = 64
_MAX_HEADER = 2**16
_TOO_LARGE = f"the bundle is larger than {MAX_EXTRACTED >> 20} MiB when extracted"


def unpack(archive: bytearray, folder: Path) -> None:
    try:
        _write(archive, folder)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError):
        raise BundleError("the bundle is not an intact tar.gz archive") from None


class _Gunzipped(gzip.GzipFile):
    """Bounds what tarfile may read, since it loads a header of any claimed size whole."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MAX_HEADER:
            raise BundleError(f"the bundle has a header larger than {_MAX_HEADER >> 10} KiB")
        if self.tell() > MAX_EXTRACTED + MAX_ENTRIES * 2048:
            raise BundleError(_TOO_LARGE)
        return super().read(size)


def _write(archive: bytearray, folder: Path) -> None:
    """Write members ourselves: tarfile's filters have no caps, and older ones let links out."""
    entries: set[PurePosixPath] = set()
    total = 0
    stream = _Gunzipped(fileobj=io.BytesIO(archive))
    with stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        for count, member in enumerate(tar, 1):
            name = relative(member.name)
            if not (member.isreg() or member.isdir()) or member.issparse() or member.size < 0:
                raise BundleError(f"the bundle's {str(name)!r} is not a plain file or folder")
            entries.update([name, *name.parents][:-1])
            total += member.size
            if max(count, len(entries)) > MAX_ENTRIES:
                raise BundleError(f"the bundle has more than {MAX_ENTRIES} files and folders")
            if total > MAX_EXTRACTED:
                raise BundleError(_TOO_LARGE)
            try:
                (folder / (name if member.isdir() else name.parent)).mkdir(
                    parents=True, exist_ok=True
                )
                if source := tar.extractfile(member):
                    mode = 0o777 if member.mode & 0o100 else 0o666
                    (folder / name).touch(mode, exist_ok=False)
                    with (folder / name).open("wb") as file:
                        shutil.copyfileobj(source, file, _MAX_HEADER // 2)
            except (FileExistsError, NotADirectoryError):
                raise BundleError(f"the bundle holds {str(name)!r} or its folder twice") from None
        while stream.read(_MAX_HEADER):  # gzip's checksum comes last.
            pass


def relative(name: str) -> PurePosixPath:
    """The name as a path that stays inside the destination, on any system."""
    path, windows = PurePosixPath(name), PureWindowsPath(name)
    if windows.anchor or ".." in windows.parts or "\\" in name or "\0" in name:
        raise BundleError(f"the bundle's path {name[:200]!r} could leave the destination")
    if len(path.parts) > MAX_FOLDER_DEPTH:
        raise BundleError(f"the bundle nests folders more than {MAX_FOLDER_DEPTH} deep")
    return path
