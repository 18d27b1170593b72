"""The sync client's connections, and what the async client's share with them.

No two processes may use one socket, since they would read each other's answers. So connections are
kept by process id: a forked child opens its own, and never touches its parent's.

A lookup goes through the `send` of an httpx client, which tracing and test tools hook. A download
goes straight to the transport, since a client would log its signed URL.
"""

import os
import ssl
from typing import Any, Generic, TypeVar

import httpx

from .._errors import JudgeError
from .preload import preload
from .proxies import Proxies
from .tls import VerifyOption, add_client_certificate, tls_context

Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)

# With no cap on the pool, no thread spends its time in a queue. Idle connections expire.
_UNCAPPED = httpx.Limits(max_connections=None, max_keepalive_connections=None)


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """Keep none, so that one caller's cookie never goes out with another's request."""


NO_COOKIES = _NoCookies()


class Pool(httpx.Client):
    cookies: Any = NO_COOKIES

    def __init__(self, transport: httpx.BaseTransport) -> None:
        super().__init__(transport=transport, trust_env=False)
        self.transport = transport


class BaseConnections(Generic[Transport]):
    def __init__(self, verify: VerifyOption, transport: Transport | None) -> None:
        self._verify = verify
        self._given: Transport | None = transport
        self._closed = False
        self._tls = tls_context(verify)
        self._proxies = Proxies()
        if transport is None:
            self._proxies.check(self._tls)

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._verify, ssl.SSLContext):
            raise TypeError("cannot pickle a client with an SSLContext; give verify= a CA file")
        return type(self), (self._verify, self._given)

    def proxy_for(self, url: httpx.URL) -> str | None:
        """A transport that the caller gave us takes care of proxies itself."""
        return None if self._given else self._proxies.for_url(url)

    def _require_open(self) -> None:
        if self._closed:
            raise JudgeError("the client has been closed")


class Connections(BaseConnections[httpx.BaseTransport]):
    """One pool for each process, proxy and client certificate."""

    def __init__(self, verify: VerifyOption, transport: httpx.BaseTransport | None) -> None:
        preload(for_asyncio=False)
        super().__init__(verify, transport)
        self._pools: dict[tuple[int, str | None, ssl.SSLContext], Pool] = {}
        self._tls_for_lookups = self._tls

    def offer_certificate(self, path: str) -> None:
        """Offer a client certificate in lookups. Downloads then get connections of their own."""
        self._tls_for_lookups = tls_context(self._verify)
        add_client_certificate(self._tls_for_lookups, path)

    def pool_for(self, proxy: str | None, is_download: bool) -> Pool:
        self._require_open()
        tls = self._tls if is_download else self._tls_for_lookups
        key = os.getpid(), proxy, tls
        if key not in self._pools:
            # Two threads may get here together. `setdefault` gives both the same pool.
            self._pools.setdefault(key, Pool(self._new_transport(proxy, tls)))
        return self._pools[key]

    def close(self) -> None:
        self._closed = True
        if self._given:
            self._given.close()
            return
        for (pid, *_), pool in list(self._pools.items()):
            if pid == os.getpid():
                pool.transport.close()

    def _new_transport(self, proxy: str | None, tls: ssl.SSLContext) -> httpx.BaseTransport:
        if self._given is None:
            return httpx.HTTPTransport(verify=tls, proxy=proxy, limits=_UNCAPPED)
        was_used_before_a_fork = any(pid != os.getpid() for pid, *_ in list(self._pools))
        if was_used_before_a_fork:
            self._given.close()  # Only this process's copies of the sockets. It opens new ones.
        return self._given
