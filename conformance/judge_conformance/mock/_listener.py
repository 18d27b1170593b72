"""Serves a function over HTTP on 127.0.0.1, from a thread.

The mock lives in other people's tests, which may stop the clock with freezegun or replace
`asyncio.run` with nest_asyncio. So uvicorn runs on an event loop of our own, with its own clock.
"""

import asyncio
import socket
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any

import uvicorn

from judge_client import _clock

from ._service import MAX_BODY, MockReply

Handler = Callable[[str, str, str, dict[str, str], bytes], Awaitable[MockReply | None]]
"""From a method, path, query, headers and body to the reply. None cuts the connection."""

_RECENT_PORTS: deque[int] = deque(maxlen=1000)
_MAX_BINDS = 20


class _RealTimeLoop(asyncio.SelectorEventLoop):
    def time(self) -> float:
        return _clock.now()


class Listener:
    def __init__(self, handle: Handler, port: int) -> None:
        self._handle = handle
        listening = socket.create_server(("127.0.0.1", port)) if port else _on_an_unused_port()
        # Accepted sockets inherit this. Without it, each answer waits 40 ms for an ACK.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}"
        config = uvicorn.Config(
            self._app,
            interface="asgi3",
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
        )
        self._server = uvicorn.Server(config)
        self._loop = _RealTimeLoop()
        self._closing: asyncio.Future[None] = self._loop.create_future()
        self._thread = threading.Thread(target=self._run, args=(listening,), daemon=True)
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise OSError("the mock's server did not start")
            time.sleep(0.0005)

    async def sleep(self, seconds: float) -> None:
        """Wait, but not past the closing of the mock."""
        await asyncio.wait([self._closing], timeout=seconds)

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set_result, None)
            self._thread.join()

    def _run(self, listening: socket.socket) -> None:
        try:
            self._loop.run_until_complete(self._serve(listening))
        finally:
            listening.close()
            self._loop.close()

    async def _serve(self, listening: socket.socket) -> None:
        serving = self._loop.create_task(self._server.serve([listening]))
        ends: list[asyncio.Future[None]] = [serving, self._closing]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        # uvicorn's own shutdown takes 0.2 s, which every test would pay.
        serving.cancel()
        self._loop.remove_reader(listening)
        state = self._server.server_state
        await self._let_callbacks_run()  # A connection that was just accepted registers itself.
        for connection in list(state.connections):
            connection.transport.abort()
        await asyncio.wait([serving, *state.tasks], timeout=5)
        await self._let_callbacks_run()
        for server in self._server.servers if self._server.started else ():
            server.close()

    async def _let_callbacks_run(self) -> None:
        for _ in range(3):
            await asyncio.sleep(0)

    async def _app(self, scope: Any, receive: Any, send: Any) -> None:
        content = await _read_body(receive)
        if content is None:
            return
        path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
        headers = {key.decode("latin-1"): text.decode("latin-1") for key, text in scope["headers"]}
        reply = await self._handle(scope["method"], path, query, headers, content)
        if reply is None:
            self._cut(scope["client"])
            await receive()  # uvicorn logs an error if we return before it has seen the cut.
            return
        fields = {**reply.headers, "Content-Length": str(len(reply.body))}
        encoded = [(name.encode(), text.encode()) for name, text in fields.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": encoded})
        await send({"type": "http.response.body", "body": reply.body})

    def _cut(self, client: object) -> None:
        for connection in list(self._server.server_state.connections):
            if getattr(connection, "client", None) == client:
                connection.transport.abort()


def _on_an_unused_port() -> socket.socket:
    """Avoid the ports of earlier mocks, to which a client that was left open may still send."""
    with ExitStack() as passed_over:
        listening = socket.create_server(("127.0.0.1", 0))
        for _ in range(_MAX_BINDS):
            if listening.getsockname()[1] not in _RECENT_PORTS:
                break
            passed_over.enter_context(listening)
            listening = socket.create_server(("127.0.0.1", 0))
    _RECENT_PORTS.append(listening.getsockname()[1])
    return listening


async def _read_body(receive: Any) -> bytes | None:
    """Read up to just past the limit. Returns None if the client has gone."""
    content = bytearray()
    while len(content) <= MAX_BODY:
        message = await receive()
        if "body" not in message:
            return None
        content += message["body"]
        if not message.get("more_body"):
            break
    return bytes(content)
