"""Put small mistakes into the code that decides things, and count those that a test notices.

It runs mutmut on a copy, with the tests in tests/decisions.
Exit status: 0 the target is met, 1 it is not, 2 could not run.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from _common import ROOT

TARGET = 0.95
COPIED = "generated/judge_api", "client/judge_client", "conformance/judge_conformance", "tests"


def mutmut(*args: str) -> str:
    command = [str(Path(sys.executable).with_name("mutmut")), *args]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> int:
    # Side by side, since mutmut takes a file's path for its module's name.
    for folder in COPIED:
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, Path(folder).name, ignore=caches)
    shutil.copy(ROOT / "tests/decisions/mutmut.toml", "pyproject.toml")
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
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        sys.exit(main())
