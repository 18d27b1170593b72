"""Reads the JSON of a response or a saved file, within our limits."""

import json
import math
from typing import Any

MAX_BYTES = 16 * 2**20
MAX_SAVED_BYTES = 8 * MAX_BYTES  # Indentation and escapes make a saved response larger.
MAX_DEPTH = 200


def parse(data: bytes | bytearray) -> Any:
    """Raises a `ValueError` that quotes none of the data."""
    try:
        document = _DECODER.decode(data.decode("utf-8-sig"))
        # Counting brackets clears most documents without a walk.
        if data.count(b"[") + data.count(b"{") <= MAX_DEPTH or _is_shallow(document):
            return document
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"it is not JSON in UTF-8: {error}") from None
    except RecursionError:
        pass
    raise ValueError(f"it is nested more than {MAX_DEPTH} deep")


def _finite(text: str) -> float:
    if math.isfinite(number := float(text)):
        return number
    raise ValueError("it holds NaN or Infinity, which JSON does not allow")


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def _is_shallow(document: Any) -> bool:
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for each in children for child in each if isinstance(child, (dict, list))]
        if not level:
            return True
    return False
