"""The host's own functions: that they can be called, and what `validate` says of an entry."""

import inspect
import threading
from collections.abc import Callable

from .. import _content
from .._errors import InvalidResponseError
from .._http.replies import safe_text
from .records import CacheEntry
from .slots import Slot

Validate = Callable[[CacheEntry], object]

_this_thread = threading.local()


def slot_being_validated() -> Slot | None:
    """Return the slot whose entry this thread is checking, if the caller is a `validate`."""
    return getattr(_this_thread, "slot", None)


def is_plain_function(function: object) -> bool:
    """Whether calling this does its work, and does not just make a coroutine."""
    if not callable(function):
        return False
    return not any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def call_plainly(function: Callable[..., object], *entries: CacheEntry) -> None:
    """Call a host's function. Raises if it gives a coroutine, which nobody here would await."""
    result = function(*entries)
    if inspect.iscoroutine(result):
        result.close()
        raise TypeError("it must be a plain function, and it returned a coroutine")


def rejection_of(
    slot: Slot, entry: CacheEntry, validate: Validate | None
) -> InvalidResponseError | None:
    """Return an error, caused by the host's own, if `validate` raises for this entry."""
    if validate is None:
        return None
    outer_slot = slot_being_validated()
    _this_thread.slot = slot
    try:
        call_plainly(validate, entry)
    except KeyboardInterrupt:
        raise
    except BaseException as cause:  # A scorer that `validate` imports may call `sys.exit`.
        # The host's text may quote the entry, and this error is logged.
        reason = safe_text(f"{type(cause).__name__}: {cause}", _content.secrets_of(entry.response))
        version = _content.number_text(entry.judge.to_dict())
        error = InvalidResponseError(f"validate rejected version {version}: {reason}")
        error.__cause__ = cause
        return error
    finally:
        _this_thread.slot = outer_slot
    return None
