"""The `judge-conformance` command. It imports lazily, so a base install can explain itself."""

import argparse
import sys
from collections.abc import Callable, Sequence

from judge_client._cli import running

from . import _arguments
from ._errors import CannotRun


def _dispatch(args: argparse.Namespace) -> int:
    if args.command == "mock":
        from .mock._serve import serve

        return serve(args.port, args.data)
    if args.command == "validate":
        from ._validate import validate

        return validate(args.files, args.strict)
    if args.command == "spec-diff":
        from ._specdiff.command import spec_diff

        return spec_diff(args)
    from ._run import run

    return run(args)


def main(argv: Sequence[str] | None = None) -> int:
    args = _arguments.parse(argv)
    return guarded(lambda: _dispatch(args), "mock" if args.command == "mock" else "conformance")


def guarded(command: Callable[[], int], extra: str = "dev") -> int:
    """Return the command's exit status. If it cannot run, say why in one line and return 2."""

    def with_causes_named() -> int:
        if sys.stdout is None:
            raise CannotRun("standard output is closed")
        try:
            return command()
        except ModuleNotFoundError as error:
            raise CannotRun(
                f"{error.name} is missing; install the {extra} extra. In a checkout: "
                f'pip install ".[{extra}]". Or: pip install "judge-client[{extra}] @ git+URL"'
            ) from None
        except RecursionError:
            raise CannotRun("the input is nested too deeply") from None

    return running.run(with_causes_named)
