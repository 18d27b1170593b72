"""What a rule can find, and the facts about a server that one rule's verdict may rest on."""

from enum import Enum, auto
from typing import Self

from attrs import field, frozen

from .._contract.corrections import Correction
from .._contract.json_values import Steps, format_path, generic_path

GENERATED_INPUT = "a generated input"
"""The place of whatever a generated request shows, since the request changes with the seed."""


class Premise(Enum):
    """Something that must be true of a server before other answers mean anything.

    A rule says which premises it `shows`. When it fails, whatever rests on them is reported as
    blocked, so that one fault fails one rule.
    """

    ANSWERED = auto()
    """Each request gets 200 or a refusal."""
    JUDGE_SERVED = auto()
    UNKNOWN_JUDGE_REFUSED = auto()
    RIGHT_JUDGE = auto()
    RIGHT_VERSION = auto()
    STEADY = auto()
    """Asking twice gives the same answer."""
    VALID_DOCUMENT = auto()
    RIGHT_TAGS = auto()
    IDS_VALIDATED = auto()
    BODIES_VALIDATED = auto()
    CODE_URL_GIVEN = auto()
    CODE_URL_WITHHELD = auto()
    BUNDLE_READABLE = auto()


@frozen
class Finding:
    """One way in which a server breaks a rule.

    Two findings are equal if they have the same rule, place and kind. None of the three depends
    on the seed or the judge, which is what lets `--accept` recognise a finding in a later run.
    """

    place: str
    """A path in the response, or the shape of the request. A rule leaves the latter empty."""
    kind: str
    text: str = field(eq=False)
    """This one occurrence, in words."""
    rule: str = ""
    """The engine fills this in, as it does `breaks`."""
    breaks: tuple[Premise, ...] = field(default=(), eq=False)
    spoils: str | None = field(default=None, eq=False)
    """The path of what cannot be trusted because of it. An empty path is the whole document."""
    correction: Correction | None = field(default=None, eq=False)
    """The edit to the spec that would allow it."""

    @classmethod
    def at(cls, steps: Steps, kind: str) -> Self:
        """Return a finding about one value in a response."""
        return cls(generic_path(steps), kind, f"{format_path(steps)}: {kind}")

    def accounts_for(self, path: str) -> bool:
        """Whether it spoils the value at a generic path, or something inside that value."""
        if self.spoils is None:
            return False
        shorter, longer = sorted([self.spoils, path], key=len)
        return shorter in ("", longer) or longer.startswith((f"{shorter}.", f"{shorter}["))

    def __str__(self) -> str:
        return f"{self.rule} at {self.place}: {self.kind}"
