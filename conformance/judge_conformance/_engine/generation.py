"""Draws inputs with hypothesis before anything is sent, and leaves a host's settings alone."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any, TypeVar

from hypothesis import given, settings
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.strategies import SearchStrategy, characters

T = TypeVar("T")

_TRIES_FOR_EACH = 5

# Not the default alphabet, whose codec table takes hypothesis seconds to build on each run.
LETTERS = characters(max_codepoint=0xFF)


@contextmanager
def scratch_home() -> Iterator[None]:
    """Keep hypothesis from writing its caches into the working directory."""
    hosts_home = storage_directory(intent_to_write=False).home_directory
    with tempfile.TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            set_hypothesis_home_dir(hosts_home)


@contextmanager
def printer_kept() -> Iterator[None]:
    """On first use, schemathesis 4.32 blanks the failing examples of a host's hypothesis tests."""
    names: dict[str, Any] = given.__globals__
    printer = names["RepresentationPrinter"]
    try:
        yield
    finally:
        names["RepresentationPrinter"] = printer


def draw(strategy: SearchStrategy[T], seed: int, count: int) -> tuple[T, ...]:
    """Return up to `count` values that depend on the seed alone.

    They are read from random bytes. Left to itself, hypothesis starts with the plainest values,
    and mixes in constants from whichever of the host's modules happen to be imported.
    """
    values: list[T] = []

    @settings(settings.get_profile("default"), database=None, deadline=None)
    @given(strategy)
    def collect(value: T) -> None:
        values.append(value)

    random = Random(seed)
    for _ in range(count * _TRIES_FOR_EACH):
        if len(values) < count:
            collect.hypothesis.fuzz_one_input(random.randbytes(4096))  # type: ignore[attr-defined]
    return tuple(values)
