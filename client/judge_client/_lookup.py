"""The arguments of one lookup, checked."""

import warnings
from collections.abc import Mapping
from typing import Any

from attrs import define, evolve

from . import _api, _content, _inputs, _version
from ._errors import InvalidResponseError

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

    def wrong_answer(self, judge: Mapping[str, Any]) -> InvalidResponseError | None:
        """Return an error if a judge's JSON is of another judge or version than was asked for."""
        version = self.values["version"]
        number = _content.number_text(judge)
        if judge["id"].lower() != self.judge_id.lower():
            sent = f"another judge, {_api.with_urls_masked(judge['id'])[:64]!r}"
            return _asked_but_sent(f"judge {self.judge_id}", sent, "judge.id")
        if not isinstance(version, str):
            if _content.number_of(judge) == (version.major, version.minor):
                return None
            return _asked_but_sent(f"version {version.major}.{version.minor}", f"version {number}")
        # With `strict=False` the flag may have another type, and still say the same.
        is_draft = str(judge.get("is_production")).lower() in ("false", "0")
        if version == "production" and is_draft:
            sent = (
                f"version {number}, with is_production false. Perhaps nothing is in production "
                "yet; the version `latest` asks for a draft on purpose"
            )
            return _asked_but_sent("the production version", sent, "judge.is_production")
        return None


def _asked_but_sent(asked: str, sent: str, path: str | None = None) -> InvalidResponseError:
    return InvalidResponseError(f"asked for {asked}, but the server sent {sent}", path)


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
    values: dict[str, object] = {
        "include_code_url": _inputs.flag("include_code_url", include_code_url),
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
