"""Regenerate generated/judge_api from openapi/openapi.yaml.

Exit status: 0 done or up to date, 1 stale (with --check), 2 could not generate.
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from _common import ROOT, CannotRun, Schema, differences, load_spec, read_tree, run, write_tree

OPENAPI = ROOT / "openapi"
OUTPUT = ROOT / "generated" / "judge_api"


def validate(spec: Schema) -> None:
    from openapi_spec_validator import OpenAPIV31SpecValidator

    for error in OpenAPIV31SpecValidator(spec).iter_errors():
        raise CannotRun(f"the spec is invalid at {error.json_path}: {error.message[:300]}")


def render(spec: Schema, package: Path) -> None:
    """Run openapi-python-client with our templates. Its warnings count as errors."""
    import ruff  # type: ignore[import-untyped]
    from openapi_python_client import Project
    from openapi_python_client.config import Config, ConfigFile, MetaType
    from openapi_python_client.parser import GeneratorData

    from _shapes import Shapes

    settings = ConfigFile.load_from_path(OPENAPI / "generator.yaml")
    config = Config.from_sources(settings, MetaType.NONE, "", "utf-8", False, package)

    def parse(document: Schema) -> GeneratorData:
        data = GeneratorData.from_dict(document, config=config)
        if not isinstance(data, GeneratorData):
            raise complaint([data])
        endpoints = data.endpoint_collections_by_tag.values()
        if errors := [*data.errors, *(error for each in endpoints for error in each.parse_errors)]:
            raise complaint(errors)
        return data

    parse(spec)  # Also the parts that Shapes leaves out, such as unused components.
    shapes = Shapes(spec)
    project = Project(
        openapi=parse(shapes.spec), config=config, custom_template_path=OPENAPI / "templates"
    )
    fields = (f for schema in shapes.schemas.values() for f in schema.get("properties", {}).items())
    project.env.globals.update(
        spec=shapes.spec,
        schemas=shapes.schemas,
        operations=shapes.operations,
        sensitive=sorted({name for name, field in fields if field.get("x-sensitive")}),
    )
    # The post hooks must find the pinned ruff, whatever else is on PATH.
    os.environ["PATH"] = os.pathsep.join([str(Path(ruff.find_ruff_bin()).parent), os.defpath])
    with contextlib.redirect_stdout(io.StringIO()):
        if errors := project.build():
            raise complaint(errors)


def complaint(errors: Any) -> CannotRun:
    lines = (" ".join(f"{error.header} {error.detail or ''}".split()) for error in errors)
    return CannotRun("\n  ".join(["the generator warned, so nothing was written:", *lines]))


def build() -> dict[str, bytes]:
    """The files that the spec and the templates give."""
    from jinja2 import TemplateError
    from referencing.exceptions import Unresolvable

    # Through JSON, so that keys are strings and YAML aliases are separate objects.
    text = json.dumps(load_spec(OPENAPI / "openapi.yaml"), indent=1) + "\n"
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, OUTPUT.name)
        try:
            validate(json.loads(text))
            render(json.loads(text), package)
        except Unresolvable as error:
            raise CannotRun(f"$ref {error.ref!r} points at nothing") from None
        except (TemplateError, LookupError, TypeError, AttributeError) as error:
            raise CannotRun(f"the templates cannot render this spec: {error!r}") from None
        trial = [sys.executable, "-B", "-c", "import judge_api.api.judges.get_judge"]
        result = subprocess.run(trial, cwd=scratch, capture_output=True, text=True, check=False)
        if result.returncode:
            raise CannotRun(f"the output does not import: {result.stderr.splitlines()[-1]}")
        return read_tree(package) | {"openapi.json": text.encode(), "py.typed": b""}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; name the stale files")
    check = parser.parse_args().check
    files = build()
    stale = differences(read_tree(OUTPUT), files)
    if not stale:
        print("generated/ matches the spec")
    elif check:
        print("generated/judge_api is stale; run `make generate`", *stale, sep="\n")
        return 1
    else:
        write_tree(OUTPUT, files)
        print(f"generated/judge_api: {len(stale)} of {len(files)} files updated")
    return 0


if __name__ == "__main__":
    run(main)
