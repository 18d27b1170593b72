"""One attempt at one request, bounded in time and size."""

import re
import ssl
import zlib
from contextlib import closing

import httpx
from attrs import define

from .. import _clock
from .._errors import JudgeConnectionError, JudgeError, JudgeTimeoutError
from .._log import LOGGER
from . import deadline
from .connections import Connections
from .inflating import Inflater

_ERROR_BODY_LIMIT = 2**20
_ZIPPED = ("gzip", "x-gzip", "deflate")
TIMEOUT_PHASES = ("connect", "read", "write", "pool")
_WILL_NOT_PASS = (ssl.SSLCertVerificationError, httpx.UnsupportedProtocol, httpx.LocalProtocolError)


@define(eq=False, repr=False)
class Attempt:
    request: httpx.Request
    limit: int
    """The most bytes that the body may have."""
    timeout: float
    call_deadline: float
    """When the whole call must end, by `_clock.now`."""
    is_download: bool = False
    """A download's URL is a secret, and its body is kept as it came, whatever its encoding."""
    wait: float = 0
    """Seconds for which the client sleeps first."""

    @property
    def host(self) -> str:
        return self.request.url.netloc.decode()

    def seconds_left(self) -> float:
        return min(self.timeout, self.call_deadline - _clock.now())


@define(eq=False, repr=False)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytearray
    cut_short: str = ""
    """Why the body was not read to its end."""
    proxy: str = ""
    """The name of a proxy that may have answered in the server's place."""


class _SignedURL(httpx.URL):
    """A URL that prints without its query and its login. Tracers read it by `str` or `repr`."""

    def __str__(self) -> str:
        return f"{self.scheme}://{self.netloc.decode()}{self.path}"

    def __repr__(self) -> str:
        return f"URL({str(self)!r})"


def hide_signature(request: httpx.Request, transport: object) -> None:
    """Keep a download's signature out of the request's text, if the transport does not need it.

    httpx's own transports send the URL's `raw_path`. Any other may send its `str`.
    """
    if isinstance(transport, httpx.HTTPTransport | httpx.AsyncHTTPTransport):
        request.url = _SignedURL(request.url)


def send(connections: Connections, attempt: Attempt) -> Reply | JudgeError:
    request = attempt.request
    proxy = connections.proxy_for(request.url)
    token = deadline.DEADLINE.set(_clock.now() + attempt.seconds_left())
    try:
        timeouts = dict.fromkeys(TIMEOUT_PHASES, deadline.time_left())
        request.extensions = {"timeout": timeouts, "trace": deadline.trace}
        pool = connections.pool_for(proxy, attempt.is_download)
        if attempt.is_download:
            hide_signature(request, pool.transport)
            response = pool.transport.handle_request(request)
        else:
            response = pool.send(request, stream=True)
        with closing(response):
            body = BodyReader(response, attempt, proxy)
            if not response.is_stream_consumed:
                for chunk in response.iter_raw():
                    deadline.time_left()  # For transports that have no socket to cap.
                    if not body.add(chunk):
                        break
        return body.reply
    except Exception as error:
        return failure_from(error, attempt, proxy)
    finally:
        deadline.DEADLINE.reset(token)


def failure_from(error: Exception, attempt: Attempt, proxy: str | None) -> JudgeError:
    """Turn an error from below into ours. It is not chained, as it may quote the request."""
    if isinstance(error, JudgeError):
        return error
    peer = attempt.host
    if proxy:
        peer = f"the proxy {_name_of(proxy)} (for {attempt.host})"
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        call_has_time = attempt.seconds_left() > 0.01
        limit = f"{attempt.timeout:g} s" if call_has_time else "total_timeout"
        return JudgeTimeoutError(f"no complete answer from {peer} within {limit}")
    if isinstance(error, httpx.HTTPError | httpx.InvalidURL | OSError | UnicodeError):
        # After `bytearray(` h11 quotes the server's bytes, which may echo ours.
        reason = str(error).partition("bytearray(")[0].strip(": ") or type(error).__name__
        if _caused_by(error, (ssl.SSLError,)):
            reason = f"TLS error {reason}"
        if re.search("ALERT.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE)", reason):
            reason += "; a gateway may want a client certificate (--cert, for a command)"
        failure = JudgeConnectionError(f"the connection to {peer} failed: {reason}")
        failure.retryable = not _caused_by(error, _WILL_NOT_PASS)
        return failure
    if isinstance(error, RuntimeError):
        return JudgeError(f"the transport failed: {error}")
    raise error


def _name_of(proxy: str) -> str:
    """Return a proxy's host and port, without its login."""
    return httpx.URL(proxy).netloc.decode()


def _caused_by(error: BaseException | None, kinds: tuple[type[Exception], ...]) -> bool:
    if error is None:
        return False
    return isinstance(error, kinds) or _caused_by(error.__cause__ or error.__context__, kinds)


class BodyReader:
    """Collects a body up to a limit. httpx would inflate each chunk whole, however large."""

    def __init__(self, response: httpx.Response, attempt: Attempt, proxy: str | None) -> None:
        status = response.status_code
        LOGGER.debug("HTTP Request: %s %s: %d", attempt.request.method, attempt.host, status)
        self.reply = Reply(status, response.headers, bytearray())
        if proxy and attempt.request.url.scheme == "http":  # It cannot answer inside a TLS tunnel.
            self.reply.proxy = _name_of(proxy)
        self._limit = attempt.limit if status == 200 else _ERROR_BODY_LIMIT
        self._received = 0
        declared = response.headers.get("content-length", "")
        self._declared = int(declared) if declared.isdecimal() else 0
        self._inflater = None
        is_zipped = response.headers.get("content-encoding", "").lower() in _ZIPPED
        if response.is_stream_consumed:  # By an injected transport, which has decoded it too.
            self.add(response.content)
        elif is_zipped and not attempt.is_download:
            self._inflater = Inflater(self._limit)

    def add(self, chunk: bytes) -> bool:
        """Take one more chunk. Returns False once there is no point in reading on."""
        self._received += len(chunk)
        body = self.reply.body
        if self._inflater is None:
            body += chunk
        else:
            try:
                body += self._inflater.inflate(chunk)
            except zlib.error:
                self.reply.cut_short = "the response's compression is damaged"
        if max(len(body), self._received, self._declared) > self._limit:
            self.reply.cut_short = f"the response is larger than {self._limit >> 20} MiB"
        return not self.reply.cut_short
