"""The mock's HTTP side, and the context manager that runs it."""

import asyncio
import json
import os
import socket
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from http.client import responses
from pathlib import Path
from typing import Any, Self

import uvicorn
from attrs import field, frozen
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from .. import _spec
from . import _judges, _service
from ._service import Refusal, Service

MAX_BODY = 2**20
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


@frozen
class ReceivedRequest:
    """A request as the mock saw it. Header names are in lower case; the path has no query."""

    method: str
    path: str
    headers: dict[str, str] = field(repr=False)
    content: bytes

    def json(self) -> Any:
        return json.loads(self.content)


class MockServer:
    """Serves Get judge on 127.0.0.1 for the length of a `with` block.

    `data` names responses saved by `judge-client get --json`, to serve in place of the built-in
    judges; a bad file raises `ValueError`. The last `history` requests are kept in `requests`.
    """

    api_key = _service.API_KEY
    organization_id = _service.ORGANIZATION_ID
    project_id = _service.PROJECT_ID

    def __init__(
        self, data: Iterable[str | os.PathLike[str]] = (), *, port: int = 0, history: int = 1000
    ) -> None:
        paths = [Path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]
        self._service = Service(_judges.from_files(paths) if paths else _judges.built_in())
        self._port = port
        self._received: deque[ReceivedRequest] = deque(maxlen=history)
        self._queue: deque[tuple[int | None, float, int | str | None]] = deque()

    @property
    def base_url(self) -> str:
        if not self._service.base_url:
            raise RuntimeError("the mock has no address until its `with` block is entered")
        return self._service.base_url

    @property
    def env(self) -> dict[str, str]:
        """The vendor's environment variables, set for this mock."""
        return {
            "JUDGMENT_API_URL": self.base_url,
            "JUDGMENT_API_KEY": self.api_key,
            "JUDGMENT_ORG_ID": self.organization_id,
            "JUDGMENT_PROJECT_ID": self.project_id,
        }

    @property
    def judge_ids(self) -> list[str]:
        return list(self._service.judges)

    @property
    def requests(self) -> list[ReceivedRequest]:
        """What has arrived, oldest first."""
        return list(self._received)

    def queue(
        self,
        status: int | None = None,
        *,
        delay: float = 0,
        retry_after: int | str | None = None,
        times: int = 1,
    ) -> None:
        """Make the next lookups wait `delay` seconds, then fail with `status` if one is given."""
        if status is not None and not 400 <= status <= 599:
            raise ValueError(f"status must be from 400 to 599, not {status}")
        self._queue.extend([(status, delay, retry_after)] * times)

    def __enter__(self) -> Self:
        listener = socket.create_server(("127.0.0.1", self._port))
        # Accepted sockets inherit this. Without it, each answer waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._service.base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        routes = [
            self._route(_spec.PATH, self._lookup, ["POST"]),
            self._route("/bundles/{name}", self._download, ["GET"]),
            self._route(_spec.PATH, self._wrong_method, _METHODS),
            self._route("/{rest:path}", self._wrong_path, _METHODS),
        ]
        app = Starlette(routes=routes)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                listener.close()
                raise OSError("the mock's server did not start")
            time.sleep(0.002)
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()

    def _route(
        self, path: str, handle: Callable[[Request, bytes], Awaitable[Response]], methods: list[str]
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                content = await _read(request)
            except ClientDisconnect:
                return Response(status_code=400)
            seen = request.method, request.scope["path"], dict(request.headers), content[:MAX_BODY]
            self._received.append(ReceivedRequest(*seen))
            try:
                if len(content) > MAX_BODY:
                    raise Refusal(413, "body_too_large", "The body is larger than 1 MiB.")
                return await handle(request, content)
            except Refusal as refusal:
                return _error(refusal)

        return Route(path, endpoint, methods=methods)

    async def _lookup(self, request: Request, content: bytes) -> Response:
        if self._queue:
            status, delay, retry_after = self._queue.popleft()
            end = time.monotonic() + delay
            while (left := end - time.monotonic()) > 0 and not self._server.should_exit:
                await asyncio.sleep(min(left, 0.02))
            if status:
                headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
                return _error(Refusal(status, "queued", "This failure was queued."), headers)
        ids = request.path_params["projectId"], request.path_params["judgeId"]
        return _json(200, self._service.lookup(*ids, request.headers, content))

    async def _download(self, request: Request, content: bytes) -> Response:
        archive = self._service.download(request.path_params["name"], request.query_params)
        return Response(archive, media_type="application/gzip")

    async def _wrong_method(self, request: Request, content: bytes) -> Response:
        return _error(Refusal(405, "method_not_allowed", "Use POST."), {"Allow": "POST"})

    async def _wrong_path(self, request: Request, content: bytes) -> Response:
        raise Refusal(404, "route_not_found", f"The mock serves only POST {_spec.PATH}.")


async def _read(request: Request) -> bytes:
    """The body, or a little more than `MAX_BODY` of it."""
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BODY:
            break
    return bytes(content)


def _json(status: int, document: object, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(document), status, headers, "application/json")


def _error(refusal: Refusal, headers: dict[str, str] | None = None) -> Response:
    phrase = responses.get(refusal.status, "Error")
    body = {"error": phrase, "code": refusal.code, "message": str(refusal)}
    return _json(refusal.status, body, headers)
