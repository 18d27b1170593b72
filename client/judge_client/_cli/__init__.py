"""The `judge-client` command. `running` and `vendor` need only the standard library."""

from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    from .arguments import parser
    from .running import run

    args = parser().parse_args(argv)
    return run(lambda: args.run(args))
