"""Measure the client beside its peers, on loopback and in CPU time. See docs/performance.md.

Exit status: 0 every target is met, 1 one is missed, 2 could not run.
"""

import argparse
import asyncio
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from itertools import islice
from operator import truediv
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from statistics import median

from _common import ROOT
from judge_conformance._cli import guarded
from judge_conformance._errors import CannotRun

SPEC = ROOT / "openapi" / "openapi.yaml"
BIN = Path(sys.executable).parent
PEERS = "judgeval==1.6.0", "opentelemetry-api<1.40"
LOOKUPS, ROUNDS_OF_LOAD = 10_000, 5


def output(*command: object, fine: tuple[int, ...] = (0,)) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900)
    if result.returncode not in fine:
        raise CannotRun(f"{command[0]} failed:\n{(result.stdout + result.stderr)[-2000:]}")
    return result.stdout


def whole_processes(
    rounds: int, fine: tuple[int, ...], **commands: list[object]
) -> dict[str, list[float]]:
    """Each command's CPU seconds by round, taking turns after one round to warm the caches."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            before = sum(getrusage(RUSAGE_CHILDREN)[:2])
            output(*command, fine=fine if name != "ours" else (0,))
            samples[name].append(sum(getrusage(RUSAGE_CHILDREN)[:2]) - before)
    return {name: each[1:] for name, each in samples.items()}


def install_peers(folder: Path) -> Path:
    """The Python of a throwaway environment that holds us, the SDK and the stock output."""
    output(sys.executable, "-m", "venv", folder / "env")
    python = folder / "env/bin/python"
    output(python, "-m", "pip", "install", "-c", ROOT / "constraints.txt", *PEERS, ROOT)
    (packages,) = folder.glob("env/lib/*/site-packages")
    generate = "generate", "--path", SPEC, "--meta", "none", "--output-path", packages / "stock"
    output(BIN / "openapi-python-client", *generate)
    return python


@contextmanager
def mock() -> Iterator[tuple[int, list[str]]]:
    """Run the mock and point the environment at it. Gives its process id and its first judges."""
    command = [str(BIN / "judge-conformance"), "mock", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            words = [line.split()[1] for line in islice(process.stdout or (), 7)]
            os.environ.update(
                (w.partition("=")[::2] for w in words[:4]), NO_PROXY="*", no_proxy="*"
            )
            yield process.pid, words[4:]
        finally:
            process.terminate()


async def load(pid: int, judge_ids: list[str]) -> tuple[int, dict[str, dict[str, list[float]]]]:
    """The errors, the CPU seconds by number of tasks and round, and the mock's resident KiB."""
    from judge_client import AsyncJudgeClient, JudgeError

    errors = 0
    seconds: dict[str, list[float]] = {"500": [], "10": []}
    memory: list[float] = []

    async def work(client: AsyncJudgeClient, numbers: Iterator[int]) -> None:
        nonlocal errors
        for number in numbers:
            try:
                await client.get_judge(
                    None, judge_ids[number % len(judge_ids)], include_code_url=True
                )
            except JudgeError:
                errors += 1

    for _ in range(ROUNDS_OF_LOAD):
        for tasks, samples in seconds.items():
            async with AsyncJudgeClient(max_retries=0) as client:
                numbers, started = iter(range(LOOKUPS // ROUNDS_OF_LOAD)), time.process_time()
                await asyncio.gather(*(work(client, numbers) for _ in range(int(tasks))))
                samples.append(time.process_time() - started)
        memory.append(float(output("ps", "-o", "rss=", "-p", pid)))
    return errors, {"tasks": seconds, "resident": {"early": memory[:1], "end": memory[-1:]}}


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        python = install_peers(Path(scratch))
        with mock() as (pid, judge_ids):
            errors, under_load = asyncio.run(load(pid, judge_ids))
            got = json.loads(output(python, ROOT / "scripts/_bench_peers.py", *judge_ids))
            got |= under_load
            got["import"] = whole_processes(
                61,
                (0,),
                ours=[python, "-c", "from judge_client import JudgeClient"],
                sdk=[python, "-c", "import httpx; del httpx.get; import judgeval.api"],
                stock=[python, "-c", "import stock.api.judges.get_judge"],
            )
            url, env = os.environ["JUDGMENT_API_URL"], os.environ
            got["suite"] = whole_processes(
                3,
                (0, 1),  # Findings do not spoil the timing of plain schemathesis.
                ours=[
                    BIN / "judge-conformance",
                    "run",
                    "--base-url",
                    url,
                    "--judge-id",
                    *judge_ids,
                ],
                plain=[
                    *(BIN / "schemathesis", "run", SPEC, "--url", url),
                    *("-H", f"Authorization: Bearer {env['JUDGMENT_API_KEY']}"),
                    *("-H", f"X-Organization-Id: {env['JUDGMENT_ORG_ID']}"),
                ],
            )
    rows = [
        ("from_dict / stock from_dict", "decode", "ours", "stock", 0.25),
        ("from_dict / json.loads", "decode", "ours", "loads", 1.6),
        ("stock from_dict / json.loads", "decode", "stock", "loads", None),
        ("100 groups / 10 groups, time", "growth", "large", "small", 12),
        ("100 groups / 10 groups, peak memory", "memory", "large", "small", 12),
        ("get_judge / SDK", "lookup", "ours", "sdk", 1.05),
        ("stock lookup / SDK", "lookup", "stock", "sdk", None),
        ("fresh cache entry / get_judge", "cache", "hit", "lookup", 0.02),
        ("lookup among 500 tasks / among 10", "tasks", "500", "10", 1.5),
        ("import / SDK", "import", "ours", "sdk", 0.45),
        ("stock import / SDK", "import", "stock", "sdk", None),
        ("conformance run / schemathesis run", "suite", "ours", "plain", 1.5),
        ("mock's memory, last round / first", "resident", "end", "early", 1.05),
    ]
    missed = errors > 0
    for label, group, top, bottom, target in rows:
        tops, bottoms = got[group][top], got[group][bottom]
        ratio = median(map(truediv, tops, bottoms))
        missed |= target is not None and ratio > target
        verdict = "" if target is None else f"{'within' if ratio <= target else 'MISSES'} {target}"
        figures = f"{median(tops):.3g} / {median(bottoms):.3g}"
        print(f"{label:40} {ratio:6.3f}  {verdict:12} ({figures})")
    print(f"{errors} errors in {LOOKUPS} lookups from 500 tasks, and as many from 10")
    return int(missed)


if __name__ == "__main__":
    sys.exit(guarded(main))
