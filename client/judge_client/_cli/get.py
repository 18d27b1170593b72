"""The commands that fetch one version: `get` and `bundle`."""

import argparse
import json

from .. import _content
from .running import show
from .server import Server
from .summary import summary, version_of


def get(args: argparse.Namespace) -> int:
    with Server(args) as server:
        response = server.client.get_judge(
            server.project_id,
            args.judge_id,
            version=args.version,
            include_code_url=args.include_code_url,
            **server.options,
        )
    document = response.to_dict() if args.show_secrets else _content.masked_json(response)
    if args.json:
        show(json.dumps(document, indent=2).splitlines())
    else:
        show(summary(document, type(response.judge).__name__))
    return 0


def bundle(args: argparse.Namespace) -> int:
    with Server(args) as server:
        extracted = server.client.download_bundle(
            server.project_id,
            args.judge_id,
            args.destination,
            version=args.version,
            exist_ok=args.exist_ok,
            **server.options,
        )
    version = version_of(extracted.judge.to_dict())
    entrypoint = args.destination / extracted.entrypoint.relative_to(extracted.path)
    show([f"Extracted {version} to {args.destination}", f"Entrypoint: {entrypoint}"])
    return 0
