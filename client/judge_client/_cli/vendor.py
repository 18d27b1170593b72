"""`vendor` and `verify`."""

import argparse
import sys

from .._errors import InvalidInputError
from .._files import folders, vendoring
from .running import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "the package's folder, such as acme/_vendor/judges"
    parser.add_argument("destination", metavar="DESTINATION", help=text)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="write nothing; report staleness and edits"
    )
    mode.add_argument("--force", action="store_true", help="replace whatever the folder holds")


def vendor(args: argparse.Namespace) -> int:
    folder, wanted = vendoring.destination(args.destination), vendoring.new_copy()
    if args.check:
        files = folders.read_text_files(folder)
        theirs, ours = (vendoring.manifest_of(folder, each) for each in (files, wanted))
        lines = _edited(folder, vendoring.local_edits(folder, files))
        if stale := folders.differences(theirs["files"], ours["files"]):
            spec = "the same" if theirs.get("spec_sha256") == ours["spec_sha256"] else "a different"
            versions = f"it is {theirs.get('version')!r}, this is {ours['version']!r}"
            lines += [f"{folder} is stale ({versions}, with {spec} spec):", *stale]
        show(lines or [f"{folder} is up to date"])
        return 1 if lines else 0
    vendoring.write(folder, wanted, args.force)
    show([f"wrote {len(wanted)} files to {folder}; it needs httpx and attrs"])
    for pattern, count in vendoring.ignoring_patterns(folder, wanted).items():
        show([f"warning: git will leave out {count} of them, as it ignores {pattern}"], sys.stderr)
    return 0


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


def _edited(folder: object, edits: list[str]) -> list[str]:
    return [f"{folder} has been edited locally:", *edits] if edits else []
