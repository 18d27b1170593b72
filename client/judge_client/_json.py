"""Reads the JSON of a response or a saved file, within our limits."""

import json
import math
from typing import Any

MAX_BYTES = 16 * 2**20
MAX_SAVED_BYTES = 8 * MAX_BYTES  # Indentation and escapes make a saved response larger.
MAX_DEPTH = 200


def parse(data: bytes | bytearray) -> Any:
    """Return the value. Raises a `ValueError` that quotes none of the data."""
    too_deep = f"it is nested more than {MAX_DEPTH} deep"
    try:
        document = json.loads(data, parse_constant=_finite, parse_float=_finite)
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"it is not JSON: {error}") from None
    except RecursionError:
        raise ValueError(too_deep) from None
    # Most documents have too few brackets to be too deep, which saves walking them.
    brackets = data.count(b"[") + data.count(b"{")
    if brackets > MAX_DEPTH and _is_too_deep(document):
        raise ValueError(too_deep)
    return document


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("it holds NaN or Infinity, which JSON does not allow")
    return number


def _is_too_deep(document: Any) -> bool:
    """Walk the document level by level, which needs no recursion."""
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        below = []
        for container in level:
            children = container.values() if isinstance(container, dict) else container
            below += [child for child in children if isinstance(child, dict | list)]
        if not below:
            return False
        level = below
    return True
