"""Compares two schemas and says of each change whether it breaks a client."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from _meaning import LOWER, NOTES, UPPER, Conjunction, Meaning, Option

Verdict = Literal["breaking", "unjudged", "safe"]


class Change(NamedTuple):
    verdict: Verdict
    path: str
    text: str

    def under(self, prefix: str) -> "Change":
        return self._replace(path=prefix + self.path)


class Comparison:
    """A request breaks clients when it allows less. A response does when it allows more, except
    for the additions that our client tolerates: a field, an enum value, a variant."""

    def __init__(self, old: Meaning, new: Meaning, request: bool) -> None:
        self._old, self._new, self.request = old, new, request
        self._narrower: Verdict = "breaking" if request else "safe"
        self._wider: Verdict = "safe" if request else "breaking"
        self._done: dict[tuple[tuple[int, ...], ...], list[Change]] = {}

    def schemas(self, old: Conjunction, new: Conjunction) -> list[Change]:
        key = tuple(map(id, old)), tuple(map(id, new))
        if key not in self._done:
            self._done[key] = []  # A recursive schema finds this and stops.
            changes = [*self._unions(self._old.options(old), self._new.options(new))]
            self._done[key] = list(dict.fromkeys([*changes, *self._notes(old, new)]))
        return self._done[key]

    def _gone(self, added: object) -> Verdict:
        """A response may drop a tag or a value, but beside a new one that looks like a renaming."""
        return "breaking" if added else self._narrower

    def _notes(self, old: Conjunction, new: Conjunction) -> Iterator[Change]:
        before, after = self._old.notes(old), self._new.notes(new)
        for key in NOTES:
            if (key in before, before.get(key)) != (key in after, after.get(key)):
                moved = self.request and key == "default" and key in before and key in after
                was, now = (json.dumps(n[key]) if key in n else "unstated" for n in (before, after))
                yield Change("breaking" if moved else "safe", "", f"{key} was {was}, is now {now}")

    def _unions(self, old: list[Option], new: list[Option]) -> Iterator[Change]:
        before, after = ({option.type for option in side} for side in (old, new))
        if before - after:
            yield Change(
                self._narrower, "", f"can no longer be {' or '.join(sorted(before - after))}"
            )
        if after - before:
            yield Change(self._wider, "", f"can now be {' or '.join(sorted(after - before))}")
        for kind in sorted(before & after):
            ours, theirs = (
                [option for option in side if option.type == kind] for side in (old, new)
            )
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
        for name in sorted({name for option in (*old, *new) for name in option.properties}):
            before, after = _by_tag(self._old, old, name), _by_tag(self._new, new, name)
            if before and after:
                return name, before, after
        return None

    def _variants(
        self, name: str, old: dict[str, Option], new: dict[str, Option]
    ) -> Iterator[Change]:
        for tag in sorted(old.keys() - new.keys()):
            yield Change(
                self._gone(new.keys() - old.keys()), "", f"the variant {name}={tag} is gone"
            )
        for tag in sorted(new.keys() - old.keys()):
            yield Change("safe", "", f"new variant {name}={tag}")
        tags_of: dict[Change, list[str]] = {}
        shared = [tag for tag in old if tag in new]
        for tag in shared:
            for change in self._options(old[tag], new[tag]):
                tags_of.setdefault(change, []).append(tag.strip('"'))
        for change, tags in tags_of.items():  # One line, however many variants it touches.
            everywhere = len(tags) == len(shared) > 1
            yield change if everywhere else change.under(f"<{'|'.join(tags)}>")

    def _untagged(self, old: list[Option], new: list[Option]) -> Iterator[Change]:
        """Pair off the alternatives that are alike, and judge the rest only where that is plain."""
        gone, added = [], list(new)
        for option in old:
            twin = next((other for other in added if not any(self._options(option, other))), None)
            if twin:
                added.remove(twin)
            else:
                gone.append(option)
        kind = old[0].type
        if len(gone) == len(added) == 1:
            yield from self._options(gone[0], added[0])
        elif gone and added:
            yield Change(
                "unjudged", "", f"the {kind} alternatives changed, and no tag matches them up"
            )
        elif gone or added:
            verdict = self._narrower if gone else self._wider
            yield Change(verdict, "", f"{len(old)} {kind} alternatives became {len(new)}")

    def _options(self, old: Option, new: Option) -> Iterator[Change]:
        yield from self._values(old, new)
        for key, (_, silent) in (LOWER | UPPER).items():
            was, now = old.limits.get(key, silent), new.limits.get(key, silent)
            if was != now:
                verdict = self._narrower if (now > was) == (key in LOWER) else self._wider
                shown = old.limits.get(key, "unset"), new.limits.get(key, "unset")
                yield Change(verdict, "", "{} was {}, is now {}".format(key, *shown))
        for key in sorted({key for key, _ in old.demands ^ new.demands}):
            before, after = ({v for k, v in side.demands if k == key} for side in (old, new))
            verdict = (
                self._narrower if before < after else self._wider if after < before else "unjudged"
            )
            unset = "number" if key == "type" else "unset"
            texts = (" and ".join(sorted(each)) or unset for each in (before, after))
            yield Change(verdict, "", "{} was {}, is now {}".format(key, *texts))
        for key in sorted({key for key, _ in old.unjudged ^ new.unjudged}):
            yield Change(
                "unjudged", "", f"the keyword {key} changed, and its effect is not known here"
            )
        if old.items or new.items:
            yield from (change.under("[]") for change in self.schemas(old.items, new.items))
        if (closed := new.others == (False,)) != (old.others == (False,)):
            # The client keeps a response's new fields, so only closing a request can break it.
            text = f"additionalProperties are now {'refused' if closed else 'allowed'}"
            yield Change(self._narrower if closed else "safe", "", text)
        elif old.others or new.others:
            yield from (change.under(".*") for change in self.schemas(old.others, new.others))
        yield from self._fields(old, new)

    def _values(self, old: Option, new: Option) -> Iterator[Change]:
        if old.values and new.values:
            for value in sorted(old.values - new.values):
                yield Change(self._gone(new.values - old.values), "", f"the value {value} is gone")
            for value in sorted(new.values - old.values):
                yield Change("safe", "", f"new value {value}")
        elif new.values:
            yield Change(self._narrower, "", f"now limited to {', '.join(sorted(new.values))}")
        elif old.values:
            yield Change(self._wider, "", f"no longer limited to {', '.join(sorted(old.values))}")

    def _fields(self, old: Option, new: Option) -> Iterator[Change]:
        before, after = ({*option.properties, *option.required} for option in (old, new))
        for name in sorted(before | after):
            path, was, now = f".{name}", name in old.required, name in new.required
            if name not in after:
                yield Change("breaking", path, "the field is gone")
            elif name not in before:
                text = f"new {'required' if now else 'optional'} field"
                yield Change(self._narrower if now else "safe", path, text)
            else:
                if was != now:
                    verdict = self._narrower if now else self._wider
                    yield Change(verdict, path, "now required" if now else "no longer required")
                changes = self.schemas(old.properties.get(name, ()), new.properties.get(name, ()))
                yield from (change.under(path) for change in changes)


def _by_tag(meaning: Meaning, variants: list[Option], name: str) -> dict[str, Option] | None:
    """The variants by their one value for a field. None unless each has a value of its own."""
    found: dict[str, Option] = {}
    for variant in variants:
        options = meaning.options(variant.properties.get(name, ()))
        if len(options) != 1:
            return None
        values = ["null"] if options[0].type == "null" else list(options[0].values or ())
        if len(values) != 1 or values[0] in found:
            return None
        found[values[0]] = variant
    return found
