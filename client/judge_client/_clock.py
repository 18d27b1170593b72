"""The clock behind every deadline and every age."""

import sys
import time

# Linux's monotonic clock stops while the machine is suspended, and its boot time does not.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", getattr(time, "CLOCK_MONOTONIC", 0))


def now() -> float:
    """Return seconds from a clock that never goes back, and that a host's tests do not stop.

    freezegun replaces `time.monotonic`, and gives each caller the real or the frozen time by how
    deep its stack is. Two readings of that can lie decades apart.
    """
    if sys.platform == "win32":
        return time.monotonic()
    return time.clock_gettime(_CLOCK)
