"""The `mock` command."""

import contextlib
import os
import shlex
import time
import urllib.request
from pathlib import Path

from .._contract.operation import JUDGE
from .._errors import CannotRun
from ._server import MockServer
from ._store import Versions


def serve(port: int, data: list[Path]) -> int:
    mock = MockServer(data, port=port, history=0)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        try:
            stack.enter_context(mock)
        except (OSError, OverflowError) as error:
            raise CannotRun(f"cannot listen on port {port}: {error}; try --port 0") from None
        has_proxy = not urllib.request.getproxies().keys().isdisjoint({"http", "all"})
        variables = mock.env | (no_proxy_variables() if has_proxy else {})
        lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
        for judge_id, history in mock._service.judges.items():
            lines.append(_comment(judge_id, history))
        print(*lines, sep="\n", flush=True)
        while True:
            time.sleep(3600)
    return 0


def no_proxy_variables() -> dict[str, str]:
    """Return `NO_PROXY`, in both spellings, with this machine added. No proxy could reach it."""
    hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if hosts != "*":
        hosts = f"{hosts},127.0.0.1" if hosts else "127.0.0.1"
    return {"no_proxy": hosts, "NO_PROXY": hosts}


def _comment(judge_id: str, history: Versions) -> str:
    """Describe a judge in a shell comment, such as `# ID 'prompt' 'Tone': 1.0 (production)`."""
    versions = []
    for (major, minor), saved in history.items():
        flags = [f" ({flag})" for flag in ("production", "latest") if saved.judge[f"is_{flag}"]]
        versions.append(f"{major}.{minor}{''.join(flags)}")
    newest = history[max(history)].judge
    # Escaped, since a line break would end the comment and let a shell run the rest.
    label = f"{newest.get(JUDGE.tag_field or '')!a} {newest.get('name')!r}"
    return f"# {judge_id} {label}: {', '.join(versions)}"
