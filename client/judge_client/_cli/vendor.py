"""`vendor` and `verify`."""

import argparse
from pathlib import Path
from typing import Any

from .._errors import InvalidInputError
from .._files import folders, git, vendoring
from .running import show, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "the package's folder, such as acme/_vendor/judges"
    parser.add_argument("destination", metavar="DESTINATION", help=text)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="write nothing; report staleness and edits"
    )
    mode.add_argument("--force", action="store_true", help="replace whatever the folder holds")


def vendor(args: argparse.Namespace) -> int:
    folder = vendoring.destination(args.destination)
    wanted = vendoring.new_copy()
    if args.check:
        return _check(folder, wanted)
    vendoring.write(folder, wanted, args.force)
    show([f"wrote {len(wanted)} files to {folder}; it needs httpx and attrs"])
    for warning in git.ignore_warnings(folder, wanted):
        warn(warning)
    return 0


def _check(folder: Path, wanted: folders.Files) -> int:
    files = folders.read_text_files(folder)
    lines = _edited(folder, vendoring.local_edits(folder, files))
    theirs = vendoring.manifest_of(folder, files)
    ours = vendoring.manifest_of(folder, wanted)
    stale = folders.differences(theirs["files"], ours["files"])
    if stale:
        lines += [f"{folder} is stale: {_why_stale(theirs, ours)}", *stale]
    show(lines or [f"{folder} is up to date"])
    return 1 if lines else 0


def _why_stale(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    """Say how the copy's origin differs from ours, by the two manifests."""
    is_same_spec = theirs.get("spec_sha256") == ours["spec_sha256"]
    reasons = ["it has the same spec but other code" if is_same_spec else "it has a different spec"]
    if theirs.get("version") != ours["version"]:
        reasons.append(f"it is version {theirs.get('version')}, and this is {ours['version']}")
    if theirs.get("commit") != ours["commit"]:
        old, new = (manifest.get("commit") or "(unknown)" for manifest in (theirs, ours))
        reasons.append(f"it is from commit {old}, and this is from {new}")
    return "; ".join(reasons)


def verify(args: argparse.Namespace | None = None) -> int:
    folder = vendoring.PACKAGE
    if not (folder / vendoring.MANIFEST).exists():
        raise InvalidInputError(
            f"{folder} has no {vendoring.MANIFEST}; run this as `python -m PACKAGE verify`, "
            "where PACKAGE is a vendored copy"
        )
    lines = _edited(folder, vendoring.local_edits(folder, folders.read_text_files(folder)))
    show(lines or [f"{folder} is as it was vendored"])
    return 1 if lines else 0


def _edited(folder: Path, edits: list[str]) -> list[str]:
    return [f"{folder} has been edited locally:", *edits] if edits else []
