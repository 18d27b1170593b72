"""Look up, in the spec, each field that a rule of the suite reads by name.

Exit status: 0 the spec has them all, 1 it lacks one, 2 could not run.
"""

import sys

from judge_conformance._cli import guarded
from judge_conformance._contract.examples import alternatives
from judge_conformance._contract.operation import RESPONSE
from judge_conformance._contract.schema import all_schemas
from judge_conformance.checks import RULES


def field_names() -> set[str]:
    """Return the name of each field of the response, alone and after that of its holder."""
    names = set()
    for schema in all_schemas(RESPONSE):
        for name, field in schema.fields.items():
            names.add(name)
            for alternative in alternatives(field):
                names.update(f"{name}.{inner}" for inner in alternative.fields)
    return names


def main() -> int:
    names = field_names()
    lacking = [(rule, name) for rule in RULES.values() for name in rule.reads if name not in names]
    for rule, name in lacking:
        print(f"the rule {rule} reads {name}, which the spec lacks; change it in checks/ too")
    return 1 if lacking else 0


if __name__ == "__main__":
    sys.exit(guarded(main))
