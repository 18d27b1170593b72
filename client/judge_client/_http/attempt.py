"""One attempt at one request, bounded in time and size."""

import logging
import ssl
import time
import zlib
from contextlib import aclosing, closing

import httpx
from attrs import define

from .._errors import JudgeConnectionError, JudgeError, JudgeTimeoutError
from . import deadline
from .connections import AsyncConnections, Connections

LOGGER = logging.getLogger("judge_client")

_ERROR_BODY_LIMIT = 2**20
_ZIPPED = ("gzip", "x-gzip", "deflate")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_PHASES = ("connect", "read", "write", "pool")
_WILL_NOT_PASS = (ssl.SSLCertVerificationError, httpx.UnsupportedProtocol, httpx.LocalProtocolError)


@define(eq=False, repr=False)
class Attempt:
    request: httpx.Request
    limit: int
    """The most bytes that the body may have."""
    timeout: float
    call_deadline: float
    """When the whole call must end, by `time.monotonic`."""
    unzip: bool = True
    """Whether to undo a Content-Encoding."""
    wait: float = 0
    """Seconds to sleep first."""

    @property
    def host(self) -> str:
        return self.request.url.netloc.decode()

    def seconds_left(self) -> float:
        return min(self.timeout, self.call_deadline - time.monotonic())


@define(eq=False, repr=False)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytearray
    cut_short: str = ""
    """Why the body was not read to its end."""


def send(connections: Connections, attempt: Attempt) -> Reply | JudgeError:
    if attempt.wait:
        time.sleep(attempt.wait)
    token = deadline.DEADLINE.set(time.monotonic() + attempt.seconds_left())
    try:
        timeouts = dict.fromkeys(_PHASES, deadline.time_left())
        attempt.request.extensions = {"timeout": timeouts, "trace": deadline.trace}
        transport = connections.transport(attempt.request.url)
        with closing(transport.handle_request(attempt.request)) as response:
            body = _Body(response, attempt)
            for chunk in () if response.is_stream_consumed else response.iter_raw():
                deadline.time_left()  # For transports that have no socket to cap.
                if not body.add(chunk):
                    break
        return body.reply
    except Exception as error:
        return _failure(error, attempt)
    finally:
        deadline.DEADLINE.reset(token)


async def asend(connections: AsyncConnections, attempt: Attempt) -> Reply | JudgeError:
    import asyncio  # Slow to import, and sync users never need it.

    if attempt.wait:
        await asyncio.sleep(attempt.wait)
    attempt.request.extensions = {"timeout": dict.fromkeys(_PHASES)}
    call_left = attempt.call_deadline - time.monotonic()
    try:
        async with (
            asyncio.timeout(None if call_left == float("inf") else call_left) as timeout,
            connections.transport(attempt.request.url) as transport,
        ):
            if not timeout.expired():  # The wait for a connection is no part of the attempt.
                timeout.reschedule(asyncio.get_running_loop().time() + attempt.seconds_left())
            async with aclosing(await transport.handle_async_request(attempt.request)) as response:
                body = _Body(response, attempt)
                if not response.is_stream_consumed:
                    async for chunk in response.aiter_raw():
                        if not body.add(chunk):
                            break
        return body.reply
    except Exception as error:
        return _failure(error, attempt)


def _failure(error: Exception, attempt: Attempt) -> JudgeError:
    """Our error for one from below. It is not chained, as the original may quote the request."""
    if isinstance(error, JudgeError):
        return error
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        limit = f"{attempt.timeout:g} s" if attempt.seconds_left() > 0.01 else "total_timeout"
        return JudgeTimeoutError(f"no complete answer from {attempt.host} within {limit}")
    if isinstance(error, httpx.HTTPError | httpx.InvalidURL | OSError | UnicodeError):
        # After `bytearray(` h11 quotes the server's bytes, which may echo ours.
        reason = str(error).partition("bytearray(")[0].strip(": ") or type(error).__name__
        failure = JudgeConnectionError(f"the connection to {attempt.host} failed: {reason}")
        failure.retryable = not _caused_by(error, _WILL_NOT_PASS)
        return failure
    if isinstance(error, RuntimeError):
        return JudgeError(f"{error}; a transport= that you pass serves only one event loop")
    raise error


def _caused_by(error: BaseException | None, kinds: tuple[type[Exception], ...]) -> bool:
    if error is None:
        return False
    return isinstance(error, kinds) or _caused_by(error.__cause__ or error.__context__, kinds)


class _Body:
    """Collects a body up to a limit. httpx would inflate each chunk whole, however large."""

    def __init__(self, response: httpx.Response, attempt: Attempt) -> None:
        status = response.status_code
        LOGGER.debug("HTTP Request: %s %s: %d", attempt.request.method, attempt.host, status)
        self.reply = Reply(status, response.headers, bytearray())
        self._limit = attempt.limit if status == 200 else _ERROR_BODY_LIMIT
        self._received = 0
        declared = response.headers.get("content-length", "")
        self._declared = int(declared) if declared.isdecimal() else 0
        self._inflater = None
        if response.is_stream_consumed:  # By an injected transport, which has decoded it too.
            self.add(response.content)
        elif attempt.unzip and response.headers.get("content-encoding", "").lower() in _ZIPPED:
            self._inflater = zlib.decompressobj(wbits=_GZIP_OR_ZLIB)

    def add(self, chunk: bytes) -> bool:
        """False once there is no point in reading more."""
        self._received += len(chunk)
        body = self.reply.body
        try:
            room = self._limit + 1 - len(body)
            body += self._inflater.decompress(chunk, room) if self._inflater else chunk
        except zlib.error:
            self.reply.cut_short = "the response's compression is damaged"
        if max(len(body), self._received, self._declared) > self._limit:
            self.reply.cut_short = f"the response is larger than {self._limit >> 20} MiB"
        return not self.reply.cut_short
