"""Imports what httpx would import in the middle of a first request.

If one thread forks while another is inside an import, the child inherits that module's lock with
nobody to release it, and hangs when it needs the module. So a client has these imported when it is
made, and a fork waits for that. Importing them with this package would slow every import down.
"""

import importlib
import os
import threading
from contextlib import suppress
from types import ModuleType

_FOR_ANY_CLIENT = ("httpcore", "encodings.idna", "encodings.utf_8_sig")
_FOR_ASYNCIO = ("anyio._backends._asyncio", "sniffio", "concurrent.futures.thread")

_LOCK = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


def preload(*, for_asyncio: bool) -> None:
    names = _FOR_ANY_CLIENT + _FOR_ASYNCIO if for_asyncio else _FOR_ANY_CLIENT
    for name in names:
        with suppress(ImportError):  # Another release of httpx may not use it.
            import_between_forks(name)


def import_between_forks(name: str, package: str | None = None) -> ModuleType:
    """Import a module, and keep any fork waiting until that is done."""
    with _LOCK:
        return importlib.import_module(name, package)
