"""Reads folders. `updates.py` changes them."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path

from .._errors import InvalidInputError

MAX_BYTES = 256 * 2**20
"""Of the files that are held in memory together: a bundle's, or a folder's."""

_CONTROL_CHARACTERS = bytes({*range(32), 127} - set(b"\b\t\n\f\r\x1a\x1b"))

SCRATCH_PREFIX = ".judge-client-"
SCRATCH_NAME = rf"{re.escape(SCRATCH_PREFIX)}[0-9a-f]{{12}}"

_CACHES = {"__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".DS_Store"}

Files = Mapping[str, bytes]
"""Contents by relative POSIX path. A path that ends in a slash is a folder."""


class Executable(bytes):
    """The contents of a file that may be run."""


def marker_of(scratch: Path) -> Path:
    """Return the file that proves a scratch folder to be ours. It repeats the folder's name."""
    return scratch / f"made-by{scratch.name}"


def is_our_scratch(path: Path) -> bool:
    if not re.fullmatch(SCRATCH_NAME, path.name) or path.is_symlink():
        return False
    return os.path.isfile(marker_of(path))


def children(folder: Path) -> list[str]:
    """List the names in a folder, without our scratch folders. An absent folder has none."""
    names = os.listdir(folder) if os.path.lexists(folder) else []
    return sorted(name for name in names if not _is_scratch_or_its_shell(folder / name))


def _is_scratch_or_its_shell(path: Path) -> bool:
    """A scratch folder is empty for a moment, before it has its marker and after it has lost it."""
    if not re.fullmatch(SCRATCH_NAME, path.name) or path.is_file():
        return False
    return is_our_scratch(path) or not any(path.glob("*"))


def entries(folder: Path) -> list[str]:
    """List every file and link below a folder, by relative name. No link is followed."""
    names = []
    for child in children(folder):
        path = folder / child
        if path.is_dir() and not path.is_symlink():
            names += [f"{child}/{name}" for name in entries(path)]
        else:
            names.append(child)
    return names


def is_plain_file(path: Path) -> bool:
    """Return whether a path is a file and no link. We never write links."""
    return path.is_file() and not path.is_symlink()


def is_cache(name: str) -> bool:
    """Return whether a path is, or lies in, some tool's cache, which no comparison should count."""
    return not _CACHES.isdisjoint(name.split("/"))


def walk(folder: Path) -> dict[str, Path]:
    """Return a folder's files by relative name, without caches."""
    paths = {name: folder / name for name in entries(folder) if not is_cache(name)}
    return {name: path for name, path in paths.items() if path.is_file()}


def read_files(paths: Mapping[str, Path]) -> dict[str, bytes]:
    """Read files by name. If they are too large, raises `InvalidInputError` and reads none."""
    sizes = {path: path.stat().st_size for path in paths.values()}
    if sum(sizes.values()) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InvalidInputError(
            f"cannot read more than {MAX_BYTES >> 20} MiB of files from one folder; "
            f"move out the largest, {str(largest)!r}"
        )
    return {name: path.read_bytes() for name, path in paths.items()}


def read_text_files(folder: Path) -> dict[str, bytes]:
    """Read a folder's files, each `as_committed`."""
    return {name: as_committed(content) for name, content in read_files(walk(folder)).items()}


def as_committed(content: bytes) -> bytes:
    """Drop a text file's BOM and CRLFs. git and editors change them, and Python does not mind."""
    if _is_binary(content):
        return content
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _is_binary(content: bytes) -> bool:
    """Return whether git takes a file for binary: it has a NUL, or many control characters."""
    printable = len(content.translate(None, delete=_CONTROL_CHARACTERS))
    return b"\0" in content or len(content) - printable > printable // 128


def differences(actual: Mapping[str, object], expected: Mapping[str, object]) -> list[str]:
    """Return one line for each file that is changed, missing or extra."""
    lines = []
    for name in sorted({*actual, *expected}):
        if name not in actual:
            lines.append(f"  missing: {name}")
        elif name not in expected:
            lines.append(f"  extra: {name}")
        elif actual[name] != expected[name]:
            lines.append(f"  changed: {name}")
    return lines
