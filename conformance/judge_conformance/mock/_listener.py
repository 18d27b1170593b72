"""Serves a function over HTTP on 127.0.0.1, from a thread."""

import socket
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn

from ._service import MAX_BODY, Reply

Handler = Callable[[str, str, str, dict[str, str], bytes], Awaitable[Reply | None]]
"""From a method, path, query, headers and body to the reply. None cuts the connection."""


class Listener:
    def __init__(self, handle: Handler, port: int) -> None:
        self._handle = handle
        listener = socket.create_server(("127.0.0.1", port))
        # Accepted sockets inherit this. Without it, each answer waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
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
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                listener.close()
                raise OSError("the mock's server did not start")
            time.sleep(0.002)

    @property
    def is_closing(self) -> bool:
        return self._server.should_exit

    def close(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()

    async def _app(self, scope: Any, receive: Any, send: Any) -> None:
        content = bytearray()
        message: dict[str, Any] = {"more_body": True}
        while message.get("more_body") and len(content) <= MAX_BODY:
            message = await receive()
            if "body" not in message:
                return  # The client has gone.
            content += message["body"]
        path, query = (scope[part].decode("latin-1") for part in ("raw_path", "query_string"))
        headers = {key.decode("latin-1"): text.decode("latin-1") for key, text in scope["headers"]}
        reply = await self._handle(scope["method"], path, query, headers, bytes(content))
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
