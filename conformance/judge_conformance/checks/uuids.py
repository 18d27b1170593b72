"""The judge id's pattern, part by part. The spec says which of these ids are well formed."""

from collections.abc import Iterable
from string import hexdigits
from uuid import UUID

from hypothesis import strategies as st

from .. import _spec
from ._oracle import LETTERS, expect_same, forall, hold_all
from ._rules import rule
from ._survey import LATEST, UNKNOWN_ID, Survey

_DASHES = [at for at, char in enumerate(UNKNOWN_ID) if char == "-"]
_VERSION, _VARIANT = _DASHES[1] + 1, _DASHES[2] + 1
_GROUP_ENDS = [at - 1 for at in (*_DASHES, len(UNKNOWN_ID))]


def _edited(text: str, at: int, new: str) -> str:
    return text[:at] + new + text[at + 1 :]


def _hold(survey: Survey, judge_ids: Iterable[str]) -> None:
    if survey.judges:  # Skips, since a server that refuses everything would pass.
        hold_all(survey, judge_ids, [LATEST])


@rule("uuid.version", "documented", "The version digit is 1 to 8.")
def check_version_digit(survey: Survey) -> None:
    _hold(survey, (_edited(UNKNOWN_ID, _VERSION, digit) for digit in "0123456789afF"))


@rule("uuid.variant", "documented", "The variant digit is 8, 9, a or b, in either case.")
def check_variant_digit(survey: Survey) -> None:
    _hold(survey, (_edited(UNKNOWN_ID, _VARIANT, digit) for digit in "01789abcdefABCF"))


@rule("uuid.hex", "documented", "Every other digit is hexadecimal ASCII, in either case.")
def check_hex(survey: Survey) -> None:
    every_digit = ["01234567-89ab-4cde-8f01-23456789abcd", "FEDCBA98-7654-4ABC-9DEF-0123456789Ab"]
    places = [0, *(at + 1 for at in _DASHES), *_GROUP_ENDS]
    wrong = [_edited(UNKNOWN_ID, at, "g") for at in places]
    wrong += [_edited(UNKNOWN_ID, 1, char) for char in "G_ \u0663\uff13"]
    _hold(
        survey,
        [*every_digit, UNKNOWN_ID.upper(), *(each.upper() for each in survey.judges), *wrong],
    )


@rule("uuid.shape", "documented", "The groups have 8, 4, 4, 4 and 12 digits, with nothing around.")
def check_shape(survey: Survey) -> None:
    resized = [_edited(UNKNOWN_ID, at, new) for at in _GROUP_ENDS for new in ("", "00")]
    dashes = [_edited(UNKNOWN_ID, at, new) for at in _DASHES for new in ("", "0")]
    framed = [form.format(UNKNOWN_ID) for form in ("x{}", "{}x", "{}-", "{}\n", " {}", "{0}{0}")]
    _hold(survey, [*resized, *dashes, *framed, UNKNOWN_ID.replace("-", "")])


@rule(
    "uuid.nil-max",
    "documented",
    "The nil and the lower-case max UUID pass; their neighbours do not.",
)
def check_nil_and_max(survey: Survey) -> None:
    nil, top = str(UUID(int=0)), str(UUID(int=2**128 - 1))
    near = [_edited(each, at, "1") for each in (nil, top) for at in (0, 35)]
    _hold(survey, [nil, top, top.upper(), _edited(top, 0, "F"), f"{nil}0", f"f{top}", *near])


@rule("uuid.near-miss", "documented", "Other spellings of a real judge's id are refused.")
def check_near_miss(survey: Survey) -> None:
    real = survey.subject[0]
    forms = ["{{{}}}", "urn:uuid:{}", '"{}"', " {}", "{} ", "{}\n", "{}\t", "{}\0", "{}0", "0{}"]
    others = [real.replace("-", new) for new in ("", "_")] + [real[:-1], real[:8]]
    _hold(survey, [*(form.format(real) for form in forms), *others])


@rule("uuid.any-case", "assumed", "A real judge's id finds the judge in either case.")
def check_any_case(survey: Survey) -> None:
    for judge_id, latest in survey.judges.items():
        if _spec.is_judge_id(judge_id.swapcase()):
            expect_same(survey.ask(judge_id.swapcase(), LATEST), latest)


@rule("uuid.property", "documented", "Generated ids, matching or one edit away, are told apart.")
def check_uuid_property(survey: Survey) -> None:
    matching = st.from_regex(str(_spec.JUDGE_ID["pattern"]), fullmatch=True, alphabet=LETTERS)
    place = st.sampled_from([_VERSION, _VARIANT]) | st.integers(0, len(UNKNOWN_ID) - 1)
    new = st.text(hexdigits + "gGzZ-_", max_size=2)
    edited = st.builds(_edited, matching | st.sampled_from(list(survey.judges)), place, new)
    forall(survey, (matching | edited).map(lambda judge_id: survey.call(judge_id, LATEST)))
