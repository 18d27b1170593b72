"""Runs openapi-python-client on the prepared spec, with our templates."""

import contextlib
import io
import os
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ruff  # type: ignore[import-untyped]
from openapi_python_client import Project
from openapi_python_client.config import Config, ConfigFile, MetaType
from openapi_python_client.parser import GeneratorData
from openapi_python_client.schema import UntrustedString

from _common import ROOT
from judge_conformance._openapi import CannotRun, SpecNode

from . import marks, prepare
from .context import TemplateContext

# Version 0.29.1 words its errors with these objects' addresses, in place of the names they hold.
setattr(UntrustedString, "__format__", lambda self, _: self.get_untrusted_value())  # noqa: B010


def render(spec: SpecNode, package: Path) -> list[str]:
    """Write the package, and return the names of the fields that it masks for lack of a mark.

    The generator's warnings count as errors.
    """
    settings = ConfigFile.load_from_path(ROOT / "openapi" / "generator.yaml")
    config = Config.from_sources(settings, MetaType.NONE, "", "utf-8", True, package)
    prepared = prepare.for_generator(spec)
    parsed = GeneratorData.from_dict(prepared.document, config=config)
    if not isinstance(parsed, GeneratorData):
        raise _complaint([parsed])
    errors = list(parsed.errors)
    for collection in parsed.endpoint_collections_by_tag.values():
        errors += collection.parse_errors
    if errors:
        raise _complaint(errors)
    project = Project(
        openapi=parsed, config=config, custom_template_path=ROOT / "openapi" / "templates"
    )
    context = TemplateContext(spec, prepared.table, parsed)
    project.env.globals["context"] = context
    project.env.filters["repr"] = repr
    # The generator knows nothing of these modules, but its post hooks format them too.
    package.mkdir()
    for name in "decoders.py", "masking.py", "recognition.py", "views.py":
        text = project.env.get_template(f"{name}.jinja").render()
        (package / name).write_text(text, encoding="utf-8")
    outermost = runpy.run_path(str(package / "recognition.py"))["Place"]()
    context.masked_for_lack_of_a_mark = marks.masked_for_lack_of_a_mark(prepared.table, outermost)
    with _pinned_ruff_first(), contextlib.redirect_stdout(io.StringIO()):
        problems = project.build()
    if problems:
        raise _complaint(problems)
    return sorted({field.name for field in context.masked_for_lack_of_a_mark})


@contextlib.contextmanager
def _pinned_ruff_first() -> Iterator[None]:
    """The post hooks run whichever ruff they find on PATH."""
    path = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = os.pathsep.join([str(Path(ruff.find_ruff_bin()).parent), path])
    try:
        yield
    finally:
        os.environ["PATH"] = path


def _complaint(errors: Any) -> CannotRun:
    lines = []
    for error in errors:
        detail, _, _schemas_dropped_with_it = str(error.detail or "").partition(
            "Failure to process"
        )
        lines.append(" ".join(f"{error.header} {detail}".split()))
    return CannotRun("the generator warned, so nothing was written: " + "; ".join(lines))
