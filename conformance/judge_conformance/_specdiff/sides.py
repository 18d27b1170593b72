"""The two specs under comparison, and which of them, if any, is a revision of our own."""

from dataclasses import dataclass
from typing import Any, TypeVar

from .._openapi import Place, SpecNode, name_of, place_of, subschemas
from .changes import Effect, Owners
from .normalize import NormalForm
from .option import Conjunction, Option

T = TypeVar("T")


class Side:
    def __init__(self, document: SpecNode, is_ours: bool) -> None:
        self.form = NormalForm(document)
        self.is_ours = is_ours
        self._places: dict[int, Place] = {}
        self._nodes: dict[int, SpecNode] = {}
        if is_ours:
            for name, schema in document.get("components", {}).get("schemas", {}).items():
                self._note_places(schema, ("components", "schemas", name))

    def _note_places(self, schema: Any, place: Place) -> None:
        if not isinstance(schema, dict) or id(schema) in self._places:
            return
        self._places[id(schema)] = place
        self._nodes[id(schema)] = schema
        for child in subschemas(schema):
            self._note_places(child.node, (*place, child.keyword, child.name))

    # Each of these is empty for a spec that is not ours, and for a schema outside the components.

    def declaration(self, schemas: Conjunction) -> Owners:
        """Name the properties at which these schemas are written."""
        return tuple(self._name(id(each)) for each in schemas if id(each) in self._places)

    def referred_to(self, schemas: Conjunction) -> Owners:
        """Name the components that these schemas refer to, perhaps beside null."""
        for schema in filter(lambda each: isinstance(each, dict) and self.is_ours, schemas):
            for member in schema, *schema.get("anyOf", ()):
                if isinstance(member, dict) and str(member.get("$ref")).startswith("#/components"):
                    return (name_of(place_of(member["$ref"])),)
        return ()

    def stating(self, option: Option, *keywords: str) -> Owners:
        """Name the schemas behind an option that have one of these keywords."""
        known = option.sources & self._nodes.keys()
        stating = [each for each in known if any(key in self._nodes[each] for key in keywords)]
        return tuple(sorted(map(self._name, stating)))

    def field(self, holder: Option, name: str) -> Owners:
        """Name where a field is declared, or else where it could be."""
        if declared := self.declaration(holder.properties.get(name, ())):
            return declared
        return tuple(f"{base}.{name}" for base in self.declaration(holder.bases))

    def _name(self, schema_id: int) -> str:
        return name_of(self._places[schema_id])


@dataclass(frozen=True)
class Sides:
    old: Side
    new: Side
    is_request: bool
    """A request breaks clients when it allows less, and a response when it allows more."""

    @property
    def narrower(self) -> Effect:
        return "breaking" if self.is_request else "safe"

    @property
    def wider(self) -> Effect:
        return "safe" if self.is_request else "breaking"

    @property
    def one_way_keyword(self) -> str:
        """The keyword that takes a field out of this direction."""
        return "readOnly" if self.is_request else "writeOnly"

    @property
    def ours(self) -> Side:
        """The side whose components a line names. If neither spec is ours, it gives no names."""
        return self.new if self.new.is_ours else self.old

    def in_ours(self, in_old: T, in_new: T) -> T:
        """Return whichever of two counterparts belongs to the side `ours`."""
        return in_new if self.new.is_ours else in_old

    def components_of(self, old: Conjunction, new: Conjunction) -> Owners:
        """Name the components that our side of a pair of schemas refers to."""
        our_schemas = self.in_ours(old, new)
        return self.ours.referred_to(our_schemas)

    def only_we_state(self, old_states: bool, new_states: bool) -> bool:
        """Whether our spec states something on which somebody else's is silent."""
        if self.old.is_ours == self.new.is_ours:
            return False
        return (old_states, new_states) == (self.old.is_ours, self.new.is_ours)

    def effect_of_removal(self, something_was_added: bool) -> Effect:
        """A response may drop a tag or a value, but beside a new one that looks like a renaming."""
        return "breaking" if something_was_added else self.narrower
