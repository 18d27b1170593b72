"""Unions of objects. The generator ignores `discriminator`, and takes the first that parses."""

from collections import Counter
from typing import Any

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema

from .table import Table, annotations, place


def tag(table: Table) -> None:
    """Objects that a field tells apart become one named union, with a variant for the unknown."""
    made: dict[str, str | None] = {}
    for _, schema in table.reachable():
        origin, objects = schema.get("x-origin"), table.objects(schema.get("anyOf", []))
        if not origin or not objects:
            continue
        if origin not in made:
            field = _tag_field(table, origin, objects)
            made[origin] = None if field is None else _union(table, origin, field, objects)
        if union := made[origin]:
            options = (union if option in objects else option for option in schema["anyOf"])
            schema["anyOf"] = list(dict.fromkeys(options))


def note_literals(table: Table) -> None:
    """Enums are open, so in a union with no tag they only say which member fits best."""
    for _, schema in table.reachable():
        objects = table.objects(schema.get("anyOf", []))
        for member in objects if len(objects) > 1 and "x-origin" in schema else ():
            fields = table[member].get("properties", {})
            listed = {name: _literals(table, field) for name, field in fields.items()}
            table[member]["x-literals"] = {name: each for name, each in listed.items() if each}


def _tag_field(table: Table, origin: str, variants: list[str]) -> str | None:
    """The discriminator, or else a field that does the same job."""
    if field := table[origin].get("discriminator", {}).get("propertyName"):
        lacking = [each for each in variants if not _tags(table, each, field)]
        if lacking and not _literals(table, table[lacking[0]].get("properties", {}).get(field)):
            raise CannotRun(
                f"every variant of {place(origin)} must require {field!r} and give it a `const`"
            )
        return None if lacking else str(field)
    for name in table[variants[0]].get("required", ()) if len(variants) > 1 else ():
        each = [_tags(table, variant, name) for variant in variants]
        if all(each) and sum(map(len, each)) == len({tag for tags in each for tag in tags}):
            return str(name)
    return None


def _union(table: Table, origin: str, field: str, variants: list[str]) -> str:
    cases: list[Schema] = []
    for index, variant in enumerate(variants):
        tags = _tags(table, variant, field)
        for each in tags:
            # Null names no variant, so that one is recognised by its other fixed strings too.
            marks = {field: each} | (_fixed_strings(table, variant) if each is None else {})
            if any(case["marks"] == marks for case in cases):
                raise CannotRun(f"two variants of {place(origin)} have the tag {each!r}")
            cases.append({"variant": index, "tag": each, "marks": marks})
        if len(tags) == 1:
            _close(table, variant, cases[-1]["marks"])
        if place(variant) == place(origin):
            table[variant]["title"] = f"{place(origin)}.{tags[0]}"
    members = table.add(origin, {"anyOf": [*variants, _unknown(table, origin, field, variants)]})
    union = {"type": "object", "x-alias": "union", "additionalProperties": members}
    return table.add(
        origin, union | {"x-field": field, "x-cases": cases} | annotations(table[origin])
    )


def _close(table: Table, variant: str, marks: Schema) -> None:
    """Unlike any other constant, a tag admits no other value, and is its field's default."""
    fields = table[variant]["properties"] = dict(table[variant]["properties"])
    for name, value in marks.items():
        only = {"type": "null"} if value is None else {"type": "string", "enum": [value]}
        option = table.add(variant, only | {"x-const": True})
        facts = annotations(table[fields[name]])
        fields[name] = table.add(variant, {"anyOf": [option], "x-tag": value, **facts})


def _unknown(table: Table, origin: str, field: str, variants: list[str]) -> str:
    """A variant with any tag, and the fields of the bases that most known variants share."""
    uses = Counter(
        base for key in variants for base in dict.fromkeys(table[key].get("x-bases", ()))
    )
    shared = [table[base] for base, count in uses.items() if count > max(len(variants) / 2, 1)]
    fields = {name: key for base in shared for name, key in base["properties"].items()}
    any_tag = [table.add(origin, {"type": kind}) for kind in ("string", "null")]
    unknown = {
        "type": "object",
        "description": "A variant that the spec does not know. "
        "Its other fields are kept in `additional_properties`.",
        "properties": fields | {field: table.add(origin, {"anyOf": any_tag})},
        "required": [field, *(name for base in shared for name in base.get("required", ()))],
    }
    return table.add(f"Unknown.{place(origin)}", unknown)


def _literals(table: Table, field: str | None) -> list[Any]:
    """The values that a field allows, if the spec lists them all."""
    options = [table[key] for key in table[field]["anyOf"]] if field else []
    each = [[None] if option["type"] == "null" else option.get("enum") for option in options]
    return [value for values in each for value in values or ()] if all(each) else []


def _tags(table: Table, variant: str, name: str) -> list[str | None]:
    schema = table[variant]
    values = (
        _literals(table, schema["properties"][name]) if name in schema.get("required", ()) else []
    )
    are_tags = all(isinstance(value, str | None) for value in values)
    return list(dict.fromkeys(values)) if are_tags else []


def _fixed_strings(table: Table, variant: str) -> Schema:
    listed = {name: _tags(table, variant, name) for name in table[variant]["required"]}
    return {name: tags[0] for name, tags in listed.items() if len(tags) == 1 and tags[0]}
