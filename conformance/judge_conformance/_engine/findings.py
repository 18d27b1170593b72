"""What a rule can find, and the facts about a server that one rule's verdict may rest on."""

from enum import Enum, auto
from typing import NamedTuple, Self

from attrs import field, frozen

from .._contract.corrections import Correction
from .._contract.json_values import Steps, format_path, generic_path

GENERATED_INPUT = "a generated input"
"""The place of whatever a generated request shows, since the request changes with the seed."""
OVERLAPPING_LOOKUPS = "lookups that overlap"
"""The place of what a burst shows, since chance decides which of its requests is hit."""
ANOTHER_VERSION = "another version"


class Premise(Enum):
    """Something that must be true of a server before other answers mean anything.

    A rule says which premises it `shows`. When it fails, whatever they could explain is reported as
    blocked, so that one fault fails one rule.
    """

    ANSWERED = auto()
    """Each request gets 200 or a refusal."""
    JUDGE_SERVED = auto()
    UNKNOWN_JUDGE_REFUSED = auto()
    RIGHT_JUDGE = auto()
    RIGHT_VERSION = auto()
    REPEATABLE = auto()
    """Asking twice gives the same answer."""
    VALID_DOCUMENT = auto()
    RIGHT_TAGS = auto()
    IDS_VALIDATED = auto()
    BODIES_VALIDATED = auto()
    CODE_URL_GIVEN = auto()
    CODE_URL_WITHHELD = auto()
    BUNDLE_READABLE = auto()
    NO_LEAK = auto()


class Symptom(NamedTuple):
    """How the server reacted to a request, and what sets the request apart. See `symptoms.py`."""

    reaction: str = ""
    traits: tuple[str, ...] = ()
    """The likeliest cause comes first."""
    judge: str = ""
    """As for a `Finding`."""

    def repeats(self, other: "Symptom") -> bool:
        """Return whether this has the other's reaction, judge and main trait."""
        if (self.reaction, self.judge) != (other.reaction, other.judge) or not other.traits:
            return False
        return other.traits[0] in self.traits


@frozen
class Finding:
    """One way in which a server breaks a rule.

    Two findings are equal if they have the same rule, place, kind, judge and variant. None of
    those depends on the seed, which is what lets `--accept` recognise a finding in a later run.
    """

    place: str
    """A path in the response, or the shape of the request. A rule leaves the latter empty."""
    kind: str
    text: str = field(eq=False)
    """This one occurrence, in words."""
    rule: str = ""
    """The engine fills this in, as it does `judge`, `variant` and `breaks`."""
    judge: str = ""
    """The judge whose valid lookup went wrong. Malformed input, or a broken field, names none."""
    variant: str = ""
    """The variant that the broken field belongs to, unless the place says so or all share it."""
    breaks: tuple[Premise, ...] = field(default=(), eq=False)
    steps: Steps = field(default=(), eq=False)
    """The path of the field that it is about, if it is about one."""
    spoils_lookup: bool = field(default=False, eq=False)
    """The answer as a whole is wrong or unusable, and not just one of its fields."""
    invalid_path: str | None = field(default=None, eq=False)
    """The path of what cannot be trusted because of it. An empty path is the whole document."""
    correction: Correction | None = field(default=None, eq=False)
    """The edit to the spec that would allow it."""
    assumed: bool = field(default=False, eq=False)
    harmful: bool = field(default=False, eq=False)
    """As for a `Violation`."""
    symptom: Symptom = field(default=Symptom(), eq=False)

    @classmethod
    def at(cls, steps: Steps, kind: str, harmful: bool = False) -> Self:
        """Return a finding about one value in a response."""
        text = f"{format_path(steps)}: {kind}"
        return cls(generic_path(steps), kind, text, steps=tuple(steps), harmful=harmful)

    @property
    def is_generated(self) -> bool:
        return self.place == GENERATED_INPUT

    def accounts_for(self, path: str) -> bool:
        """Whether it invalidates the value at a generic path, or something inside that value."""
        if self.invalid_path is None:
            return False
        shorter, longer = sorted([self.invalid_path, path], key=len)
        return shorter in ("", longer) or longer.startswith((f"{shorter}.", f"{shorter}["))
