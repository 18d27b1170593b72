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
    """Yield a change for each class that is gone, or whose name another schema has taken.

    A schema's name is not on the wire, but programs import it.
    """
    before, after = schemas_by_class(old), schemas_by_class(new)
    for name, schema in sorted(before.items()):
        path = f"judge_client.models.{name}"
        if name not in after:
            yield Change("breaking", path, "the class is gone")
        elif after[name] != schema and schema in after.values():
            text = f"the class was {schema}, and is now {after[name]}; rename one, or add a `title`"
            yield Change("breaking", path, text)


def schemas_by_class(spec: dict[str, Any]) -> dict[str, str]:
    from codegen import prepare, shipped

    table = prepare.for_generator(shipped.for_validators(spec)).table
    return {shape.title: shape.name for shape in table.reachable() if shape.has_module}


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
