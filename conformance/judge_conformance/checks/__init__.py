"""The rules. Each says what to ask and how to judge the answer; none sends or keeps state."""

from .._engine.rules import Rule
from . import auth, body, bundle, code_url, fuzz, lookup, response, uuids, versions

# From the general to the particular, since a rule can be blocked only by an earlier one.
RULES: dict[str, Rule] = {
    rule.name: rule
    for module in (lookup, auth, versions, code_url, bundle, body, uuids, fuzz, response)
    for rule in vars(module).values()
    if isinstance(rule, Rule)
}
