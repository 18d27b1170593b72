"""Reads a command line, for both commands, without ever repeating a header's value."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from .._errors import InvalidInputError

QUOTE_HEADERS = 'put each header in quotes: --header "Name: value"'


def parse_command(
    top: ArgumentParser, commands: Mapping[str, ArgumentParser], argv: Sequence[str] | None
) -> Namespace:
    """Parse a command's words. Unlike with `top` alone, an option may stand between arguments."""
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in commands:
        return top.parse_args(words)
    parser = commands[words[0]]
    args, surplus = parser.parse_known_intermixed_args(words[1:])
    if surplus and getattr(args, "header", None):  # They may be a header's value, and a secret.
        parser.error(f"unrecognized arguments; {QUOTE_HEADERS}")
    if surplus:
        parser.error(f"unrecognized arguments: {' '.join(surplus)}")
    return args


def add_gateway_flags(parser: ArgumentParser) -> None:
    header = "send this header with each lookup; may be repeated"
    parser.add_argument(
        "--header", metavar='"Name: value"', action="append", default=[], help=header
    )
    cert = "a PEM file with a client certificate and its key"
    parser.add_argument("--cert", metavar="FILE", help=cert)


def headers_of(args: Namespace) -> dict[str, str]:
    """Return the `--header` flags. argparse's own error would repeat the value."""
    headers = {}
    for line in args.header:
        name, colon, value = line.partition(":")
        if not colon:
            raise InvalidInputError('--header must be written as "Name: value"')
        headers[name.strip()] = value
    return headers
