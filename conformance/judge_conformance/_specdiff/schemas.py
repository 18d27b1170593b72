"""Compares schemas breadth first, each pair once. A change is told at its shortest path."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .._errors import CannotRun
from .changes import Change, Steps, Variants, Verdict, joined, one_line_each
from .normalize import LOWER, NOTES, UPPER, WIDER_FORMAT, Conjunction, NormalForm, Option

MAX_PAIRS = 500_000

_DIGEST_DEPTH = 8


class _Found(NamedTuple):
    verdict: Verdict
    text: str
    steps: Steps = ()
    source: Hashable = None
    """What it is about, if it may be met again by another path."""


class _Pair(NamedTuple):
    """Two schemas still to compare."""

    old: Conjunction
    new: Conjunction
    steps: Steps = ()
    behind: str = ""
    """What to say of any change in them, if a keyword of unknown effect holds them."""


_Results = Iterator[_Found | _Pair]


class Comparison:
    """A request breaks clients when it allows less. A response does when it allows more, except
    for the additions that our client tolerates: a field, an enum value, a variant."""

    def __init__(self, old: NormalForm, new: NormalForm, request: bool) -> None:
        self._old, self._new, self.request = old, new, request
        self._narrower: Verdict = "breaking" if request else "safe"
        self._wider: Verdict = "safe" if request else "breaking"
        self._one_way = "readOnly" if request else "writeOnly"
        self._queue: list[_Pair] = []

    def add(self, path: str, old: Conjunction, new: Conjunction) -> None:
        self._queue.append(_Pair(old, new, (path,)))

    def changes(self) -> list[Change]:
        found: list[tuple[Verdict, Steps, str]] = []
        seen: set[Hashable] = set()
        first_met: dict[Hashable, Hashable] = {}
        for pair in self._queue:
            if (key := self._key(pair)) in seen:
                continue
            seen.add(key)
            if len(seen) > MAX_PAIRS:
                raise CannotRun(f"the specs have more than {MAX_PAIRS} pairs of schemas to compare")
            for result in self._unions(self._old.options(pair.old), self._new.options(pair.new)):
                steps = pair.steps if pair.behind else joined(pair.steps, result.steps)
                if isinstance(result, _Pair):
                    self._queue.append(
                        result._replace(steps=steps, behind=pair.behind or result.behind)
                    )
                elif pair.behind:
                    found.append(("unjudged", steps, pair.behind))
                elif (
                    not result.source
                    or first_met.setdefault((result.source, result.text), key) == key
                ):
                    found.append((result.verdict, steps, result.text))
        return one_line_each(found)

    def _key(self, pair: _Pair) -> Hashable:
        sides = self._old.options(pair.old), self._new.options(pair.new)
        sources = (tuple((each.type, each.sources) for each in side) for side in sides)
        return bool(pair.behind), *sources

    def _gone(self, added: object) -> Verdict:
        """A response may drop a tag or a value, but beside a new one that looks like a renaming."""
        return "breaking" if added else self._narrower

    def _unknown_effect(self, what: str, *new: Option) -> str:
        """With a digest, so that accepting this change does not accept the next."""
        digests = "".join(sorted(self._new.digest(each, _DIGEST_DEPTH)[:6] for each in new)[:4])
        return f"{what} changed, and the effect is not known here (now {digests})"

    # Unions

    def _unions(self, old: list[Option], new: list[Option]) -> _Results:
        before, after = ({option.type for option in side} for side in (old, new))
        if before - after:
            yield _Found(self._narrower, f"can no longer be {' or '.join(sorted(before - after))}")
        if after - before:
            yield _Found(self._wider, f"can now be {' or '.join(sorted(after - before))}")
        for kind in sorted(before & after):
            ours, theirs = ([each for each in side if each.type == kind] for side in (old, new))
            if len(ours) == len(theirs) == 1:
                yield from self._options(ours[0], theirs[0])
            elif tagged := self._tagged(ours, theirs):
                yield from self._variants(*tagged)
            else:
                yield from self._untagged(ours, theirs)

    def _tagged(
        self, old: list[Option], new: list[Option]
    ) -> tuple[str, dict[str, Option], dict[str, Option]] | None:
        """The field that tells the variants apart, and each side's variants by its value."""
        for name in sorted(old[0].properties):
            before, after = _by_tag(self._old, old, name), _by_tag(self._new, new, name)
            if before and after:
                return name, before, after
        return None

    def _variants(self, name: str, old: dict[str, Option], new: dict[str, Option]) -> _Results:
        added = sorted(new.keys() - old.keys())
        for tag in sorted(old.keys() - new.keys()):
            yield _Found(
                self._gone(added), f"the variant {name}={tag} is gone", source=_of(old[tag])
            )
        # The client has an unknown variant only where a required string picks among several.
        is_open = len(old) > 1 and all(name in each.required for each in old.values())
        for tag in added:
            is_tolerated = is_open and name in new[tag].required
            is_tolerated &= all(each == "null" or each[0] == '"' for each in (*old, tag))
            verdict: Verdict = "safe" if is_tolerated else self._wider
            yield _Found(verdict, f"new variant {name}={tag}", source=_of(new[tag]))
        shared = [tag for tag in old if tag in new]
        groups: dict[Hashable, tuple[_Found | _Pair, list[str]]] = {}
        for tag in shared:
            for result in self._options(old[tag], new[tag]):
                key = (result.steps, self._key(result)) if isinstance(result, _Pair) else result
                groups.setdefault(key, (result, []))[1].append(tag.strip('"'))
        for result, tags in groups.values():
            yield result._replace(steps=(Variants(tuple(tags), len(shared)), *result.steps))
        for tag in () if self.request else added:
            for result in self._common_fields(name, list(old.values()), new[tag]):
                yield result._replace(steps=(f"<{tag.strip(chr(34))}>", *result.steps))

    def _common_fields(self, tag_name: str, known: list[Option], new: Option) -> _Results:
        """The client reads an unknown variant by the bases that most known ones share."""
        uses = Counter(id(base) for variant in known for base in variant.bases)
        bases = {id(base): base for variant in known for base in variant.bases}
        for base in (bases[key] for key in uses if uses[key] > max(len(known) / 2, 1)):
            for name in sorted({*base["properties"], *base.get("required", ())} - {tag_name}):
                if name in base.get("required", ()) and name not in new.required:
                    yield _Found("breaking", "the other variants require this", (f".{name}",))
                elif name in new.properties and name in base["properties"]:
                    yield _Pair((base["properties"][name],), new.properties[name], (f".{name}",))

    def _untagged(self, old: list[Option], new: list[Option]) -> _Results:
        """Pair off the alternatives that are most alike, and judge the rest where that is plain."""
        gone, added, pairs = dict(enumerate(old)), dict(enumerate(new)), []
        for depth in range(_DIGEST_DEPTH, -1, -1):
            twins: dict[str, list[int]] = {}
            for index, option in added.items():
                twins.setdefault(self._new.digest(option, depth), []).append(index)
            for index, option in list(gone.items()):
                if indexes := twins.get(self._old.digest(option, depth)):
                    pairs.append((gone.pop(index), added.pop(indexes.pop(0))))
        if len(gone) == len(added) == 1:
            pairs.append((gone.popitem()[1], added.popitem()[1]))
        what = f"the {old[0].type} alternatives"
        if gone and added:
            yield _Found("unjudged", self._unknown_effect(what, *added.values()))
        elif gone or added:
            verdict = self._narrower if gone else self._wider
            yield _Found(verdict, f"{len(old)} {old[0].type} alternatives became {len(new)}")
        for before, after in pairs:
            yield from self._options(before, after)
            if not self.request and len(old) > 1 and self._may_pass_for_another(before, after):
                yield _Found("unjudged", self._unknown_effect(f"what tells {what} apart", after))

    def _may_pass_for_another(self, old: Option, new: Option) -> bool:
        """The client picks among untagged objects by their listed values."""
        listed = {name: self._old.values(schemas) for name, schemas in old.properties.items()}
        now = {name: self._new.values(new.properties.get(name, ())) for name in listed}
        return any(listed[name] and now[name] - listed[name] for name in listed)

    # One option against another

    def _options(self, old: Option, new: Option) -> _Results:
        for verdict, text in (
            *self._values(old, new),
            *self._keywords(old, new),
            *self._notes(old, new),
        ):
            yield _Found(verdict, text, source=(_of(old), _of(new)))
        if [place for place, _ in old.opaque] == [place for place, _ in new.opaque]:
            for (place, before), (_, after) in zip(old.opaque, new.opaque, strict=True):
                what = f"the keyword {place.partition('/')[0]}"
                text = self._unknown_effect(what, *self._new.options((after,)))
                yield _Pair((before,), (after,), behind=text)
        if old.items or new.items:
            yield _Pair(old.items, new.items, ("[]",))
        was_closed, is_closed = (
            not f.options(o.others) for f, o in ((self._old, old), (self._new, new))
        )
        if was_closed != is_closed:
            # The client keeps a response's new fields, so only closing a request can break it.
            text = f"additionalProperties are now {'refused' if is_closed else 'allowed'}"
            yield _Found(self._narrower if is_closed else "safe", text, source=(_of(old), _of(new)))
        elif old.others or new.others:
            yield _Pair(old.others, new.others, (".*",))
        for name in sorted({*old.properties, *old.required, *new.properties, *new.required}):
            yield from self._field(name, old, new, was_closed)

    def _values(self, old: Option, new: Option) -> Iterator[tuple[Verdict, str]]:
        if old.values and new.values:
            added = sorted(new.values - old.values)
            for value in sorted(old.values - new.values):
                yield self._gone(added), f"the value {value} is gone"
            for value in added:
                yield "safe", f"new value {value}"
        elif new.values:
            yield self._narrower, f"now limited to {', '.join(sorted(new.values))}"
        elif old.values:
            yield self._wider, f"no longer limited to {', '.join(sorted(old.values))}"

    def _keywords(self, old: Option, new: Option) -> Iterator[tuple[Verdict, str]]:
        for key, (_, silent) in (LOWER | UPPER).items():
            was, now = old.limits.get(key, silent), new.limits.get(key, silent)
            if was != now:
                verdict = self._narrower if (now > was) == (key in LOWER) else self._wider
                shown = old.limits.get(key, "unset"), new.limits.get(key, "unset")
                yield verdict, "{} was {}, is now {}".format(key, *shown)
        for key in sorted({key for key, _ in old.demands ^ new.demands}):
            before, after = ({v for k, v in side.demands if k == key} for side in (old, new))
            verdict = (
                self._narrower if before < after else self._wider if after < before else "unjudged"
            )
            unset = "number" if key == "type" else "unset"
            own = (each - {WIDER_FORMAT.get(value) for value in each} for each in (before, after))
            yield (
                verdict,
                "{} was {}, is now {}".format(
                    key, *(" and ".join(sorted(e)) or unset for e in own)
                ),
            )
        places = [Counter(place for place, _ in side.opaque) for side in (old, new)]
        moved = {
            place.partition("/")[0] for place in (places[0] - places[1]) + (places[1] - places[0])
        }
        for key in sorted(moved | {key for key, _ in old.unjudged ^ new.unjudged}):
            yield "unjudged", self._unknown_effect(f"the keyword {key}", new)

    def _notes(self, old: Option, new: Option) -> Iterator[tuple[Verdict, str]]:
        for key in NOTES:
            was, now = old.notes.get(key), new.notes.get(key)
            if was != now:
                has_moved = self.request and key == "default" and was and now
                is_withdrawn = key == self._one_way and now
                text = f"{key} was {was or 'unstated'}, is now {now or 'unstated'}"
                yield "breaking" if has_moved or is_withdrawn else "safe", text

    def _field(self, name: str, old: Option, new: Option, was_closed: bool) -> _Results:
        before, after = old.properties.get(name, old.others), new.properties.get(name, new.others)
        steps = (f".{name}",)
        written = (tuple(map(id, o.properties.get(name, ()))) for o in (old, new))
        source = name, *written, not (before or after) and _of(new)
        was, now = self._is_required(self._old, old, name), self._is_required(self._new, new, name)
        if name not in new.properties and name not in new.required:
            yield _Found("breaking", "the field is gone", steps, source)
        elif name not in old.properties and name not in old.required:
            text = f"new {'required' if now else 'optional'} field"
            yield _Found(self._narrower if now else "safe", text, steps, source)
            if old.others and not was_closed:  # The old spec said what any such field holds.
                yield _Pair(before, after, steps)
        else:
            if was != now:
                text = "now required" if now else "no longer required"
                yield _Found(self._narrower if now else self._wider, text, steps, source)
            yield _Pair(before, after, steps)

    def _is_required(self, form: NormalForm, holder: Option, name: str) -> bool:
        options = form.options(holder.properties.get(name, ()))
        return name in holder.required and not any(self._one_way in each.notes for each in options)


def _of(option: Option) -> Hashable:
    return option.type, option.sources


def _by_tag(form: NormalForm, variants: list[Option], name: str) -> dict[str, Option] | None:
    """The variants by their one value for a field. None unless each has a value of its own."""
    found: dict[str, Option] = {}
    for variant in variants:
        values = list(form.values(variant.properties.get(name, ())))
        if len(values) != 1 or values[0] in found:
            return None
        found[values[0]] = variant
    return found
