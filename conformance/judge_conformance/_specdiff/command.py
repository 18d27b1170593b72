"""The `spec-diff` command."""

import argparse
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path

from .._errors import CannotRun
from .changes import Change
from .loading import Schema, load_spec
from .operations import Spec, compare
from .report import Report, read_accepted


def spec_diff(
    args: argparse.Namespace, also: Callable[[Schema, Schema], Iterable[Change]] | None = None
) -> int:
    """`also` finds further changes between the two documents."""
    accepted = read_accepted(args.accept) if args.accept else []
    shipped = _spec(Path(str(files("judge_api") / "openapi.json")))
    old, new = _spec(args.old) if args.old else shipped, _spec(args.new)
    try:
        changes = compare(old, new, get_judge=next(iter(shipped.operations)))
    except RecursionError:
        raise CannotRun("a schema is defined by itself, or by too long a chain of $ref") from None
    except CannotRun:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise CannotRun(f"{old.file} or {new.file} is not valid OpenAPI") from None
    report = Report.of([*changes, *(also(old.document, new.document) if also else ())], accepted)
    print(getattr(report, f"as_{args.format}")())
    return int(report.fails(args.fail_on))


def _spec(path: Path) -> Spec:
    try:
        return Spec(load_spec(path), str(path))
    except RecursionError:
        raise CannotRun(f"{path} has a path whose $ref leads back to it") from None
