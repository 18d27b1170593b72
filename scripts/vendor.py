"""Copy the client into another repository, as one package that needs only httpx and attrs.

Exit status: 0 done or up to date, 1 stale or edited (with --check), 2 could not run.
"""

import argparse
import hashlib
import json
import keyword
import re
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from _common import ROOT, CannotRun, differences, read_tree, run, write_tree

MANIFEST = "vendor-manifest.json"
FORMAT = 1
TOOL = "judge-client"
ADVICE = "use another folder, or --force to replace everything in this one"


def package() -> dict[str, bytes]:
    """The files of a copy. The generated package moves inside, and its imports turn relative."""
    client = read_tree(ROOT / "client" / "judge_client")
    generated = read_tree(ROOT / "generated" / "judge_api")
    files = {
        name: re.sub(rb"(?m)^from judge_api\b", b"from ._judge_api", content)
        for name, content in client.items()
    }
    files |= {f"_judge_api/{name}": content for name, content in generated.items()}
    digests = hashes(files)
    manifest = {
        "tool": TOOL,
        "format": FORMAT,
        "version": runpy.run_path(str(ROOT / "client/judge_client/_about.py"))["__version__"],
        "spec_sha256": digests["_judge_api/openapi.json"],
        "files": digests,
    }
    return files | {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}


def hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {
        name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files) if name != MANIFEST
    }


def read_copy(folder: Path) -> dict[str, bytes]:
    """The files of a copy; none if the folder is absent or empty."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).is_file():
        raise CannotRun(f"{folder} has no {MANIFEST}, so this script did not write it; {ADVICE}")
    return read_tree(folder)


def manifest_of(folder: Path, files: Mapping[str, bytes]) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(files[MANIFEST])
        if manifest["tool"] == TOOL and manifest["format"] > FORMAT:
            raise CannotRun(f"{folder} was written by a newer {TOOL}; update this checkout")
        if manifest["tool"] == TOOL and isinstance(manifest["files"], dict):
            return manifest
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise CannotRun(f"{folder / MANIFEST} is damaged or not ours; {ADVICE}")


def check(folder: Path, wanted: Mapping[str, bytes]) -> int:
    files = read_copy(folder)
    if not files:
        raise CannotRun(f"there is no copy at {folder}")
    theirs, ours = manifest_of(folder, files), manifest_of(folder, wanted)
    edits = differences(hashes(files), theirs["files"])
    stale = differences(theirs["files"], ours["files"])
    if edits:
        print(f"{folder} has been edited locally:", *edits, sep="\n")
    if stale:
        spec = "the same" if theirs.get("spec_sha256") == ours["spec_sha256"] else "a different"
        versions = f"it is {theirs.get('version')!r}, this checkout is {ours['version']!r}"
        print(f"{folder} is stale ({versions}, with {spec} spec):", *stale, sep="\n")
    if not edits and not stale:
        print(f"{folder} is up to date")
    return 1 if edits or stale else 0


def update(folder: Path, wanted: Mapping[str, bytes], force: bool) -> int:
    if not force and (files := read_copy(folder)):
        edits = differences(hashes(files), manifest_of(folder, files)["files"])
        if edits:
            raise CannotRun("\n".join([f"{folder} has local edits; --force discards them", *edits]))
    write_tree(folder, wanted)
    print(f"wrote {len(wanted)} files to {folder}; it needs httpx and attrs")
    return 0


def destination(text: str) -> Path:
    """The full path, unless it is one that not even --force should replace."""
    folder = Path(text).resolve()
    if not folder.name.isidentifier() or keyword.iskeyword(folder.name):
        raise CannotRun(f"{folder.name!r} cannot be imported; name the package's own folder")
    if folder.exists() and not folder.is_dir():
        raise CannotRun(f"{folder} is a file")
    sources = [ROOT / name for name in ("client", "conformance", "generated", "openapi", "scripts")]
    if any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in sources):
        raise CannotRun(f"{folder} overlaps the source of {TOOL} itself")
    if (folder / ".git").exists() or Path.home().is_relative_to(folder):
        raise CannotRun(f"{folder} is a repository or a home folder; name a folder inside it")
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", help="the package's folder, such as acme/_vendor/judges")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="write nothing; report staleness and edits"
    )
    mode.add_argument("--force", action="store_true", help="replace whatever the folder holds")
    args = parser.parse_args()
    folder = destination(args.destination)
    return check(folder, package()) if args.check else update(folder, package(), args.force)


if __name__ == "__main__":
    run(main)
