"""Types that have a name but are no class. Each goes to the generator as a model with `x-alias`."""

from .table import Table, held


def name_maps_and_lists(table: Table) -> None:
    """The generator makes a class of a map, mixes `prefixItems`, and fails on a list of itself."""
    for key, schema in table.reachable():
        if schema.get("type") == "object" and "properties" not in schema:
            schema.setdefault("x-alias", "map")
        elif "prefixItems" in schema or ("items" in schema and _holds_itself(table, key)):
            prefix = schema.pop("prefixItems", ())
            fields = {f"item {index}": item for index, item in enumerate(prefix)}
            schema |= {"type": "object", "x-alias": "list", "properties": fields}
            schema["required"] = list(fields)
            if "items" in schema:
                schema["additionalProperties"] = schema.pop("items")


def _holds_itself(table: Table, start: str) -> bool:
    """With no model between."""
    found = list(held(table[start]))
    for key in found:
        if table[key].get("type") != "object":
            found += [each for each in held(table[key]) if each not in found]
    return start in found
