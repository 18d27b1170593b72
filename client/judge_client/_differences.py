"""Finds the places at which two JSON values differ, where either may hold the other's masks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _api, _content
from .models import UNSET


class Side(NamedTuple):
    """One of the two values. What is absent is `UNSET`."""

    real: Any
    masked: Any
    """The same value with its secrets masked."""

    def field(self, key: str) -> "Side":
        return Side(self.real.get(key, UNSET), self.masked.get(key, UNSET))

    def item(self, index: int) -> "Side":
        if index >= len(self.real):
            return Side(UNSET, UNSET)
        return Side(self.real[index], self.masked[index])

    def is_saved_as(self, saved: Any) -> bool:
        """Return whether this value is a secret, and the saved value is its mask."""
        is_secret = isinstance(self.masked, str) and self.masked != self.real
        if not is_secret or not isinstance(saved, str):
            return False
        return saved == self.masked or _api.is_mask_of(saved, str(self.real))


class Difference(NamedTuple):
    path: str
    old: Side
    new: Side


def between(old: Side, new: Side, path: str = "") -> Iterator[Difference]:
    """Yield each innermost place at which two values differ. A secret equals its mask."""
    if isinstance(old.real, dict) and isinstance(new.real, dict):
        for key in old.real | new.real:
            inner_path = f"{path}.{key}" if path else key
            yield from between(old.field(key), new.field(key), inner_path)
    elif isinstance(old.real, list) and isinstance(new.real, list):
        for index in range(max(len(old.real), len(new.real))):
            yield from between(old.item(index), new.item(index), f"{path}[{index}]")
    elif not _agree(old, new):
        yield Difference(path, old, new)


def without_indexes(path: str) -> str:
    return re.sub(r"\[\d+\]", "", path)


def outwards(path: str) -> set[str]:
    """Return a path and the paths of the fields around it, without indexes: `a.b` and `a`."""
    names = without_indexes(path).split(".")
    return {".".join(names[:length]) for length in range(1, len(names) + 1)}


def _agree(old: Side, new: Side) -> bool:
    if _content.is_same(old.real, new.real):
        return True
    return new.is_saved_as(old.real) or old.is_saved_as(new.real)
