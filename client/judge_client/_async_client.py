"""The async client. It drives the same `Flows` as the sync one."""

import asyncio
import os
from typing import Self, Unpack
from uuid import UUID

import httpx

from . import _api, _inputs
from ._client import BaseClient
from ._errors import JudgeError
from ._files.bundle import Bundle, Destination
from ._http import async_attempt as http
from ._http.async_connections import AsyncConnections, running_loop
from ._http.retries import Flow, T
from ._http.tls import VerifyOption
from ._lookup import checked_lookup
from ._version import VersionLike
from .models import LookupResponse


class AsyncJudgeClient(BaseClient[httpx.AsyncBaseTransport]):
    """`JudgeClient` for asyncio, for any number of tasks and event loops."""

    async def get_judge(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "latest",
        include_code_url: bool = False,
        **options: Unpack[_api.Options],
    ) -> LookupResponse:
        """Fetch one version of a judge. Arguments, result and errors are as in `JudgeClient`."""
        lookup = checked_lookup(project_id, judge_id, version, include_code_url, options)
        return await self._run(self._flows.lookup(lookup, self._flows.deadline()))

    async def download_bundle(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        destination: str | os.PathLike[str],
        *,
        version: VersionLike = "latest",
        exist_ok: bool = False,
        **options: Unpack[_api.Options],
    ) -> Bundle:
        """Download a Code judge's source, as `JudgeClient` does. It is extracted in a thread."""
        lookup = checked_lookup(project_id, judge_id, version, True, options)
        deadline = self._flows.deadline()
        folder = Destination(destination, exist_ok, deadline)
        response, archive = await self._run(self._flows.download(lookup, deadline))
        loop = asyncio.get_running_loop()
        filling = loop.run_in_executor(None, folder.fill, response, archive)
        try:
            return await asyncio.shield(filling)
        except asyncio.CancelledError:
            # A thread cannot be cancelled. Tell it to stop and wait, so that nothing lands later.
            folder.cancelled.set()
            await asyncio.gather(filling, return_exceptions=True)
            raise

    async def aclose(self) -> None:
        """Close the connections. Any later call raises a `JudgeError`."""
        await self._connections.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    def _connect(self, verify: VerifyOption, transport: httpx.AsyncBaseTransport | None) -> None:
        _inputs.check_transport(transport, httpx.AsyncBaseTransport)
        self._connections = AsyncConnections(verify, transport)

    async def _run(self, flow: Flow[T]) -> T:
        running_loop()
        try:
            attempt = next(flow)
            while True:
                if attempt.wait:
                    await asyncio.sleep(attempt.wait)
                attempt = flow.send(await http.send(self._connections, attempt))
        except StopIteration as done:
            result: T = done.value
            return result
        except (JudgeError, asyncio.CancelledError) as error:
            error.__traceback__ = None  # As in `JudgeClient`.
            raise
