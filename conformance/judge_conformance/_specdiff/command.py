"""The `spec-diff` command."""

import argparse
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path

from .. import _accept_files
from .._errors import CannotRun
from .._openapi import SpecFile, SpecNode, load_spec, spell_out_inheritance
from .accepting import ACCEPT_FILES, AcceptFile, Entry
from .changes import Change
from .operations import compare
from .report import DiffReport

FurtherComparison = Callable[[SpecNode, SpecNode], Iterable[Change]]


def spec_diff(args: argparse.Namespace, also: FurtherComparison | None = None) -> int:
    """`also` finds further changes between the two documents."""
    path = _accept_files.to_read(args)
    accept_file = AcceptFile.read(path) if path else AcceptFile([])
    shipped = _open(Path(str(files("judge_api") / "openapi.json")))
    old = _open(args.old) if args.old else shipped
    new = _open(args.new)
    try:
        changes = compare(old, new, get_judge=shipped.operations[0])
    except RecursionError:
        raise CannotRun("a schema is defined by itself, or by too long a chain of $ref") from None
    except CannotRun:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise CannotRun(f"{old.name} or {new.name} is not valid OpenAPI") from None
    if also:
        changes += also(old.document, new.document)
    if args.renew and all(change.can_be_accepted for change in changes):
        before, now = set(accept_file.entries), set(map(Entry.of, changes))
        dropped = {old: [new for new in now if new.replaces(old)] for old in before - now}
        ACCEPT_FILES.renew(args.accept, now - before, dropped)
        return 0
    report = DiffReport(changes, accept_file)
    render = {"text": report.as_text, "json": report.as_json, "markdown": report.as_markdown}
    print(render[args.format]())
    return int(report.fails(args.fail_on))


def _open(path: Path) -> SpecFile:
    document = load_spec(path)
    spell_out_inheritance(document)
    return SpecFile(document, str(path))
