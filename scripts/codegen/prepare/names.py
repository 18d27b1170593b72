"""Gives a title to each shape that gets a module.

The generator drops the second of two models of one name.

    the component `UserName`, and the inline object `User.name`
 -> UserName and UserName2
"""

from openapi_python_client.strings import ClassName, snake_case

from judge_conformance._openapi import CannotRun

from .shapes import Table

_IMPORTED = {"Any", "Literal", "Mapping", "Self", "TypeAlias", "Unset", "UNSET", "DecodeError"}


def give_titles(table: Table) -> None:
    in_use = set(table.reachable())
    named = [shape for shape in table.shapes if shape in in_use and shape.has_module]
    components_first = sorted(named, key=lambda shape: "." in shape.name)
    module_names = set()
    for shape in components_first:
        wanted = str(ClassName(shape.title or shape.name, "Model"))
        if wanted in _IMPORTED:
            raise CannotRun(
                f"{shape.name}: a class cannot be called {wanted}; give it another name or `title`"
            )
        shape.title = wanted
        number = 1
        while snake_case(shape.title) in module_names:
            number += 1
            shape.title = f"{wanted}{number}"
        module_names.add(snake_case(shape.title))
