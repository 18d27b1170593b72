"""The ways in which a caller may write a version."""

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
        """Return a judge's or a response's version. Raises `InvalidResponseError` if not whole."""
        judge = source.judge if isinstance(source, LookupResponse) else source
        major, minor = judge.judge_major_version, judge.judge_minor_version
        if major % 1 or minor % 1:
            raise InvalidResponseError(f"the version numbers {major} and {minor} are not whole")
        return cls(int(major), int(minor))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def to_wire(version: object) -> str | ExactVersion:
    """Convert any accepted spelling of a version to the form that a request has."""
    if isinstance(version, str):
        name = _BY_LOWER_CASE.get(version.strip().lower())
        if name is not None:
            return name
    parts = _parts_of(version)
    if len(parts) != 2 or not _fits("major", parts[0]) or not _fits("minor", parts[1]):
        raise _not_a_version(version)
    if isinstance(version, ExactVersion):
        return version
    return ExactVersion(major=int(parts[0]), minor=int(parts[1]))


def to_text(version: object) -> str:
    """Convert any accepted spelling of a version to a text such as `latest` or `2.10`."""
    wire = to_wire(version)
    return wire if isinstance(wire, str) else f"{wire.major}.{wire.minor}"


def _parts_of(version: object) -> Sequence[Any]:
    """Return the major and the minor part, unchecked. Empty if the spelling is not one of ours."""
    if isinstance(version, str):
        dotted = re.fullmatch(_DOTTED, version.strip().lower())
        return [int(dotted[1]), int(dotted[2])] if dotted else ()
    if isinstance(version, ExactVersion):
        return version.major, version.minor
    if isinstance(version, Mapping) and set(version) == {"major", "minor"}:
        return version["major"], version["minor"]
    if isinstance(version, tuple | list):
        return version
    return ()


def _fits(name: str, part: Any) -> bool:
    if type(part) not in (int, float):  # Not `isinstance`, since a bool is an int.
        return False
    low, high = _BOUNDS[name]
    return bool(low <= part <= high and part % 1 == 0)


def _not_a_version(version: object) -> InvalidInputError:
    given = repr(version[:40]) if isinstance(version, str) else f"this {type(version).__name__}"
    low, high = _BOUNDS["major"]
    return InvalidInputError(
        f"{given} is not a version; use {', '.join(map(repr, NAMES))}, '2.10', (2, 10) or "
        f"{{'major': 2, 'minor': 10}}, with whole numbers from {low} to {high}"
    )
