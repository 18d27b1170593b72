"""Runs openapi-python-client on the prepared spec, with our templates."""

import contextlib
import io
import os
from pathlib import Path
from typing import Any

import ruff  # type: ignore[import-untyped]
from openapi_python_client import Project
from openapi_python_client.config import Config, ConfigFile, MetaType
from openapi_python_client.parser import GeneratorData
from openapi_python_client.schema import UntrustedString

import prepare
from _common import ROOT
from _template_context import TemplateContext
from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema

# Version 0.29.1 words its errors with these objects' addresses, in place of the names they hold.
setattr(UntrustedString, "__format__", lambda self, _: self.get_untrusted_value())  # noqa: B010


def render(spec: Schema, package: Path) -> None:
    """Write the package. The generator's warnings count as errors."""
    settings = ConfigFile.load_from_path(ROOT / "openapi" / "generator.yaml")
    config = Config.from_sources(settings, MetaType.NONE, "", "utf-8", True, package)
    prepared = prepare.for_generator(spec)
    parsed = GeneratorData.from_dict(prepared, config=config)
    if not isinstance(parsed, GeneratorData):
        raise _complaint([parsed])
    collections = parsed.endpoint_collections_by_tag.values()
    if errors := [*parsed.errors, *(error for each in collections for error in each.parse_errors)]:
        raise _complaint(errors)
    project = Project(
        openapi=parsed, config=config, custom_template_path=ROOT / "openapi" / "templates"
    )
    project.env.globals["context"] = TemplateContext(spec, prepared, parsed)
    project.env.filters["repr"] = repr
    # The generator knows nothing of these two modules, but its post hooks format them too.
    package.mkdir()
    for name in "decoders.py", "masking.py":
        text = project.env.get_template(f"{name}.jinja").render()
        (package / name).write_text(text, encoding="utf-8")
    # The post hooks must find the pinned ruff, whatever else is on PATH.
    path = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = os.pathsep.join([str(Path(ruff.find_ruff_bin()).parent), path])
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            if problems := project.build():
                raise _complaint(problems)
    finally:
        os.environ["PATH"] = path


def _complaint(errors: Any) -> CannotRun:
    details = (str(error.detail or "").partition("Failure to process")[0] for error in errors)
    lines = (" ".join(f"{e.header} {d}".split()) for e, d in zip(errors, details, strict=True))
    return CannotRun("the generator warned, so nothing was written: " + "; ".join(lines))
