"""The `validate` command."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from . import _files
from ._contract.document import mismatches, unknown_fields
from ._contract.json_values import parse
from ._contract.operation import RESPONSE
from ._contract.secrets import Secrets
from ._errors import CannotRun
from ._text import printable

_MAX_LINES = 100
_MAX_LINE_LENGTH = 500


def validate(paths: list[Path], strict: bool) -> int:
    """Validate every file, even after a bad one, and return the worst exit status."""
    return max(_validate_file(path, strict) for path in paths)


def _validate_file(path: Path, strict: bool) -> int:
    try:
        document, errors, is_readable = parse(_files.read(path))
    except CannotRun as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 2
    if is_readable:
        errors += [mismatch.text for mismatch in mismatches(RESPONSE, document)]

    prefix = "" if strict else "warning: "
    unknown = (f"{prefix}{place}: not in the spec" for place in unknown_fields(RESPONSE, document))
    lines = _first_lines(chain(errors, unknown))
    # An unknown field makes a file invalid only with --strict.
    is_invalid = bool(lines) if strict else bool(errors)

    secrets = Secrets()
    secrets.learn(document)
    print(printable(f"{path}: {'invalid' if is_invalid else 'valid'}"))
    for line in lines:
        print(printable(f"  {secrets.mask(line)[:_MAX_LINE_LENGTH]}"))
    return 1 if is_invalid else 0


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Return the first lines, and one that counts the rest. The rest are never held in memory."""
    first = list(islice(lines, _MAX_LINES))
    rest = sum(1 for _ in lines)
    if rest:
        first.append(f"and {rest} more")
    return first
