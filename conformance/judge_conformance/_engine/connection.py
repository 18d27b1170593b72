"""One attempt at one request, bounded in time and size. No other module touches the network.

It asks as our client does: for gzip in a lookup, and for a bundle just as it is stored.
"""

import asyncio
import os
import re
import ssl
import threading

import httpx

from judge_client._http.tls import add_client_certificate, asks_for_certificate, tls_context
from judge_client._inputs import web_url

from .._errors import CannotRun
from .compression import inflate
from .exchange import Response
from .request import Download, Request, credentials
from .settings import Target

MAX_RESPONSE = 16 * 2**20
MAX_BUNDLE = 64 * 2**20
MAX_REDIRECTS = 5

_AGENT = {"User-Agent": "judge-conformance"}
_LOOKUP_HEADERS = {**_AGENT, "Accept": "application/json", "Accept-Encoding": "gzip"}
_DOWNLOAD_HEADERS = {**_AGENT, "Accept-Encoding": "identity"}
_REDIRECTS = (301, 302, 303, 307, 308)


class Connection:
    """Sends through an event loop, since only asyncio can give a whole exchange a deadline.

    The loop has a thread of its own. So the caller may be inside another loop, and a signal
    never lands inside this one.
    """

    def __init__(self, target: Target, timeout: float) -> None:
        self._target = target
        self._timeout = timeout
        self._credentials = credentials(target.api_key, target.organization_id)
        self._tls = self._tls_for_downloads = tls_context(verify=True)
        if target.cert:
            self._tls = tls_context(verify=True)
            add_client_certificate(self._tls, target.cert)
        if target.proxies:
            target.proxies.check(self._tls)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def send(self, request: Request | Download) -> Response:
        return asyncio.run_coroutine_threadsafe(self._send(request), self._loop).result()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):  # Cancels what is left, on exit.
            self._loop.run_forever()

    async def _send(self, request: Request | Download) -> Response:
        try:
            async with asyncio.timeout(self._timeout):
                if isinstance(request, Download):
                    return await self._download(httpx.URL(request.url))
                return await self._look_up(request)
        except TimeoutError:
            text = f"no whole response within {self._timeout:g} s"
            return Response(0, error=text, timed_out=True)
        except ssl.SSLError as error:  # httpx lets it through, once the handshake is over.
            return Response(0, error=f"no whole response ({_reason(error)})")
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            return Response(0, error=f"no whole response ({type(error).__name__})")

    async def _look_up(self, request: Request) -> Response:
        headers = httpx.Headers(_LOOKUP_HEADERS)
        headers.update(self._target.headers)
        headers.update(request.headers(self._credentials))
        url = self._target.base_url + request.path
        outgoing = httpx.Request("POST", url, headers=headers, content=request.content)
        raw = await self._exchange(outgoing, MAX_RESPONSE, self._tls)
        if not raw.status:
            return raw
        data, error = inflate(raw.data, raw.headers.get("content-encoding", ""), MAX_RESPONSE)
        if len(data) > MAX_RESPONSE:
            return _too_large(httpx.Headers(raw.headers), MAX_RESPONSE)
        if asks_for_certificate(raw.status, data):
            raise CannotRun("a gateway wants a client certificate that it trusts; see --cert")
        return Response(raw.status, raw.headers, data, encoding_error=error)

    async def _download(self, url: httpx.URL) -> Response:
        for _ in range(MAX_REDIRECTS + 1):
            outgoing = httpx.Request("GET", url, headers=_DOWNLOAD_HEADERS)
            response = await self._exchange(outgoing, MAX_BUNDLE, self._tls_for_downloads)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return response
            next_url = web_url(response.headers["location"], base=url)
            if next_url is None or (url.scheme, next_url.scheme) == ("https", "http"):
                return Response(
                    0, response.headers, error="a redirect to an unusable or unsafe URL"
                )
            url = next_url
        return Response(0, response.headers, error=f"more than {MAX_REDIRECTS} redirects")

    async def _exchange(self, request: httpx.Request, limit: int, tls: ssl.SSLContext) -> Response:
        """Send on a new connection, so that a refused body cannot spoil the next request."""
        request.extensions = {"timeout": {"connect": min(self._timeout / 2, 5)}}
        data = bytearray()
        proxy = self._target.proxy_for(request.url)
        async with httpx.AsyncHTTPTransport(verify=tls, proxy=proxy) as transport:
            try:
                response = await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                through = f" through the proxy {httpx.URL(proxy).netloc.decode()}" if proxy else ""
                text = f"no connection{through} ({_reason(error)})"
                return Response(0, error=text, unreachable=True)
            try:
                async for chunk in response.aiter_raw():
                    data += chunk
                    if len(data) > limit:
                        return _too_large(response.headers, limit)
            finally:
                await response.aclose()
        return Response(response.status_code, response.headers, bytes(data))


def _too_large(headers: httpx.Headers, limit: int) -> Response:
    return Response(0, headers, error=f"a body of over {limit >> 20} MiB")


def _reason(error: BaseException) -> str:
    """Return the reason at the bottom of a chain of connection errors."""
    if isinstance(error, ssl.SSLError) and getattr(error, "reason", None):
        # These alerts are a server's ways of saying that it wants another certificate of ours.
        wants_cert = re.search("ALERT.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE)", error.reason)
        advice = "; a gateway may want a client certificate, see --cert" if wants_cert else ""
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = f": {error.verify_message}"
        return f"TLS error {error.reason}{advice}"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    if isinstance(error, httpx.ConnectTimeout):
        return "timed out"
    inner = error.__cause__ or error.__context__
    return (inner and _reason(inner)) or str(error)
