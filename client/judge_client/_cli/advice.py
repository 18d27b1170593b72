"""The commands that `pull` and `check` tell a user to run."""

import argparse
import shlex
from collections.abc import Sequence

from .server import OPTION_PREFIX


def pull_command(args: argparse.Namespace, *flags: str, ids: Sequence[str] = ()) -> str:
    """Return a command that pulls the folder, or these judges of it, from the same server."""
    command = ["judge-client", "pull", *flags, str(args.folder), *ids]
    server = {"--project-id": args.project_id, "--base-url": args.base_url, "--cert": args.cert}
    for flag, value in server.items():
        if value is not None:
            command += [flag, value]
    if not args.strict:
        command.append("--no-strict")
    # These may hold secrets, and so are not repeated.
    if args.header or any(name.startswith(OPTION_PREFIX) for name in vars(args)):
        return f"`{shlex.join(command)}` (with your other options)"
    return f"`{shlex.join(command)}`"


def version_flags(args: argparse.Namespace) -> list[str]:
    return [] if args.version is None else ["--version", args.version]
