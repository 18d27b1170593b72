"""The judge id's pattern, part by part. The spec says which of these ids are well formed."""

from collections.abc import Iterator
from functools import cache
from uuid import UUID

from hypothesis import strategies as st

from .._contract.operation import JUDGE_ID, is_judge_id
from .._engine.discovery import UNKNOWN_ID, Discovery
from .._engine.exchange import Exchange
from .._engine.expectations import by_spec, expect_same, sharing
from .._engine.generation import LETTERS, draw, generated
from .._engine.request import LATEST
from .._engine.rules import Case, Needs, Rank, rule

QUICK, IF_ROOM, FULL = Rank.QUICK, Rank.IF_ROOM, Rank.FULL
REFUSALS = Needs.ID_REFUSALS

_DASHES = [at for at, char in enumerate(UNKNOWN_ID) if char == "-"]
_VERSION, _VARIANT = _DASHES[1] + 1, _DASHES[2] + 1
_GROUP_ENDS = [at - 1 for at in (*_DASHES, len(UNKNOWN_ID))]
_UPPER_CASE = "0ABCDEF1-2345-8679-B9AB-CDEF01234567"


def _edited(text: str, at: int, new: str) -> str:
    return text[:at] + new + text[at + 1 :]


def _ids(found: Discovery, rank: Rank, *judge_ids: str) -> Iterator[Case]:
    if found.judges:  # Skips, since a server that refuses everything would pass.
        yield from by_spec((found.request(judge_id, LATEST) for judge_id in judge_ids), rank)


def _digits(found: Discovery, at: int, digits: dict[Rank, str]) -> Iterator[Case]:
    for rank, each in digits.items():
        yield from _ids(found, rank, *(_edited(UNKNOWN_ID, at, digit) for digit in each))


@rule("uuid.version", "documented", "The version digit is 1 to 8.", needs=REFUSALS)
def version_digit(found: Discovery) -> Iterator[Case]:
    yield from _digits(found, _VERSION, {QUICK: "09", IF_ROOM: "1", FULL: "235678af"})
    upper_case_alone = found.request(_edited(_UPPER_CASE, _VERSION, "4"), LATEST)
    yield sharing(found.request(_UPPER_CASE, LATEST), upper_case_alone)


@rule(
    "uuid.variant",
    "documented",
    "The variant digit is 8, 9, a or b, in either case.",
    needs=REFUSALS,
)
def variant_digit(found: Discovery) -> Iterator[Case]:
    return _digits(found, _VARIANT, {QUICK: "c", IF_ROOM: "7", FULL: "09abfABC"})


@rule(
    "uuid.hex",
    "documented",
    "Every other digit is hexadecimal ASCII, in either case.",
    needs=REFUSALS,
    causes=("uuid.version", "uuid.variant"),
)
def hexadecimal(found: Discovery) -> Iterator[Case]:
    yield from _ids(found, QUICK, _UPPER_CASE, UNKNOWN_ID[:-1] + "g")
    wrong = [_edited(UNKNOWN_ID, at, "g") for at in _GROUP_ENDS]
    wrong += [_edited(UNKNOWN_ID, 1, char) for char in "G_\u0663"]
    yield from _ids(found, FULL, "01234567-89ab-4cde-8f01-23456789abcd", *wrong)


@rule(
    "uuid.shape",
    "documented",
    "The groups have 8, 4, 4, 4 and 12 digits, with nothing around.",
    needs=REFUSALS,
)
def shape(found: Discovery) -> Iterator[Case]:
    real, _ = found.subject
    yield from _ids(found, QUICK, f"0{real}", f"{real}\n")
    resized = [_edited(UNKNOWN_ID, at, new) for at in _GROUP_ENDS[::4] for new in ("", "00")]
    dashes = [_edited(UNKNOWN_ID, _DASHES[0], ""), _edited(UNKNOWN_ID, _DASHES[-1], "0")]
    yield from _ids(found, FULL, *resized, *dashes, f"x{UNKNOWN_ID}", f"{UNKNOWN_ID}x")


@rule(
    "uuid.nil-max",
    "documented",
    "The nil and the lower-case max UUID pass; their neighbours do not.",
    needs=REFUSALS,
    causes=("uuid.version", "uuid.variant"),
)
def nil_and_max(found: Discovery) -> Iterator[Case]:
    nil, top = str(UUID(int=0)), str(UUID(int=2**128 - 1))
    yield from _ids(found, QUICK, nil, top, top.upper())
    yield from _ids(found, FULL, _edited(nil, 35, "1"), _edited(top, 0, "1"), f"{nil}0")


@rule(
    "uuid.near-miss",
    "documented",
    "Other spellings of a real judge's id are refused.",
    needs=REFUSALS,
)
def near_miss(found: Discovery) -> Iterator[Case]:
    real, _ = found.subject
    yield from _ids(found, QUICK, real.replace("-", ""))
    yield from _ids(found, IF_ROOM, f"{{{real}}}")
    forms = [form.format(real) for form in ("urn:uuid:{}", '"{}"', " {}", "{} ", "{}\0")]
    yield from _ids(found, FULL, *forms, real.replace("-", "_"), real[:8])


@rule(
    "uuid.any-case",
    "assumed",
    "A real judge's id finds the judge in either case.",
    causes=("uuid",),
)
def any_case(found: Discovery) -> Iterator[Case]:
    for history in found.judges:
        swapped = history.id.swapcase()
        if is_judge_id(swapped):
            yield Case(found.request(swapped, LATEST), _expect_same_judge)


def _expect_same_judge(exchange: Exchange, found: Discovery) -> None:
    expect_same(exchange, found.histories[exchange.request.judge_id.swapcase()].latest)


@rule(
    "uuid.property",
    "documented",
    "Generated ids, matching or one edit away, are told apart.",
    needs=REFUSALS,
    causes=("uuid",),
)
def uuid_property(found: Discovery) -> Iterator[Case]:
    ids = _drawn_ids(found.seed, 2 * found.examples) if found.judges else ()
    return generated((found.request(judge_id, LATEST) for judge_id in ids), rank=Rank.GENERATED)


@cache
def _drawn_ids(seed: int, count: int) -> tuple[str, ...]:
    """What fixed cases leave out: version and variant together, mixed case, and other places."""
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
