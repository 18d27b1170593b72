"""The request's inputs: what must be accepted, and every near miss that must not be."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from attrs import evolve
from hypothesis import strategies as st

from .._contract.examples import EVERY_TYPE, edge_values, example
from .._contract.operation import PARAMETERS, REQUEST, VERSION_NAMES, VERSION_PARTS
from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import by_spec, expect_refusal, expect_same, sharing, verify
from .._engine.generation import LETTERS, draw, generated
from .._engine.request import LATEST, NEW_FIELDS, WITH_URL, WITHOUT_URL, Request, exact, usual_value
from .._engine.rules import Case, Needs, Rank, rule

QUICK, IF_ROOM, FULL = Rank.QUICK, Rank.IF_ROOM, Rank.FULL
REFUSALS = Needs.VERSION_REFUSALS

_LOWEST = {part: schema.get("minimum", 0) for part, schema in VERSION_PARTS.items()}
_HIGHEST = {part: schema.get("maximum", 2**53 - 1) for part, schema in VERSION_PARTS.items()}
# Where integer types of other languages end.
_WORD_SIZES = [2**bits for bits in (7, 8, 15, 16, 24, 31, 32, 52, 63, 64)]
_NOT_PARTS: list[Any] = [None, True, False, "", "1", 0.5, 1e-9, 1e300, [], {}]


def _bodies(found: Discovery, rank: Rank, bodies: Iterable[Any]) -> Iterator[Case]:
    return by_spec((found.request(found.subject[0], body) for body in bodies), rank)


def _versions(found: Discovery, rank: Rank, *versions: Any) -> Iterator[Case]:
    return _bodies(found, rank, ({"version": version} for version in versions))


def _real(found: Discovery) -> dict[str, int]:
    """A version that exists, so that a lenient server gives a 200."""
    return dict(zip(("major", "minor"), found.subject[1], strict=True))


@rule("body.object", "documented", "The body is required, and is a JSON object.")
def json_object(found: Discovery) -> Iterator[Case]:
    contents = {"": QUICK, '{"version": "latest"': QUICK, "[]": QUICK, "null": IF_ROOM}
    contents |= dict.fromkeys(["{'version': 'latest'}", "{} {}", '"latest"', '"{}"', "0"], FULL)
    for content, rank in contents.items():
        yield Case(evolve(found.request(found.subject[0], {}), content=content), verify, rank)


@rule(
    "body.version-names",
    "documented",
    "The names that the spec lists are the only version strings.",
    needs=REFUSALS,
)
def version_names(found: Discovery) -> Iterator[Case]:
    major, minor = found.subject[1]
    yield from _versions(found, QUICK, "Production", f"{major}.{minor}")
    yield from _versions(found, IF_ROOM, "", "latest ")
    near = ["LATEST", " production", "latest\n", "prod", "latestx", "draft", f"v{major}.{minor}"]
    yield from _versions(found, FULL, *near, f"{major}")


@rule(
    "body.version-type",
    "documented",
    "`version` is a string or an object, and never null.",
    needs=REFUSALS,
)
def version_type(found: Discovery) -> Iterator[Case]:
    major, minor = found.subject[1]
    yield from _versions(found, QUICK, None, ["production"])
    others = [major, float(f"{major}.{abs(minor)}"), [major, minor], ["latest"], [_real(found)]]
    yield from _versions(found, FULL, *others, True, False, 0, [])


@rule(
    "body.parts-required",
    "documented",
    "An exact version needs both `major` and `minor`.",
    needs=REFUSALS,
)
def parts_required(found: Discovery) -> Iterator[Case]:
    major, minor = found.subject[1]
    yield from _versions(found, QUICK, {"major": major}, {"minor": minor})
    yield from _versions(found, IF_ROOM, {})
    yield from _versions(found, FULL, {"Major": major, "Minor": minor})


@rule(
    "body.parts-type",
    "documented",
    "`major` and `minor` are integers, with no coercion.",
    needs=REFUSALS,
)
def parts_type(found: Discovery) -> Iterator[Case]:
    major, minor = found.subject[1]
    quick = exact(str(major), str(minor)), exact(major, minor + 0.5), exact(True, minor)
    yield from _bodies(found, QUICK, quick)
    for part, real in _real(found).items():
        near: list[Any] = [str(real), real + 0.5, [real], None, True, False]
        yield from _versions(found, FULL, *(_real(found) | {part: value} for value in near))


@rule(
    "body.parts-minimum",
    "documented",
    "`major` and `minor` may be 0, and no less.",
    needs=REFUSALS,
)
def parts_minimum(found: Discovery) -> Iterator[Case]:
    real = _real(found)
    yield from _versions(found, QUICK, _LOWEST, real | {"minor": _LOWEST["minor"] - 1})
    yield from _versions(found, IF_ROOM, real | {"major": _LOWEST["major"] - 1})
    for part, low in _LOWEST.items():
        yield from _versions(found, FULL, real | {part: low}, real | {part: -real[part]})


@rule(
    "body.parts-maximum",
    "documented",
    "`major` and `minor` may be 2^53 - 1, and no more.",
    needs=REFUSALS,
)
def parts_maximum(found: Discovery) -> Iterator[Case]:
    real = _real(found)
    too_high, wrapped = _HIGHEST["major"] + 1, real["major"] + 2**32
    yield from _versions(
        found, QUICK, _HIGHEST, real | {"major": too_high}, real | {"major": wrapped}
    )
    for part, high in _HIGHEST.items():
        values = high, high + 1, real[part] + 2**32, real[part] + 2**64
        yield from _versions(found, FULL, *(real | {part: value} for value in values))


@rule(
    "body.whole-floats",
    "assumed",
    "`2.0` counts as the integer 2, as JSON Schema has it.",
    premises=("version.exact",),
)
def whole_floats(found: Discovery) -> Iterator[Case]:
    judge_id, (major, minor) = found.subject

    def as_for_integers(exchange: Exchange, found: Discovery) -> None:
        if reference := found.histories[judge_id].versions.get((major, minor)):
            expect_same(exchange, reference)

    yield Case(found.request(judge_id, exact(float(major), float(minor))), as_for_integers)


@rule(
    "body.field-types",
    "documented",
    "`include_code_url` is a boolean. Any other field or parameter keeps to its schema too.",
)
def field_types(found: Discovery) -> Iterator[Case]:
    """On a Code judge if there is one, as a server may not read the flag for the others."""
    judge_id = max(found.judges, key=lambda history: history.latest.has_code).id
    flags: list[tuple[Any, Rank]] = [("true", QUICK), (None, QUICK), (1, IF_ROOM)]
    flags += [(0, FULL), ("false", FULL), ("", FULL), ([], FULL), ({}, FULL)]
    for value, rank in flags:
        yield Case(found.request(judge_id, {"include_code_url": value}), verify, rank)
    yield from by_spec(found.request(h.id, {"include_code_url": "true"}) for h in found.judges)
    plain = found.request(judge_id, LATEST)
    for name in NEW_FIELDS:
        schema = REQUEST.field(name)
        valid = example(schema, name)
        values = [valid, *edge_values(schema, valid), *EVERY_TYPE]
        yield from by_spec(found.request(judge_id, {name: value}) for value in values)
    for name in REQUEST.required:
        yield Case(plain.without_field(name), verify)
    for parameter in PARAMETERS:
        valid = usual_value(parameter)
        values = [None, valid, *edge_values(parameter.schema, valid), "x", 1.5]
        requests = (plain.with_parameter(parameter, value) for value in values)
        yield from by_spec(request for request in requests if request.is_sendable)


@rule(
    "body.extra-fields",
    "documented",
    "Unknown fields, also inside `version`, change nothing.",
    premises=("version.exact",),
)
def extra_fields(found: Discovery) -> Iterator[Case]:
    yield sharing(_respelled(_with_extras(found)), _respelled(_plain(found)))
    camel = {"includeCodeUrl": True, "Version": "production"}
    patched = {"version": _real(found) | {"patch": 1}}
    yield from _bodies(found, FULL, [LATEST | {"extra": None, "\0": "\0"}, camel, patched])


def _plain(found: Discovery) -> Request:
    return found.request(found.subject[0], LATEST)


def _with_extras(found: Discovery) -> Request:
    return found.request(found.subject[0], {"version": _real(found) | {"patch": 1}, "extra": 1})


def _respelled(request: Request) -> Request:
    content = request.content.replace('"version": ', ' "\\u0076ersion" :')
    content = content.replace('"latest"', '"l\\u0061test" ')
    return evolve(request, content=f" {content} ", content_type="application/json; charset=utf-8")


@rule(
    "body.json-spellings",
    "documented",
    "Spacing, escapes and a charset parameter are accepted.",
    causes=("version", "body.extra-fields"),
)
def json_spellings(found: Discovery) -> Iterator[Case]:
    yield Case(_respelled(_with_extras(found)), verify, QUICK)
    yield Case(_respelled(_plain(found)), verify)


@rule("body.media-type", "assumed", "A body that is not sent as `application/json` is refused.")
def media_type(found: Discovery) -> Iterator[Case]:
    plain = _plain(found)
    form = "application/x-www-form-urlencoded"
    yield Case(evolve(plain, content_type="text/plain"), expect_refusal)
    yield Case(evolve(plain, content="version=latest", content_type=form), expect_refusal)


@rule(
    "body.property",
    "documented",
    "Generated versions, valid or nearly so, are told apart whatever the flag.",
    needs=REFUSALS,
    causes=("body", "code-url.asked", "code-url.ignored"),
)
def version_property(found: Discovery) -> Iterator[Case]:
    def placed(body: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(body["version"], dict):
            return body
        parts = body["version"].items()
        return body | {"version": {k: _real(found)[k] if v is ... else v for k, v in parts}}

    bodies = _drawn_bodies(found.seed, 3 * found.examples)
    return generated(
        (found.request(found.subject[0], placed(body)) for body in bodies), rank=Rank.GENERATED
    )


@cache
def _drawn_bodies(seed: int, count: int) -> tuple[dict[str, Any], ...]:
    """What fixed cases leave out: both parts at an edge, word sizes, key order, and the flag.

    An ellipsis stands for the part of a real version.
    """
    edges = st.sampled_from([*_LOWEST.values(), *_HIGHEST.values(), *_WORD_SIZES])
    number = st.builds(int.__add__, edges, st.integers(-1, 1))
    wrong_type = st.sampled_from(_NOT_PARTS)
    parts = st.sampled_from([st.just(...), number, number, wrong_type]).flatmap(lambda each: each)
    numbered = st.builds(
        lambda order, values: dict(zip(order, values, strict=True)),
        st.permutations(["major", "minor"]),
        st.tuples(parts, parts),
    )
    named = st.builds(
        lambda name, at, new: name[:at] + new + name[at + 1 :],
        st.sampled_from(VERSION_NAMES),
        st.integers(0, 10),
        st.text(LETTERS, max_size=1),
    )
    versions = st.sampled_from([numbered, numbered, numbered, named]).flatmap(lambda each: each)
    flags = st.sampled_from([WITH_URL, WITH_URL, WITHOUT_URL, {}])
    return draw(st.builds(lambda v, flag: {"version": v, **flag}, versions, flags), seed, count)
