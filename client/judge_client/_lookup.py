"""The arguments of one lookup, checked."""

import warnings
from collections.abc import Mapping
from typing import Any

from attrs import define, evolve

from . import _api, _content, _inputs, _version
from ._errors import InvalidInputError, InvalidResponseError
from .models import Judge

_REQUIRED = [name for name, keyword in _api.KEYWORDS.items() if keyword.required]
_DEPRECATED = [name for name, keyword in _api.KEYWORDS.items() if keyword.deprecated]
_DEFAULTS = {"include_code_url": False, "version": "latest"}


@define(eq=False, repr=False)
class Lookup:
    """What to ask for. `values` are by the names of the generated keywords."""

    project_id: str
    judge_id: str
    values: Mapping[str, Any]

    def replace(self, **values: Any) -> "Lookup":
        return evolve(self, values={**self.values, **values})

    def mismatch(self, judge: Judge) -> InvalidResponseError | None:
        """Return an error if this is another judge or version than was asked for."""
        asked = self.values["version"]
        sent = _content.number_text(judge)
        if judge.id.lower() != self.judge_id.lower():
            problem = f"the server sent another judge, {judge.id[:64]!r}"
            return InvalidResponseError(problem, "judge.id")
        if isinstance(asked, str):
            if asked == "production" and judge.to_dict().get("is_production") is False:
                problem = f"the server sent version {sent} for production, with is_production false"
                return InvalidResponseError(problem, "judge.is_production")
        elif _content.number_of(judge) != (asked.major, asked.minor):
            problem = f"the server sent version {sent} for version {asked.major}.{asked.minor}"
            return InvalidResponseError(problem)
        return None


def checked_lookup(
    project_id: object,
    judge_id: object,
    version: object,
    include_code_url: object,
    options: Mapping[str, object],
) -> Lookup:
    """Check the arguments of a public method.

    Call this from that method itself, so that a deprecation warning points at the user's line.
    """
    if not isinstance(include_code_url, bool):
        raise InvalidInputError("include_code_url must be True or False")
    values: dict[str, object] = {
        "include_code_url": include_code_url,
        "version": _version.to_wire(version),
    }
    for name, value in options.items():
        if name in values or name not in _api.KEYWORDS:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        values[name] = value
    for name in _REQUIRED:
        if name not in values:
            raise TypeError(f"missing the required keyword argument {name!r}")

    if _api.DEPRECATED:
        message = "the API's Get judge operation is deprecated"
        warnings.warn(message, DeprecationWarning, stacklevel=3)
    for name in _DEPRECATED:
        if name in options or values.get(name) != _DEFAULTS.get(name):
            warnings.warn(f"the API has deprecated {name}", DeprecationWarning, stacklevel=3)
    return Lookup(_inputs.project_id(project_id), _inputs.judge_id(judge_id), values)
