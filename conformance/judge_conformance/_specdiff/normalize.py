"""What a schema allows, in a form that no longer shows how it was spelled.

A schema becomes a list of options, each of one JSON type. `$ref`, `allOf`, `oneOf`, `anyOf`,
`discriminator`, type lists and `nullable` are all gone. Nested schemas stay unread until asked
for, so recursion is no trouble.

jsonschema_rs's `canonicalize` drops `deprecated`, `readOnly`, number formats and fields that allow
anything, all of which we report, and its `covers` has no verdict on a whole response.
"""

import hashlib
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import Any

from .._openapi import SpecNode, follow, mapped_tags
from . import keywords
from .option import Conjunction, Option, as_json, intersect, simplified

WHOLE_DEPTH = 100
"""How deep a fingerprint looks. Only a schema that holds itself goes on for longer."""

_ANYTHING = [Option(kind) for kind in keywords.TYPES]


class NormalForm:
    """The normal forms of the schemas of one document. Each is worked out once."""

    def __init__(self, document: SpecNode) -> None:
        self._document = document
        self._options: dict[tuple[int, ...], list[Option]] = {}
        self._digests: dict[tuple[object, ...], str] = {}
        self._overlaps: dict[int, bool] = {}

    def options(self, schemas: Conjunction) -> list[Option]:
        key = tuple(map(id, schemas))
        if key not in self._options:
            if len(schemas) == 1:
                factors = self._factors(schemas[0])
            else:
                factors = [self.options((schema,)) for schema in schemas]
            self._options[key] = simplified(reduce(intersect, factors or [_ANYTHING]))
        return self._options[key]

    def values(self, schemas: Conjunction) -> frozenset[str]:
        """Return the values allowed, as JSON. The set is empty unless all of them are listed."""
        values: set[str] = set()
        for option in self.options(schemas):
            if option.type == "null":
                values.add("null")
            elif option.values:
                values |= option.values
            else:
                return frozenset()
        return frozenset(values)

    def has_overlapping_one_of(self, schemas: Conjunction) -> bool:
        """Return whether a value might fit two members of a `oneOf`, and be refused for it.

        The options do not show that, since they treat `oneOf` as `anyOf`.
        """
        for schema in schemas:
            if not isinstance(schema, dict):
                continue
            if id(schema) not in self._overlaps:
                inner = [*self._parts(schema), *schema.get("anyOf", ()), *schema.get("oneOf", ())]
                found = self._members_overlap(schema) or self.has_overlapping_one_of(tuple(inner))
                self._overlaps[id(schema)] = found
            if self._overlaps[id(schema)]:
                return True
        return False

    def _members_overlap(self, schema: SpecNode) -> bool:
        members = [self._union_options(schema, [member]) for member in schema.get("oneOf", ())]
        for one, another in combinations(members, 2):
            for both in intersect(one, another):
                # Two tags that differ leave no value for the field.
                if all(self.options(both.schemas_of(name)) for name in both.required):
                    return True
        return False

    def fingerprint(self, options: list[Option]) -> str:
        """Return a digest that changes with anything that these options say, at any depth."""
        return digest_of(
            sorted(self.digest(each, WHOLE_DEPTH, with_notes=True) for each in options)
        )

    def digest(self, option: Option, depth: int, with_notes: bool = False) -> str:
        """Return a text that is the same for options that mean the same, down to a depth.

        Accept files hold digests, so whatever goes into one must keep its spelling.
        """
        key = option.type, option.sources, option.values, depth, with_notes
        if key not in self._digests:
            below = {}
            for name, schemas in _nested(option).items():
                if depth and schemas:
                    inner = self.options(schemas)
                    below[name] = sorted(self.digest(each, depth - 1, with_notes) for each in inner)
            facts = [
                option.type,
                option.limits,
                sorted(option.properties),
                sorted(option.values or ()),
                sorted(option.demands),
                sorted(option.unjudged),
                sorted(option.required),
                below,
            ]
            self._digests[key] = digest_of([*facts, option.notes] if with_notes else facts)
        return self._digests[key]

    def _factors(self, schema: Any) -> list[list[Option]]:
        """Return the choices that its own keywords, its references and its unions each leave."""
        if isinstance(schema, bool):
            return [] if schema else [[]]
        factors = [self.options((part,)) for part in self._parts(schema)]
        for keyword in "oneOf", "anyOf":
            if schema.get(keyword):
                factors.append(self._union_options(schema, schema[keyword]))
        if not factors or not keywords.only_combines(schema):
            factors.insert(0, keywords.own_options(schema))
        if schema.get("nullable") is True:
            null = Option("null", notes=keywords.notes(schema), sources=frozenset([id(schema)]))
            return [[*reduce(intersect, factors), null]]
        return factors

    def _parts(self, schema: SpecNode) -> list[Any]:
        """Return the schemas that its `$ref` and its `allOf` bring in."""
        referred_to = [follow(self._document, schema["$ref"])] if "$ref" in schema else []
        return [*referred_to, *schema.get("allOf", ())]

    def _union_options(self, union: SpecNode, members: list[Any]) -> list[Option]:
        options = []
        for member in members:
            gets_a_tag = "discriminator" in union and isinstance(member, dict) and "$ref" in member
            for option in self.options((member,)):
                if gets_a_tag and option.type == "object":
                    options += intersect([option], [self._tag_demand(union, member, option)])
                else:
                    options.append(option)
        return options

    def _tag_demand(self, union: SpecNode, member: SpecNode, variant: Option) -> Option:
        """Return what a discriminator adds to a variant: its tag is required, and may be fixed."""
        name = union["discriminator"]["propertyName"]
        mapped = sorted(mapped_tags(union, member["$ref"]))
        tags = set(map(as_json, mapped))
        own_tags = self.values(variant.properties.get(name, ()))
        demand: SpecNode = {"type": "object", "required": [name]}
        if own_tags and not tags <= own_tags:
            demand["mapping"] = mapped  # It contradicts the variant, so it is left unjudged.
        elif not own_tags or (tags and tags < own_tags):
            component_name = member["$ref"].rpartition("/")[2]
            demand["properties"] = {name: {"enum": mapped or [component_name]}}
        (option,) = keywords.own_options(demand)
        return replace(option, sources=frozenset([id(member)]), bases=())


def digest_of(value: Any) -> str:
    return hashlib.sha256(as_json(value).encode(errors="backslashreplace")).hexdigest()


def _nested(option: Option) -> dict[str, Conjunction]:
    nested = {f".{name}": schemas for name, schemas in option.properties.items()}
    nested["[]"] = option.items
    nested["*"] = option.others
    for number, (place, schema) in enumerate(option.opaque):
        nested[f"{number}{place}"] = (schema,)
    return nested
