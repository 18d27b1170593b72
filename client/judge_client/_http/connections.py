"""A client's connections. This module gives three guarantees.

1. No two processes use one socket, since they would read each other's answers. Connections are
   kept by process id, so a forked child opens its own and never touches its parent's.
2. No two event loops use one socket. Connections are also kept by loop, and close when it ends.
3. A cancelled task leaves no connection behind. httpcore 1.0's async pool can keep one for good,
   and takes time in proportion to requests times connections. So each async connection is a pool
   of its own, which is lent to one request at a time and closed if that request does not finish.

A lookup goes through the `send` of an httpx client, which tracing and test tools hook. A download
goes straight to the transport, since a client would log its signed URL.
"""

import asyncio
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

import httpx

from .._errors import InvalidInputError, JudgeError
from .preload import preload
from .proxies import Proxies
from .tls import VerifyOption, tls_context

MAX_ASYNC_CONNECTIONS = 100

Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)

# With no cap on the pool, no thread spends its time in a queue. Idle connections expire.
_UNCAPPED = httpx.Limits(max_connections=None, max_keepalive_connections=None)
_ONE_CONNECTION = httpx.Limits(max_connections=1)


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """Keep none, so that one caller's cookie never goes out with another's request."""


_NO_COOKIES = _NoCookies()


class Pool(httpx.Client):
    cookies: Any = _NO_COOKIES

    def __init__(self, transport: httpx.BaseTransport) -> None:
        super().__init__(transport=transport, trust_env=False)
        self.transport = transport


class AsyncPool(httpx.AsyncClient):
    cookies: Any = _NO_COOKIES

    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        super().__init__(transport=transport, trust_env=False)
        self.transport = transport


class _BaseConnections(Generic[Transport]):
    def __init__(self, verify: VerifyOption, transport: Transport | None) -> None:
        self._verify = verify
        self._given: Transport | None = transport
        self._closed = False
        self._tls = tls_context(verify)
        self._proxies = Proxies()
        if transport is None:
            self._check_proxies()

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._verify, ssl.SSLContext):
            raise TypeError("cannot pickle a client with an SSLContext; give verify= a CA file")
        return type(self), (self._verify, self._given)

    def proxy_for(self, url: httpx.URL) -> str | None:
        """A transport that the caller gave us takes care of proxies itself."""
        return None if self._given else self._proxies.for_url(url)

    def _check_proxies(self) -> None:
        try:
            for proxy in self._proxies.by_scheme.values():
                httpx.HTTPTransport(verify=self._tls, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            # The error's own text may hold a proxy's password.
            raise InvalidInputError(
                "the environment's HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is unusable "
                f"({type(error).__name__}); a SOCKS proxy needs httpx[socks]"
            ) from None

    def _require_open(self) -> None:
        if self._closed:
            raise JudgeError("the client has been closed")


class Connections(_BaseConnections[httpx.BaseTransport]):
    """One pool for each process and proxy."""

    def __init__(self, verify: VerifyOption, transport: httpx.BaseTransport | None) -> None:
        preload(for_asyncio=False)
        super().__init__(verify, transport)
        self._pools: dict[tuple[int, str | None], Pool] = {}

    def pool_for(self, url: httpx.URL) -> Pool:
        self._require_open()
        proxy = self.proxy_for(url)
        key = os.getpid(), proxy
        if key not in self._pools:
            # Two threads may get here together. `setdefault` gives both the same pool.
            self._pools.setdefault(key, Pool(self._new_transport(proxy)))
        return self._pools[key]

    def close(self) -> None:
        self._closed = True
        if self._given:
            self._given.close()
            return
        for (pid, _), pool in list(self._pools.items()):
            if pid == os.getpid():
                pool.transport.close()

    def _new_transport(self, proxy: str | None) -> httpx.BaseTransport:
        if self._given is None:
            return httpx.HTTPTransport(verify=self._tls, proxy=proxy, limits=_UNCAPPED)
        was_used_before_a_fork = any(pid != os.getpid() for pid, _ in list(self._pools))
        if was_used_before_a_fork:
            self._given.close()  # Only this process's copies of the sockets. It opens new ones.
        return self._given


class AsyncConnections(_BaseConnections[httpx.AsyncBaseTransport]):
    """Up to `MAX_ASYNC_CONNECTIONS` for each process and event loop."""

    def __init__(self, verify: VerifyOption, transport: httpx.AsyncBaseTransport | None) -> None:
        preload(for_asyncio=True)
        super().__init__(verify, transport)
        self._given_pool = AsyncPool(transport) if transport else None
        self._loops: dict[tuple[int, asyncio.AbstractEventLoop], _LoopConnections] = {}

    @asynccontextmanager
    async def borrow(self, url: httpx.URL) -> AsyncIterator[AsyncPool]:
        """Lend a connection for one request, waiting if all are in use."""
        here = await self._of_this_loop()
        async with here.turns:
            self._require_open()
            if self._given_pool:
                yield self._given_pool
                return
            proxy = self.proxy_for(url)
            idle = here.idle.setdefault(proxy, [])
            connection = idle.pop() if idle else self._new_connection(proxy)
            try:
                yield connection
            except BaseException:
                await connection.aclose()
                raise
            idle.append(connection)
            if self._closed:  # While this request was on its way.
                await here.aclose()

    async def aclose(self) -> None:
        self._closed = True
        here = await self._of_this_loop()
        await here.aclose()
        if self._given:
            await self._given.aclose()

    def _new_connection(self, proxy: str | None) -> AsyncPool:
        transport = httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy, limits=_ONE_CONNECTION)
        return AsyncPool(transport)

    async def _of_this_loop(self) -> "_LoopConnections":
        key = os.getpid(), asyncio.get_running_loop()
        if key not in self._loops:
            self._review_other_loops()
            self._loops[key] = _LoopConnections()
            await anext(self._loops[key].lifetime)
        return self._loops[key]

    def _review_other_loops(self) -> None:
        """Forget the loops that have ended, and refuse a transport that a parent has used."""
        has_no_sockets = httpx.MockTransport | httpx.ASGITransport
        given_has_sockets = self._given is not None and not isinstance(self._given, has_no_sockets)
        for pid, loop in list(self._loops):
            if given_has_sockets:
                if pid != os.getpid():
                    raise JudgeError("a transport= was used before the fork; make a new client")
            elif loop.is_closed():
                self._loops.pop((pid, loop), None)


class _LoopConnections:
    def __init__(self) -> None:
        self.turns = asyncio.Semaphore(MAX_ASYNC_CONNECTIONS)
        self.idle: dict[str | None, list[AsyncPool]] = {}
        """By the proxy that they go through."""
        self.lifetime = self._until_the_loop_ends()

    async def aclose(self) -> None:
        for idle in list(self.idle.values()):
            while idle:
                await idle.pop().aclose()

    async def _until_the_loop_ends(self) -> AsyncGenerator[None, None]:
        """`asyncio.run` finishes every async generator while the loop can still close sockets."""
        try:
            yield
        finally:
            await self.aclose()
