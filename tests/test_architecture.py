import ast
import sys
from importlib.util import resolve_name

import pytest

import judge_client
import judge_conformance.mock
import judge_conformance.strategies
from judge_conformance.checks import RULES
from support import ROOT

ENGINE = ROOT / "conformance/judge_conformance/_engine"
BASE = {*sys.stdlib_module_names, "attrs", "httpx"}


def imports(folder):
    """Each import in a folder: the file's name, the full name imported, whether it is relative."""
    for path in (ROOT / folder).rglob("*.py"):
        package = ".".join(path.relative_to(ROOT).parts[1:-1])
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name, False) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((path.name, f"{module}.{a.name}", node.level > 0) for a in node.names)


def beyond_the_base(folder):
    tops = {(file, name.split(".")[0]) for file, name, relative in imports(folder) if not relative}
    return {(file, top) for file, top in tops if top not in BASE}


def test_what_is_vendored_needs_only_attrs_and_httpx():
    assert beyond_the_base("generated") == set()
    assert beyond_the_base("client") == {("_api.py", "judge_api"), ("models.py", "judge_api")}


@pytest.mark.parametrize(
    ("folder", "barred"),
    [
        ("conformance/judge_conformance/checks", "judge_conformance.mock"),
        ("conformance/judge_conformance/_engine", "judge_conformance.mock"),
        ("conformance/judge_conformance/_engine", "judge_conformance.checks"),
        ("conformance/judge_conformance/_contract", ("httpx", "judge_conformance._engine")),
        (
            "conformance/judge_conformance/mock",
            ("judge_conformance.checks", "judge_conformance._engine"),
        ),
    ],
)
def test_barred_imports(folder, barred):
    names = [name for _, name, _ in imports(folder)]
    assert names
    assert [name for name in names if name.startswith(barred)] == []


def test_the_suite_shares_only_the_clients_plumbing():
    """A tolerant client would hide a server's faults, so its decoding and flows are off limits."""
    plumbing = (
        "_cli.parsing _cli.running _errors.InvalidInputError _files.pulled _files.single_files"
    )
    plumbing += (
        " _clock _http.deadline _http.proxies _http.retries.retry_after _http.tls _redaction"
    )
    plumbing += " _inputs _http.inflating"
    allowed = tuple(f"judge_client.{name}" for name in plumbing.split())
    shared = {name for _, name, _ in imports("conformance") if name.startswith("judge_client")}
    assert shared
    assert [name for name in shared if not name.startswith(allowed)] == []


def test_the_engine_knows_no_rule_by_name():
    source = "".join(path.read_text() for path in ENGINE.glob("*.py"))
    groups = {name.partition(".")[0] for name in RULES}
    assert [name for name in RULES if f'"{name}"' in source] == []
    assert [group for group in groups - {"version", "response"} if f'"{group}"' in source] == []


def test_the_public_surface():
    """A name here is a promise. Add one with care, and never take one away."""
    errors = "Authentication BadRequest Bundle InvalidInput InvalidResponse JudgeConnection Judge"
    errors += " JudgeTimeout NotFound PermissionDenied RateLimit Server Status"
    others = {"AsyncJudgeClient", "Bundle", "JudgeClient", "Version"}
    others |= {"AsyncJudgeCache", "CacheEntry", "CacheStatus", "JudgeCache"}
    assert set(judge_client.__all__) == {f"{name}Error" for name in errors.split()} | others
    assert {name for name in dir(judge_client) if name[0] != "_"} == {
        *judge_client.__all__,
        "models",
    }
    assert judge_conformance.mock.__all__ == ["MockJudge", "MockServer", "ReceivedRequest"]
    assert judge_conformance.__all__ == ["Suite"]
    assert judge_conformance.strategies.__all__ == ["responses"]
