"""The processes that the benchmark starts, and the measurements of whole processes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import NamedTuple

from _common import ROOT
from judge_conformance._errors import CannotRun

from . import Samples

_SPEC = ROOT / "openapi" / "openapi.yaml"
_BIN = Path(sys.executable).parent
_PEERS = "judgeval==1.6.0", "opentelemetry-api<1.40"


class Mock(NamedTuple):
    pid: int
    judge_ids: list[str]
    """Its Agent, Code and Condition judges."""


def output(*command: object, fine: tuple[int, ...] = (0,)) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900)
    if result.returncode not in fine:
        raise CannotRun(f"{command[0]} failed:\n{(result.stdout + result.stderr)[-2000:]}")
    return result.stdout


def install_peers(folder: Path) -> Path:
    """Return the Python of a throwaway environment that holds us, the SDK and the stock output."""
    output(sys.executable, "-m", "venv", folder / "env")
    python = folder / "env/bin/python"
    output(python, "-m", "pip", "install", "-c", ROOT / "constraints.txt", *_PEERS, ROOT)
    (packages,) = folder.glob("env/lib/*/site-packages")
    options = "--path", _SPEC, "--meta", "none", "--output-path", packages / "stock"
    output(_BIN / "openapi-python-client", "generate", *options)
    return python


@contextmanager
def running_mock() -> Iterator[Mock]:
    """Run the mock in a process of its own, and point the environment at it."""
    command = [str(_BIN / "judge-conformance"), "mock", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            # It prints four lines such as `export NAME=value`, and then one for each judge.
            words = [line.decode().split()[1] for line in islice(process.stdout or (), 7)]
            for assignment in words[:4]:
                name, _, value = assignment.partition("=")
                os.environ[name] = value
            os.environ.update(NO_PROXY="*", no_proxy="*")
            yield Mock(process.pid, words[4:])
        finally:
            process.terminate()


def imports(python: Path) -> Samples:
    sdk = "import httpx; del httpx.get; import judgeval.api"  # It would look for updates.
    return _cpu_seconds(
        rounds=61,
        ours=[python, "-c", "from judge_client import JudgeClient"],
        sdk=[python, "-c", sdk],
        stock=[python, "-c", "import stock.api.judges.get_judge"],
    )


def suites(mock: Mock) -> Samples:
    url = os.environ["JUDGMENT_API_URL"]
    key = f"Authorization: Bearer {os.environ['JUDGMENT_API_KEY']}"
    organization = f"X-Organization-Id: {os.environ['JUDGMENT_ORG_ID']}"
    return _cpu_seconds(
        rounds=3,
        peer_may_exit_with=(0, 1),  # Findings do not spoil the timing of plain schemathesis.
        ours=[_BIN / "judge-conformance", "run", "--base-url", url, "--judge-id", *mock.judge_ids],
        plain=[_BIN / "schemathesis", "run", _SPEC, "--url", url, "-H", key, "-H", organization],
    )


def _cpu_seconds(
    rounds: int, peer_may_exit_with: tuple[int, ...] = (0,), **commands: list[object]
) -> Samples:
    """The commands take turns. A first round warms the caches, and is not counted."""
    samples: Samples = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            before = _childrens_cpu_seconds()
            output(*command, fine=(0,) if name == "ours" else peer_may_exit_with)
            samples[name].append(_childrens_cpu_seconds() - before)
    return {name: each[1:] for name, each in samples.items()}


def _childrens_cpu_seconds() -> float:
    usage = getrusage(RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
