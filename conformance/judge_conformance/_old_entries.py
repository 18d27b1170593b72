"""Reads an entry of `run`'s formats 1 to 3, which put a version or a detail into its words.

An entry may have covered findings that are now told apart, so it gets every meaning that it could
have had.
"""

import re
from itertools import product
from typing import NamedTuple

from ._engine.findings import (
    ANOTHER_JUDGE_CAME,
    ANY_VERSION,
    BY_NUMBER,
    LARGE_VERSION,
    LATEST_CAME,
    MANY_FIELDS_DIFFER,
    MIXED_UP,
    NOT_IN_PRODUCTION,
    OLDER_CAME,
    TAKEN_AS_VALID,
    THE_BUNDLE,
    TWO_IN_PRODUCTION,
    WRONG_VERSION,
    Scope,
)

_NUMBER = r"(?:N|<\d+ bits>)"
_SELECTOR = re.compile(
    rf'(?<="version": )(?:"(latest|production)"|\{{"major": {_NUMBER}, "minor": {_NUMBER}\}})'
)
_ANOTHER = "another version than the one in production"
_EITHER = [LATEST_CAME, OLDER_CAME]
_MOST_FIELDS_NAMED = 5
_ONE_ARCHIVE = "every version that was read has the very same archive"
_DRAFTS_ARCHIVE = "production has the very same archive as a draft with new source"
_HIDDEN_BEHIND = {
    "only another version's is there": [_ONE_ARCHIVE, _DRAFTS_ARCHIVE],
    "no file at entrypoint_path": [_DRAFTS_ARCHIVE],
    _ONE_ARCHIVE: [_DRAFTS_ARCHIVE],
    "is_latest=false": ["is_latest=true"],
    "is_production depends on how the version is named": [TWO_IN_PRODUCTION],
}
"""A rule used to report only the first of these that one fault brings about together."""


class Meaning(NamedTuple):
    place: str
    kind: str
    scope: Scope


def meanings_of(rule: str, written: Meaning) -> list[Meaning]:
    """Return an old entry in today's words. Those meanings that no finding has do no harm."""
    meanings = []
    for (place, seen_in), (kind, instead) in product(_places(rule, written), _kinds(written.kind)):
        meanings.append(Meaning(place, kind, Scope(written.scope.judge, seen_in, instead)))
    return meanings


def _places(rule: str, written: Meaning) -> list[tuple[str, str]]:
    """Return each place that an old one may stand for, with the version that it was seen in."""
    place, _, number = written.place.partition("; version ")
    selector = _SELECTOR.search(place)
    if selector is None:
        # It did not say which version. A lookup with just the flag stood for those by name, too.
        by_name = place.replace('{"include_', f'{{"version": "{ANY_VERSION}", "include_')
        return list(product({place, by_name}, ["production", "latest"]))

    if place.startswith("the bundle of "):
        return [(THE_BUNDLE, selector[1] or "production")]
    seen_in = selector[1] or BY_NUMBER
    if rule == "version.definition":
        seen_in = "production"
    elif rule == "response.status" and seen_in == BY_NUMBER and not number:
        seen_in = ""  # It was about the numbers above the latest version.
    placeholder = LARGE_VERSION if "bits>" in selector[0] else ANY_VERSION
    return [(place, ""), (_SELECTOR.sub(f'"{placeholder}"', place), seen_in)]


def _kinds(kind: str) -> list[tuple[str, str]]:
    """Return each kind that an old one may stand for, with what came instead."""
    if kind.startswith(f"{_ANOTHER} (two claim it)"):
        return [(TWO_IN_PRODUCTION, instead) for instead in _EITHER]
    if kind in (f"{_ANOTHER} (the latest)", "the latest version, not in production"):
        return [(NOT_IN_PRODUCTION, LATEST_CAME)]
    if kind in (f"{_ANOTHER} (an older one)", "not in production"):
        return [(NOT_IN_PRODUCTION, OLDER_CAME)]
    if refusal := re.fullmatch(rf"{_ANOTHER} \((HTTP \d+) with no version\)", kind):
        return [(NOT_IN_PRODUCTION, refusal[1])]
    if kind == "another version" or kind.startswith("HTTP 200 for version "):
        return [(WRONG_VERSION, instead) for instead in _EITHER]
    if kind == "another judge":
        return [(MIXED_UP, ANOTHER_JUDGE_CAME)]
    if kind.startswith("it differs in "):
        return [(each, "") for each in _differences(kind.removeprefix("it differs in "))]

    kinds = [(kind, instead) for instead in _EITHER]
    for later_kind in _HIDDEN_BEHIND.get(kind, ()):
        kinds += [(later_kind, instead) for instead in _EITHER]
    if status := re.match(r"HTTP \d+", kind):
        kinds += [(WRONG_VERSION, status[0])]
    if kind == "HTTP 200" or kind.endswith("as for a well-formed one that is unknown"):
        kinds += [(TAKEN_AS_VALID, "")]
    return kinds


def _differences(listed: str) -> list[str]:
    paths = listed.split(", ")
    kinds = [f"it differs in {path}" for path in paths]
    if "judge.is_latest" in paths:
        kinds += ["is_latest=true", "is_latest=false"]
    if len(paths) == _MOST_FIELDS_NAMED:
        kinds.append(MANY_FIELDS_DIFFER)
    return kinds
