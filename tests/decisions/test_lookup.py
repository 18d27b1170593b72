"""A lookup's arguments, and whether an answer is the one that was asked for."""

import warnings

import pytest

from judge_client import InvalidInputError, _api, _lookup
from judge_client._lookup import checked_lookup
from support import AGENT, example

DRAFT = (
    "asked for the production version, but the server sent version 1.4, with is_production false. "
    "Perhaps nothing is in production yet; the version `latest` asks for a draft on purpose"
)
ANOTHER = f"asked for judge {AGENT}, but the server sent another judge, '{'x' * 64}'"


@pytest.mark.parametrize(
    ("version", "fields", "text", "path"),
    [
        ("production", {"id": AGENT.upper()}, None, None),
        ("latest", {"is_production": False, "is_latest": False}, None, None),
        ("1.4", {"is_production": False}, None, None),
        ("1.5", {}, "asked for version 1.5, but the server sent version 1.4", None),
        ("latest", {"id": "x" * 65}, ANOTHER, "judge.id"),
        ("production", {"is_production": False}, DRAFT, "judge.is_production"),
        ("production", {"is_production": 0}, DRAFT, "judge.is_production"),
    ],
)
def test_a_wrong_answer(version, fields, text, path):
    error = checked_lookup("p", AGENT, version, False, {}).wrong_answer(example()["judge"] | fields)
    assert ((str(error), error.path) if error else (None, None)) == (text, path)


def test_the_arguments_are_checked(monkeypatch):
    monkeypatch.setitem(_api.KEYWORDS, "depth", None)
    lookup = checked_lookup(" p ", AGENT, "Latest", True, {"depth": 1}).replace(
        version="production"
    )
    values = {"include_code_url": True, "version": "production", "depth": 1}
    assert (lookup.project_id, lookup.judge_id, lookup.values) == ("p", AGENT, values)
    with pytest.raises(InvalidInputError, match=r"^include_code_url must"):
        checked_lookup("p", AGENT, "latest", 1, {})
    monkeypatch.setattr(_lookup, "_REQUIRED", ["depth"])
    for name, cause in ("version", "unexpected"), ("dept", "unexpected"), (None, "required"):
        with pytest.raises(TypeError, match=cause):
            checked_lookup("p", AGENT, "latest", False, {name: 1} if name else {})


def test_what_is_deprecated_warns_the_callers_caller(monkeypatch):
    def public_method(version, options):
        checked_lookup("p", AGENT, version, False, options)

    monkeypatch.setattr(_api, "DEPRECATED", True)
    monkeypatch.setitem(_api.KEYWORDS, "depth", None)
    monkeypatch.setattr(_lookup, "_DEPRECATED", ["version", "depth"])
    with warnings.catch_warnings(record=True, action="always") as caught:
        public_method("latest", {"depth": None})
        public_method("production", {})
    operation, gone = "the API's Get judge operation is deprecated", "the API has deprecated"
    texts = [operation, f"{gone} depth", operation, f"{gone} version"]
    assert [(each.category, str(each.message)) for each in caught] == [
        (DeprecationWarning, text) for text in texts
    ]
