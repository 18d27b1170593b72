"""Draws inputs before anything is sent, and shrinks one that fails."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import Random
from typing import Any, TypeVar

from attrs import evolve
from hypothesis import core, given, settings
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.strategies import SearchStrategy, characters

from .._contract.operation import REQUEST
from .discovery import UNKNOWN_ID
from .expectations import verify
from .request import Request
from .rules import Case, Rank

T = TypeVar("T")

_TRIES_FOR_EACH = 5

# Not the default alphabet, whose codec table takes hypothesis seconds to build on each run.
LETTERS = characters(max_codepoint=0xFF)


@contextmanager
def scratch_home() -> Iterator[None]:
    """Keep hypothesis from writing its caches into the working directory."""
    with tempfile.TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


@contextmanager
def printer_kept() -> Iterator[None]:
    """On first use, schemathesis 4.32 blanks the failing examples of a host's hypothesis tests."""
    printer = vars(core)["RepresentationPrinter"]
    try:
        yield
    finally:
        vars(core)["RepresentationPrinter"] = printer


def draw(strategy: SearchStrategy[T], seed: int, count: int) -> tuple[T, ...]:
    """Up to `count` values that depend on the seed alone.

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


def generated(requests: Iterable[Request], rank: Rank = Rank.FULL) -> Iterator[Case]:
    """Of those that no other case sends, a full run takes `examples`, and a quick run one."""
    return (Case(request, verify, rank, generated=True) for request in dict.fromkeys(requests))


def smaller(request: Request, judge_ids: Iterable[str]) -> Iterator[Request]:
    """Requests that are one step plainer."""
    for body in _smaller_bodies(request.body):
        yield evolve(request, content=json.dumps(body))
    for parameter in request.parameters:
        yield evolve(request, parameters=tuple(p for p in request.parameters if p != parameter))
    groups, plain = request.judge_id.split("-"), UNKNOWN_ID.split("-")
    if request.judge_id not in judge_ids and len(groups) == len(plain):
        for index, group in enumerate(plain):
            if groups[index] != group:
                edited = [*groups[:index], group, *groups[index + 1 :]]
                yield evolve(request, judge_id="-".join(edited))


def _smaller_bodies(body: Any) -> Iterator[dict[str, Any]]:
    for key, value in body.items() if isinstance(body, dict) else ():
        yield {other: body[other] for other in body if other != key}
        yield from ({**body, key: inner} for inner in _smaller_bodies(value))
        if value is not None and key not in REQUEST.fields:
            yield {**body, key: None}
