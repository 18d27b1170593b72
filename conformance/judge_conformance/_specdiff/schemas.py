"""Compares one schema with another, one level deep. What they hold is left as pairs to compare.

A response may gain a field, an enum value or a variant, since our client tolerates those.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from .._openapi import SpecNode
from .changes import ChangePath, Difference, Effect, NewVariant, Owners, Variants, short_digest
from .constraints import DIGEST_DEPTH, compare_constraints, unknown_effect
from .normalize import NormalForm
from .option import Conjunction, Option
from .sides import Sides


@dataclass(frozen=True)
class Pair:
    """Two schemas that are still to be compared."""

    old: Conjunction
    new: Conjunction
    steps: ChangePath = ()
    stand_in: Difference | None = None
    """What to report in place of any change in them, if a keyword such as `not` holds them."""
    branch: str = ""
    """Which of several schemas at one path these are. It goes into a change's digest."""

    @property
    def is_opaque(self) -> bool:
        """Whether the effect of a change in them is not known."""
        return self.stand_in is not None


Results = Iterator[Difference | Pair]
ByTag = dict[str, Option]
"""A union's variants, by their tags as JSON."""


class SchemaComparer:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._old = sides.old.form
        self._new = sides.new.form

    def key(self, pair: Pair) -> Hashable:
        """Return what is the same for two pairs that would give the same results."""
        old = tuple(option.identity for option in self._old.options(pair.old))
        new = tuple(option.identity for option in self._new.options(pair.new))
        return pair.is_opaque, self._starts_refusing_overlaps(pair), old, new

    def compare(self, pair: Pair) -> Results:
        old, new = self._old.options(pair.old), self._new.options(pair.new)
        before = {option.type for option in old}
        after = {option.type for option in new}
        if lost := sorted(before - after):
            yield Difference(self._sides.narrower, f"can no longer be {' or '.join(lost)}")
        if gained := sorted(after - before):
            details = self._new.fingerprint([option for option in new if option.type in gained])
            yield Difference(
                self._sides.wider, f"can now be {' or '.join(gained)}", details=details
            )
        if self._starts_refusing_overlaps(pair):
            text = "a value that fits several alternatives is now refused"
            yield Difference("unjudged", text, details=self._new.fingerprint(new))
        union = self._sides.components_of(pair.old, pair.new)
        for kind in sorted(before & after):
            old_of_kind = [option for option in old if option.type == kind]
            new_of_kind = [option for option in new if option.type == kind]
            yield from self._alternatives(old_of_kind, new_of_kind, union)

    def _starts_refusing_overlaps(self, pair: Pair) -> bool:
        """Return whether a request has gained a `oneOf` whose members may overlap."""
        if not self._sides.is_request or self._old.has_overlapping_one_of(pair.old):
            return False
        return self._new.has_overlapping_one_of(pair.new)

    def _alternatives(self, old: list[Option], new: list[Option], union: Owners) -> Results:
        if len(old) == len(new) == 1:
            return self._options(old[0], new[0])
        for name in sorted(old[0].properties):
            before = _by_tag(self._old, old, name)
            after = _by_tag(self._new, new, name)
            if before and after:
                return self._variants(name, before, after, union)
        return self._untagged(old, new)

    # Unions with a tag

    def _variants(self, tag_name: str, old: ByTag, new: ByTag, union: Owners) -> Results:
        added = sorted(new.keys() - old.keys())
        for tag in sorted(old.keys() - new.keys()):
            effect = self._sides.effect_of_removal(bool(added))
            text = f"the variant {tag_name}={tag} is gone"
            yield Difference(effect, text, source=old[tag].identity, owners=(union,))
        for tag in added:
            is_tolerated = _reads_as_unknown(tag_name, old, tag, new[tag])
            yield Difference(
                "safe" if is_tolerated else self._sides.wider,
                f"new variant {tag_name}={tag}",
                details=self._new.fingerprint([new[tag]]),
                source=new[tag].identity,
                owners=(union,),
            )
        yield from self._shared_variants(old, new)
        if self._sides.is_request:
            return
        for tag in added:
            for result in self._common_fields(tag_name, list(old.values()), new[tag]):
                yield replace(result, steps=(NewVariant(tag.strip('"')), *result.steps))

    def _shared_variants(self, old: ByTag, new: ByTag) -> Results:
        """Compare variants of the same tag. What several have in common is yielded once."""
        shared = [tag for tag in old if tag in new]
        results: dict[Hashable, Difference | Pair] = {}
        tags: dict[Hashable, list[str]] = {}
        for tag in shared:
            for result in self._options(old[tag], new[tag]):
                key: Hashable = result
                if isinstance(result, Pair):
                    key = result.steps, self.key(result)
                first = results.setdefault(key, result)
                if isinstance(first, Difference) and isinstance(result, Difference):
                    results[key] = replace(first, owners=first.owners + result.owners)
                tags.setdefault(key, []).append(tag.strip('"'))
        for key, result in results.items():
            yield replace(result, steps=(Variants(tuple(tags[key]), len(shared)), *result.steps))

    def _common_fields(self, tag_name: str, known: list[Option], new: Option) -> Results:
        """Compare a new variant with the fields that the client expects of an unknown one."""
        for base in _shared_bases(known):
            fields, required = base["properties"], base.get("required", ())
            for name in sorted({*fields, *required} - {tag_name}):
                steps = (f".{name}",)
                if name in required and name not in new.required:
                    owners = self._sides.old.declaration((fields.get(name),))
                    text = "the other variants require this"
                    yield Difference("breaking", text, steps, owners=(owners,))
                elif name in new.properties and name in fields:
                    yield Pair((fields[name],), new.properties[name], steps)

    # Unions without one

    def _untagged(self, old: list[Option], new: list[Option]) -> Results:
        """Pair off the alternatives that are most alike, and judge the rest where that is plain."""
        pairs, gone, added = self._paired_off(old, new)
        what = f"the {old[0].type} alternatives"
        details = self._new.fingerprint(new) if gone or added else ""
        if gone and added:
            yield Difference("unjudged", unknown_effect(self._sides, what, added), details=details)
        elif gone or added:
            effect = self._sides.narrower if gone else self._sides.wider
            text = f"{len(old)} {old[0].type} alternatives became {len(new)}"
            yield Difference(effect, text, details=details)
        is_picked_by_client = len(old) > 1 and not self._sides.is_request
        for before, after in pairs:
            branch = self._old.fingerprint([before])
            for result in self._options(before, after):
                if isinstance(result, Pair):
                    yield pair_in_branch(result, branch)
                else:
                    yield in_branch(result, branch)
            if is_picked_by_client and self._may_pass_for_another(before, after):
                text = unknown_effect(self._sides, f"what tells {what} apart", [after])
                yield Difference("unjudged", text, details=branch)

    def _paired_off(
        self, old: list[Option], new: list[Option]
    ) -> tuple[list[tuple[Option, Option]], list[Option], list[Option]]:
        """Return the pairs, and what is left over of the old and of the new."""
        gone, added = dict(enumerate(old)), dict(enumerate(new))
        pairs = []
        for depth in range(DIGEST_DEPTH, -1, -1):  # The closest likeness first.
            twins: dict[str, list[int]] = {}
            for index, option in added.items():
                twins.setdefault(self._new.digest(option, depth), []).append(index)
            for index, option in list(gone.items()):
                if indexes := twins.get(self._old.digest(option, depth)):
                    pairs.append((gone.pop(index), added.pop(indexes.pop(0))))
        if len(gone) == len(added) == 1:
            pairs.append((gone.popitem()[1], added.popitem()[1]))
        return pairs, list(gone.values()), list(added.values())

    def _may_pass_for_another(self, old: Option, new: Option) -> bool:
        """The client picks among untagged objects by their listed values."""
        for name, schemas in old.properties.items():
            listed = self._old.values(schemas)
            if listed and self._new.values(new.properties.get(name, ())) - listed:
                return True
        return False

    # One option against another

    def _options(self, old: Option, new: Option) -> Results:
        yield from compare_constraints(self._sides, old, new)
        yield from self._opaque_schemas(old, new)
        if old.items or new.items:
            yield Pair(old.items, new.items, ("[]",))
        was_closed = not self._old.options(old.others)
        is_closed = not self._new.options(new.others)
        if was_closed != is_closed:
            yield Difference(
                # The client keeps a response's new fields, so only closing a request can break it.
                self._sides.narrower if is_closed else "safe",
                f"additionalProperties are now {'refused' if is_closed else 'allowed'}",
                details=self._new.fingerprint(self._new.options(new.others)),
                source=(old.identity, new.identity),
            )
        elif old.others or new.others:
            yield Pair(old.others, new.others, (".*",))
        for name in sorted({*old.properties, *old.required, *new.properties, *new.required}):
            yield from self._field(name, old, new, was_closed)

    def _opaque_schemas(self, old: Option, new: Option) -> Results:
        if [place for place, _ in old.opaque] != [place for place, _ in new.opaque]:
            return  # `compare_constraints` has reported that.
        for (place, before), (_, after) in zip(old.opaque, new.opaque, strict=True):
            what = f"the keyword {place.partition('/')[0]}"
            text = unknown_effect(self._sides, what, self._new.options((after,)))
            details = self._new.fingerprint(self._new.options((after,)))
            stand_in = Difference("unjudged", text, details=details)
            yield Pair((before,), (after,), stand_in=stand_in, branch=place)

    def _field(self, name: str, old: Option, new: Option, was_closed: bool) -> Results:
        """Compare one field of two objects. `was_closed` if the old one refused other fields."""
        before, after = old.schemas_of(name), new.schemas_of(name)
        steps = (f".{name}",)
        was_required = self._is_required(self._old, old, name)
        is_required = self._is_required(self._new, new, name)

        def difference(effect: Effect, text: str, details: str = "") -> Difference:
            our_object = self._sides.in_ours(old, new)
            owners = self._sides.ours.field(our_object, name)
            source = _source(name, old, new)
            return Difference(effect, text, steps, details=details, source=source, owners=(owners,))

        was_named = name in old.properties or name in old.required
        is_named = name in new.properties or name in new.required
        if not is_named:
            yield difference("breaking", "the field is gone")
        elif not was_named:
            details = self._new.fingerprint(self._new.options(after))
            if is_required:
                yield difference(self._sides.narrower, "new required field", details)
            else:
                yield difference("safe", "new optional field", details)
            if old.others and not was_closed:  # The old spec said what any such field holds.
                yield Pair(before, after, steps)
        else:
            if is_required and not was_required:
                yield difference(self._sides.narrower, "now required")
            elif was_required and not is_required:
                yield difference(self._sides.wider, "no longer required")
            yield Pair(before, after, steps)

    def _is_required(self, form: NormalForm, holder: Option, name: str) -> bool:
        options = form.options(holder.properties.get(name, ()))
        goes_the_other_way = any(self._sides.one_way_keyword in each.notes for each in options)
        return name in holder.required and not goes_the_other_way


def pair_in_branch(pair: Pair, branch: str) -> Pair:
    """Return the pair, marked as coming from one of several schemas at the same path."""
    return replace(pair, branch=short_digest([branch, pair.branch])) if branch else pair


def in_branch(difference: Difference, branch: str) -> Difference:
    """Return the difference, marked as coming from one of several schemas at the same path."""
    if not branch:
        return difference
    return replace(difference, details=short_digest([branch, difference.details]))


def _source(name: str, old: Option, new: Option) -> Hashable:
    """Identify a field by where it is written, so that one which many objects share is one line."""
    in_old = tuple(map(id, old.properties.get(name, ())))
    in_new = tuple(map(id, new.properties.get(name, ())))
    is_written = old.schemas_of(name) or new.schemas_of(name)
    return name, in_old, in_new, None if is_written else new.identity


def _reads_as_unknown(tag_name: str, known: ByTag, tag: str, variant: Option) -> bool:
    """The client has an unknown variant only where a required string picks among several."""
    is_required = all(tag_name in each.required for each in (*known.values(), variant))
    are_strings = all(each == "null" or each.startswith('"') for each in (*known, tag))
    return len(known) > 1 and is_required and are_strings


def _by_tag(form: NormalForm, variants: list[Option], name: str) -> ByTag | None:
    """Return None unless each variant has one value of its own for this field."""
    by_tag: ByTag = {}
    for variant in variants:
        values = list(form.values(variant.properties.get(name, ())))
        if len(values) != 1 or values[0] in by_tag:
            return None
        by_tag[values[0]] = variant
    return by_tag


def _shared_bases(variants: list[Option]) -> list[SpecNode]:
    """Return the bases that most of the variants have, and at least two."""
    bases = {}
    uses: Counter[int] = Counter()
    for variant in variants:
        for base in variant.bases:
            bases[id(base)] = base
            uses[id(base)] += 1
    threshold = max(len(variants) / 2, 1)
    return [base for key, base in bases.items() if uses[key] > threshold]
