"""The two caches. Each only runs the refreshes that `Store` asks for, with its own kind of I/O."""

import contextvars
import os
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Generic, Self, TypeVar, Unpack
from uuid import UUID

from .. import _api
from .._client import AsyncJudgeClient, JudgeClient, checked_lookup
from .._errors import InvalidInputError, JudgeError
from .._http.attempt import LOGGER
from .._version import VersionLike
from .store import CacheEntry, Refresh, Store

if TYPE_CHECKING:
    import asyncio

__all__ = ["AsyncJudgeCache", "CacheEntry", "JudgeCache"]

Client = TypeVar("Client", JudgeClient, AsyncJudgeClient)


class _BaseCache(Generic[Client]):
    _client_type: type[Client]

    def __init__(
        self,
        client: Client,
        *,
        ttl: float = 60,
        max_stale: float | None = None,
        fallback: str | os.PathLike[str] | None = None,
        on_change: Callable[[CacheEntry, CacheEntry], object] | None = None,
        max_entries: int = 1024,
    ) -> None:
        """Closing the cache leaves `client` open.

        Args:
            ttl: Seconds for which an entry is fresh.
            max_stale: The greatest age, in seconds, at which an entry is still served.
            fallback: A folder written by `judge-client pull`, for an outage with no entry yet.
            on_change: Gets the old and the new entry when the version or the settings change.
            max_entries: Past this many, the least recently used goes.
        """
        if not isinstance(client, self._client_type):
            raise InvalidInputError(f"{type(self).__name__} needs a {self._client_type.__name__}")
        if on_change is not None and not callable(on_change):
            raise InvalidInputError("on_change must be a function of the old and the new entry")
        self._client: Client = client
        self._on_change = on_change
        self._store = Store(ttl, max_stale, fallback, max_entries)
        self._tasks: set[asyncio.Task[None]] = set()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._client!r})"


class JudgeCache(_BaseCache[JudgeClient]):
    """Keeps judges at hand, and through an outage. It serves any number of threads and forks."""

    _client_type = JudgeClient

    def get(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> CacheEntry:
        """The entry, at once if there is one. The arguments are those of `get_judge`."""
        lookup = checked_lookup(project_id, judge_id, version, False, options)
        answer, refresh = self._store.get(lookup, None)
        if refresh:
            run = contextvars.copy_context().run
            try:
                name = "judge-cache-refresh"
                threading.Thread(None, run, name, (self._refresh, refresh), daemon=True).start()
            except RuntimeError as error:
                self._store.finish(refresh, JudgeError(f"cannot refresh: {error}"))
        return answer if isinstance(answer, CacheEntry) else answer.result().unwrap()

    def close(self) -> None:
        """Stop refreshing. A request already on the wire is left to end, and is ignored."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _refresh(self, refresh: Refresh) -> None:
        try:
            change = self._store.finish(
                refresh, self._client._lookup(refresh.lookup, self._store.closed)
            )
        except Exception as error:
            change = self._store.finish(refresh, error)
        try:
            if change and self._on_change:
                self._on_change(*change)
        except Exception:
            LOGGER.exception("on_change failed for judge %s", refresh.lookup.judge_id)


class AsyncJudgeCache(_BaseCache[AsyncJudgeClient]):
    """`JudgeCache` for asyncio. `on_change` may be a coroutine function."""

    _client_type = AsyncJudgeClient

    async def get(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "production",
        **options: Unpack[_api.Options],
    ) -> CacheEntry:
        """See `JudgeCache.get`."""
        import asyncio

        lookup = checked_lookup(project_id, judge_id, version, False, options)
        answer, refresh = self._store.get(lookup, asyncio.get_running_loop())
        if refresh:
            task = asyncio.create_task(self._refresh(refresh))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            task.add_done_callback(lambda _: self._store.abandon(refresh))
        if isinstance(answer, CacheEntry):
            return answer
        return (await asyncio.wrap_future(answer)).unwrap()

    async def aclose(self) -> None:
        """Stop refreshing."""
        import asyncio

        self._store.close()
        others = self._tasks - {asyncio.current_task()}
        running = [task for task in others if task.get_loop() is asyncio.get_running_loop()]
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def _refresh(self, refresh: Refresh) -> None:
        try:
            change = self._store.finish(refresh, await self._client._lookup(refresh.lookup))
        except Exception as error:
            change = self._store.finish(refresh, error)
        try:
            if (
                change
                and self._on_change
                and isinstance(done := self._on_change(*change), Awaitable)
            ):
                await done
        except Exception:
            LOGGER.exception("on_change failed for judge %s", refresh.lookup.judge_id)
