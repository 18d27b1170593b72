"""A deadline for a whole sync exchange.

httpx times each read alone, so a server that drips its headers or its body never times out.
httpcore's `trace` extension hands us each new connection, and we cap every blocking call on it at
the time that the attempt in progress has left. That needs no thread and keeps proxies working.
"""

import ssl
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import httpx

from .. import _clock

DEADLINE: ContextVar[float | None] = ContextVar("deadline", default=None)

_NEW_STREAM = ("connect_tcp.complete", "connect_unix_socket.complete", "start_tls.complete")
_ARGUMENTS_BEFORE_TIMEOUT = {"read": 1, "write": 1, "start_tls": 2}


def time_left(otherwise: float | None = None) -> float | None:
    """Return the seconds until the deadline, or `otherwise` if there is none. Raises past it."""
    deadline = DEADLINE.get()
    if deadline is None:
        return otherwise
    left = deadline - _clock.now()
    if left <= 0:
        raise httpx.ReadTimeout("the deadline has passed")
    return left


def trace(event: str, info: dict[str, Any]) -> None:
    if not event.endswith(_NEW_STREAM):
        return
    stream = info["return_value"]
    for name, leading in _ARGUMENTS_BEFORE_TIMEOUT.items():
        setattr(stream, name, _capped(getattr(stream, name), leading))
    socket = stream.get_extra_info("socket")
    if isinstance(socket, ssl.SSLSocket):
        _cap_recv(socket)


def _capped(call: Callable[..., Any], leading: int) -> Callable[..., Any]:
    """The timeout comes by name, or from a proxy's tunnel after `leading` other arguments."""

    def capped(*args: Any, timeout: float | None = None, **kwargs: Any) -> Any:
        asked = args[leading] if len(args) > leading else timeout
        return call(*args[:leading], timeout=time_left(asked), **kwargs)

    return capped


def _cap_recv(socket: ssl.SSLSocket) -> None:
    """Inside the TLS of an https:// proxy, one read of httpcore's is a whole loop of `recv`."""

    def recv(*args: Any) -> bytes:
        socket.settimeout(time_left(socket.gettimeout()))
        return ssl.SSLSocket.recv(socket, *args)

    vars(socket)["recv"] = recv
