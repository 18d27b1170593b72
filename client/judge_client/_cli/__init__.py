"""The `judge-client` command. `running` and `vendor` need only the standard library."""

from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    # Not at the top, since `verify` must run in a copy whose other modules may not import.
    from .arguments import parse
    from .running import run

    args = parse(argv)
    return run(lambda: args.run(args))
