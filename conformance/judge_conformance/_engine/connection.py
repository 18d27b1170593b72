"""One attempt at one request, bounded in time and size. No other module touches the network."""

import asyncio
import os
import threading

import httpx

from .._errors import CannotRun
from .exchange import Response
from .request import Download, Request, credentials
from .settings import Target

MAX_RESPONSE = 16 * 2**20
MAX_BUNDLE = 64 * 2**20

_HEADERS = {"User-Agent": "judge-conformance", "Accept-Encoding": "identity"}


class Connection:
    """Only asyncio gives a whole exchange a deadline. Its loop has a thread of its own, so that
    the caller may be in another loop, and a signal never lands inside this one."""

    def __init__(self, target: Target, timeout: float) -> None:
        self._base_url, self._timeout = target.base_url, timeout
        self._credentials = credentials(target.api_key, target.organization_id)
        try:
            # A connection for each request, so a refused body cannot spoil the next request.
            self._http = httpx.AsyncClient(
                limits=httpx.Limits(max_keepalive_connections=0),
                mounts=dict.fromkeys(["all://127.0.0.1", "all://localhost", "all://[::1]"]),
                timeout=httpx.Timeout(None, connect=min(timeout / 2, 5)),
            )
        except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
            kind = type(error).__name__  # Its text may hold a proxy's password.
            raise CannotRun(f"a proxy or certificate variable is unusable ({kind})") from None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def send(self, request: Request | Download) -> Response:
        return asyncio.run_coroutine_threadsafe(self._send(request), self._loop).result()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):  # Cancels what is left, on exit.
            self._loop.run_forever()

    def _build(self, request: Request | Download) -> httpx.Request:
        """Not through the client, whose cookies could stand in for credentials."""
        options = {"timeout": self._http.timeout.as_dict()}
        if isinstance(request, Download):
            return httpx.Request("GET", request.url, headers=_HEADERS, extensions=options)
        headers = {**_HEADERS, "Accept": "application/json", **request.headers(self._credentials)}
        url = self._base_url + request.path
        return httpx.Request(
            "POST", url, headers=headers, content=request.content, extensions=options
        )

    async def _send(self, request: Request | Download) -> Response:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._receive(self._build(request), isinstance(request, Download))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            return Response(0, error=f"no connection ({_reason(error)})", unreachable=True)
        except TimeoutError:
            text = f"no whole response within {self._timeout:g} s"
            return Response(0, error=text, timed_out=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Response(0, error=f"no whole response ({type(error).__name__})")

    async def _receive(self, request: httpx.Request, is_bundle: bool) -> Response:
        data, limit = bytearray(), MAX_BUNDLE if is_bundle else MAX_RESPONSE
        response = await self._http.send(request, stream=True, follow_redirects=is_bundle)
        try:
            async for chunk in response.aiter_raw() if is_bundle else response.aiter_bytes():
                data += chunk
                if len(data) > limit:
                    return Response(0, response.headers, error=f"a body of over {limit >> 20} MiB")
        finally:
            await response.aclose()
        return Response(response.status_code, response.headers, bytes(data))


def _reason(error: BaseException) -> str:
    """The reason at the bottom of a chain of connection errors."""
    inner = error.__cause__ or error.__context__
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    if isinstance(error, httpx.ConnectTimeout):
        return "timed out"
    return (inner and _reason(inner)) or str(error)
