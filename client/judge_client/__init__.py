"""An unofficial client for the Get judge operation of the Judgment Labs API.

PYTEST_DONT_REWRITE
"""

import sys as _sys
import typing as _typing

if _sys.orig_argv[-3:] == ["-m", __name__, "verify"]:
    # Ahead of the imports below, which the very edit that it is to find may have broken.
    from ._cli import running as _running
    from ._cli import vendor as _vendor

    _sys.exit(_running.run(_vendor.verify))

from ._about import __version__ as __version__
from ._bundle import Bundle
from ._client import AsyncJudgeClient, JudgeClient
from ._errors import (
    AuthenticationError,
    BadRequestError,
    BundleError,
    InvalidInputError,
    InvalidResponseError,
    JudgeConnectionError,
    JudgeError,
    JudgeTimeoutError,
    NotFoundError,
    PermissionDeniedError,
    RateLimitError,
    ServerError,
    StatusError,
)
from ._version import Version

if _typing.TYPE_CHECKING:
    from ._cache import AsyncJudgeCache, CacheEntry, JudgeCache
else:

    def __getattr__(name: str) -> object:
        """The caches load on first use, which keeps the import of a plain client short."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _cache

        return getattr(_cache, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "AsyncJudgeCache",
    "AsyncJudgeClient",
    "AuthenticationError",
    "BadRequestError",
    "Bundle",
    "BundleError",
    "CacheEntry",
    "InvalidInputError",
    "InvalidResponseError",
    "JudgeCache",
    "JudgeClient",
    "JudgeConnectionError",
    "JudgeError",
    "JudgeTimeoutError",
    "NotFoundError",
    "PermissionDeniedError",
    "RateLimitError",
    "ServerError",
    "StatusError",
    "Version",
]
