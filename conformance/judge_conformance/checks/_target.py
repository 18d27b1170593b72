"""The server under test. Every request goes through here, within the budget and the rate."""

import asyncio
import ipaddress
import os
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Self

import httpx

from .. import _spec
from .._document import Document
from .._errors import CannotRun
from .._secrets import Secrets
from ._exchange import Answer, Call, credentials

GENTLE_RATE = 0.5
"""Requests a second. The nearest limit that the vendor publishes is 40 a minute."""
MAX_RESPONSE = 16 * 2**20
MAX_BUNDLE = 64 * 2**20
MAX_WAIT = 120
MAX_RATE_LIMITS = 8
MAX_TIMEOUTS = 3


class Unreachable(CannotRun):
    """No connection could be made."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def http_date(text: str) -> float | None:
    try:
        return mktime_tz(date) if (date := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None


class Target:
    """`settings` holds the vendor's environment variables. `answers` is all that has come back."""

    def __init__(
        self,
        settings: Mapping[str, str],
        judge_ids: list[str],
        budget: int | None,
        rate: float | None,
        timeout: float,
    ) -> None:
        key, org = _header(settings, "JUDGMENT_API_KEY"), _header(settings, "JUDGMENT_ORG_ID")
        self.url = _url(settings["JUDGMENT_API_URL"])
        self.base_url = str(self.url).rstrip("/")
        self.project_id = settings.get("JUDGMENT_PROJECT_ID", "").strip()
        self.judge_ids = list(dict.fromkeys(judge_id.strip() for judge_id in judge_ids))
        if self.project_id in ("", ".", "..") or not self.project_id.isprintable():
            raise CannotRun("give a project's id with --project-id or JUDGMENT_PROJECT_ID")
        if not judge_ids or not all(map(_spec.is_judge_id, self.judge_ids)):
            raise CannotRun("give one or more judges with --judge-id, each a UUID")
        self.loopback = is_loopback(self.url.host)
        self.rate = rate or (None if self.loopback else GENTLE_RATE)
        self.budget = budget or 1500 + 200 * len(self.judge_ids)
        self.credentials = credentials(key, org)
        self.secrets = Secrets(key)
        self.answers: list[Answer] = []
        self._cache: dict[Call, Answer] = {}
        self.sent = 0
        self._timeout = timeout
        self._documents: dict[bytes, tuple[bytes, Document]] = {}
        self._next_turn = 0.0
        self._timeouts = 0
        self._stopped: CannotRun | None = None

    def __enter__(self) -> Self:
        try:
            # A connection for each request, so a refused body cannot spoil the next request.
            self._http = httpx.AsyncClient(
                limits=httpx.Limits(max_keepalive_connections=0),
                timeout=httpx.Timeout(None, connect=min(self._timeout / 2, 5)),
                headers={"User-Agent": "judge-conformance", "Accept-Encoding": "identity"},
                mounts=dict.fromkeys(["all://127.0.0.1", "all://localhost", "all://[::1]"]),
            )
        except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
            problem = type(error).__name__  # Its text may hold a proxy's password.
            raise CannotRun(f"a proxy or certificate variable is unusable ({problem})") from None
        self._loop = asyncio.Runner()  # Only asyncio gives a whole exchange a deadline.
        return self

    def __exit__(self, *exc_info: object) -> None:
        with self._loop:
            self._loop.run(self._http.aclose())

    def ask(self, call: Call, fresh: bool = False) -> Answer:
        """The answer to a call. It is sent only once, unless `fresh`."""
        if fresh or call not in self._cache:
            if self._stopped:
                raise self._stopped
            try:
                answer = self._look_up(call)
            except CannotRun as error:
                self._stopped = error
                raise
            self._cache.setdefault(call, answer)
            self.answers.append(answer)
            return answer
        return self._cache[call]

    def download(self, url: str) -> tuple[int, bytes, str]:
        """The status, raw body and any trouble of a GET that carries no credentials."""
        status, _, data, trouble = self._send(httpx.Request("GET", url), MAX_BUNDLE)
        return status, data, trouble

    def _look_up(self, call: Call) -> Answer:
        headers = {**call.headers(self.credentials), "Accept": "application/json"}
        request = self._http.build_request(
            "POST", self.base_url + call.path, headers=headers, content=call.content
        )
        request.headers.pop("Cookie", None)  # A session cookie could stand in for credentials.
        status, reply_headers, data, trouble = self._send(request, MAX_RESPONSE)
        if data not in self._documents:
            self._documents[data] = data, Document(data)
            self.secrets.learn(self._documents[data][1].value)
        return Answer(call, status, reply_headers, *self._documents[data], time.time(), trouble)

    def _send(self, request: httpx.Request, limit: int) -> tuple[int, httpx.Headers, bytes, str]:
        """One exchange, waiting out any 429."""
        for tries in range(MAX_RATE_LIMITS):
            if self.sent >= self.budget:
                raise CannotRun(f"the budget of {self.budget} requests ran out; see --max-requests")
            time.sleep(max(self._next_turn - time.monotonic(), 0))
            self._next_turn = time.monotonic() + (1 / self.rate if self.rate else 0)
            self.sent += 1
            outcome = self._loop.run(self._exchange(request, limit))
            if outcome[0] != 429:
                return outcome
            wait = _retry_after(outcome[1].get("retry-after", ""), otherwise=min(2**tries, 60))
            if wait > MAX_WAIT:
                raise CannotRun(f"the server answered 429 and wants a wait of over {MAX_WAIT} s")
            if wait >= 1:
                print(f"  (429: waiting {wait:.0f} s)")
            self._next_turn = max(self._next_turn, time.monotonic() + wait)
        raise CannotRun(f"the server answered 429 {MAX_RATE_LIMITS} times running; see --rate")

    async def _exchange(
        self, request: httpx.Request, limit: int
    ) -> tuple[int, httpx.Headers, bytes, str]:
        if self._timeouts >= MAX_TIMEOUTS:
            raise CannotRun(f"{MAX_TIMEOUTS} requests timed out; see --timeout")
        data, bundle = bytearray(), request.method == "GET"
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._http.send(request, stream=True, follow_redirects=bundle)
                try:
                    async for chunk in response.aiter_raw() if bundle else response.aiter_bytes():
                        data += chunk
                        if len(data) > limit:
                            return 0, response.headers, b"", f"a body of over {limit >> 20} MiB"
                finally:
                    await response.aclose()
            return response.status_code, response.headers, bytes(data), ""
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unreachable(
                f"cannot reach {request.url.netloc.decode()}: {_why(error)}"
            ) from None
        except TimeoutError:
            self._timeouts += 1
            trouble = f"no whole response within {self._timeout:g} s"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            trouble = f"no whole response ({type(error).__name__})"
        return 0, httpx.Headers(), b"", trouble


def _why(error: BaseException) -> str:
    """The reason at the bottom of a chain of connection errors."""
    inner = error.__cause__ or error.__context__
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    if isinstance(error, httpx.ConnectTimeout):
        return "timed out"
    return (inner and _why(inner)) or str(error)


def _retry_after(value: str, otherwise: float) -> float:
    if (date := http_date(value)) is not None:
        return max(date - time.time(), 1)
    return float(value) if value.isascii() and value.replace(".", "", 1).isdigit() else otherwise


def _header(settings: Mapping[str, str], name: str) -> str:
    value = settings.get(name, "").strip()
    if not value:
        raise CannotRun(f"{name} is not set")
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise CannotRun(f"{name} must be ASCII, with no space or line break inside it")
    return value


def web_url(text: str) -> httpx.URL | None:
    """The URL, if it is one that a request can go to."""
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        return None
    return url if usable and 0 <= (url.port or 0) < 2**16 else None


def _url(text: str) -> httpx.URL:
    url = web_url(text.strip())
    if url is None or url.userinfo or {"?", "#"} & set(text):
        raise CannotRun("--base-url must be an http or https URL with no login, query or fragment")
    return url
