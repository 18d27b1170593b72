"""The `mock` command."""

import contextlib
import os
import time
from pathlib import Path

from .._contract.operation import JUDGE
from .._errors import CannotRun
from ._server import MockServer


def serve(port: int, data: list[Path]) -> int:
    mock = MockServer(data, port=port, history=0)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        try:
            stack.enter_context(mock)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise CannotRun(f"cannot listen on port {port}: {reason}; try --port 0") from None
        lines = [f"export {name}={value}" for name, value in mock.env.items()]
        for judge_id, history in mock._service.judges.items():
            judges = [saved.judge for saved in history.values()]
            versions = [
                "{judge_major_version}.{judge_minor_version}".format_map(judge)
                + "".join(f" ({flag})" for flag in ("production", "latest") if judge[f"is_{flag}"])
                for judge in judges
            ]
            # Escaped, since a line break would end the comment and let a shell run the rest.
            label = f"{judges[-1].get(JUDGE.tag_field or '')!a} {judges[-1].get('name')!r}"
            lines.append(f"# {judge_id} {label}: {', '.join(versions)}")
        print(*lines, sep="\n", flush=True)
        while True:
            time.sleep(3600)
    return 0
