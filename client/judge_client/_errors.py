"""The errors that the client raises, and what kind of trouble each one means."""

import re
from collections.abc import Sequence
from typing import Any, TypeGuard

_CONTROL = r"[\x00-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


class JudgeError(Exception):
    """The base of everything that a client raises."""

    retryable: bool = False
    """Whether the same call may succeed later."""


class InvalidInputError(JudgeError, ValueError):
    """A setting or an argument is missing or wrong. No request was sent."""


class JudgeConnectionError(JudgeError):
    """The server could not be reached, or the connection broke."""

    retryable = True


class JudgeTimeoutError(JudgeError):
    """The last attempt did not finish within `timeout`, or the call within `total_timeout`."""

    retryable = True


class InvalidResponseError(JudgeError):
    """A 200 that is malformed, or not what was asked for. `path` names any field at fault."""

    body: Any = None
    """The parsed JSON, secrets and all. None if it was not JSON."""

    def __init__(self, problem: str, path: str | None = None) -> None:
        super().__init__(problem)
        self.path = path


class BundleError(JudgeError):
    """A bundle could not be had, is unsafe, or cannot go where it was asked to."""


class StatusError(JudgeError):
    """The server answered with a status other than 200.

    `code`, `message` and `hint` are the server's, if it sent them. `retry_after` is in seconds.
    """

    body: Any = None
    """The parsed JSON. None if it was not JSON."""
    _notes: Sequence[str] = ()

    def __init__(
        self,
        status_code: int,
        code: str | None = None,
        message: str | None = None,
        hint: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(status_code, code, message, hint, retry_after)
        self.status_code = status_code
        self.code = code
        self.message = message
        self.hint = hint
        self.retry_after = retry_after
        self.retryable = is_retryable(status_code)

    def __str__(self) -> str:
        text = f"HTTP {self.status_code}"
        if self.message:
            text += f": {self.message}"
        return text + "".join(f" ({remark})" for remark in self._remarks())

    def _remarks(self) -> list[str]:
        remarks = []
        if self.code and self.code != self.message:
            remarks.append(self.code)
        remarks += self._notes
        if self.hint:
            remarks.append(f"hint: {self.hint}")
        if self.retry_after:
            remarks.append(f"retry after {self.retry_after:.0f} s")
        if 300 <= self.status_code < 400:
            remarks.append("redirects are not followed; check the base URL")
        return remarks


class BadRequestError(StatusError):
    """400 or 422. Some servers also answer 422 to an unknown version."""


class AuthenticationError(StatusError):
    """401: the key, or perhaps the organization, is wrong."""


class PermissionDeniedError(StatusError):
    """403: the key may not act for this organization."""


class NotFoundError(StatusError):
    """404: there is no such project, judge or version."""


class RateLimitError(StatusError):
    """429, after any retries."""


class ServerError(StatusError):
    """5xx, after any retries."""


BY_STATUS: dict[int, type[StatusError]] = {
    400: BadRequestError,
    401: AuthenticationError,
    403: PermissionDeniedError,
    404: NotFoundError,
    422: BadRequestError,
    429: RateLimitError,
    **dict.fromkeys(range(500, 600), ServerError),
}


def is_retryable(status: int) -> bool:
    return status in (408, 429) or 500 <= status <= 599


def is_refusal(error: Exception) -> bool:
    """Whether the API itself has said no. Any other error is something in the way, or an outage."""
    if not isinstance(error, StatusError) or not _is_final_4xx(error):
        return False
    return why_not_a_refusal(error) is None


def is_key_refusal(error: Exception) -> bool:
    """Whether the API has refused the API key, which says nothing of the judge."""
    return isinstance(error, StatusError) and error.status_code in (401, 403) and is_refusal(error)


def is_judge_refusal(error: Exception) -> bool:
    """Whether the API has refused the judge or the version that was asked for."""
    return is_refusal(error) and not is_key_refusal(error)


def is_unanswered(result: object) -> TypeGuard[JudgeError]:
    """Whether a result is the error of a request to which no HTTP answer came."""
    return isinstance(result, JudgeConnectionError | JudgeTimeoutError)


def why_not_a_refusal(error: StatusError) -> str | None:
    """Return the likely cause of a 4xx that only looks like the API's refusal."""
    if not _is_final_4xx(error):
        return None
    if error.status_code == 407:
        return "a proxy wants a login"
    if not isinstance(error.body, dict):
        suspects = "the base URL"
        if error.status_code in (401, 403):
            suspects = "the API key, the organization id and the base URL"
        return f"the API answers in JSON, so this is from a gateway or a router; check {suspects}"
    # Elysia, the service's likely framework, also validates what it is about to send.
    if error.status_code == 422 and error.body.get("on") == "response":
        return "the server's own response broke its schema; the request is not at fault"
    return None


def _is_final_4xx(error: StatusError) -> bool:
    return 400 <= error.status_code < 500 and not is_retryable(error.status_code)


def printable(text: str) -> str:
    """Escape the characters that could drive a terminal or reorder its lines."""
    return re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], text)
