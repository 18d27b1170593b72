"""Vendored copies of the client. It imports only the standard library, as a bare checkout must."""

import hashlib
import json
import keyword
import re
from pathlib import Path
from typing import Any

from .._about import __version__
from .._errors import InvalidInputError
from . import folders, git, updates

MANIFEST = "vendor-manifest.json"
FORMAT = 1
TOOL = "judge-client"
PACKAGE = Path(__file__).resolve().parent.parent

_ADVICE = "use another folder, or --force to replace everything in this one"
_RUFF_GUARD = (
    b'# A vendored copy must stay as it was written, so ruff is kept out.\nexclude = ["*"]\n'
)
_CHECKOUT = PACKAGE.parent.parent
_IN_A_CHECKOUT = PACKAGE.parent.name == "client" and (_CHECKOUT / "generated").is_dir()
_GENERATED = (_CHECKOUT / "generated" if _IN_A_CHECKOUT else PACKAGE.parent) / "judge_api"


def new_copy() -> dict[str, bytes]:
    """Return the files of a copy. The generated package moves inside it, as `_judge_api`."""
    if (PACKAGE / "_judge_api").is_dir():
        raise InvalidInputError(f"this is a vendored copy; run `vendor` from an installed {TOOL}")
    files = {"ruff.toml": _RUFF_GUARD}
    for name, content in folders.read_text_files(PACKAGE).items():
        files[name] = re.sub(rb"(?m)^from judge_api\b", b"from ._judge_api", content)
    for name, content in folders.read_text_files(_GENERATED).items():
        files[f"_judge_api/{name}"] = content
    digests = hashes(files)
    manifest = {
        "tool": TOOL,
        "format": FORMAT,
        "version": __version__,
        "commit": _source_commit(),
        "spec_sha256": digests["_judge_api/openapi.json"],
        "files": digests,
    }
    return files | {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}


def hashes(files: folders.Files) -> dict[str, str]:
    names = sorted(files.keys() - {MANIFEST})
    return {name: hashlib.sha256(files[name]).hexdigest() for name in names}


def manifest_of(folder: Path, files: folders.Files) -> dict[str, Any]:
    if not files:
        raise InvalidInputError(f"there is no copy at {folder}")
    if MANIFEST not in files:
        raise InvalidInputError(
            f"{folder} has no {MANIFEST}, so {TOOL} did not write it; {_ADVICE}"
        )
    try:
        manifest: dict[str, Any] = json.loads(files[MANIFEST])
        is_ours = manifest["tool"] == TOOL and isinstance(manifest.get("files"), dict)
        is_newer = manifest["tool"] == TOOL and manifest["format"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError):
        is_ours = is_newer = False
    if is_newer:
        raise InvalidInputError(f"{folder} was written by a newer {TOOL}; update this one")
    if not is_ours:
        raise InvalidInputError(f"{folder / MANIFEST} is damaged or not ours; {_ADVICE}")
    return manifest


def local_edits(folder: Path, files: folders.Files) -> list[str]:
    return folders.differences(hashes(files), manifest_of(folder, files)["files"])


def write(folder: Path, wanted: folders.Files, force: bool) -> None:
    """Replace the copy in a folder. Without `force`, only files that match its manifest go."""

    def plan() -> updates.FolderChange:
        if force:
            return updates.FolderChange(wanted, folders.entries(folder))
        files = folders.read_text_files(folder)
        edits = local_edits(folder, files) if files else []
        if edits:
            raise InvalidInputError(f"{folder} has local edits; --force discards them", *edits)
        return updates.FolderChange(wanted, files.keys())

    updates.update(folder, plan)


def destination(text: str) -> Path:
    """Return the full path. Refuses a folder that not even --force should replace."""
    folder = Path(text).resolve()
    if not folder.name.isidentifier() or keyword.iskeyword(folder.name):
        raise InvalidInputError(
            f"{folder.name!r} cannot be imported; name the package's own folder"
        )
    if folder.exists() and not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file")
    parts = ("client", "conformance", "generated", "openapi", "scripts")
    sources = [_CHECKOUT / name for name in parts] if _IN_A_CHECKOUT else [PACKAGE, _GENERATED]
    if any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in sources):
        raise InvalidInputError(f"{folder} overlaps the source of {TOOL} itself")
    if (folder / ".git").exists() or Path.home().is_relative_to(folder):
        raise InvalidInputError(
            f"{folder} is a repository or a home folder; name a folder inside it"
        )
    return folder


def _source_commit() -> str | None:
    """Return the commit of a clean checkout, or the one that pip installed from a git URL."""
    if _IN_A_CHECKOUT:
        return git.clean_commit(_CHECKOUT, "client", "generated")
    for origin in PACKAGE.parent.glob("judge_client-*.dist-info/direct_url.json"):
        commit: str | None = json.loads(origin.read_bytes()).get("vcs_info", {}).get("commit_id")
        return commit
    return None
