"""The request's inputs: what must be accepted, and every near miss that must not be."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any

from attrs import evolve
from hypothesis import strategies as st

from .._contract.examples import EVERY_TYPE, edge_values, example
from .._contract.operation import PARAMETERS, REQUEST, VERSION_NAMES, VERSION_PARTS
from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import by_spec, expect_refusal, expect_same, generated, sharing, verify
from .._engine.findings import Premise
from .._engine.generation import LETTERS, draw
from .._engine.request import LATEST, NEW_FIELDS, WITH_URL, WITHOUT_URL, Request, exact
from .._engine.rules import Case, Needs, Rank, rule
from .._engine.violations import Violation
from . import versions

QUICK, IF_ROOM, FULL = Rank.QUICK, Rank.IF_ROOM, Rank.FULL

_body_rule = partial(rule, shows=[Premise.BODIES_VALIDATED])
_version_rule = partial(_body_rule, needs=Needs.VERSION_REFUSALS)

_LOWEST = {part: schema.get("minimum", 0) for part, schema in VERSION_PARTS.items()}
_HIGHEST = {part: schema.get("maximum", 2**53 - 1) for part, schema in VERSION_PARTS.items()}
# Where integer types of other languages end.
_WORD_SIZES = [2**bits for bits in (7, 8, 15, 16, 24, 31, 32, 52, 63, 64)]
_NOT_PARTS: list[Any] = [None, True, False, "", "1", 0.5, 1e-9, 1e300, [], {}]


def _bodies(discovery: Discovery, rank: Rank, bodies: Iterable[Any]) -> Iterator[Case]:
    """Send each body for a real judge, and expect what the spec says of it."""
    judge_id, _ = discovery.subject
    return by_spec([discovery.request(judge_id, body) for body in bodies], rank)


def _versions(discovery: Discovery, rank: Rank, *values: Any) -> Iterator[Case]:
    """Send each value as the body's `version`."""
    return _bodies(discovery, rank, [{"version": version} for version in values])


def _real(discovery: Discovery) -> dict[str, int]:
    """Return a version that exists, so that a lenient server gives a 200."""
    major, minor = discovery.subject[1]
    return {"major": major, "minor": minor}


@_body_rule("body.object")
def json_object(discovery: Discovery) -> Iterator[Case]:
    """The body is required, and is a JSON object."""
    contents_by_rank = {
        QUICK: ["", '{"version": "latest"'],
        IF_ROOM: ["[]", "null"],
        FULL: ["{'version': 'latest'}", "{} {}", '"latest"', '"{}"', "0"],
    }
    for rank, contents in contents_by_rank.items():
        for content in contents:
            yield Case(evolve(_plain(discovery), content=content), verify, rank)


@_version_rule("body.version-names")
def version_names(discovery: Discovery) -> Iterator[Case]:
    """The names that the spec lists are the only version strings."""
    major, minor = discovery.subject[1]
    yield from _versions(discovery, QUICK, "Production", f"{major}.{minor}")
    yield from _versions(discovery, IF_ROOM, "", "latest ")
    near = ["LATEST", " production", "latest\n", "prod", "latestx", "draft", f"v{major}.{minor}"]
    yield from _versions(discovery, FULL, *near, f"{major}")


@_version_rule("body.version-type")
def version_type(discovery: Discovery) -> Iterator[Case]:
    """`version` is a string or an object, and never null."""
    major, minor = discovery.subject[1]
    yield from _versions(discovery, QUICK, None, ["production"])
    others = [major, float(f"{major}.{abs(minor)}"), [major, minor], ["latest"], [_real(discovery)]]
    yield from _versions(discovery, FULL, *others, True, False, 0, [])


@_version_rule("body.parts-required")
def parts_required(discovery: Discovery) -> Iterator[Case]:
    """An exact version needs both `major` and `minor`."""
    major, minor = discovery.subject[1]
    yield from _versions(discovery, QUICK, {"major": major})
    yield from _versions(discovery, IF_ROOM, {"minor": minor}, {})
    yield from _versions(discovery, FULL, {"Major": major, "Minor": minor})


@_version_rule("body.parts-type")
def parts_type(discovery: Discovery) -> Iterator[Case]:
    """`major` and `minor` are integers, with no coercion."""
    major, minor = discovery.subject[1]
    quick = exact(str(major), str(minor)), exact(major, minor + 0.5), exact(True, minor)
    yield from _bodies(discovery, QUICK, quick)
    for part, real in _real(discovery).items():
        wrong_types: list[Any] = [str(real), real + 0.5, [real], None, True, False]
        for value in wrong_types:
            yield from _versions(discovery, FULL, _real(discovery) | {part: value})


@_version_rule("body.parts-minimum")
def parts_minimum(discovery: Discovery) -> Iterator[Case]:
    """`major` and `minor` may be 0, and no less."""
    real = _real(discovery)
    yield from _versions(discovery, QUICK, _LOWEST, real | {"minor": _LOWEST["minor"] - 1})
    yield from _versions(discovery, IF_ROOM, real | {"major": _LOWEST["major"] - 1})
    for part, low in _LOWEST.items():
        yield from _versions(discovery, FULL, real | {part: low}, real | {part: -real[part]})


@_version_rule("body.parts-maximum")
def parts_maximum(discovery: Discovery) -> Iterator[Case]:
    """`major` and `minor` may be 2^53 - 1, and no more."""
    real = _real(discovery)
    too_high = real | {"major": _HIGHEST["major"] + 1}
    # A server that cuts the number down to 32 bits would answer with the real version.
    wraps_around = real | {"major": real["major"] + 2**32}
    yield from _versions(discovery, QUICK, _HIGHEST, too_high, wraps_around)
    for part, highest in _HIGHEST.items():
        for value in highest, highest + 1, real[part] + 2**32, real[part] + 2**64:
            yield from _versions(discovery, FULL, real | {part: value})


@_body_rule("body.whole-floats", "assumed", explained_by=[versions.by_number])
def whole_floats(discovery: Discovery) -> Iterator[Case]:
    """`2.0` counts as the integer 2, as JSON Schema has it."""
    judge_id, (major, minor) = discovery.subject

    def as_for_integers(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
        if reference := discovery.histories[judge_id].versions.get((major, minor)):
            yield from expect_same(exchange, reference, discovery)

    yield Case(discovery.request(judge_id, exact(float(major), float(minor))), as_for_integers)


@_body_rule("body.field-types")
def field_types(discovery: Discovery) -> Iterator[Case]:
    """`include_code_url` is a boolean. Any other field or parameter keeps to its schema too."""
    # A server may read the flag only for a Code judge, so prefer one.
    judge_id = max(discovery.judges, key=lambda history: history.latest.has_code).id
    wrong_flags: dict[Rank, list[Any]] = {
        QUICK: ["true"],
        IF_ROOM: [None, 1],
        FULL: [0, "false", "", [], {}],
    }
    for rank, values in wrong_flags.items():
        for value in values:
            yield Case(discovery.request(judge_id, {"include_code_url": value}), verify, rank)
    for history in discovery.judges:
        yield Case(discovery.request(history.id, {"include_code_url": "true"}), verify)
    yield from by_spec(_with_other_fields(discovery, judge_id))
    yield from by_spec(_with_parameters(discovery, judge_id))


def _with_other_fields(discovery: Discovery, judge_id: str) -> Iterator[Request]:
    """Vary each field that a later spec adds to the body, and leave out each required one."""
    for name in NEW_FIELDS:
        schema = REQUEST.field(name)
        valid = example(schema, name)
        for value in valid, *edge_values(schema, valid), *EVERY_TYPE:
            yield discovery.request(judge_id, {name: value})
    for name in REQUEST.required:
        yield discovery.request(judge_id, LATEST).without_field(name)


def _with_parameters(discovery: Discovery, judge_id: str) -> Iterator[Request]:
    """Vary each query, header and cookie parameter that a later spec adds."""
    for parameter in PARAMETERS:
        valid = parameter.usual_value
        for value in None, valid, *edge_values(parameter.schema, valid), "x", 1.5:
            request = discovery.request(judge_id, LATEST).with_parameter(parameter, value)
            if request.is_sendable:
                yield request


@_body_rule("body.extra-fields", explained_by=[versions.by_number])
def extra_fields(discovery: Discovery) -> Iterator[Case]:
    """Unknown fields, also inside `version`, change nothing."""
    # One request serves this rule and `body.json-spellings`. If it fails, a second tells which.
    extras = _with_extras(discovery)
    yield sharing(_respelled(extras), _respelled(_plain(discovery)), extras)
    camel = {"includeCodeUrl": True, "Version": "production"}
    patched = {"version": _real(discovery) | {"patch": 1}}
    yield from _bodies(discovery, FULL, [LATEST | {"extra": None, "\0": "\0"}, camel, patched])


def _plain(discovery: Discovery) -> Request:
    return discovery.request(discovery.subject[0], LATEST)


def _with_extras(discovery: Discovery) -> Request:
    return discovery.request(
        discovery.subject[0], {"version": _real(discovery) | {"patch": 1}, "extra": 1}
    )


def _respelled(request: Request) -> Request:
    """Return the same JSON with other spacing, escapes and a charset."""
    content = request.content.replace('"version": ', ' "\\u0076ersion" :')
    content = content.replace('"latest"', '"l\\u0061test" ')
    return evolve(request, content=f" {content} ", content_type="application/json; charset=utf-8")


@_body_rule("body.json-spellings", explained_by=[Premise.RIGHT_VERSION, extra_fields])
def json_spellings(discovery: Discovery) -> Iterator[Case]:
    """Spacing, escapes and a charset parameter are accepted."""
    plain = _plain(discovery)
    respelled = _respelled(plain)
    charset_alone = evolve(plain, content_type=respelled.content_type)
    text_alone = evolve(plain, content=respelled.content)
    for request, rank in (_respelled(_with_extras(discovery)), QUICK), (respelled, FULL):
        yield Case(request, verify, rank, plainer=[charset_alone, text_alone])


@_body_rule("body.media-type", "assumed")
def media_type(discovery: Discovery) -> Iterator[Case]:
    """A body that is not sent as `application/json` is refused."""
    plain = _plain(discovery)
    form = "application/x-www-form-urlencoded"
    yield Case(evolve(plain, content_type="text/plain"), expect_refusal)
    yield Case(evolve(plain, content="version=latest", content_type=form), expect_refusal)


@_version_rule("body.property", explained_by=[Premise.BODIES_VALIDATED, Premise.CODE_URL_GIVEN])
def version_property(discovery: Discovery) -> Iterator[Case]:
    """Generated versions, valid or nearly so, are told apart whatever the flag."""
    judge_id, _ = discovery.subject
    requests = []
    for body in _drawn_bodies(discovery.seed, 3 * discovery.examples):
        version = _with_real_parts(body["version"], _real(discovery))
        requests.append(discovery.request(judge_id, body | {"version": version}))
    return generated(requests, rank=Rank.GENERATED)


def _with_real_parts(version: Any, real: dict[str, int]) -> Any:
    if not isinstance(version, dict):
        return version
    return {part: real[part] if value is ... else value for part, value in version.items()}


@cache
def _drawn_bodies(seed: int, count: int) -> tuple[dict[str, Any], ...]:
    """Draw what fixed cases leave out: both parts at an edge, word sizes, key order, the flag.

    An ellipsis stands for the part of a real version.
    """
    edges = st.sampled_from([*_LOWEST.values(), *_HIGHEST.values(), *_WORD_SIZES])
    number = st.builds(int.__add__, edges, st.integers(-1, 1))
    wrong_type = st.sampled_from(_NOT_PARTS)
    parts = _weighted(st.just(...), number, number, wrong_type)
    numbered = st.builds(
        lambda order, values: dict(zip(order, values, strict=True)),
        st.permutations(["major", "minor"]),
        st.tuples(parts, parts),
    )
    misspelled = st.builds(
        lambda name, at, new: name[:at] + new + name[at + 1 :],
        st.sampled_from(VERSION_NAMES),
        st.integers(0, 10),
        st.text(LETTERS, max_size=1),
    )
    selectors = _weighted(numbered, numbered, numbered, misspelled)
    flags = st.sampled_from([WITH_URL, WITH_URL, WITHOUT_URL, {}])
    bodies = st.builds(lambda version, flag: {"version": version, **flag}, selectors, flags)
    return draw(bodies, seed, count)


def _weighted(*strategies: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    """Choose among strategies. Unlike in `one_of`, one that is given twice counts twice."""
    return st.sampled_from(strategies).flatmap(lambda strategy: strategy)
