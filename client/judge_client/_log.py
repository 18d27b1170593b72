"""The package's logger, and its warnings about broken fields."""

import logging
import re

from . import _api
from ._errors import printable
from .models import LookupResponse

LOGGER = logging.getLogger("judge_client")

MAX_PATHS_IN_A_LIST = 10


class BrokenFieldLog:
    """Warns of each broken field once. A warning has the path and the JSON types, and no value."""

    def __init__(self) -> None:
        # Grouped by the path without its indexes, so that one long list cannot flood the log.
        self._logged: dict[str, dict[str, object]] = {}

    def warn(self, response: LookupResponse) -> None:
        for error in _api.broken_fields(response):
            paths = self._logged.setdefault(re.sub(r"\[\d+\]", "[]", error.path), {})
            if len(paths) >= MAX_PATHS_IN_A_LIST:
                continue
            # `setdefault` is atomic, so of two threads that meet a path together only one warns.
            turn = object()
            if paths.setdefault(error.path, turn) is turn:
                LOGGER.warning("%s; reading that field raises DecodeError", printable(str(error)))
