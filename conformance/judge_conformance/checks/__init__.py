"""The rules, as pytest functions. They speak raw HTTP, so no tolerant parser can hide a fault."""

from . import auth, body, bundle, code_url, fuzz, lookup, response, uuids, versions
from ._rules import Rule

# In running order. `response` comes last, to see what all the others received.
MODULES = [lookup, auth, versions, body, uuids, code_url, bundle, fuzz, response]

RULES: dict[str, Rule] = {
    check.rule.name: check.rule
    for module in MODULES
    for name, check in vars(module).items()
    if name.startswith("check_")
}
