"""Inflates a response, and says if a client that asked for gzip could not have."""

import zlib
from typing import NamedTuple

from judge_client._http.inflating import Inflater

_READABLE = ("", "identity", "gzip", "x-gzip", "deflate")
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_EXTRA_LAYERS = 2


class Inflated(NamedTuple):
    data: bytes
    """It is one byte over the limit if the whole would be larger."""
    error: str


def inflate(data: bytes, content_encoding: str, limit: int) -> Inflated:
    encoding = content_encoding.strip().lower()
    is_declared = encoding not in ("", "identity")
    layers: list[Inflater] = []

    def without_a_layer(compressed: bytes) -> bytes:
        inflater = Inflater(limit)
        inflated = inflater.inflate(compressed)
        layers.append(inflater)
        return inflated

    error = ""
    try:
        if encoding not in _READABLE:
            error = f"Content-Encoding: {encoding[:40]}, where one layer of gzip was asked for"
        elif is_declared and data:
            data = without_a_layer(data)
        # Layers that should not be there are taken off too, so that the other rules can run.
        for _ in range(_MAX_EXTRA_LAYERS):
            if data.startswith(_GZIP_MAGIC) and len(data) <= limit:
                surplus = "twice" if is_declared else "with no Content-Encoding"
                error = error or f"the body is compressed {surplus}"
                data = without_a_layer(data)
    except zlib.error:
        error = error or "the body is not compressed as Content-Encoding says"
    if len(data) <= limit and not all(layer.is_at_end for layer in layers):
        error = f"{error}, and is cut short" if error else "the compressed body is cut short"
    return Inflated(data, error)
