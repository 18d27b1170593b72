"""The async client's connections. They give two guarantees beyond those in `connections.py`.

1. No two event loops use one socket. Connections are also kept by loop, and close when it ends.
2. A cancelled task leaves no connection behind. httpcore 1.0's async pool can keep one for good,
   and takes time in proportion to requests times connections. So each connection is a pool of its
   own, which is lent to one request at a time and closed if that request does not finish.
"""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx

from .._errors import JudgeError
from .connections import NO_COOKIES, BaseConnections
from .preload import preload
from .tls import VerifyOption

MAX_ASYNC_CONNECTIONS = 100

_ONE_CONNECTION = httpx.Limits(max_connections=1)


def running_loop() -> asyncio.AbstractEventLoop:
    """Return the running asyncio loop. Raises a `JudgeError` under another library."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        raise JudgeError(
            "the async client and cache need asyncio; under trio, call the sync ones in a thread"
        ) from None


class AsyncPool(httpx.AsyncClient):
    cookies: Any = NO_COOKIES

    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        super().__init__(transport=transport, trust_env=False)
        self.transport = transport


class AsyncConnections(BaseConnections[httpx.AsyncBaseTransport]):
    """Up to `MAX_ASYNC_CONNECTIONS` for each process and event loop."""

    def __init__(self, verify: VerifyOption, transport: httpx.AsyncBaseTransport | None) -> None:
        preload(for_asyncio=True)
        super().__init__(verify, transport)
        self._given_pool = AsyncPool(transport) if transport else None
        self._loops: dict[tuple[int, asyncio.AbstractEventLoop], _LoopConnections] = {}

    @asynccontextmanager
    async def borrow(self, proxy: str | None) -> AsyncIterator[AsyncPool]:
        """Lend a connection for one request, waiting if all are in use."""
        here = await self._of_this_loop()
        async with here.turns:
            self._require_open()
            if self._given_pool:
                yield self._given_pool
                return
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
        key = os.getpid(), running_loop()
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
