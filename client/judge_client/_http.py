"""One attempt at one request, bounded in time and size. No other module touches the network."""

import logging
import time
import zlib
from typing import Any, TypeVar

import httpx
from attrs import define, field

from . import _deadline
from ._errors import InvalidInputError, JudgeConnectionError, JudgeError, JudgeTimeoutError

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

_ERROR_BODY_LIMIT = 2**20
_ZIPPED = ("gzip", "x-gzip", "deflate")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


@define(eq=False)
class Attempt:
    request: httpx.Request
    limit: int
    """The most bytes that the body may have."""
    unzip: bool = True
    """Whether to undo a Content-Encoding."""
    wait: float = 0
    """Seconds to sleep first."""


@define(eq=False)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytearray = field(repr=False)
    flaw: str = ""
    """Why the body was not read to its end."""


class SignedURL(httpx.URL):
    """Marks a URL that must stay out of httpx's log, which names every request."""


def _hide_signed_urls(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            f"{arg.scheme}://{arg.host}/***" if isinstance(arg, SignedURL) else arg
            for arg in record.args
        )
    return True


logging.getLogger("httpx").addFilter(_hide_signed_urls)


class _NoCookies(httpx.Cookies):
    """We send no cookies, and looking for them in a response costs a tenth of a lookup."""

    def extract_cookies(self, response: httpx.Response) -> None:
        pass


class Client(httpx.Client):
    cookies: Any = _NoCookies()


class AsyncClient(httpx.AsyncClient):
    cookies: Any = _NoCookies()


def open_client(kind: type[Http], **options: Any) -> Http:
    # With no cap on the pool, no attempt spends its time in a queue. Idle connections expire.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    try:
        return kind(limits=limits, **options)
    except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
        # The error's own text may hold a proxy's password.
        raise InvalidInputError(
            "the environment's HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY or SSL_CERT_FILE is "
            f"unusable ({type(error).__name__}); a SOCKS proxy needs httpx[socks]"
        ) from None


def send(http: httpx.Client, attempt: Attempt, timeout: float) -> Reply | JudgeError:
    if attempt.wait:
        time.sleep(attempt.wait)
    attempt.request.extensions = {"timeout": _each(timeout), "trace": _deadline.trace}
    token = _deadline.DEADLINE.set(time.monotonic() + timeout)
    try:
        response = http.send(attempt.request, stream=True)
        try:
            body = _Body(response, attempt)
            if not response.is_stream_consumed:
                for chunk in response.iter_raw():
                    _deadline.time_left()  # For transports that have no socket to cap.
                    if not body.add(chunk):
                        break
        finally:
            response.close()
        return body.reply
    except Exception as error:
        return _failure(error, attempt, timeout)
    finally:
        _deadline.DEADLINE.reset(token)


async def asend(http: httpx.AsyncClient, attempt: Attempt, timeout: float) -> Reply | JudgeError:
    import asyncio  # Slow to import, and sync users never need it.

    if attempt.wait:
        await asyncio.sleep(attempt.wait)
    attempt.request.extensions = {"timeout": _each(None)}
    try:
        async with asyncio.timeout(timeout):
            response = await http.send(attempt.request, stream=True)
            try:
                body = _Body(response, attempt)
                if not response.is_stream_consumed:
                    async for chunk in response.aiter_raw():
                        if not body.add(chunk):
                            break
            finally:
                await response.aclose()
        return body.reply
    except Exception as error:
        return _failure(error, attempt, timeout)


def _each(timeout: float | None) -> dict[str, float | None]:
    return {"connect": timeout, "read": timeout, "write": timeout, "pool": timeout}


def _failure(error: Exception, attempt: Attempt, timeout: float) -> JudgeError:
    """Our error for one from below. It is not chained, as the original may quote the request."""
    host = attempt.request.url.netloc.decode()
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return JudgeTimeoutError(f"no complete answer from {host} within {timeout:g} s")
    if isinstance(error, httpx.HTTPError | httpx.InvalidURL | OSError | UnicodeError):
        # After `bytearray(` h11 quotes the server's bytes, which may echo ours.
        reason = str(error).partition("bytearray(")[0].strip(": ") or type(error).__name__
        return JudgeConnectionError(f"the connection to {host} failed: {reason}")
    if isinstance(error, RuntimeError):
        return JudgeError(str(error))  # Such as a client that has been closed.
    raise error


class _Body:
    """Collects a body up to a limit. httpx would inflate each chunk whole, however large."""

    def __init__(self, response: httpx.Response, attempt: Attempt) -> None:
        self.reply = Reply(response.status_code, response.headers, bytearray())
        self._limit = attempt.limit if response.status_code == 200 else _ERROR_BODY_LIMIT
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
            self.reply.flaw = "the response's compression is damaged"
        if max(len(body), self._received, self._declared) > self._limit:
            self.reply.flaw = f"the response is larger than {self._limit >> 20} MiB"
        return not self.reply.flaw
