"""What a run is asked to do, and which server it tests."""

import ipaddress
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import httpx
from attrs import field, frozen

from .._contract.operation import ORGANIZATION_HEADER, is_judge_id
from .._errors import CannotRun
from .accepted import Accepted
from .proxies import proxy_for

GENTLE_RATE = 0.5
"""Requests a second. The nearest limit that the vendor publishes is 40 a minute."""
DEFAULT_EXAMPLES = 20

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = {"authorization", ORGANIZATION_HEADER.lower(), "content-type"}
_OWN_HEADERS |= {"content-length", "transfer-encoding", "accept-encoding"}
_SHORTEST_SECRET = 4


@frozen(kw_only=True)
class Settings:
    selected: frozenset[str]
    """The names of the rules to run."""
    known_failures: frozenset[str] = frozenset()
    accepted: Accepted = field(factory=Accepted)
    wrong_credentials: bool = True
    """False if no request may carry wrong credentials."""
    explore: bool = False
    """Discover all there is, because response rules were asked for and they send nothing."""
    quick: bool = False
    strict: bool = False
    seed: int = 0
    examples: int = DEFAULT_EXAMPLES
    max_requests: int | None = None
    rate: float | None = None
    timeout: float = 10


@frozen
class ForbiddenLookup:
    """A real judge that the credentials must not be able to read."""

    organization_id: str | None
    """None stands for the organization of the credentials."""
    project_id: str
    judge_id: str

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = [part.strip() for part in text.split("/")]
        if len(parts) not in (2, 3) or not all(parts):
            raise CannotRun(f"--forbidden takes [ORG/]PROJECT/JUDGE, not {text!r}")
        project_id, judge_id = parts[-2:]
        organization_id = parts[0] if len(parts) == 3 else None
        if not is_judge_id(judge_id):
            raise CannotRun(f"--forbidden {text!r}: the judge's id must be a UUID")
        if not _is_project_id(project_id):
            raise CannotRun(f"--forbidden {text!r}: that cannot be a project's id")
        if organization_id and not _is_one_ascii_word(organization_id):
            raise CannotRun(f"--forbidden {text!r}: the organization must be ASCII, with no space")
        return cls(organization_id, project_id, judge_id)


@frozen
class Target:
    base_url: str
    project_id: str
    judge_ids: tuple[str, ...]
    api_key: str = field(repr=False)
    organization_id: str = field(repr=False)
    forbidden: tuple[ForbiddenLookup, ...] = ()
    headers: Mapping[str, str] = field(factory=dict, repr=False)
    """Sent with every lookup, and never with a download."""
    uses_proxies: bool = True
    """False for the built-in mock, which no proxy could reach."""
    cert: Path | None = None
    """A client certificate with its key, for lookups and never for a download."""

    @classmethod
    def of(
        cls,
        variables: Mapping[str, str],
        judge_ids: Sequence[str],
        forbidden: Sequence[ForbiddenLookup] = (),
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        """Check and clean the settings. `variables` are the vendor's environment variables."""
        key = _credential(variables, "JUDGMENT_API_KEY")
        organization_id = _credential(variables, "JUDGMENT_ORG_ID")
        base_url = _base_url(variables["JUDGMENT_API_URL"])
        project_id = variables.get("JUDGMENT_PROJECT_ID", "").strip()
        if not _is_project_id(project_id):
            raise CannotRun("give a project's id with --project-id or JUDGMENT_PROJECT_ID")
        judges = tuple(dict.fromkeys(judge_id.strip() for judge_id in judge_ids))
        if not judges or not all(map(is_judge_id, judges)):
            raise CannotRun("give one or more judges with --judge-id, each a UUID")
        for lookup in forbidden:
            in_own_organization = lookup.organization_id in (None, organization_id)
            in_own_project = in_own_organization and lookup.project_id == project_id
            if in_own_project and lookup.judge_id in judges:
                raise CannotRun(f"{lookup.judge_id} is given both to --judge-id and to --forbidden")
        different = tuple(dict.fromkeys(forbidden))
        return cls(base_url, project_id, judges, key, organization_id, different, headers or {})

    @property
    def secrets(self) -> list[str]:
        """What we send, and what no report may repeat if the server echoes it."""
        secrets = [self.api_key]
        for value in self.headers.values():
            # A value such as "Bearer abc" has its secret last.
            parts = value, value.rpartition(" ")[2]
            secrets += [part for part in parts if len(part) >= _SHORTEST_SECRET]
        return secrets

    @property
    def host(self) -> str:
        return httpx.URL(self.base_url).host

    @property
    def proxy_advice(self) -> str:
        """A remark to add to a status that a proxy may have sent in the server's place, or ""."""
        url = httpx.URL(self.base_url)
        proxy = proxy_for(url) if self.uses_proxies else None
        if proxy is None or url.scheme == "https":  # It cannot answer inside a TLS tunnel.
            return ""
        name = httpx.URL(proxy).netloc.decode()
        return f"; that may be the answer of the proxy {name}, so see HTTP_PROXY and NO_PROXY"

    @property
    def certificate_advice(self) -> str:
        """A remark to add when the server takes a connection and then drops it, or "".

        A gateway that wants a certificate does just that, and its TLS alert is often lost.
        """
        if self.cert or httpx.URL(self.base_url).scheme != "https":
            return ""
        return "; if TLS needs a client certificate here, give it with --cert"

    @property
    def default_rate(self) -> float | None:
        return None if is_loopback(self.host) else GENTLE_RATE


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def web_url(text: str) -> httpx.URL | None:
    """The URL, if it is one that a request can go to."""
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        return None
    return url if usable and 0 <= (url.port or 0) < 2**16 else None


def _base_url(text: str) -> str:
    url = web_url(text.strip())
    if url is None or url.userinfo or {"?", "#"} & set(text):
        raise CannotRun("--base-url must be an http or https URL with no login, query or fragment")
    return str(url).rstrip("/")


def checked_headers(given: Mapping[str, str]) -> dict[str, str]:
    """Hold extra headers to the client's rules. No message repeats a value."""
    if not isinstance(given, Mapping):
        raise CannotRun("headers must be a mapping of names to strings")
    for name, value in given.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise CannotRun("a header has a name that HTTP does not allow")
        if name.lower() in _OWN_HEADERS:
            raise CannotRun(f"the header {name} cannot be given, as the suite sets it itself")
        if not isinstance(value, str) or not (value.isascii() and value.strip().isprintable()):
            raise CannotRun(f"the header {name} must be a string of printable ASCII")
    return {name.lower(): value.strip() for name, value in given.items()}


def _credential(variables: Mapping[str, str], name: str) -> str:
    value = variables.get(name, "").strip()
    if not value:
        raise CannotRun(f"{name} is not set")
    if not _is_one_ascii_word(value):
        raise CannotRun(f"{name} must be ASCII, with no space or line break inside it")
    return value


def _is_one_ascii_word(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


def _is_project_id(text: str) -> bool:
    return text not in ("", ".", "..") and text.isprintable()
