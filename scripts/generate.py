"""Regenerate generated/judge_api from openapi/openapi.yaml.

Exit status: 0 done or up to date, 1 stale (with --check), 2 could not generate.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import _without_generated  # noqa: F401
from _common import ROOT
from judge_client._files import folders, updates
from judge_conformance._cli import guarded
from judge_conformance._openapi import CannotRun, load_spec

SPEC = ROOT / "openapi" / "openapi.yaml"
OUTPUT = ROOT / "generated" / "judge_api"
HEADER = b"# Generated from the OpenAPI spec"


def try_importing(scratch: str) -> None:
    """Refuse output that lacks a class or a field which the client or the suite knows by name."""
    trial = "import judge_client._cli.arguments, judge_conformance._contract.operation"
    paths = os.pathsep.join([scratch, str(ROOT / "client"), str(ROOT / "conformance")])
    result = subprocess.run(
        [sys.executable, "-B", "-c", trial],
        env=os.environ | {"PYTHONPATH": paths},
        cwd=scratch,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        # The last line is like "ImportError: cannot import name 'X' from 'Y' (/scratch/y.py)".
        message = result.stderr.splitlines()[-1].partition(": ")[2]
        reason = message.partition(" (/")[0]
        raise CannotRun(f"the client or the suite could not load the new output: {reason}")


def build() -> tuple[dict[str, bytes], list[str]]:
    """Return the files that the spec gives, and the fields that they mask for lack of a mark."""
    from jinja2 import TemplateError

    from codegen import shipped, validity
    from codegen.render import render

    written = load_spec(SPEC)
    validity.check(written, SPEC.name)
    spec = shipped.for_validators(written)
    validity.check_consistency(spec)
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, OUTPUT.name)
        try:
            unmarked = render(spec, package)
        except TemplateError as error:
            raise CannotRun(f"a template failed: {error}") from None
        (package / "openapi.json").write_bytes(json.dumps(spec, indent=1).encode() + b"\n")
        (package / "py.typed").write_bytes(b"")
        try_importing(scratch)
        return folders.read_text_files(package), unmarked


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; name the stale files")
    check = parser.parse_args().check
    files, unmarked = build()
    present = folders.read_text_files(OUTPUT)
    stale = folders.differences(present, files)
    if not stale:
        print("generated/ matches the spec")
    elif check:
        print("generated/judge_api is stale; run `make generate`", *stale, sep="\n")
        return 1
    else:
        for name, content in present.items():
            if name not in files and HEADER not in content:
                raise CannotRun(f"{OUTPUT / name} was not generated; move it out of generated/")
        updates.update(OUTPUT, lambda: updates.FolderChange(files, present.keys()))
        print(f"generated/judge_api: {len(stale)} of {len(files)} files updated")
    for name in unmarked:
        print(f"note: {name} is masked, as it has no mark; if harmless, add `x-sensitive: false`")
    return 0


if __name__ == "__main__":
    sys.exit(guarded(main))
