"""An unofficial client for the Get judge operation of the Judgment Labs API.

PYTEST_DONT_REWRITE
"""

import sys as _sys

if _sys.orig_argv[-3:] == ["-m", __name__, "verify"]:
    # `verify` looks for edits, and an edit may have broken the imports below. So it runs first.
    from ._cli import running as _running
    from ._cli import vendor as _vendor

    _sys.exit(_running.run(_vendor.verify))

from ._about import __version__ as __version__
from ._cache import AsyncJudgeCache, CacheEntry, JudgeCache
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
from ._files.bundle import Bundle
from ._version import Version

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
