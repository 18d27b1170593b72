"""The rules. Each says what to ask and how to judge the answer; none sends or keeps state."""

from .._engine.rules import Rule
from . import (
    auth,
    body,
    bundle,
    code_url,
    fuzz,
    leaks,
    lookup,
    plausible,
    response,
    uuids,
    versions,
)

# From the general to the particular, since a rule can be blocked only by an earlier one.
_MODULES = lookup, auth, versions, code_url, bundle, body, uuids, fuzz, response, plausible, leaks

RULES: dict[str, Rule] = {}
for _module in _MODULES:
    RULES |= {each.name: each for each in vars(_module).values() if isinstance(each, Rule)}
