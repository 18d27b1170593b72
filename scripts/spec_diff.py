"""Say what changed in meaning between two OpenAPI files, and whether that breaks a client.

The same as `judge-conformance spec-diff`, and it can also compare the generated classes.
Exit status: 0 nothing breaks, 1 a change is breaking or cannot be judged, 2 could not run.
"""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

import _without_generated  # noqa: F401
from judge_conformance._arguments import add_spec_diff
from judge_conformance._cli import guarded
from judge_conformance._specdiff.changes import Change


def lost_classes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    """A schema's name is not on the wire, but programs import it."""
    for name in sorted(class_names(old) - class_names(new)):
        yield Change("breaking", f"judge_client.models.{name}", "the class is gone")


def class_names(spec: dict[str, Any]) -> set[str]:
    from codegen import prepare, shipped

    prepared = prepare.for_generator(shipped.for_validators(spec))
    return set(prepared.document["components"]["schemas"])


def compare(args: argparse.Namespace) -> int:
    from judge_conformance._specdiff.command import spec_diff

    return spec_diff(args, lost_classes if args.classes else None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_spec_diff(parser)
    parser.add_argument("--classes", action="store_true", help="also name the lost classes")
    args = parser.parse_intermixed_args()
    return guarded(lambda: compare(args))


if __name__ == "__main__":
    sys.exit(main())
