"""What the scripts share: exit statuses, and reading a spec."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parent.parent
MAX_SPEC_BYTES = 32 * 2**20

Schema = dict[str, Any]


class CannotRun(Exception):
    """The script could not do its job. The message says why."""


def run(main: Callable[[], int]) -> NoReturn:
    """Exit with `main`'s status, or with 2 and the reason it could not run."""
    try:
        sys.exit(main())
    except ImportError as error:
        problem = f"{error.name} is not installed; run `make setup`, then use .venv/bin/python"
    except RecursionError:
        problem = "the spec is nested too deeply, or a schema is defined by itself alone"
    except (CannotRun, OSError) as error:
        problem = str(error)
    print(f"error: {problem}", file=sys.stderr)
    sys.exit(2)


def load_spec(path: Path) -> Schema:
    """Read an OpenAPI file: JSON if its name says so, otherwise YAML 1.2."""
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class JsonConstructor(SafeConstructor):
        """JSON has no dates, so one without quotes stays text."""

    JsonConstructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_scalar)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = JsonConstructor
    with path.open("rb") as file:
        data = file.read(MAX_SPEC_BYTES + 1)
    if len(data) > MAX_SPEC_BYTES:
        raise CannotRun(f"{path} is larger than {MAX_SPEC_BYTES >> 20} MiB")
    try:
        spec = json.loads(data) if path.suffix.lower() == ".json" else yaml.load(data)
    except (ValueError, YAMLError) as error:
        raise CannotRun(f"cannot parse {path}: {error}") from None
    if not isinstance(spec, dict) or not str(spec.get("openapi")).startswith("3."):
        raise CannotRun(f"{path} is not an OpenAPI 3 document")
    return spec


def follow(spec: Schema, reference: str) -> Any:
    """What a local `$ref` points at."""
    if not reference.startswith("#/"):
        raise CannotRun(f"$ref {reference!r} points outside its file, which is not supported")
    node: Any = spec
    try:
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            node = node[key] if key in node and isinstance(node, dict) else node[int(key)]
    except (LookupError, TypeError, ValueError):
        raise CannotRun(f"$ref {reference!r} points at nothing") from None
    return node


def import_without_init(folder: str) -> None:
    """Let a package's plain modules be imported while its dependencies are absent or stale."""
    package = ModuleType(Path(folder).name)
    package.__path__ = [str(ROOT / folder)]
    sys.modules[package.__name__] = package
