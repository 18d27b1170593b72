"""Documents and small helpers for all the tests."""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from judge_conformance._contract.json_values import walk_json
from judge_conformance._contract.operation import RESPONSE
from judge_conformance._contract.schema import SPEC
from judge_conformance.mock._built_in import built_in
from judge_conformance.mock._fitting import fitted

ROOT = Path(__file__).parent.parent
BUILT_IN = {
    judge_id: {version: saved.document for version, saved in history.items()}
    for judge_id, history in built_in().items()
}
AGENT, CODE, CONDITION = list(BUILT_IN)[:3]
# Fitted, so that the tests go on working when the spec gains a required field.
EXAMPLE = fitted(RESPONSE, SPEC["components"]["examples"]["AgentJudge"]["value"])
UNKNOWN = "11111111-1111-4111-8111-111111111111"
SECRET = "example-webhook-secret"
GROUP = "judge.action_config.action_groups[0]"
ACTION = f"{GROUP}.actions[0]"
DROP = object()
_WORDS = (ROOT / "tests/conformance/words_in_accept_files.txt").read_text()
WORDS_IN_ACCEPT_FILES = re.findall(r"(?m)^[^#\n].*", _WORDS)
HANG = 3600
"""Seconds after which a process counts as hung. Only a test that is failing waits this long."""


def edited(document, changes):
    """A copy with the value at each path replaced, or removed for DROP. `[+]` appends to a list."""
    document = copy.deepcopy(document)
    for path, value in changes.items():
        steps = path if isinstance(path, tuple) else re.findall(r"[^.\[\]]+", path)
        holder = document
        for step in steps[:-1]:
            holder = holder[int(step) if isinstance(holder, list) else step]
        last = steps[-1]
        if isinstance(holder, list):
            last = len(holder) if str(last).startswith("+") else int(last)
        if value is DROP:
            del holder[last]
        elif isinstance(holder, list) and last == len(holder):
            holder.append(copy.deepcopy(value))
        else:
            holder[last] = copy.deepcopy(value)
    return document


def example(changes=None):
    return edited(EXAMPLE, changes or {})


def places(document, kind=object):
    return [tuple(steps) for steps, value in walk_json(document) if isinstance(value, kind)]


def blocks(page, language):
    """The code blocks of a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def python(*args, executable=sys.executable, **options):
    command = [executable, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=HANG, **options)


def mypy(*args, cwd, **options):
    """Run mypy with a copy of the project's cache, which spares it the libraries."""
    if (ROOT / ".mypy_cache").exists():
        shutil.copytree(ROOT / ".mypy_cache", Path(cwd, ".mypy_cache"), dirs_exist_ok=True)
    return python("-m", "mypy", *args, cwd=cwd, **options)


def shell(script, env, cwd):
    """Run a script as a CI step does, with our commands on PATH and both outputs together."""
    env = env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(["bash", "-ec", script], env=env, cwd=cwd, timeout=HANG, **options)


def follow(transcript, env, cwd):
    """Run each `$` line of a console block, check its output, and return the exit statuses."""
    statuses = []
    for entry in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, _, shown = entry.partition("\n")
        result = shell(command, env, cwd)
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
        assert re.fullmatch(pattern, result.stdout, re.S), result.stdout
        statuses.append(result.returncode)
    return statuses


def git(folder, *args):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    command = ["git", *identity, *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def package_path(folder):
    """The PYTHONPATH under which a copy's packages are imported."""
    return os.pathsep.join(str(folder / name) for name in ("generated", "client", "conformance"))


def checkout(folder):
    """A copy of the project that a test may change."""
    for name in "client", "conformance", "generated", "openapi", "scripts":
        shutil.copytree(ROOT / name, folder / name)  # With its bytecode, which saves compiling.
    for name in "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / name, folder)
    return folder


def examples(in_ci):
    """How many examples a property test draws. `EXAMPLES=300 make test` searches for longer."""
    return int(os.environ.get("EXAMPLES", in_ci))
