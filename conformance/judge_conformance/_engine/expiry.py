"""Reads a signed URL's expiry, in the styles of S3, Google Cloud, CloudFront, Azure and JWTs."""

import base64
import json
from contextlib import suppress
from datetime import datetime

import httpx

_SIGNING_DATES = ("x-amz-date", "x-goog-date", "x-oss-date")
_SHORT_NAMES = ("exp", "se", "ttl")
# A larger number is a date in seconds since 1970, and a yet larger one a date in milliseconds.
_LONGEST_LIFETIME = 1e9
_LATEST_DATE = 1e12


def seconds_left(url: httpx.URL, now: float) -> float | None:
    """Return the longest time that any parameter gives the URL, or None if none shows one."""
    query = {name.lower(): value for name, value in url.params.multi_items()}
    signed_at = now
    for name in query.keys() & _SIGNING_DATES:
        with suppress(ValueError, OverflowError):
            signed_at = min(datetime.fromisoformat(query[name]).timestamp(), now)
    expiries = []
    for name, value in query.items():
        # Most parameters say nothing of time, and fail to parse in one way or another.
        with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
            if "expir" in name or name in _SHORT_NAMES:
                expiries.append(_stated_expiry(value, signed_at))
            else:
                expiries.append(_expiry_in_token(value))
    return max(expiries) - now if expiries else None


def _stated_expiry(value: str, signed_at: float) -> float:
    if not value.isdigit():
        return datetime.fromisoformat(value).timestamp()
    number = float(value)
    if number < _LONGEST_LIFETIME:
        return signed_at + number
    return number / 1000 if number > _LATEST_DATE else number


def _expiry_in_token(token: str) -> float:
    claims = base64.urlsafe_b64decode(token.split(".")[1] + "==")
    return float(json.loads(claims)["exp"])
