"""Reads an OpenAPI file, within limits of size and depth."""

import json
from pathlib import Path
from typing import Any

from judge_client._files import single_files

from .._errors import CannotRun
from .references import SpecNode

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 200
MAX_VALUES = 10**7
"""With every YAML alias written out."""


def load_spec(path: Path) -> SpecNode:
    """Read JSON if the file's name says so, and otherwise YAML."""
    from .yaml_text import parse_yaml  # A base install imports this package too.

    data = single_files.read(path, MAX_BYTES)
    parse = json.loads if path.suffix.lower() == ".json" else parse_yaml
    try:
        document = parse(data)
        size = _measure(document, MAX_DEPTH, sizes={})
    except RecursionError:
        raise CannotRun(f"{path} is nested too deeply; the limit is {MAX_DEPTH}") from None
    except (ValueError, TypeError) as error:
        reason = " ".join(str(error).split())
        raise CannotRun(f"cannot parse {path}: {reason[:500]}") from None
    if size > MAX_VALUES:
        raise CannotRun(f"{path} has more than {MAX_VALUES} values, with its aliases written out")
    if not isinstance(document, dict) or not str(document.get("openapi")).startswith("3."):
        raise CannotRun(f"{path} is not an OpenAPI 3 document")
    return document


def _measure(node: Any, depth_left: int, sizes: dict[int, int]) -> int:
    """Count the values in a node. `sizes` keeps a node that many aliases share from recounts."""
    if isinstance(node, str | int | float | None):
        return 1
    if not isinstance(node, dict | list):
        raise ValueError(f"it holds a {type(node).__name__}, which JSON does not have")
    if not depth_left:
        raise RecursionError
    if id(node) not in sizes:
        if isinstance(node, dict):
            _make_keys_text(node)
        children = node.values() if isinstance(node, dict) else node
        sizes[id(node)] = 1 + sum(_measure(child, depth_left - 1, sizes) for child in children)
    return sizes[id(node)]


def _make_keys_text(node: dict[Any, Any]) -> None:
    """YAML reads a status such as 200 as a number. In JSON it would be a string."""
    if all(isinstance(key, str) for key in node):
        return
    for key in list(node):
        node[key if isinstance(key, str) else json.dumps(key)] = node.pop(key)
