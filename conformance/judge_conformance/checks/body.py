"""The request body: what must be accepted, and every near miss that must not be."""

from typing import Any

from attrs import evolve
from hypothesis import strategies as st

from .. import _spec
from ._exchange import exact
from ._oracle import FIELDS, LETTERS, expect_same, forall, hold, hold_all
from ._rules import expect, rule
from ._survey import LATEST, Survey

NAMES = _spec.literals(FIELDS["version"])
_PARTS = next(p for m in _spec.members(FIELDS["version"]) if (p := _spec.resolve(m)["properties"]))
_EVERY_TYPE: list[Any] = [None, True, False, 0, 1, 1.5, "", "true", "false", "1", [], [True], {}]


def _with_part(survey: Survey, part: str, values: list[Any]) -> list[Any]:
    """Bodies for a real version with one part replaced, so that a lenient server gives a 200."""
    real = exact(survey.subject[1])["version"]
    return [{"version": {**real, part: value}} for value in values]


def _hold(survey: Survey, bodies: list[Any]) -> None:
    hold_all(survey, [survey.subject[0]], bodies)


@rule("body.version-names", "documented", "`latest` and `production` are the only version strings.")
def check_version_names(survey: Survey) -> None:
    major, minor = survey.subject[1]
    near: list[str] = [
        each for name in NAMES for each in (name.upper(), name.title(), f" {name}", f"{name}\n")
    ]
    near += [spelling for name in NAMES for spelling in (name[:-1], name[:4], f"{name}x")]
    near += ["", "draft", "staging", "null", f"{major}.{minor}", f"v{major}.{minor}", f"{major}"]
    _hold(survey, [{"version": name} for name in near])


@rule("body.version-type", "documented", "`version` is a string or an object, and never null.")
def check_version_type(survey: Survey) -> None:
    major, minor = survey.subject[1]
    others = [major, float(f"{major}.{abs(minor)}"), [major, minor], NAMES[:1]]
    others.append([exact((major, minor))["version"]])
    _hold(survey, [{"version": value} for value in (*_EVERY_TYPE, *others)])


@rule("body.parts-required", "documented", "An exact version needs both `major` and `minor`.")
def check_parts_required(survey: Survey) -> None:
    real = exact(survey.subject[1])["version"]
    partial = [{}, *({part: value} for part in real for value in (real[part], 0))]
    partial.append({part.title(): value for part, value in real.items()})
    _hold(survey, [{"version": version} for version in partial])


@rule("body.parts-type", "documented", "`major` and `minor` are integers, with no coercion.")
def check_parts_type(survey: Survey) -> None:
    for part, real in exact(survey.subject[1])["version"].items():
        near: list[Any] = [str(real), real + 0.5, real + 1e-6, [real], None, True, False, "", {}]
        _hold(survey, _with_part(survey, part, near))
    _hold(survey, [exact((str(survey.subject[1][0]), str(survey.subject[1][1])))])


@rule("body.parts-minimum", "documented", "`major` and `minor` may be 0, and no less.")
def check_parts_minimum(survey: Survey) -> None:
    for part, real in exact(survey.subject[1])["version"].items():
        low = _PARTS[part]["minimum"]
        _hold(survey, _with_part(survey, part, [low, low + 1, low - 1, -real, -(2**53)]))
    _hold(survey, [{"version": {part: _PARTS[part]["minimum"] for part in _PARTS}}])


@rule("body.parts-maximum", "documented", "`major` and `minor` may be 2^53 - 1, and no more.")
def check_parts_maximum(survey: Survey) -> None:
    for part, real in exact(survey.subject[1])["version"].items():
        high = _PARTS[part]["maximum"]
        wrapping = [real + 2**bits for bits in (8, 16, 31, 32, 64)]
        _hold(survey, _with_part(survey, part, [high, high - 1, high + 1, high + 2, *wrapping]))
    _hold(survey, [{"version": {part: _PARTS[part]["maximum"] for part in _PARTS}}])


@rule("body.whole-floats", "assumed", "`2.0` counts as the integer 2, as JSON Schema has it.")
def check_whole_floats(survey: Survey) -> None:
    judge_id, (major, minor) = survey.subject
    reference = survey.ask(judge_id, exact((major, minor)))
    expect_same(survey.ask(judge_id, exact((float(major), float(minor)))), reference)


@rule("body.field-types", "documented", "`include_code_url` is a boolean, with no coercion.")
def check_field_types(survey: Survey) -> None:
    for name in FIELDS.keys() - {"version"}:
        values = [*_EVERY_TYPE, *_spec.literals(FIELDS[name])]
        _hold(survey, [{name: value} for value in values])
        hold_all(survey, survey.judges, [{**LATEST, name: "true"}])


@rule("body.extra-fields", "documented", "Unknown fields, also inside `version`, change nothing.")
def check_extra_fields(survey: Survey) -> None:
    camel = {"includeCodeUrl": True, "Version": "production"}
    _hold(
        survey, [{"extra": 1}, {**LATEST, "extra": None}, camel, *_with_part(survey, "patch", [1])]
    )


@rule("body.object", "documented", "The body is required, and is a JSON object.")
def check_object(survey: Survey) -> None:
    call = survey.call(survey.subject[0], {})
    broken = ["", "{", '{"version": "latest"', "{'version': 'latest'}", "{} {}", "latest"]
    for content in (*broken, "null", "[]", "[{}]", '"latest"', '"{}"', "0", "true"):
        hold(survey, evolve(call, content=content))


@rule("body.json-spellings", "documented", "Spacing, escapes and a charset parameter are accepted.")
def check_json_spellings(survey: Survey) -> None:
    call = survey.call(survey.subject[0], LATEST)
    hold(survey, evolve(call, content=' { "\\u0076ersion" :"l\\u0061test" } '))
    hold(survey, evolve(call, content_type="application/json; charset=utf-8"))


@rule("body.media-type", "assumed", "A body that is not sent as `application/json` is refused.")
def check_media_type(survey: Survey) -> None:
    call = survey.call(survey.subject[0], LATEST)
    form = evolve(call, content="version=latest", content_type="application/x-www-form-urlencoded")
    for other in form, evolve(call, content_type="text/plain"):
        answer = survey.target.ask(other)
        expect(answer.refused, answer, "a 4xx")


@rule("body.property", "documented", "Generated versions, valid or nearly so, are told apart.")
def check_version_property(survey: Survey) -> None:
    judge_id = survey.subject[0]
    edges = [bounds[edge] for bounds in _PARTS.values() for edge in ("minimum", "maximum")]
    real = sorted({part for version in survey.versions(judge_id) for part in version})
    near = st.builds(int.__add__, st.sampled_from(real + edges), st.integers(-2, 2))
    number = st.sampled_from(real) | near | st.integers(min(edges), max(edges)) | st.integers()
    scalar = st.none() | st.booleans() | st.floats(-1e18, 1e18) | st.text(LETTERS, max_size=5)
    part = number | scalar | number.map(str)
    others = st.one_of(
        st.fixed_dictionaries({}, optional=dict.fromkeys(_PARTS, part)),
        st.builds(str.__add__, st.sampled_from(NAMES), st.text(LETTERS, max_size=1)),
        part | st.lists(part, max_size=2),
    )
    # By a coin, as one_of would flatten the many others and leave exact versions rare.
    pairs = st.fixed_dictionaries(dict.fromkeys(_PARTS, number))
    version = st.booleans().flatmap(lambda other: others if other else pairs)
    body = st.fixed_dictionaries({"version": version}, optional={"include_code_url": st.booleans()})
    forall(survey, body.map(lambda body: survey.call(judge_id, body)))
