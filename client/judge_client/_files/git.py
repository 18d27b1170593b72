"""What we ask of git. Without git, or outside a repository, its answers are empty."""

import os
import subprocess
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath


def warnings(folder: Path, names: Collection[str]) -> list[str]:
    """Return a warning for each way in which git may not keep these files as they are."""
    rewriting = [
        f"git obeys {name}, and may rewrite the files beside it; if a fresh clone then differs, "
        f"put `**/{PurePosixPath(name).parent}/** -text` in .git/info/attributes and add them again"
        for name in names
        if PurePosixPath(name).name == ".gitattributes"
    ]
    return rewriting + ignore_warnings(folder, names)


def ignore_warnings(folder: Path, names: Iterable[str]) -> list[str]:
    """Return a warning for each of the host's patterns that keeps some of these files out."""
    output = _git(folder, "check-ignore", "-vz", "--stdin", stdin="\0".join(names))
    # Each match is four fields: the file with the pattern, its line, the pattern, and the path.
    fields = output.split("\0")
    counts: Counter[str] = Counter()
    for start in range(0, len(fields) - 3, 4):
        file, line, pattern = fields[start : start + 3]
        if not pattern.startswith("!"):
            counts[f"{pattern!r} ({file}:{line})"] += 1
    return [
        f"git will leave out {count} of the files, as it ignores {pattern}"
        for pattern, count in counts.items()
    ]


def clean_commit(checkout: Path, *folders: str) -> str | None:
    """Return the checkout's commit, unless one of these folders has been changed since."""
    if not (checkout / ".git").exists():  # git would find a repository further up.
        return None
    if _git(checkout, "status", "--porcelain", *folders):
        return None
    return _git(checkout, "rev-parse", "-q", "--verify", "HEAD").strip() or None


def file_in(revision: str, folder: Path, name: str) -> bytes:
    """Return a file as a revision has it, or no bytes.

    In a conflict, `:1` is the common ancestor, `:2` is HEAD and `:3` is the incoming side.
    """
    return _git(folder, "cat-file", "blob", f"{revision}:./{name}").encode()


def committed_files(folder: Path) -> set[str]:
    """Return the files that HEAD has below a folder, by their paths in that folder."""
    return set(_git(folder, "ls-tree", "-rz", "--name-only", "HEAD").split("\0"))


def _git(folder: Path, *arguments: str, stdin: str = "") -> str:
    data = os.fsencode(stdin)
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, input=data, capture_output=True, check=False
        )
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")
