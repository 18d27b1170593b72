"""Compares what two options of one type say themselves: values, limits, demands and notes."""

from collections import Counter
from collections.abc import Iterator

from .changes import Difference, Effect
from .keywords import NOTES, WIDER_FORMAT
from .option import LIMITS, Option
from .sides import Sides

DIGEST_DEPTH = 8

_MAY_GO_UNSTATED = ("default", "x-sensitive")

_Line = tuple[Effect, str, tuple[str, ...]]
"""An effect, its text, and the keywords that it is about."""


def compare_constraints(sides: Sides, old: Option, new: Option) -> Iterator[Difference]:
    source = old.identity, new.identity
    for compare in _values, _limits, _demands:
        for effect, text, keywords in compare(sides, old, new):
            our_option = sides.in_ours(old, new)
            owners = sides.ours.stating(our_option, *keywords)
            yield Difference(effect, text, source=source, owners=(owners,))
    for keyword in _changed_unknown_keywords(old, new):
        text = unknown_effect(sides, f"the keyword {keyword}", [new])
        yield Difference("unjudged", text, details=sides.new.form.fingerprint([new]), source=source)
    for effect, text, _ in _notes(sides, old, new):
        yield Difference(effect, text, source=source)


def unknown_effect(sides: Sides, what: str, new: list[Option]) -> str:
    """Word a change that cannot be judged. The digest tells one such change from the next."""
    digests = sorted(sides.new.form.digest(option, DIGEST_DEPTH)[:6] for option in new)
    return f"{what} changed, and the effect is not known here (now {''.join(digests[:4])})"


def _values(sides: Sides, old: Option, new: Option) -> Iterator[_Line]:
    keywords = "enum", "const"
    if old.values and new.values:
        added = sorted(new.values - old.values)
        for value in sorted(old.values - new.values):
            yield sides.effect_of_removal(bool(added)), f"the value {value} is gone", keywords
        for value in added:
            yield "safe", f"new value {value}", keywords  # The client reads unlisted values.
    elif new.values:
        yield sides.narrower, f"now limited to {', '.join(sorted(new.values))}", keywords
    elif old.values:
        yield sides.wider, f"no longer limited to {', '.join(sorted(old.values))}", keywords


def _limits(sides: Sides, old: Option, new: Option) -> Iterator[_Line]:
    for keyword, limit in LIMITS.items():
        was = old.limits.get(keyword, limit.silent)
        now = new.limits.get(keyword, limit.silent)
        if was == now:
            continue
        is_tighter = now > was if limit.is_lower else now < was
        before, after = old.limits.get(keyword, "unset"), new.limits.get(keyword, "unset")
        text = f"{keyword} was {before}, is now {after}"
        yield sides.narrower if is_tighter else sides.wider, text, (keyword,)


def _demands(sides: Sides, old: Option, new: Option) -> Iterator[_Line]:
    for keyword in sorted({keyword for keyword, _ in old.demands ^ new.demands}):
        before = {value for key, value in old.demands if key == keyword}
        after = {value for key, value in new.demands if key == keyword}
        effect: Effect = "unjudged"
        if before < after:
            effect = sides.narrower
        elif after < before:
            effect = sides.wider
        text = f"{keyword} was {_as_written(keyword, before)}, is now {_as_written(keyword, after)}"
        yield effect, text, (keyword,)


def _as_written(keyword: str, values: set[str]) -> str:
    implied = {WIDER_FORMAT.get(value) for value in values}
    written = sorted(value for value in values if value not in implied)
    return " and ".join(written) or ("number" if keyword == "type" else "unset")


def _changed_unknown_keywords(old: Option, new: Option) -> list[str]:
    keywords = {keyword for keyword, _ in old.unjudged ^ new.unjudged}
    before = Counter(place for place, _ in old.opaque)
    after = Counter(place for place, _ in new.opaque)
    for place in (before - after) + (after - before):
        keywords.add(place.partition("/")[0])
    return sorted(keywords)


def _notes(sides: Sides, old: Option, new: Option) -> Iterator[_Line]:
    for keyword in NOTES:
        was, now = old.notes.get(keyword), new.notes.get(keyword)
        if was == now:
            continue
        if keyword in _MAY_GO_UNSTATED and sides.only_we_state(bool(was), bool(now)):
            continue
        moves_a_default = keyword == "default" and sides.is_request and was and now
        withdraws_a_field = keyword == sides.one_way_keyword and now
        unmasks_a_secret = keyword == "x-sensitive" and not now
        breaks = moves_a_default or withdraws_a_field or unmasks_a_secret
        text = f"{keyword} was {was or 'unstated'}, is now {now or 'unstated'}"
        yield "breaking" if breaks else "safe", text, (keyword,)
