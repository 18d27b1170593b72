"""An unofficial client for the Get judge operation of the Judgment Labs API.

PYTEST_DONT_REWRITE
"""

import sys as _sys
import typing as _typing

if _sys.orig_argv[-3:] == ["-m", __name__, "verify"]:
    # `verify` looks for edits, and an edit may have broken the imports below. So it runs first.
    from ._cli import running as _running
    from ._cli import vendor as _vendor

    _sys.exit(_running.run(_vendor.verify))

from ._about import __version__ as __version__
from ._cache.records import CacheEntry, CacheStatus
from ._client import JudgeClient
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
from ._files.bundle import Bundle
from ._http.preload import import_between_forks as _import_between_forks
from ._version import Version

if _typing.TYPE_CHECKING:
    from ._async_client import AsyncJudgeClient
    from ._cache.tasks import AsyncJudgeCache
    from ._cache.threads import JudgeCache
else:
    # asyncio and the cache are slow to import, so only their users pay for that.
    _LAZY_MODULES = {
        "AsyncJudgeClient": "._async_client",
        "AsyncJudgeCache": "._cache.tasks",
        "JudgeCache": "._cache.threads",
    }

    def __getattr__(name):
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_between_forks(_LAZY_MODULES[name], __name__), name)

    def __dir__():
        return [*globals(), *_LAZY_MODULES]


__all__ = [
    "AsyncJudgeCache",
    "AsyncJudgeClient",
    "AuthenticationError",
    "BadRequestError",
    "Bundle",
    "BundleError",
    "CacheEntry",
    "CacheStatus",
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
