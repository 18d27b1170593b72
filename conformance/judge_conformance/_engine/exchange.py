"""What came back. A whole `Response` is inspected once; only its small `Exchange` is kept."""

import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import field, frozen

from .._contract.document import Mismatch, Node, mismatches, walk_objects
from .._contract.json_values import Parsed, format_path, parse
from .._contract.operation import JUDGE, RESPONSE, has_code
from .archive import Archive
from .request import Download, Request, Version

_MAX_TEXT = 8192


@frozen(slots=False)
class Response:
    """Status 0 means that no whole response came, and `error` says why."""

    status: int
    headers: Mapping[str, str] = field(factory=dict, repr=False)
    data: bytes = field(default=b"", repr=False)
    error: str = ""
    unreachable: bool = False
    timed_out: bool = False

    @property
    def is_retryable(self) -> bool:
        return self.status == 408 or self.status >= 500 or not (self.status or self.headers)

    @cached_property
    def parsed(self) -> Parsed:
        return parse(self.data)

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        """Against the schema for status 200."""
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
class Judge:
    """What rules need to know of the judge in a response. Its texts are never printed."""

    id: str = field(default="", repr=False)
    version: Version | None = None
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
    judge: Judge | None = None
    facts: Mapping[str, bytes] = field(factory=dict, repr=False)
    """A digest of each documented value, but not of the URL, which is new each time."""
    findings: Mapping[str, tuple[str, ...]] = field(factory=dict, repr=False)
    """What each response rule saw, by the rule's name."""
    received_at: float = 0
    """By our clock or the server's, whichever is later."""
    unanswered: bool = False
    """It got a 5xx, a reset or a timeout, however often it was tried."""
    unreachable: bool = False
    document: Any = field(default=None, repr=False)
    """Kept only for the few lookups that come before a download."""
    download: Download | None = None
    archive: Archive | None = field(default=None, repr=False)

    @property
    def key(self) -> Request | Download:
        return self.download or self.request

    @property
    def refused(self) -> bool:
        return 400 <= self.status < 500 and self.judge is None

    @property
    def version(self) -> Version | None:
        return self.judge.version if self.judge and self.status == 200 else None

    @property
    def has_code(self) -> bool:
        return bool(self.judge and self.judge.has_code)

    @property
    def is_judge_asked_for(self) -> bool:
        served = self.judge.id if self.judge and self.status == 200 else None
        return served is not None and served.lower() == self.request.judge_id.lower()

    def flag(self, name: str) -> bool | None:
        return self.judge.flags.get(name) if self.judge else None

    def definition(self, name: str) -> str | None:
        return self.judge.definition.get(name) if self.judge else None

    def agrees_with(self, other: "Exchange") -> bool:
        return (self.status, self.facts) == (other.status, other.facts)

    def __str__(self) -> str:
        if self.judge is None:
            return self.error or f"HTTP {self.status}"
        version = "version {}.{}".format(*self.version) if self.version else "a judge"
        flags = (f"{name}={json.dumps(value)}" for name, value in self.judge.flags.items())
        return ", ".join([f"HTTP {self.status} with {version}", *flags])


def read_judge(response: Response) -> Judge | None:
    judge = response.judge
    if not judge:
        return None
    definition = _object(judge, "definition")
    major, minor = (_whole(judge.get(f"judge_{part}_version")) for part in ("major", "minor"))
    flags = {name: judge.get(name) for name in ("is_latest", "is_production")}
    texts = "code_url", "entrypoint_path", "requirements_path", "class_name"
    holders = {"judge.definition.": definition, "judge.": judge, "": response.parsed.value}
    places = [f"{path}code_url" for path, holder in holders.items() if "code_url" in holder]
    variant = JUDGE.variant_of(judge)
    return Judge(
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
    described = {node.steps for node in response.objects}
    facts = {}
    for steps, schema, fields in response.objects:
        for name in fields.keys() & schema.fields.keys() - {"code_url"}:
            place, value = (*steps, name), fields[name]
            if place not in described:
                is_list = (*place, 0) in described
                facts[format_path(place)] = _digest(len(value) if is_list else value)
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
