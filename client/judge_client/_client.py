"""The two clients. Each only drives the flows of `Policy` with its own kind of I/O."""

import os
from typing import Generic, Self, TypeVar
from uuid import UUID

import httpx

from . import _bundle, _http, _inputs
from ._bundle import Bundle
from ._errors import InvalidInputError
from ._http import Http
from ._policy import Flow, Policy, T
from ._version import VersionLike
from .models import LookupResponse

Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)


class _BaseClient(Generic[Http, Transport]):
    _kinds: tuple[type[Http], type[Transport]]

    def __init__(
        self,
        api_key: str | None = None,
        organization_id: str | UUID | None = None,
        *,
        base_url: str | None = None,
        timeout: float = 30,
        max_retries: int = 2,
        verify: _inputs.Trust = True,
        transport: Transport | None = None,
    ) -> None:
        """Settings that are not given come from the environment.

        Args:
            api_key: Otherwise `JUDGMENT_API_KEY`.
            organization_id: Otherwise `JUDGMENT_ORG_ID`.
            base_url: Otherwise `JUDGMENT_API_URL`, then the vendor's host.
            timeout: Seconds for each attempt, from connecting to the last byte.
            max_retries: Further attempts after 408, 429, 5xx, a timeout or a broken connection.
            verify: A CA file or folder, an `ssl.SSLContext`, or False to trust anyone.
            transport: An httpx transport. It takes over TLS and proxies.
        """
        http_kind, transport_kind = self._kinds
        _inputs.check_limits(timeout, max_retries)
        if transport is not None and not isinstance(transport, transport_kind):
            raise InvalidInputError(f"transport must be an httpx.{transport_kind.__name__}")
        self._policy = Policy(_inputs.account(api_key, organization_id, base_url), max_retries)
        self._timeout = timeout
        self._http: Http = _http.open_client(
            http_kind, verify=_inputs.trust(verify), transport=transport
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}(base_url={self._policy.account.base_url!r})"


class JudgeClient(_BaseClient[httpx.Client, httpx.BaseTransport]):
    """Looks judges up. One client can serve many threads. Every failure is a `JudgeError`."""

    _kinds = _http.Client, httpx.BaseTransport

    def get_judge(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "latest",
        include_code_url: bool = False,
    ) -> LookupResponse:
        """One version of a judge: `"latest"`, `"production"`, `"2.10"`, `(2, 10)` or a `Version`.

        A `project_id` of None means `JUDGMENT_PROJECT_ID`.
        """
        return self._run(self._policy.lookup(project_id, judge_id, version, include_code_url))

    def download_bundle(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        destination: str | os.PathLike[str],
        *,
        version: VersionLike = "latest",
    ) -> Bundle:
        """Extract a Code judge's source into `destination`, a new or an empty folder."""
        path = _bundle.vacant(destination)
        judge, archive = self._run(self._policy.download(project_id, judge_id, version))
        return _bundle.extract(judge, archive, path)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _run(self, flow: Flow[T]) -> T:
        attempt = next(flow)
        try:
            while True:
                attempt = flow.send(_http.send(self._http, attempt, self._timeout))
        except StopIteration as done:
            result: T = done.value
            return result


class AsyncJudgeClient(_BaseClient[httpx.AsyncClient, httpx.AsyncBaseTransport]):
    """`JudgeClient` for asyncio. One client can serve many tasks on one event loop."""

    _kinds = _http.AsyncClient, httpx.AsyncBaseTransport

    async def get_judge(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "latest",
        include_code_url: bool = False,
    ) -> LookupResponse:
        """See `JudgeClient.get_judge`."""
        return await self._run(self._policy.lookup(project_id, judge_id, version, include_code_url))

    async def download_bundle(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        destination: str | os.PathLike[str],
        *,
        version: VersionLike = "latest",
    ) -> Bundle:
        """See `JudgeClient.download_bundle`. The extraction runs in a thread."""
        import asyncio

        path = _bundle.vacant(destination)
        judge, archive = await self._run(self._policy.download(project_id, judge_id, version))
        return await asyncio.to_thread(_bundle.extract, judge, archive, path)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def _run(self, flow: Flow[T]) -> T:
        attempt = next(flow)
        try:
            while True:
                attempt = flow.send(await _http.asend(self._http, attempt, self._timeout))
        except StopIteration as done:
            result: T = done.value
            return result
