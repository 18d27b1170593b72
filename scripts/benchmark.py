"""Measure the client beside its peers, on loopback. See docs/performance.md.

Exit status: 0 every target is met, 1 one is missed, 2 could not run.
"""

import argparse
import asyncio
import json
import os
import platform
import sys
import tempfile
from contextlib import chdir
from operator import truediv
from pathlib import Path
from statistics import median
from typing import NamedTuple

from _bench import Samples, processes
from _common import ROOT
from judge_conformance._cli import guarded


class Ratio(NamedTuple):
    label: str
    measurement: str
    top: str
    bottom: str
    target: float | None = None


RATIOS = [
    Ratio("from_dict / stock from_dict", "decode", "ours", "stock", 0.25),
    Ratio("from_dict / json.loads", "decode", "ours", "loads", 1.6),
    Ratio("from_dict, strict=False / strict", "decode", "tolerant", "ours", 1.05),
    Ratio("stock from_dict / json.loads", "decode", "stock", "loads"),
    Ratio("100 groups / 10 groups, time", "growth", "large", "small", 12),
    Ratio("100 groups / 10 groups, peak memory", "memory", "large", "small", 12),
    Ratio("get_judge / SDK", "lookup", "ours", "sdk", 1.05),
    Ratio("stock lookup / SDK", "lookup", "stock", "sdk"),
    Ratio("fresh cache entry / get_judge", "cache", "hit", "lookup", 0.01),
    Ratio("watching 50 judges / in turn", "watch", "watch", "in turn", 0.2),
    Ratio("lookup among 500 tasks / among 10", "tasks", "500", "10", 1.5),
    Ratio("import / stock import", "import", "ours", "stock", 1.1),
    Ratio("import / SDK", "import", "ours", "sdk"),
    Ratio("stock import / SDK", "import", "stock", "sdk"),
    Ratio("conformance run / schemathesis run", "suite", "ours", "plain", 1.5),
    Ratio("mock's memory, last round / first", "resident", "end", "early", 1.05),
]


def report(ratio: Ratio, samples: Samples) -> bool:
    """Print one ratio. Returns whether it is within its target."""
    tops, bottoms = samples[ratio.top], samples[ratio.bottom]
    value = median(map(truediv, tops, bottoms))
    is_within = ratio.target is None or value <= ratio.target
    verdict = (
        "" if ratio.target is None else f"{'within' if is_within else 'MISSES'} {ratio.target}"
    )
    print(
        f"{ratio.label:40} {value:6.3f}  {verdict:12} ({median(tops):.3g} / {median(bottoms):.3g})"
    )
    return is_within


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    from _bench import strain

    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()}, {machine}", flush=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        python = processes.install_peers(Path(scratch))
        with processes.running_mock() as mock:
            load = asyncio.run(strain.many_tasks(mock))
            with chdir(ROOT / "scripts"):
                printed = processes.output(python, "-m", "_bench.in_process", *mock.judge_ids)
            measured = json.loads(printed)
            measured["tasks"] = load.cpu_seconds
            measured["resident"] = load.mocks_memory
            measured["import"] = processes.imports(python)
            measured["suite"] = processes.suites(mock)
    measured["watch"] = strain.watching()

    within = [report(ratio, measured[ratio.measurement]) for ratio in RATIOS]
    print(f"{load.errors} errors in {strain.LOOKUPS} lookups from 500 tasks, and as many from 10")
    return 0 if all(within) and not load.errors else 1


if __name__ == "__main__":
    sys.exit(guarded(main))
