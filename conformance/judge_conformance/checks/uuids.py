"""The judge id's pattern, part by part. The spec says which of these ids are well formed."""

from collections.abc import Iterator
from functools import cache, partial
from uuid import UUID

from hypothesis import strategies as st

from .._contract.operation import JUDGE_ID, is_judge_id
from .._engine.discovery import Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import by_spec, expect_same, generated, sharing
from .._engine.findings import Premise
from .._engine.generation import LETTERS, draw
from .._engine.request import LATEST, UNKNOWN_ID
from .._engine.rules import Case, Needs, Rank, rule

QUICK, IF_ROOM, FULL = Rank.QUICK, Rank.IF_ROOM, Rank.FULL

_id_rule = partial(rule, shows=[Premise.IDS_VALIDATED])
_pattern_rule = partial(_id_rule, needs=Needs.ID_REFUSALS)

_DASHES = [at for at, char in enumerate(UNKNOWN_ID) if char == "-"]
_VERSION, _VARIANT = _DASHES[1] + 1, _DASHES[2] + 1
_GROUP_ENDS = [at - 1 for at in (*_DASHES, len(UNKNOWN_ID))]
_UPPER_CASE = "0ABCDEF1-2345-8679-B9AB-CDEF01234567"


def _edited(text: str, at: int, new: str) -> str:
    return text[:at] + new + text[at + 1 :]


def _ids(discovery: Discovery, rank: Rank, *judge_ids: str) -> Iterator[Case]:
    if discovery.judges:  # Skips, since a server that refuses everything would pass.
        yield from by_spec((discovery.request(judge_id, LATEST) for judge_id in judge_ids), rank)


def _digits(discovery: Discovery, at: int, digits: dict[Rank, str]) -> Iterator[Case]:
    for rank, each in digits.items():
        yield from _ids(discovery, rank, *(_edited(UNKNOWN_ID, at, digit) for digit in each))


@_pattern_rule("uuid.version", "documented", "The version digit is 1 to 8.")
def version_digit(discovery: Discovery) -> Iterator[Case]:
    yield from _digits(discovery, _VERSION, {QUICK: "9", IF_ROOM: "01", FULL: "235678af"})
    upper_case_alone = discovery.request(_edited(_UPPER_CASE, _VERSION, "4"), LATEST)
    yield sharing(discovery.request(_UPPER_CASE, LATEST), upper_case_alone)


@_pattern_rule("uuid.variant", "documented", "The variant digit is 8, 9, a or b, in either case.")
def variant_digit(discovery: Discovery) -> Iterator[Case]:
    return _digits(discovery, _VARIANT, {QUICK: "c", IF_ROOM: "7", FULL: "09abfABC"})


@_pattern_rule(
    "uuid.hex",
    "documented",
    "Every other digit is hexadecimal ASCII, in either case.",
    explained_by=[version_digit, variant_digit],
)
def hexadecimal(discovery: Discovery) -> Iterator[Case]:
    yield from _ids(discovery, QUICK, _UPPER_CASE, UNKNOWN_ID[:-1] + "g")
    wrong = [_edited(UNKNOWN_ID, at, "g") for at in _GROUP_ENDS]
    wrong += [_edited(UNKNOWN_ID, 1, char) for char in "G_\u0663"]
    yield from _ids(discovery, FULL, "01234567-89ab-4cde-8f01-23456789abcd", *wrong)


@_pattern_rule(
    "uuid.shape", "documented", "The groups have 8, 4, 4, 4 and 12 digits, with nothing around."
)
def shape(discovery: Discovery) -> Iterator[Case]:
    real, _ = discovery.subject
    yield from _ids(discovery, QUICK, f"0{real}", f"{real}\n")
    resized = [_edited(UNKNOWN_ID, at, new) for at in _GROUP_ENDS[::4] for new in ("", "00")]
    dashes = [_edited(UNKNOWN_ID, _DASHES[0], ""), _edited(UNKNOWN_ID, _DASHES[-1], "0")]
    yield from _ids(discovery, FULL, *resized, *dashes, f"x{UNKNOWN_ID}", f"{UNKNOWN_ID}x")


@_pattern_rule(
    "uuid.nil-max",
    "documented",
    "The nil and the lower-case max UUID pass; their neighbours do not.",
    explained_by=[version_digit, variant_digit],
)
def nil_and_max(discovery: Discovery) -> Iterator[Case]:
    nil, top = str(UUID(int=0)), str(UUID(int=2**128 - 1))
    yield from _ids(discovery, QUICK, nil, top.upper())
    yield from _ids(discovery, IF_ROOM, top)
    yield from _ids(discovery, FULL, _edited(nil, 35, "1"), _edited(top, 0, "1"), f"{nil}0")


@_pattern_rule("uuid.near-miss", "documented", "Other spellings of a real judge's id are refused.")
def near_miss(discovery: Discovery) -> Iterator[Case]:
    real, _ = discovery.subject
    yield from _ids(discovery, QUICK, real.replace("-", ""))
    yield from _ids(discovery, IF_ROOM, f"{{{real}}}")
    forms = [form.format(real) for form in ("urn:uuid:{}", '"{}"', " {}", "{} ", "{}\0")]
    yield from _ids(discovery, FULL, *forms, real.replace("-", "_"), real[:8])


@_id_rule(
    "uuid.any-case",
    "assumed",
    "A real judge's id finds the judge in either case.",
    explained_by=[Premise.IDS_VALIDATED],
)
def any_case(discovery: Discovery) -> Iterator[Case]:
    for history in discovery.judges:
        swapped = history.id.swapcase()
        if is_judge_id(swapped):
            yield Case(discovery.request(swapped, LATEST), _expect_same_judge)


def _expect_same_judge(exchange: Exchange, discovery: Discovery) -> None:
    expect_same(exchange, discovery.histories[exchange.request.judge_id.swapcase()].latest)


@_pattern_rule(
    "uuid.property",
    "documented",
    "Generated ids, matching or one edit away, are told apart.",
    explained_by=[Premise.IDS_VALIDATED],
)
def uuid_property(discovery: Discovery) -> Iterator[Case]:
    ids = _drawn_ids(discovery.seed, 2 * discovery.examples) if discovery.judges else ()
    return generated((discovery.request(judge_id, LATEST) for judge_id in ids), rank=Rank.GENERATED)


@cache
def _drawn_ids(seed: int, count: int) -> tuple[str, ...]:
    """Draw what fixed cases leave out: version and variant together, mixed case, other places."""
    pattern = JUDGE_ID.get("pattern", UNKNOWN_ID)
    matching = st.from_regex(pattern, fullmatch=True, alphabet=LETTERS).filter(
        lambda text: len(set(text)) > 2  # Not the nil or the max UUID.
    )
    inner_ends = st.sampled_from([*_GROUP_ENDS[1:-1], *_DASHES])
    edits = st.tuples(inner_ends, st.sampled_from(["", "00"])) | st.tuples(
        st.integers(0, len(UNKNOWN_ID) - 1), st.sampled_from("gGzZ-")
    )
    edited = st.builds(lambda text, edit: _edited(text, *edit), matching, edits)
    return draw(matching | edited, seed, count)
