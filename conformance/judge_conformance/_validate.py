"""The `validate` command."""

import sys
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


def validate(paths: list[Path], strict: bool) -> int:
    """One bad file does not stop the others. The worst status is returned."""
    return max([_validate_file(path, strict) for path in paths])


def _validate_file(path: Path, strict: bool) -> int:
    try:
        document, errors, readable = parse(_files.read(path))
    except CannotRun as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 2
    if readable:
        errors += [mismatch.text for mismatch in mismatches(RESPONSE, document)]
    prefix = "" if strict else "warning: "
    unknown = (f"{prefix}{place}: not in the spec" for place in unknown_fields(RESPONSE, document))
    lines = chain(errors, unknown)
    shown = list(islice(lines, _MAX_LINES))
    if rest := sum(1 for _ in lines):
        shown.append(f"and {rest} more")
    invalid = bool(shown if strict else errors)
    secrets = Secrets()
    secrets.learn(document)
    print(printable(f"{path}: {'invalid' if invalid else 'valid'}"))
    for line in shown:
        print(printable(f"  {secrets.mask(line)[:500]}"))
    return int(invalid)
