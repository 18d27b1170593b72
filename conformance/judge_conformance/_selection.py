"""Which rules `only` and `skip` select."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from ._errors import CannotRun
from .checks import RULES, lookup

# These run beside any `only`: without them, a pass would say nothing about the responses.
_ALWAYS = [lookup.found.name, "response"]


def available(has_forbidden: bool) -> frozenset[str]:
    """Return the names of the rules that a run has if none is left out."""
    return frozenset(RULES) if has_forbidden else frozenset(RULES) - {lookup.forbidden.name}


def selected(only: list[str], skip: list[str], has_forbidden: bool) -> frozenset[str]:
    names = available(has_forbidden) - matching(skip)
    return names & matching(only + _ALWAYS) if only else names


def matching(patterns: Iterable[str]) -> frozenset[str]:
    """Return the names of the rules that these names, groups and globs stand for."""
    names: set[str] = set()
    for pattern in patterns:
        matches = {name for name in RULES if fnmatchcase(name, pattern)}
        matches |= {name for name in RULES if name.startswith(f"{pattern}.")}
        if not matches:
            raise CannotRun(f"no rule matches {pattern!r}; --list prints them")
        names |= matches
    return frozenset(names)
