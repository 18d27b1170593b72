"""What a run is asked to do, and which server it tests."""

import ipaddress
from collections.abc import Mapping, Sequence
from typing import Self

import httpx
from attrs import field, frozen

from .._contract.operation import is_judge_id
from .._errors import CannotRun

GENTLE_RATE = 0.5
"""Requests a second. The nearest limit that the vendor publishes is 40 a minute."""


@frozen(kw_only=True)
class Settings:
    """Rules go by name."""

    selected: frozenset[str]
    known_failures: frozenset[str]
    wrong_credentials: bool
    """False if none may be sent."""
    explore: bool
    """Discover all there is, as the rules on responses were asked for and send nothing."""
    quick: bool
    strict: bool
    seed: int
    examples: int
    max_requests: int | None
    rate: float | None
    timeout: float


@frozen
class Target:
    base_url: str
    project_id: str
    judge_ids: tuple[str, ...]
    api_key: str = field(repr=False)
    organization_id: str = field(repr=False)

    @classmethod
    def of(cls, variables: Mapping[str, str], judge_ids: Sequence[str]) -> Self:
        """`variables` are the vendor's environment variables."""
        key, org = _header(variables, "JUDGMENT_API_KEY"), _header(variables, "JUDGMENT_ORG_ID")
        base_url = _base_url(variables["JUDGMENT_API_URL"])
        project_id = variables.get("JUDGMENT_PROJECT_ID", "").strip()
        judges = tuple(dict.fromkeys(judge_id.strip() for judge_id in judge_ids))
        if project_id in ("", ".", "..") or not project_id.isprintable():
            raise CannotRun("give a project's id with --project-id or JUDGMENT_PROJECT_ID")
        if not judges or not all(map(is_judge_id, judges)):
            raise CannotRun("give one or more judges with --judge-id, each a UUID")
        return cls(base_url, project_id, judges, key, org)

    @property
    def host(self) -> str:
        return httpx.URL(self.base_url).host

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


def _header(variables: Mapping[str, str], name: str) -> str:
    value = variables.get(name, "").strip()
    if not value:
        raise CannotRun(f"{name} is not set")
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise CannotRun(f"{name} must be ASCII, with no space or line break inside it")
    return value
