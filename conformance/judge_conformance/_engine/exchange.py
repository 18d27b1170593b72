"""What came back. A whole `Response` is inspected once; only its small `Exchange` is kept."""

import hashlib
import json
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Protocol

from attrs import field, frozen

from .._contract.document import Mismatch, Node, mismatches, walk_objects
from .._contract.json_values import Parsed, format_path, generic_path_of, parse
from .._contract.operation import JUDGE, RESPONSE, has_code
from .archive import Archive
from .findings import Finding, Premise
from .request import Download, Request, VersionNumbers

_MAX_TEXT = 8192


@frozen(slots=False)
class Response:
    """Status 0 means that no whole response came, and `error` says why."""

    status: int
    headers: Mapping[str, str] = field(factory=dict, repr=False)
    data: bytes = field(default=b"", repr=False)
    error: str = ""
    encoding_error: str = ""
    """What was wrong with the compression. `data` is inflated as far as it could be."""
    unreachable: bool = False
    timed_out: bool = False
    served_secrets: Collection[str] = field(default=(), repr=False)
    """The secrets that earlier responses of status 200 have held."""

    @property
    def is_retryable(self) -> bool:
        got_nothing = not self.status and not self.headers
        return got_nothing or self.status == 408 or self.status >= 500

    @property
    def broke_own_schema(self) -> bool:
        """Elysia, the likely framework, answers so when a stored row fails its response schema."""
        if self.status != 422 or not isinstance(self.parsed.value, dict):
            return False
        return self.parsed.value.get("on") == "response"

    @cached_property
    def parsed(self) -> Parsed:
        return parse(self.data)

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        """How it breaks the schema for status 200."""
        return mismatches(RESPONSE, self.parsed.value) if self.parsed.readable else []

    @cached_property
    def objects(self) -> list[Node]:
        return list(walk_objects(RESPONSE, self.parsed.value))

    @property
    def judge(self) -> dict[str, Any]:
        return _object(self.parsed.value, "judge")

    def __str__(self) -> str:
        return self.error or f"HTTP {self.status}"


@frozen
class ServedJudge:
    """What rules need to know of the judge in a response. Its texts are never printed."""

    id: str = field(default="", repr=False)
    version: VersionNumbers | None = None
    """None unless both numbers are whole."""
    flags: Mapping[str, bool] = field(factory=dict)
    """Those of `is_latest` and `is_production` that came as booleans."""
    variant: str = ""
    has_code: bool = False
    version_id: str = field(default="", repr=False)
    created_at: str = field(default="", repr=False)
    definition: Mapping[str, str] = field(factory=dict, repr=False)
    """The texts that locate a bundle and its files."""
    url_place: str = ""
    """Where a `code_url` stands, rightly or not."""


@frozen(eq=False)
class Exchange:
    """A request and the gist of its answer. `number` gives the order in which they were sent."""

    request: Request
    status: int
    number: int = 0
    error: str = ""
    judge: ServedJudge | None = None
    facts: Mapping[str, bytes] = field(factory=dict, repr=False)
    """A digest of each documented value, but not of the URL, which is new each time."""
    findings: tuple[Finding, ...] = field(default=(), repr=False)
    """What the response rules saw in it."""
    received_at: float = 0
    """By our clock or the server's, whichever is later."""
    unanswered: bool = False
    """It got a 5xx, a reset or a timeout, however often it was tried."""
    unreachable: bool = False
    broke_own_schema: bool = False
    """It got a 422 that blames the server's own response, and so is no refusal."""
    document: Any = field(default=None, repr=False)
    """Kept only for the few lookups that come before a download."""
    download: Download | None = None
    content_encoding: str = ""
    """That of a download, in lower case."""
    archive: Archive | None = field(default=None, repr=False)

    @property
    def key(self) -> Request | Download:
        return self.download or self.request

    @property
    def refused(self) -> bool:
        return 400 <= self.status < 500 and self.judge is None and not self.broke_own_schema

    @property
    def version(self) -> VersionNumbers | None:
        return self.judge.version if self.judge and self.status == 200 else None

    @property
    def has_code(self) -> bool:
        return bool(self.judge and self.judge.has_code)

    @property
    def is_judge_asked_for(self) -> bool:
        served = self.judge.id if self.judge and self.status == 200 else None
        return served is not None and served.lower() == self.request.judge_id.lower()

    def has_fields(self) -> bool:
        """Return whether the answer is a 200 with at least one field that the spec knows."""
        return bool(self.facts)

    def flag(self, name: str) -> bool | None:
        return self.judge.flags.get(name) if self.judge else None

    def definition(self, name: str) -> str:
        """Return a text of the judge's definition, or "" if it has no such text."""
        return self.judge.definition.get(name, "") if self.judge else ""

    @property
    def code_url(self) -> str:
        return self.definition("code_url")

    def findings_that_break(self, *premises: Premise) -> tuple[Finding, ...]:
        return tuple(each for each in self.findings if not set(premises).isdisjoint(each.breaks))

    def invalid_at(self, *paths: str) -> tuple[Finding, ...]:
        """Return the ways in which the document is invalid at any of these paths."""
        invalid = []
        for finding in self.findings_that_break(Premise.VALID_DOCUMENT, Premise.RIGHT_TAGS):
            if any(finding.accounts_for(generic_path_of(path)) for path in paths):
                invalid.append(finding)
        return tuple(invalid)

    def differences_from(self, other: "Exchange") -> list[str]:
        """Return the paths of the documented values in which two answers differ."""
        paths = sorted({*self.facts, *other.facts})
        return [path for path in paths if self.facts.get(path) != other.facts.get(path)]

    def facts_under(self, start: str) -> dict[str, bytes]:
        """Return the facts whose paths start with this text."""
        return {path: fact for path, fact in self.facts.items() if path.startswith(start)}

    def agrees_with(self, other: "Exchange") -> bool:
        return (self.status, self.facts) == (other.status, other.facts)

    def __str__(self) -> str:
        if self.judge is None:
            return self.error or f"HTTP {self.status}"
        version = "version {}.{}".format(*self.version) if self.version else "a judge"
        flags = (f"{name}={json.dumps(value)}" for name, value in self.judge.flags.items())
        return ", ".join([f"HTTP {self.status} with {version}", *flags])


class Ask(Protocol):
    """Gives the answer to a request. With `keep`, the answer has its whole document."""

    def __call__(self, request: Request | Download, keep: bool = False) -> Exchange: ...


def read_judge(response: Response) -> ServedJudge | None:
    judge = response.judge
    if not judge:
        return None
    definition = _object(judge, "definition")
    major = _whole(judge.get("judge_major_version"))
    minor = _whole(judge.get("judge_minor_version"))
    flags = {name: judge.get(name) for name in ("is_latest", "is_production")}
    texts = "code_url", "entrypoint_path", "requirements_path", "class_name"
    holders = {"judge.definition.": definition, "judge.": judge, "": response.parsed.value}
    places = [f"{path}code_url" for path, holder in holders.items() if "code_url" in holder]
    variant = JUDGE.variant_of(judge)
    return ServedJudge(
        id=_text(judge.get("id")),
        version=None if major is None or minor is None else (major, minor),
        flags={name: value for name, value in flags.items() if isinstance(value, bool)},
        variant=variant.name if variant else "",
        has_code=has_code(judge),
        version_id=_text(judge.get("judge_version_id")),
        created_at=_text(judge.get("version_created_at")),
        definition={name: text for name in texts if (text := _text(definition.get(name)))},
        url_place=places[0] if places else "",
    )


def read_facts(response: Response) -> dict[str, bytes]:
    """Return a digest of each documented value, by its path."""
    objects = {node.steps for node in response.objects}
    facts = {}
    for node in response.objects:
        for name, value in node.value.items():
            steps = (*node.steps, name)
            if name not in node.schema.fields or name == "code_url":
                continue
            if steps in objects:
                continue  # Its own fields are facts.
            schema = node.schema.fields[name]
            if name not in node.schema.required and schema.allows_only(value):
                continue  # It means the same whether it is sent or not.
            if isinstance(value, list) and schema.get("x-unordered"):
                value = sorted(value, key=json.dumps)
            is_list_of_objects = (*steps, 0) in objects
            facts[format_path(steps)] = _digest(len(value) if is_list_of_objects else value)
    return facts


def _digest(value: Any) -> bytes:
    """Equal for equal JSON values, so 2.0 is 2."""
    if isinstance(value, float | dict | list):
        value = json.loads(json.dumps(value, sort_keys=True), parse_float=_plain_number)
    return hashlib.blake2b(repr(value).encode(), digest_size=8).digest()


def _plain_number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def _whole(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and value % 1 == 0 else None


def _text(value: Any) -> str:
    return value[:_MAX_TEXT] if isinstance(value, str) else ""


def _object(holder: Any, key: str) -> dict[str, Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}
