"""The judge id's pattern, part by part. The spec says which of these ids are well formed."""

from collections.abc import Iterator
from functools import cache, partial
from uuid import UUID

from attrs import evolve
from hypothesis import strategies as st

from .._contract.operation import JUDGE_ID, is_judge_id
from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import by_spec, expect_same, generated, sharing
from .._engine.findings import Premise
from .._engine.generation import LETTERS, draw
from .._engine.request import LATEST, UNKNOWN_ID, Request
from .._engine.rules import Case, Needs, Rank, rule
from .._engine.violations import Violation

QUICK, IF_ROOM, FULL = Rank.QUICK, Rank.IF_ROOM, Rank.FULL

_id_rule = partial(rule, shows=[Premise.IDS_VALIDATED])
_pattern_rule = partial(_id_rule, needs=Needs.ID_REFUSALS)

# Positions in xxxxxxxx-xxxx-Vxxx-Rxxx-xxxxxxxxxxxx, where V is the version and R the variant.
_DASHES = [8, 13, 18, 23]
_VERSION = 14
_VARIANT = 19
_GROUP_ENDS = [7, 12, 17, 22, 35]

_UPPER_CASE = "0ABCDEF1-2345-8679-B9AB-CDEF01234567"  # Of version 8, the highest.
_ARABIC_THREE = "\u0663"  # A digit to `\d`, in some languages' regular expressions.


def _edited(text: str, at: int, new: str) -> str:
    """Replace the character at a position."""
    return text[:at] + new + text[at + 1 :]


def _ids(discovery: Discovery, rank: Rank, *judge_ids: str) -> Iterator[Case]:
    """Look up each id, and expect what the spec's pattern says of it."""
    if not discovery.served:
        return  # A server that refuses everything would pass, so the rule is skipped.
    requests = [discovery.request(judge_id, LATEST) for judge_id in judge_ids]
    yield from by_spec(requests, rank)


def _upper_case_alone(discovery: Discovery) -> Request:
    """Return a lookup whose id is in upper case, and has the usual version digit."""
    return discovery.request(_edited(_UPPER_CASE, _VERSION, "4"), LATEST)


def _digits(discovery: Discovery, at: int, digits_by_rank: dict[Rank, str]) -> Iterator[Case]:
    """Try each digit at one position of an id that is otherwise well formed."""
    for rank, digits in digits_by_rank.items():
        for digit in digits:
            yield from _ids(discovery, rank, _edited(UNKNOWN_ID, at, digit))


@_pattern_rule("uuid.version")
def version_digit(discovery: Discovery) -> Iterator[Case]:
    """The version digit is 1 to 8."""
    yield from _digits(discovery, _VERSION, {QUICK: "9", IF_ROOM: "01", FULL: "235678af"})
    # One request tries both version 8 and upper case. If it fails, a second tells which it was.
    version_alone = discovery.request(_edited(UNKNOWN_ID, _VERSION, "8"), LATEST)
    both = discovery.request(_UPPER_CASE, LATEST)
    yield sharing(both, _upper_case_alone(discovery), version_alone)


@_pattern_rule("uuid.variant")
def variant_digit(discovery: Discovery) -> Iterator[Case]:
    """The variant digit is 8, 9, a or b, in either case."""
    return _digits(discovery, _VARIANT, {QUICK: "c", IF_ROOM: "7", FULL: "09abfABC"})


@_pattern_rule("uuid.hex", explained_by=[version_digit, variant_digit])
def hexadecimal(discovery: Discovery) -> Iterator[Case]:
    """Every other digit is hexadecimal ASCII, in either case."""
    yield from _ids(discovery, QUICK, UNKNOWN_ID[:-1] + "g")
    for case in _ids(discovery, QUICK, _UPPER_CASE):
        yield evolve(case, plainer=[_upper_case_alone(discovery)])
    yield from _ids(discovery, FULL, "01234567-89ab-4cde-8f01-23456789abcd")
    for at in _GROUP_ENDS:
        yield from _digits(discovery, at, {FULL: "g"})
    yield from _digits(discovery, 1, {FULL: f"G_{_ARABIC_THREE}"})


@_pattern_rule("uuid.shape")
def shape(discovery: Discovery) -> Iterator[Case]:
    """The groups have 8, 4, 4, 4 and 12 digits, with nothing around."""
    real = discovery.subject_id
    yield from _ids(discovery, QUICK, f"0{real}", f"{real}\n")
    for at in _GROUP_ENDS[0], _GROUP_ENDS[-1]:  # `uuid.property` tries the groups between.
        too_short = _edited(UNKNOWN_ID, at, "")
        too_long = _edited(UNKNOWN_ID, at, "00")
        yield from _ids(discovery, FULL, too_short, too_long)
    dash_missing = _edited(UNKNOWN_ID, _DASHES[0], "")
    dash_replaced = _edited(UNKNOWN_ID, _DASHES[-1], "0")
    yield from _ids(discovery, FULL, dash_missing, dash_replaced)
    yield from _ids(discovery, FULL, f"x{UNKNOWN_ID}", f"{UNKNOWN_ID}x")


@_pattern_rule("uuid.nil-max", explained_by=[version_digit, variant_digit])
def nil_and_max(discovery: Discovery) -> Iterator[Case]:
    """The nil and the lower-case max UUID pass; their neighbours do not."""
    nil_id = str(UUID(int=0))
    max_id = str(UUID(int=2**128 - 1))
    yield from _ids(discovery, QUICK, nil_id, max_id.upper())
    yield from _ids(discovery, IF_ROOM, max_id)
    yield from _ids(discovery, FULL, f"{nil_id[:-1]}1", f"1{max_id[1:]}", f"{nil_id}0")


@_pattern_rule("uuid.near-miss")
def near_miss(discovery: Discovery) -> Iterator[Case]:
    """Other spellings of a real judge's id are refused."""
    real = discovery.subject_id
    yield from _ids(discovery, QUICK, real.replace("-", ""))
    yield from _ids(discovery, IF_ROOM, f"{{{real}}}")
    wrapped = [f"urn:uuid:{real}", f'"{real}"', f" {real}", f"{real} ", f"{real}\0"]
    yield from _ids(discovery, FULL, *wrapped, real.replace("-", "_"), real[:8])


@_id_rule("uuid.any-case", "assumed", explained_by=[Premise.IDS_VALIDATED])
def any_case(discovery: Discovery) -> Iterator[Case]:
    """A real judge's id finds the judge in either case."""
    for history in discovery.served:
        swapped = history.id.swapcase()
        if is_judge_id(swapped):
            yield Case(discovery.request(swapped, LATEST), _expect_same_judge)


def _expect_same_judge(exchange: Exchange, discovery: Discovery) -> Iterator[Violation]:
    history = discovery.histories[exchange.request.judge_id.swapcase()]
    return expect_same(exchange, history.latest, discovery)


@_pattern_rule("uuid.property", explained_by=[Premise.IDS_VALIDATED])
def uuid_property(discovery: Discovery) -> Iterator[Case]:
    """Generated ids, matching or one edit away, are told apart."""
    if not discovery.served:
        return
    ids = _drawn_ids(discovery.seed, 2 * discovery.examples)
    requests = [discovery.request(judge_id, LATEST) for judge_id in ids]
    yield from generated(requests, rank=Rank.GENERATED)


@cache
def _drawn_ids(seed: int, count: int) -> tuple[str, ...]:
    """Draw what fixed cases leave out: version and variant together, mixed case, other places."""
    pattern = JUDGE_ID.get("pattern", UNKNOWN_ID)
    matching = st.from_regex(pattern, fullmatch=True, alphabet=LETTERS).filter(
        lambda text: len(set(text)) > 2  # Not the nil or the max UUID.
    )
    inner_ends = st.sampled_from([*_GROUP_ENDS[1:-1], *_DASHES])
    wrong_length = st.tuples(inner_ends, st.sampled_from(["", "00"]))
    wrong_character = st.tuples(st.integers(0, len(UNKNOWN_ID) - 1), st.sampled_from("gGzZ-"))
    edits = wrong_length | wrong_character
    edited = st.builds(lambda text, edit: _edited(text, *edit), matching, edits)
    return draw(matching | edited, seed, count)
