"""The measurements of `benchmark.py`. Each gives samples by contender, one for each round."""

from typing import Any

Samples = dict[str, list[float]]

OPTIONS: dict[str, Any] = {}
"""Sent with each lookup. If the spec gains a required input, give it a value here."""
