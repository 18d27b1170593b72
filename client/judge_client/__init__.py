"""An unofficial client for the Get judge operation of the Judgment Labs API."""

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

__all__ = [
    "AsyncJudgeClient",
    "AuthenticationError",
    "BadRequestError",
    "Bundle",
    "BundleError",
    "InvalidInputError",
    "InvalidResponseError",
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
