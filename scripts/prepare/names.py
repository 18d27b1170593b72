"""Which schemas get a module, and under what title."""

from openapi_python_client.strings import ClassName, snake_case

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema

from .table import Table, place

_IMPORTED = {"Any", "Literal", "Mapping", "Self", "TypeAlias", "Unset", "UNSET", "DecodeError"}


def has_module(schema: Schema) -> bool:
    return schema.get("type") == "object" or ("enum" in schema and not schema.get("x-const"))


def give_titles(table: Table) -> None:
    """The generator drops the second of two models of one name. Here that one gets a number."""
    named = {key for key, schema in table.reachable() if has_module(schema)}
    taken = set()
    for key in sorted((key for key in table if key in named), key=lambda key: "." in key):
        wanted = title = str(ClassName(table[key].get("title", place(key)), "Model"))
        if wanted in _IMPORTED:
            raise CannotRun(f"a class cannot be called {wanted}; give it another name or `title`")
        number = 1
        while snake_case(title) in taken:
            number += 1
            title = f"{wanted}{number}"
        taken.add(snake_case(title))
        table[key]["title"] = title
