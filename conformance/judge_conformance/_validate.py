"""The `validate` command."""

import sys
from pathlib import Path

from . import _files
from ._document import Document
from ._errors import CannotRun
from ._secrets import Secrets

_MAX_LINES = 100


def validate(paths: list[Path], strict: bool) -> int:
    """One bad file does not stop the others. The worst status is returned."""
    return max([_one(path, strict) for path in paths])


def _one(path: Path, strict: bool) -> int:
    try:
        document = Document(_files.read(path))
    except CannotRun as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    secrets = Secrets()
    secrets.learn(document.value)
    errors = [*dict.fromkeys(document.flaws), *(problem.text for problem in document.problems)]
    extras = [f"{place}: not in the spec" for place in document.undocumented]
    invalid = bool(errors or (strict and extras))
    lines = [*errors, *(extra if strict else f"warning: {extra}" for extra in extras)]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES:] = [f"and {len(lines) - _MAX_LINES} more"]
    print(Secrets().scrub(f"{path}: {'invalid' if invalid else 'valid'}"))
    for line in lines:
        print(f"  {secrets.scrub(line)[:500]}")
    return int(invalid)
