"""What the scripts share: exit statuses, reading a spec, and replacing a folder in one step."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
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


def read_tree(folder: Path) -> dict[str, bytes]:
    """A folder's files by relative name, without caches and with git's CRLF conversion undone."""
    files = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {
        name.as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for name, path in files.items()
        if not {"__pycache__", ".mypy_cache", ".ruff_cache", ".DS_Store"} & set(name.parts)
    }


def differences(actual: Mapping[str, object], expected: Mapping[str, object]) -> list[str]:
    """One line for each file that is changed, missing or extra."""
    kinds = {
        name: "missing" if name not in actual else "changed" if name in expected else "extra"
        for name in sorted({*actual, *expected})
        if actual.get(name) != expected.get(name)
    }
    return [f"  {kind}: {name}" for name, kind in kinds.items()]


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold exactly `files`, or leave it as it was."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(scratch)
