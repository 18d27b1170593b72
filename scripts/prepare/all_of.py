"""Steps that leave each schema a choice (`anyOf`) among options of one JSON type each.

The generator ignores keywords beside a `$ref` or a `oneOf`, combines only objects in an `allOf`,
and lets one part's field replace or alter another's.
"""

from itertools import product, zip_longest
from typing import Any

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema

from .table import Table, annotations, place

MAX_OPTIONS = 500

_KEYWORDS = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("prefixItems", "items"),
}
_CONSTRAINTS = ("type", "enum", "x-const", *_KEYWORDS["object"], *_KEYWORDS["array"])
_TYPES = {str: "string", bool: "boolean", int: "integer", list: "array", dict: "object"}


def inherit_annotations(table: Table) -> None:
    """A field is described by what it refers to, and is secret if what it holds is."""

    def inherited(key: str, path: tuple[str, ...] = ()) -> Schema:
        bases = [inherited(b, (*path, key)) for b in table[key].get("allOf", ()) if b not in path]
        return _combined([*bases, table[key]])

    def is_secret(start: str) -> bool:
        found = [start]
        for key in found:
            schema = table[key]
            inner = [k for word in ("allOf", "anyOf", "prefixItems") for k in schema.get(word, ())]
            inner += [schema[word] for word in ("items", "additionalProperties") if word in schema]
            found += [each for each in inner if each not in found]
        return any(table[key].get("x-sensitive") is True for key in found)

    facts = {key: inherited(key) | {"x-sensitive": is_secret(key)} for key in table}
    for key, schema in table.items():
        schema |= facts[key]


def separate_types(table: Table) -> None:
    """A schema's own keywords become one more part of its `allOf`, with an option for each type."""
    for key, schema in list(table.items()):
        if "anyOf" in schema:
            continue
        own = {keyword: schema.pop(keyword) for keyword in _CONSTRAINTS if keyword in schema}
        options = [table.add(key, option | annotations(schema)) for option in _by_type(own)]
        schema["allOf"] = [*schema.get("allOf", ()), table.add(key, {"anyOf": options})]


def merge(table: Table) -> None:
    """Replace each `allOf` by the options that satisfy all its parts."""
    merger = _Merger(table)
    for key, schema in table.reachable():
        if {"allOf", "anyOf"} & set(schema) and not merger.options(key):
            raise CannotRun(f"no value can satisfy {place(key)}: its types or values conflict")
    for base in merger.bases:  # An unknown variant may take its fields from one.
        for key, _ in table.reachable(base):
            merger.options(key)


def imply_types(table: Table) -> None:
    """`properties` means an object and `items` an array. A choice of anything is anything."""
    for schema in table.values():
        if "properties" in schema:
            schema.setdefault("type", "object")
        elif {"items", "prefixItems"} & set(schema):
            schema.setdefault("type", "array")
    for schema in table.values():
        options = schema.get("anyOf", ())
        if "x-origin" in schema and any("type" not in table[option] for option in options):
            schema["anyOf"] = []


def declare_required_fields(table: Table) -> None:
    """The generator forgets a required field that `properties` does not list."""
    for key, schema in list(table.items()):
        for name in schema.get("required", ()) if schema.get("type") == "object" else ():
            if name not in schema.setdefault("properties", {}):
                field = schema.get("additionalProperties") or table.add(key, {"anyOf": []})
                schema["properties"] = {**schema["properties"], name: field}


class _Merger:
    def __init__(self, table: Table) -> None:
        self.bases: list[str] = []
        self._table = table
        self._open: list[str] = []
        self._combinations: dict[frozenset[str], str] = {}
        self._members: dict[str, list[str]] = {}

    def options(self, key: str) -> list[str]:
        """Also notes as `x-origin` the schema that first brought these objects together."""
        table, schema = self._table, self._table[key]
        if "x-origin" in schema:
            return list(schema["anyOf"])
        if not {"allOf", "anyOf"} & set(schema):
            return [key]
        if key in self._open:
            raise CannotRun(f"{place(key)} is defined by itself, with no field or item between")
        self._open.append(key)
        members = schema["allOf"] if "allOf" in schema else schema["anyOf"]
        each = [self.options(member) for member in members]
        found = each[0] if "allOf" in schema else [option for some in each for option in some]
        for more in each[1:] if schema.pop("allOf", None) else ():
            found = self._products(key, found, more)
        self._open.pop()
        found = list(dict.fromkeys(found))
        same = [
            table[member].get("x-origin", key)
            for member, some in zip(members, each, strict=True)
            if table.objects(some) == table.objects(found) and "discriminator" not in schema
        ]
        schema |= {"anyOf": found, "x-origin": next(iter(same), key)}
        return found

    def _products(self, key: str, left: list[str], right: list[str]) -> list[str]:
        if len(left) * len(right) > MAX_OPTIONS:
            raise CannotRun(f"{place(key)} has more than {MAX_OPTIONS} alternatives")
        several = [len(self._table.objects(side)) > 1 for side in (left, right)]
        merged = (
            # A union's variants keep their names when something is added to them all.
            self._merged(a, b, named_after=a if several[0] else b if several[1] else key)
            for a, b in product(left, right)
        )
        return [option for option in merged if option]

    def _merged(self, a: str, b: str, named_after: str) -> str | None:
        table = self._table
        both = self._intersection(table[a], table[b])
        if both is None:
            return None
        for key in a, b:
            if both == _constraints(table[key], table[key].get("type")):
                return key
        fields = set(both.get("properties", ()))
        bases = [key for key in (a, b) if "properties" in table[key]]
        self.bases += [base for base in bases if base not in self.bases]
        both["x-bases"] = [base for key in bases for base in (*table[key].get("x-bases", ()), key)]
        if (
            bases == [a]
            and place(a) != place(named_after)
            and fields == set(table[a]["properties"])
        ):
            both["x-refines"] = [a]  # Its class stays, though no field may hold it any more.
        return table.add(named_after, both | annotations(table[named_after]))

    def _intersection(self, a: Schema, b: Schema) -> Schema | None:
        types = {a.get("type"), b.get("type")} - {None}
        kind = "integer" if types == {"integer", "number"} else next(iter(types), None)
        both: Schema = {"type": kind}
        if lists := [each["enum"] for each in (a, b) if "enum" in each]:
            both["enum"] = [v for v in lists[0] if v in lists[-1] and _is_of_type(v, kind)]
        if (len(types) > 1 and types != {"integer", "number"}) or both.get("enum") == []:
            return None
        both["x-const"] = a.get("x-const") or b.get("x-const")
        both["required"] = list(dict.fromkeys([*a.get("required", ()), *b.get("required", ())]))
        both["properties"] = {
            name: self._both(*(_field(each, name) for each in (a, b)))
            for name in a.get("properties", {}) | b.get("properties", {})
        }
        both["prefixItems"] = [
            self._both(first or a.get("items"), second or b.get("items"))
            for first, second in zip_longest(a.get("prefixItems", ()), b.get("prefixItems", ()))
        ]
        for keyword in "items", "additionalProperties":
            both[keyword] = self._both(a.get(keyword), b.get(keyword))
        return _constraints(both, kind)

    def _both(self, a: str | None, b: str | None) -> str | None:
        """A schema for what satisfies both. Made once for the same parts, so recursion ends."""
        if not a or not b or a == b:
            return a or b
        members = list(dict.fromkeys(m for key in (a, b) for m in self._members.get(key, [key])))
        if frozenset(members) not in self._combinations:
            facts = _combined([self._table[member] for member in members])
            key = self._table.add(b, {"allOf": members, **facts})
            self._combinations[frozenset(members)], self._members[key] = key, members
        return self._combinations[frozenset(members)]


def _field(schema: Schema, name: str) -> str | None:
    key: str | None = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
    return key


def _combined(schemas: list[Schema]) -> Schema:
    """The annotations of all, with the last description and the tightest bounds."""
    facts = {k: v for schema in schemas for k, v in annotations(schema).items() if v is not False}
    for keyword, tightest in ("minimum", max), ("maximum", min):
        if keyword in facts:
            facts[keyword] = tightest(each[keyword] for each in schemas if keyword in each)
    return facts


def _by_type(own: Schema) -> list[Schema]:
    declared = own.get("type") or [_type_of(value) for value in own.get("enum", ())] or [None]
    options = []
    for kind in dict.fromkeys([declared] if isinstance(declared, str) else declared):
        values = [value for value in own.get("enum", ()) if _is_of_type(value, kind)]
        if values or "enum" not in own:
            options.append(_constraints({**own, "type": kind, "enum": values}, kind))
    return options


def _constraints(schema: Schema, kind: str | None) -> Schema:
    """The keywords that say something of a value of this type."""
    other_types = [
        k for each, words in _KEYWORDS.items() if kind not in (each, None) for k in words
    ]
    return {key: schema[key] for key in _CONSTRAINTS if schema.get(key) and key not in other_types}


def _type_of(value: Any) -> str:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return _TYPES.get(type(value), "null")


def _is_of_type(value: Any, kind: str | None) -> bool:
    return kind == _type_of(value) or (kind == "number" and _type_of(value) == "integer")
