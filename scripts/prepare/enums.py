"""Enums and constants."""

from .table import Table


def drop_untypable(table: Table) -> None:
    """The generator has a `Literal` only for strings and integers."""
    for schema in table.values():
        if schema.get("type") not in ("string", "integer"):
            schema.pop("enum", None)
        elif "enum" in schema:
            values = schema["enum"] if schema["type"] == "string" else map(int, schema["enum"])
            schema["enum"] = list(dict.fromkeys(values))


def admit_new_values(table: Table) -> None:
    """A value that the service adds tomorrow must not fail a lookup. What we send stays closed.

    The exception is `LookupRequest.version`, to which callers pass any `str`.
    """
    bodies = (table[key].get("properties", {}) for key in table[table.request]["anyOf"])
    versions = [fields["version"] for fields in bodies if "version" in fields]
    for key, schema in list(table.reachable(table.response, *versions)):
        options = []
        for option in schema.get("anyOf", ()) if "x-tag" not in schema else ():
            options.append(option)
            if "enum" in table[option]:
                options.append(table.add(key, {"type": table[option]["type"]}))
        if options:
            schema["anyOf"] = options
