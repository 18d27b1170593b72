"""Put small mistakes into the code that decides things, and count those that a test notices.

It runs mutmut on a copy, with the tests in tests/decisions.
Exit status: 0 the target is met, 1 it is not, 2 could not run.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from _common import ROOT

TARGET = 0.95
MUTATED = [
    "judge_client/_cache/policy.py",
    "judge_client/_cache/slots.py",
    "judge_client/_cache/lanes.py",
    "judge_client/_http/retries.py",
    "judge_conformance/_engine/verdicts.py",
    "judge_conformance/_engine/ledger.py",
    "judge_conformance/_engine/plan.py",
    "judge_conformance/_specdiff/accepting.py",
]
SETTINGS = f"""
[tool.mutmut]
source_paths = ["judge_client", "judge_conformance"]
only_mutate = {json.dumps(MUTATED)}
pytest_add_cli_args_test_selection = ["tests/decisions"]

[tool.pytest]
pythonpath = ["tests"]
addopts = ["-p", "no:schemathesis", "--noconftest"]
"""
COPY = Path(sys.prefix, "mutation")


def make_copy() -> None:
    """Copy the packages side by side, since mutmut takes a file's path for its module's name."""
    shutil.rmtree(COPY, ignore_errors=True)
    for folder in "client/judge_client", "conformance/judge_conformance", "tests":
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, COPY / Path(folder).name, ignore=caches)
    (COPY / "pyproject.toml").write_text(SETTINGS)


def mutmut(*args: str) -> str:
    command = [str(Path(sys.executable).with_name("mutmut")), *args]
    return subprocess.run(command, cwd=COPY, capture_output=True, text=True, check=True).stdout


def main() -> int:
    make_copy()
    try:
        mutmut("run")
        lines = mutmut("results", "--all", "true").splitlines()
        results = dict(line.strip().split(": ") for line in lines if line.strip())
        # A mutant that times out has made a loop endless, which a test run does notice.
        missed = [name for name, result in results.items() if result not in ("killed", "timeout")]
        for name in missed:
            print(mutmut("show", name))
    except subprocess.CalledProcessError as error:
        print(f"{error.stdout[-3000:]}{error.stderr}error: mutmut failed", file=sys.stderr)
        return 2
    noticed = len(results) - len(missed)
    print(f"The tests noticed {noticed} of {len(results)} mutants: {noticed / len(results):.1%}")
    return 0 if noticed >= TARGET * len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
