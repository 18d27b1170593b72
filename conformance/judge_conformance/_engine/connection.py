"""One attempt at one request, bounded in time and size. No other module touches the network.

It asks as our client does: for gzip in a lookup, and for a bundle just as it is stored.
"""

import os
import re
import ssl
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress

import httpx

from judge_client import _clock
from judge_client._http import deadline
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

_MAX_START_DELAY = 1.0
_AGENT = {"User-Agent": "judge-conformance"}
_LOOKUP_HEADERS = {**_AGENT, "Accept": "application/json", "Accept-Encoding": "gzip"}
_DOWNLOAD_HEADERS = {**_AGENT, "Accept-Encoding": "identity"}
_REDIRECTS = (301, 302, 303, 307, 308)


class _HeldBack(httpx.SyncByteStream):
    """A body that waits for the others of its burst.

    Connections take different times to open, and a server's race may last only a millisecond.
    """

    def __init__(self, content: bytes, start: threading.Barrier) -> None:
        self._content = content
        self._start = start

    def __iter__(self) -> Iterator[bytes]:
        with suppress(threading.BrokenBarrierError):  # Another has failed to connect in time.
            self._start.wait()
        yield self._content


class Connection:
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

    def send_together(self, requests: Sequence[Request]) -> list[Response]:
        """Send lookups so that they reach the server at the same moment."""
        start = threading.Barrier(len(requests), timeout=min(self._timeout / 4, _MAX_START_DELAY))
        answers: list[Future[Response]] = [Future() for _ in requests]

        def send_one(request: Request, answer: Future[Response]) -> None:
            try:
                answer.set_result(self.send(request, start))
            except Exception as error:
                answer.set_exception(error)

        # A pool's threads would keep an interrupted process alive until their timeout.
        for pair in zip(requests, answers, strict=True):
            threading.Thread(target=send_one, args=pair, daemon=True).start()
        return [answer.result() for answer in answers]

    def send(self, request: Request | Download, start: threading.Barrier | None = None) -> Response:
        """Make one attempt. A lookup's body is held back until all have reached `start`."""
        token = deadline.DEADLINE.set(_clock.now() + self._timeout)
        try:
            if isinstance(request, Download):
                return self._download(httpx.URL(request.url))
            return self._look_up(request, start)
        except httpx.TimeoutException:
            text = f"no whole response within {self._timeout:g} s"
            return Response(0, error=text, timed_out=True)
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            reason = _reason(error)
            if not reason.startswith("TLS"):
                reason = type(error).__name__  # Its text may quote the server's bytes.
            return Response(0, error=f"no whole response ({reason})")
        finally:
            deadline.DEADLINE.reset(token)

    def _look_up(self, request: Request, start: threading.Barrier | None) -> Response:
        headers = httpx.Headers(_LOOKUP_HEADERS)
        headers.update(self._target.headers)
        headers.update(request.headers(self._credentials))
        url = self._target.base_url + request.path
        outgoing = httpx.Request("POST", url, headers=headers, content=request.content)
        if start:
            outgoing.stream = _HeldBack(outgoing.content, start)
        raw = self._exchange(outgoing, MAX_RESPONSE, self._tls)
        if not raw.status:
            return raw
        data, error = inflate(raw.data, raw.headers.get("content-encoding", ""), MAX_RESPONSE)
        if len(data) > MAX_RESPONSE:
            return _too_large(httpx.Headers(raw.headers), MAX_RESPONSE)
        if asks_for_certificate(raw.status, data):
            raise CannotRun("a gateway wants a client certificate that it trusts; see --cert")
        return Response(raw.status, raw.headers, data, encoding_error=error)

    def _download(self, url: httpx.URL) -> Response:
        for _ in range(MAX_REDIRECTS + 1):
            outgoing = httpx.Request("GET", url, headers=_DOWNLOAD_HEADERS)
            response = self._exchange(outgoing, MAX_BUNDLE, self._tls_for_downloads)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return response
            next_url = web_url(response.headers["location"], base=url)
            if next_url is None or (url.scheme, next_url.scheme) == ("https", "http"):
                return Response(
                    0, response.headers, error="a redirect to an unusable or unsafe URL"
                )
            url = next_url
        return Response(0, response.headers, error=f"more than {MAX_REDIRECTS} redirects")

    def _exchange(self, request: httpx.Request, limit: int, tls: ssl.SSLContext) -> Response:
        """Send on a new connection, so that a refused body cannot spoil the next request."""
        request.extensions = {
            "timeout": {"connect": min(self._timeout / 2, 5)},
            "trace": deadline.trace,
        }
        data = bytearray()
        proxy = self._target.proxy_for(request.url)
        with httpx.HTTPTransport(verify=tls, proxy=proxy) as transport:
            try:
                response = transport.handle_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                through = f" through the proxy {httpx.URL(proxy).netloc.decode()}" if proxy else ""
                text = f"no connection{through} ({_reason(error)})"
                return Response(0, error=text, unreachable=True)
            for chunk in response.iter_raw():
                data += chunk
                if len(data) > limit:
                    return _too_large(response.headers, limit)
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
