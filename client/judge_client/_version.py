import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias, get_args

from attrs import fields

from ._errors import InvalidInputError, InvalidResponseError
from .models import ExactVersion, Judge, LookupResponse, NamedVersion

VersionLike: TypeAlias = str | tuple[int, int] | Mapping[str, int] | ExactVersion

NAMES: tuple[str, ...] = get_args(NamedVersion)

_BY_LOWER_CASE = {name.lower(): name for name in NAMES}
_BOUNDS = {
    field.name: (field.metadata.get("minimum", 0), field.metadata.get("maximum", 2**63 - 1))
    for field in fields(ExactVersion)
}
_DOTTED = r"v?([0-9]{1,20})\.([0-9]{1,20})"


class Version(NamedTuple):
    """An exact version. It sorts by number, prints as `2.10`, and can be passed as `version=`."""

    major: int
    minor: int

    @classmethod
    def of(cls, source: Judge | LookupResponse) -> Self:
        """The version of a judge, or of the judge in a response."""
        judge = source.judge if isinstance(source, LookupResponse) else source
        major, minor = judge.judge_major_version, judge.judge_minor_version
        if major % 1 or minor % 1:
            raise InvalidResponseError(f"the version numbers {major} and {minor} are not whole")
        return cls(int(major), int(minor))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def to_wire(version: object) -> str | ExactVersion:
    """Any accepted spelling of a version, as the request wants it."""
    parts: Sequence[Any] = ()
    if isinstance(version, str):
        text = version.strip().lower()
        if text in _BY_LOWER_CASE:
            return _BY_LOWER_CASE[text]
        if dotted := re.fullmatch(_DOTTED, text):
            parts = [int(part) for part in dotted.groups()]
    elif isinstance(version, ExactVersion):
        parts = version.major, version.minor
    elif isinstance(version, Mapping) and set(version) == {"major", "minor"}:
        parts = version["major"], version["minor"]
    elif isinstance(version, tuple | list):
        parts = version
    if len(parts) == 2 and _fits("major", parts[0]) and _fits("minor", parts[1]):
        exact = ExactVersion(major=int(parts[0]), minor=int(parts[1]))
        return version if isinstance(version, ExactVersion) else exact
    given = repr(version[:40]) if isinstance(version, str) else f"this {type(version).__name__}"
    low, high = _BOUNDS["major"]
    raise InvalidInputError(
        f"{given} is not a version; use {', '.join(map(repr, NAMES))}, '2.10', (2, 10) or "
        f"{{'major': 2, 'minor': 10}}, with whole numbers from {low} to {high}"
    )


def _fits(name: str, part: Any) -> bool:
    low, high = _BOUNDS[name]
    return type(part) in (int, float) and low <= part <= high and not part % 1
