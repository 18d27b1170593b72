"""A client's connections. Each process has its own, and so has each event loop.

A forked child never touches its parent's: two readers of one socket get each other's answers.
Requests go straight to httpx's transports, which keep no cookies and log no URL.
"""

import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

import httpx

from .._errors import InvalidInputError, JudgeError
from .proxies import Proxies

MAX_ASYNC_CONNECTIONS = 100

Trust = bool | str | os.PathLike[str] | ssl.SSLContext
Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)

# With no cap on the pool, no thread spends its time in a queue. Idle connections expire.
_UNCAPPED = httpx.Limits(max_connections=None, max_keepalive_connections=None)
_ONE = httpx.Limits(max_connections=1)


class _Settings(Generic[Transport]):
    def __init__(self, verify: Trust, transport: Transport | None) -> None:
        self._verify = verify
        self._given: Transport | None = transport
        self._closed = False
        self._tls = _tls_context(verify)
        self._proxies = Proxies()
        try:
            for proxy in () if transport else self._proxies.urls.values():
                httpx.HTTPTransport(verify=self._tls, proxy=proxy)
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            # The error's own text may hold a proxy's password.
            raise InvalidInputError(
                "the environment's HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is unusable "
                f"({type(error).__name__}); a SOCKS proxy needs httpx[socks]"
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._verify, ssl.SSLContext):
            raise TypeError("cannot pickle a client with an SSLContext; give verify= a CA file")
        return type(self), (self._verify, self._given)

    def _require_open(self) -> None:
        if self._closed:
            raise JudgeError("the client has been closed")


class Connections(_Settings[httpx.BaseTransport]):
    def __init__(self, verify: Trust, transport: httpx.BaseTransport | None) -> None:
        super().__init__(verify, transport)
        self._pools: dict[tuple[int, str | None], httpx.BaseTransport] = {}

    def transport(self, url: httpx.URL) -> httpx.BaseTransport:
        self._require_open()
        proxy = None if self._given else self._proxies.for_url(url)
        key = os.getpid(), proxy
        if key not in self._pools:
            if self._given and any(pid != key[0] for pid, _ in list(self._pools)):
                self._given.close()  # Only this process's copies of the sockets. It opens new ones.
            pool = self._given or httpx.HTTPTransport(
                verify=self._tls, proxy=proxy, limits=_UNCAPPED
            )
            self._pools.setdefault(key, pool)
        return self._pools[key]

    def close(self) -> None:
        self._closed = True
        own = [pool for (pid, _), pool in list(self._pools.items()) if pid == os.getpid()]
        for pool in [self._given] if self._given else own:
            pool.close()


class AsyncConnections(_Settings[httpx.AsyncBaseTransport]):
    """httpcore 1.0's async pool takes time in proportion to requests times connections, and a
    cancelled request can leave a connection in it for good. So each connection is a pool of its
    own, and is closed if its request does not finish.
    """

    def __init__(self, verify: Trust, transport: httpx.AsyncBaseTransport | None) -> None:
        super().__init__(verify, transport)
        self._loops: dict[tuple[int, Any], _OnOneLoop] = {}

    @asynccontextmanager
    async def transport(self, url: httpx.URL) -> AsyncIterator[httpx.AsyncBaseTransport]:
        here = await self._here()
        async with here.turns:
            self._require_open()
            if self._given:
                yield self._given
                return
            proxy = self._proxies.for_url(url)
            idle = here.idle.setdefault(proxy, [])
            connection = idle.pop() if idle else self._connection(proxy)
            try:
                yield connection
            except BaseException:
                await connection.aclose()
                raise
            idle.append(connection)
            if self._closed:
                await here.aclose()

    async def aclose(self) -> None:
        self._closed = True
        await (await self._here()).aclose()
        if self._given:
            await self._given.aclose()

    def _connection(self, proxy: str | None) -> httpx.AsyncBaseTransport:
        return httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy, limits=_ONE)

    async def _here(self) -> "_OnOneLoop":
        import asyncio

        key = os.getpid(), asyncio.get_running_loop()
        if key not in self._loops:
            has_sockets = not isinstance(
                self._given, httpx.MockTransport | httpx.ASGITransport | None
            )
            for pid, loop in list(self._loops):
                if pid != key[0] and has_sockets:
                    raise JudgeError("a transport= was used before the fork; make a new client")
                if loop.is_closed() and not has_sockets:
                    self._loops.pop((pid, loop), None)
            self._loops[key] = _OnOneLoop()
            await anext(self._loops[key].lifetime)
        return self._loops[key]


class _OnOneLoop:
    def __init__(self) -> None:
        import asyncio

        self.turns = asyncio.Semaphore(MAX_ASYNC_CONNECTIONS)
        self.idle: dict[str | None, list[httpx.AsyncBaseTransport]] = {}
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


def _tls_context(verify: Trust) -> ssl.SSLContext:
    try:
        if isinstance(verify, bool | ssl.SSLContext):
            return httpx.create_ssl_context(verify=verify)
        path = os.path.abspath(verify)
        folder = os.path.isdir(path)
        return ssl.create_default_context(
            cafile=None if folder else path, capath=path if folder else None
        )
    except (OSError, TypeError, ValueError) as error:
        source = "SSL_CERT_FILE" if verify is True else repr(verify)
        raise InvalidInputError(
            f"verify: cannot load certificates from {source}: {error}"
        ) from None
