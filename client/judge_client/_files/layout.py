"""Where each member of a bundle would land. Links are followed in here, and never on a disk."""

import os
import tarfile
from pathlib import PurePath, PureWindowsPath

from .._errors import BundleError
from .._log import LOGGER
from .folders import MAX_BYTES, SCRATCH_PREFIX

MAX_EXTRACTED = MAX_BYTES
MAX_ENTRIES = 10_000
MAX_FOLDER_DEPTH = 64

_MAX_LINK_HOPS = 40
_MAX_LINK_LENGTH = 4096
_DEVICES = {"con", "prn", "aux", "nul", "conin$", "conout$"}
_DEVICES |= {kind + digit for kind in ("com", "lpt") for digit in "0123456789¹²³"}
_THIS_SYSTEM = type(PurePath())

MemberPath = tuple[str, ...]
"""The parts of a path, from the top of the bundle."""


def steps_of(name: str, system: type[PurePath] = _THIS_SYSTEM) -> MemberPath:
    """Split a member's path, or raise if it could land outside the destination."""
    steps = _split(name)
    if PureWindowsPath(name).anchor or ".." in steps or "\0" in name:
        raise BundleError(f"the bundle's path {_shown(name)} could leave the destination")
    if issubclass(system, PureWindowsPath) and any(map(_is_special_on_windows, steps)):
        raise BundleError(f"on Windows, {_shown(name)} names a drive, a stream or a device")
    if len(steps) > MAX_FOLDER_DEPTH:
        raise BundleError(f"the bundle nests folders more than {MAX_FOLDER_DEPTH} deep")
    if any(step.startswith(SCRATCH_PREFIX) for step in steps):
        raise BundleError(f"the bundle's path {_shown(name)} has a name that the client reserves")
    try:
        os.fsencode(name)
    except UnicodeError:
        problem = "cannot be a file's name in this locale; set PYTHONUTF8=1"
        raise BundleError(f"the bundle's path {_shown(name)} {problem}") from None
    return steps


def _split(name: str) -> MemberPath:
    """Split a path at slashes, and at the backslashes that an uploader on Windows writes."""
    steps = name.replace("\\", "/").split("/")
    return tuple(step for step in steps if step not in ("", "."))


def _is_special_on_windows(step: str) -> bool:
    """Windows also drops a name's last dots and spaces, which makes `.. ` the parent."""
    is_device = step.partition(".")[0].rstrip().lower() in _DEVICES
    return is_device or ":" in step or step.endswith((".", " "))


class Layout:
    def __init__(self) -> None:
        self._folders: dict[MemberPath, dict[str, None]] = {(): {}}
        """The names in each folder, in the archive's order."""
        self._files_and_links: dict[MemberPath, tarfile.TarInfo] = {}

    def add(self, member: tarfile.TarInfo) -> None:
        steps = steps_of(member.name)
        is_known = member.isreg() or member.isdir() or member.issym() or member.islnk()
        if not is_known or member.issparse() or member.size < 0:
            raise BundleError(f"the bundle's {_shown(member.name)} is not a plain file or folder")
        for depth, step in enumerate(steps):
            self._folders.setdefault(steps[:depth], {})[step] = None
        if member.isdir():
            self._folders.setdefault(steps, {})
        else:
            first = self._files_and_links.setdefault(steps, member)
            # tar stores a file that is added twice as a hard link to itself.
            links_to_itself = member.islnk() and _split(member.linkname) == steps
            is_alike = (first.type, first.linkname) == (member.type, member.linkname)
            if not is_alike and not links_to_itself:
                raise held_twice(member.name)
        check_caps(len(self._folders) + len(self._files_and_links) - 1)

    def sources(self) -> dict[str, MemberPath]:
        """Return each name to write, with the member that it is a copy of."""
        if clashes := self._folders.keys() & self._files_and_links.keys():
            raise held_twice("/".join(min(clashes)))
        sources: dict[str, MemberPath] = {}
        size = 0
        # Each entry is a folder's name, and the folders that were entered to reach it.
        queue: list[tuple[str, tuple[MemberPath, ...]]] = [("", ((),))]
        for prefix, entered in queue:
            for child in self._folders[entered[-1]]:
                name = prefix + child
                source = self._resolve(entered[-1], child, name)
                if source is None:
                    self._skip_link((*entered[-1], child), name)
                    continue
                if source in entered or len(entered) > MAX_FOLDER_DEPTH:
                    raise BundleError(f"the bundle's link {_shown(name)} loops or nests too deep")
                if source in self._folders:
                    name += "/"
                    queue.append((name, (*entered, source)))
                else:
                    size += self._files_and_links[source].size
                sources[name] = source
                check_caps(len(sources), size)
        return sources

    def _resolve(self, folder: MemberPath, child: str, name: str) -> MemberPath | None:
        """Follow links to a file or a folder. Returns None if they lead out, or to nothing."""
        here = folder
        steps_ahead = [child]
        hops = 0
        while steps_ahead:
            step = steps_ahead.pop()
            if step == ".." and not here:
                return None
            here = here[:-1] if step == ".." else (*here, step)
            member = self._files_and_links.get(here)
            if member is None and here not in self._folders:
                return None
            if member is None or member.isreg():
                continue
            hops += 1
            if hops > _MAX_LINK_HOPS or len(member.linkname) > _MAX_LINK_LENGTH:
                raise BundleError(f"the bundle's link {_shown(name)} loops or is too long")
            if PureWindowsPath(member.linkname).anchor:
                return None
            here = here[:-1] if member.issym() else ()  # A hard link starts from the top.
            steps_ahead += reversed(_split(member.linkname))
        return here

    def _skip_link(self, steps: MemberPath, name: str) -> None:
        """The vendor's uploader keeps a symbolic link even if it leaves its target out."""
        if self._files_and_links[steps].islnk():
            raise BundleError(f"the bundle's hard link {_shown(name)} would leave the destination")
        LOGGER.warning("the bundle's link %s points at nothing in it, and is skipped", _shown(name))


def check_caps(count: int = 0, size: int = 0) -> None:
    if count > MAX_ENTRIES:
        raise BundleError(f"the bundle has more than {MAX_ENTRIES} files and folders")
    if size > MAX_EXTRACTED:
        raise BundleError(f"the bundle is larger than {MAX_EXTRACTED >> 20} MiB when extracted")


def held_twice(name: str) -> BundleError:
    return BundleError(f"the bundle holds {_shown(name)} twice")


def _shown(name: str) -> str:
    return repr(name[:200])
