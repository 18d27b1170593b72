"""What a run is asked to do, and which server it tests."""

import ipaddress
from collections.abc import Mapping
from typing import Self

import httpx
from attrs import field, frozen

from judge_client import _inputs
from judge_client._http.proxies import Proxies

from .._contract.operation import is_judge_id
from .._errors import CannotRun
from .accepted import Accepted

GENTLE_RATE = 0.5
"""Requests a second. The nearest limit that the vendor publishes is 40 a minute."""
DEFAULT_EXAMPLES = 20


@frozen(kw_only=True)
class Settings:
    selected: frozenset[str]
    """The names of the rules to run."""
    unselected: int = 0
    """How many rules `only` and `skip` leave out."""
    only: Mapping[str, frozenset[str]] = field(factory=dict)
    """Each name that `only` gives, with the selected rules that it stands for."""
    is_filtered: bool = False
    """Whether `only` or `skip` was given."""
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

    def __attrs_post_init__(self) -> None:
        _inputs.seconds("timeout", self.timeout)
        _inputs.count("examples", self.examples, least=1)
        if self.max_requests is not None:
            _inputs.count("max_requests", self.max_requests, least=1)
        if self.rate is not None and not self.rate >= 0.01:
            raise CannotRun("rate must be 0.01 or more")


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
        try:
            _inputs.project_id(project_id)
            if organization_id:
                _inputs.credential("the organization", organization_id)
        except CannotRun as error:
            raise CannotRun(f"--forbidden {text!r}: {error}") from None
        return cls(organization_id, project_id, judge_id)

    def __str__(self) -> str:
        return "/".join(filter(None, [self.organization_id, self.project_id, self.judge_id]))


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
    proxies: Proxies | None = field(default=None, repr=False)
    """None for the built-in mock, which no proxy could reach."""
    cert: str | None = None
    """A client certificate with its key, for lookups and never for a download."""

    def __attrs_post_init__(self) -> None:
        if not self.judge_ids or not all(map(is_judge_id, self.judge_ids)):
            raise CannotRun("give one or more judges with --judge-id, each a UUID")
        for lookup in self.forbidden:
            in_own_organization = lookup.organization_id in (None, self.organization_id)
            in_own_project = in_own_organization and lookup.project_id == self.project_id
            if in_own_project and lookup.judge_id in self.judge_ids:
                raise CannotRun(f"{lookup.judge_id} is given both to --judge-id and to --forbidden")

    def proxy_for(self, url: httpx.URL) -> str | None:
        return self.proxies.for_url(url) if self.proxies else None

    @property
    def host(self) -> str:
        return httpx.URL(self.base_url).host

    @property
    def proxy_advice(self) -> str:
        """A remark to add to a status that a proxy may have sent in the server's place, or ""."""
        url = httpx.URL(self.base_url)
        proxy = self.proxy_for(url)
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
