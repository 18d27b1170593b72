"""Reads a signed URL's expiry, in the styles of S3, Google Cloud, CloudFront, Azure and JWTs."""

import base64
import json
import math
from contextlib import suppress
from datetime import datetime

import httpx

_SIGNING_DATES = ("x-amz-date", "x-goog-date", "x-oss-date")
_SHORT_NAMES = ("exp", "se", "ttl")
_ABOUT_THE_SIGNER = ("session", "security", "credential")
# A larger number is a date in seconds since 1970, and a yet larger one a date in milliseconds.
_LONGEST_LIFETIME = 1e9
_LATEST_DATE = 1e12


def seconds_left(url: httpx.URL, now: float) -> float | None:
    """Return how much longer a URL lasts, or None if it does not show that.

    A stated expiry counts before that of a token, which may well outlast the URL.
    """
    query = {}
    for name, value in url.params.multi_items():
        if not any(word in name.lower() for word in _ABOUT_THE_SIGNER):
            query[name.lower()] = value
    signed_at = now
    for name in query.keys() & _SIGNING_DATES:
        with suppress(ValueError, OverflowError):
            signed_at = min(datetime.fromisoformat(query[name]).timestamp(), now)
    stated, in_tokens = [], []
    for name, value in query.items():
        # Most parameters say nothing of time, and fail to parse in one way or another.
        with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
            if "expir" in name or name in _SHORT_NAMES:
                stated.append(_stated_expiry(value, signed_at))
            else:
                in_tokens.append(_expiry_in_token(value))
    expiries = stated or in_tokens
    return max(expiries) - now if expiries else None


def roughly(seconds: float) -> str:
    """Round a time to 1, 2, 4, 8 hours and so on, so that it is the same from run to run."""
    hours = min(max(seconds, 3600), _LONGEST_LIFETIME) / 3600
    return f"on the order of {2 ** round(math.log2(hours))} h"


def _stated_expiry(value: str, signed_at: float) -> float:
    if not value.isdigit():
        return datetime.fromisoformat(value).timestamp()
    number = float(value)
    if number < _LONGEST_LIFETIME:
        return signed_at + number
    return number / 1000 if number > _LATEST_DATE else number


def _expiry_in_token(token: str) -> float:
    # Not `urlsafe_b64decode`, which warns of a "+" or a "/" in a text that is no token.
    claims = base64.b64decode(token.split(".")[1].replace("-", "+").replace("_", "/") + "==")
    return float(json.loads(claims)["exp"])
