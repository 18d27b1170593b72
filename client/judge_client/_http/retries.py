"""When to try again, and after how long. It does no I/O, so both clients share it.

A flow is a generator. It yields each `Attempt` that it wants made, and is sent the outcome.
"""

import math
import random
import time
from collections.abc import Generator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TypeAlias, TypeVar

from .. import _clock
from .._errors import JudgeError, is_retryable
from .._log import LOGGER
from .attempt import Attempt, Reply

T = TypeVar("T")
Flow: TypeAlias = Generator[Attempt, Reply | JudgeError, T]

MAX_RETRY_AFTER = 60


def backoff(retries_made: int, jitter: float) -> float:
    """Return half to all of 0.5 s, 1 s, 2 s, and so on up to 8 s. `jitter` is from 0 to 1."""
    return 0.5 * 2.0 ** min(retries_made, 4) * (1 + jitter) / 2


def retrying(attempt: Attempt, max_retries: int) -> Flow[Reply]:
    """Repeat an attempt while its fault may pass. Return the last reply, or raise if none came."""
    outcome = yield attempt
    for retries_made in range(max_retries):
        may_pass = is_retryable(outcome.status) if isinstance(outcome, Reply) else outcome.retryable
        if not may_pass:
            break
        asked = retry_after(outcome.headers) if isinstance(outcome, Reply) else None
        attempt.wait = backoff(retries_made, random.random()) if asked is None else asked
        if attempt.wait > min(MAX_RETRY_AFTER, attempt.call_deadline - _clock.now()):
            break
        reason = (
            f"HTTP {outcome.status} from {attempt.host}" if isinstance(outcome, Reply) else outcome
        )
        LOGGER.warning(
            "%s; retry %d of %d in %.1f s", reason, retries_made + 1, max_retries, attempt.wait
        )
        outcome = yield attempt
    if isinstance(outcome, JudgeError):
        raise outcome
    return outcome


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait, given as a number or as a date."""
    value = headers.get("retry-after")
    if value is None:
        return None
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else float(value)
    except (ValueError, OverflowError):
        return None
    return None if math.isnan(seconds) else max(seconds, 0)
