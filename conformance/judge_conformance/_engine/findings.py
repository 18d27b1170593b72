"""What a rule can find, and the facts about a server that one rule's verdict may rest on."""

from enum import Enum, auto
from typing import NamedTuple, Self

from attrs import field, frozen

from .._contract.corrections import Correction
from .._contract.json_values import Steps, format_path, generic_path

# Accept files hold these words, as they hold every `kind`. To reword one takes a new format.
GENERATED_INPUT = "a generated input"
"""The place of whatever a generated request shows, since the request changes with the seed."""
OVERLAPPING_LOOKUPS = "lookups that overlap"
"""The place of what a burst shows, since chance decides which of its requests is hit."""
THE_BUNDLE = "the bundle"
ANY_VERSION = "<any>"
LARGE_VERSION = "<large numbers>"
"""These two stand for the version, in the place of a plain lookup."""
BY_NUMBER = "production, by number"

WRONG_VERSION = "not the version that was asked for"
NOT_IN_PRODUCTION = "not the version in production"
TWO_IN_PRODUCTION = "two versions claim to be in production"
TAKEN_AS_VALID = "taken as valid"
MANY_FIELDS_DIFFER = "it differs in more than five fields"
MIXED_UP = "another answer"
ANOTHER_JUDGE_CAME = "another judge"
LATEST_CAME = "the latest version"
OLDER_CAME = "an older version"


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
    is_own_lookup: bool = False
    """The request is a valid one for one of the run's judges."""


class Scope(NamedTuple):
    """Whom a finding harms. It is empty unless that is a consumer of `production` or `latest`."""

    judge: str = ""
    """The judge whose lookup went wrong. A broken field names none."""
    seen_in: str = ""
    """That lookup's version: "production", "latest" or `BY_NUMBER`. A field has only the first."""
    instead: str = ""
    """What came in place of the right version or source."""

    def covers(self, other: "Scope") -> bool:
        """Return whether a fault that is accepted in this scope is accepted in the other too.

        A fault moves to an older version when another is promoted, and it stays accepted there.
        So whatever part the other scope leaves empty is covered.
        """
        versions = {"", self.seen_in}
        if self.seen_in == "production":
            versions.add(BY_NUMBER)
        if other.judge not in ("", self.judge):
            return False
        return other.seen_in in versions and other.instead in ("", self.instead)

    @property
    def reach(self) -> int:
        """A number to sort by. If one scope covers another, the first has the higher number."""
        filled_parts = len([part for part in self if part])
        # By name, production covers production by number too.
        return filled_parts + 1 if self.seen_in == "production" else filled_parts


@frozen
class Finding:
    """One way in which a server breaks a rule.

    Two findings are equal if they have the same rule, place, kind, variant and scope. `naming.py`
    keeps those the same from run to run, which is what lets `--accept` recognise a finding.
    """

    place: str
    """A path in the response, or the shape of the request. A rule leaves the latter empty."""
    kind: str
    text: str = field(eq=False)
    """This one occurrence, in words."""
    rule: str = ""
    """The engine fills this in, as it does `scope`, `variant` and `breaks`."""
    scope: Scope = field(default=Scope())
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

    def repeats(self, written: "Finding") -> bool:
        """Return whether this is a written case's fault again, as shown by another request.

        That request got the same reaction, and has the written case's likeliest cause.
        """
        ours, theirs = self.symptom, written.symptom
        if not (self.is_generated or ours.is_own_lookup):
            return False  # Each malformed input and each wrong credential counts by itself.
        if ours.reaction != theirs.reaction or not theirs.traits:
            return False
        if self.scope.judge and self.kind != written.kind:
            return False  # Where a consumer is harmed, a like reaction is not enough.
        return theirs.traits[0] in ours.traits and written.scope.covers(self.scope)

    def accounts_for(self, path: str) -> bool:
        """Whether it invalidates the value at a generic path, or something inside that value."""
        if self.invalid_path is None:
            return False
        shorter, longer = sorted([self.invalid_path, path], key=len)
        return shorter in ("", longer) or longer.startswith((f"{shorter}.", f"{shorter}["))
