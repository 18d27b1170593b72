"""The rules. Each says what to ask and how to judge the answer; none sends or keeps state."""

from fnmatch import fnmatchcase

from .._engine.rules import Rule
from .._errors import CannotRun
from . import (
    auth,
    body,
    bundle,
    code_url,
    fuzz,
    leaks,
    lookup,
    overlap,
    plausible,
    response,
    uuids,
    versions,
)

# The order matters. Where two rules could explain each other's failure, the earlier one fails and
# the later is blocked. Response rules are judged first. Otherwise the order is that of these
# modules, and within a module that of the functions. So go from the general to the particular.
_MODULES = (
    *(lookup, auth, versions, overlap, code_url, bundle, body, uuids, fuzz),
    *(response, plausible, leaks),
)

RULES: dict[str, Rule] = {}
for _module in _MODULES:
    RULES |= {each.name: each for each in vars(_module).values() if isinstance(each, Rule)}


def matching(patterns: list[str]) -> set[str]:
    """Return the names of the rules that these names, groups and globs stand for."""
    names: set[str] = set()
    for pattern in patterns:
        matches = {name for name in RULES if fnmatchcase(name, pattern)}
        matches |= {name for name in RULES if name.startswith(f"{pattern}.")}
        if not matches:
            raise CannotRun(f"no rule matches {pattern!r}; --list prints them")
        names |= matches
    return names
