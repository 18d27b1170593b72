"""Reads an OpenAPI file, and follows its references."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from .. import _files
from .._errors import CannotRun

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 200
MAX_VALUES = 10**7
"""With every YAML alias written out."""

Schema = dict[str, Any]


class _JsonConstructor(SafeConstructor):
    """JSON has no dates, so one without quotes stays text. So does a lone `=`."""


for _tag in "timestamp", "value":
    _JsonConstructor.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_scalar)


def load_spec(path: Path) -> Schema:
    """JSON if the file's name says so, otherwise YAML 1.2."""
    data = _files.read(path, MAX_BYTES)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _JsonConstructor
    try:
        spec = json.loads(data) if path.suffix.lower() == ".json" else yaml.load(data)
        size = _measure(spec, MAX_DEPTH, {})
    except RecursionError:
        raise CannotRun(f"{path} is nested too deeply; the limit is {MAX_DEPTH}") from None
    except (ValueError, TypeError, YAMLError) as error:
        raise CannotRun(f"cannot parse {path}: {' '.join(str(error).split())[:500]}") from None
    if size > MAX_VALUES:
        raise CannotRun(f"{path} has more than {MAX_VALUES} values, with its aliases written out")
    if not isinstance(spec, dict) or not str(spec.get("openapi")).startswith("3."):
        raise CannotRun(f"{path} is not an OpenAPI 3 document")
    return spec


def _measure(node: Any, depth_left: int, sizes: dict[int, int]) -> int:
    """Also makes every key a string, as it would be in JSON."""
    if not isinstance(node, dict | list):
        if not isinstance(node, str | int | float | None):
            raise ValueError(f"it holds a {type(node).__name__}, which JSON does not have")
        return 1
    if not depth_left:
        raise RecursionError
    if id(node) not in sizes:
        if isinstance(node, dict) and not all(isinstance(key, str) for key in node):
            for key in list(node):
                node[key if isinstance(key, str) else json.dumps(key)] = node.pop(key)
        children = node.values() if isinstance(node, dict) else node
        sizes[id(node)] = 1 + sum(_measure(child, depth_left - 1, sizes) for child in children)
    return sizes[id(node)]


def follow(spec: Schema, reference: str) -> Any:
    """What a local `$ref` points at."""
    if not reference.startswith("#/"):
        raise CannotRun(f"$ref {reference!r} points outside its file, which is not supported")
    node: Any = spec
    try:
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            node = node[key] if isinstance(node, dict) else node[int(key)]
    except (LookupError, TypeError, ValueError):
        raise CannotRun(f"$ref {reference!r} points at nothing") from None
    return node


def resolved(spec: Schema, node: Schema) -> Schema:
    """A path, parameter, body or response, wherever its `$ref` leads."""
    return resolved(spec, follow(spec, node["$ref"])) if "$ref" in node else node


def mapped_tags(union: Schema, reference: str) -> list[str]:
    """The tags that a discriminator's `mapping` gives a variant, by its `$ref` or its bare name."""
    spellings = reference, reference.rpartition("/")[2]
    mapping = union["discriminator"].get("mapping", {})
    return [tag for tag, target in mapping.items() if target in spellings]
