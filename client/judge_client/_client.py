"""The two clients. Each only drives the `Flows` with its own kind of I/O."""

import os
import threading
import warnings
from collections.abc import Mapping
from typing import Generic, Self, Unpack
from uuid import UUID

import httpx

from . import _api, _inputs, _version
from ._bundle import Bundle
from ._errors import InvalidInputError, JudgeError
from ._flows import Flows, Lookup
from ._http import attempt as http
from ._http.connections import AsyncConnections, Connections, Transport, Trust
from ._http.retries import Flow, T
from ._version import VersionLike
from .models import LookupResponse

_REQUIRED = [name for name, keyword in _api.KEYWORDS.items() if keyword.required]
_DEPRECATED = [name for name, keyword in _api.KEYWORDS.items() if keyword.deprecated]


def checked_lookup(
    project_id: object,
    judge_id: object,
    version: object,
    include_code_url: object,
    options: Mapping[str, object],
) -> Lookup:
    """Call it from a public method itself, so that a warning points at that method's caller."""
    if not isinstance(include_code_url, bool):
        raise InvalidInputError("include_code_url must be True or False")
    values = {"include_code_url": include_code_url, "version": _version.to_wire(version)}
    for name in options:
        if name in values or name not in _api.KEYWORDS:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    for name in _REQUIRED:
        if name not in options and name not in values:
            raise TypeError(f"missing the required keyword argument {name!r}")
    if _api.DEPRECATED:
        warnings.warn(
            "the API's Get judge operation is deprecated", DeprecationWarning, stacklevel=3
        )
    for name in _DEPRECATED:
        if name in options or values.get(name, False) not in (False, "latest"):
            warnings.warn(f"the API has deprecated {name}", DeprecationWarning, stacklevel=3)
    return Lookup(_inputs.project_id(project_id), _inputs.judge_id(judge_id), {**values, **options})


class _BaseClient(Generic[Transport]):
    def __init__(
        self,
        api_key: str | None = None,
        organization_id: str | UUID | None = None,
        *,
        base_url: str | None = None,
        timeout: float = 30,
        total_timeout: float | None = None,
        max_retries: int = 2,
        headers: Mapping[str, str] | None = None,
        verify: Trust = True,
        transport: Transport | None = None,
    ) -> None:
        """Settings that are not given come from the environment.

        Args:
            api_key: Otherwise `JUDGMENT_API_KEY`.
            organization_id: Otherwise `JUDGMENT_ORG_ID`.
            base_url: Otherwise `JUDGMENT_API_URL`, then the vendor's host.
            timeout: Seconds for each attempt, from connecting to the last byte.
            total_timeout: Seconds for a whole call, with its waits and retries.
            max_retries: Further attempts after 408, 429, 5xx, a timeout or a broken connection.
            headers: Added to every lookup. They never go to a bundle's host.
            verify: A CA file or folder, an `ssl.SSLContext`, or False to trust anyone.
            transport: An httpx transport. It takes over TLS and proxies.
        """
        self._flows = Flows(
            timeout=_inputs.seconds("timeout", timeout),
            total_timeout=None
            if total_timeout is None
            else _inputs.seconds("total_timeout", total_timeout),
            max_retries=_inputs.count("max_retries", max_retries, least=0),
            account=_inputs.account(api_key, organization_id, base_url),
            headers=_inputs.headers({} if headers is None else headers),
        )
        self._connect(verify, transport)

    def _connect(self, verify: Trust, transport: Transport | None) -> None:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}(base_url={self._flows.account.base_url!r})"


class JudgeClient(_BaseClient[httpx.BaseTransport]):
    """Looks judges up, for any number of threads and forks. Every failure is a `JudgeError`."""

    def get_judge(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        *,
        version: VersionLike = "latest",
        include_code_url: bool = False,
        **options: Unpack[_api.Options],
    ) -> LookupResponse:
        """One version of a judge: `"latest"`, `"production"`, `"2.10"`, `(2, 10)` or a `Version`.

        A `project_id` of None means `JUDGMENT_PROJECT_ID`. `options` are any further body fields
        and parameters that the spec has.
        """
        return self._lookup(
            checked_lookup(project_id, judge_id, version, include_code_url, options)
        )

    def download_bundle(
        self,
        project_id: str | UUID | None,
        judge_id: str | UUID,
        destination: str | os.PathLike[str],
        *,
        version: VersionLike = "latest",
        exist_ok: bool = False,
        **options: Unpack[_api.Options],
    ) -> Bundle:
        """Extract a Code judge's source into `destination`, a new or an empty folder.

        With `exist_ok`, a folder that holds exactly this bundle will do too.
        """
        from ._files import bundle  # Slow to import, and lookups never need it.

        deadline = self._flows.deadline()
        target = bundle.Destination(destination, exist_ok, deadline)
        lookup = checked_lookup(project_id, judge_id, version, True, options)
        return target.fill(*self._run(self._flows.download(lookup, deadline)))

    def close(self) -> None:
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _connect(self, verify: Trust, transport: httpx.BaseTransport | None) -> None:
        _inputs.check_transport(transport, httpx.BaseTransport)
        self._connections = Connections(verify, transport)

    def _lookup(self, lookup: Lookup, stop: threading.Event | None = None) -> LookupResponse:
        return self._run(self._flows.lookup(lookup, self._flows.deadline()), stop)

    def _run(self, flow: Flow[T], stop: threading.Event | None = None) -> T:
        try:
            attempt = next(flow)
            while True:
                if stop and stop.wait(attempt.wait):
                    raise JudgeError("the call was stopped")
                attempt.wait = 0 if stop else attempt.wait
                attempt = flow.send(http.send(self._connections, attempt))
        except StopIteration as done:
            result: T = done.value
            return result
        except JudgeError as error:
            error.__traceback__ = None  # The flow's frames hold the response and any signed URL.
            raise


class AsyncJudgeClient(_BaseClient[httpx.AsyncBaseTransport]):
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
        """See `JudgeClient.get_judge`."""
        lookup = checked_lookup(project_id, judge_id, version, include_code_url, options)
        return await self._lookup(lookup)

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
        """See `JudgeClient.download_bundle`. The extraction runs in a thread."""
        import asyncio

        from ._files import bundle

        deadline = self._flows.deadline()
        target = bundle.Destination(destination, exist_ok, deadline)
        lookup = checked_lookup(project_id, judge_id, version, True, options)
        response, packed = await self._run(self._flows.download(lookup, deadline))
        filling = asyncio.get_running_loop().run_in_executor(None, target.fill, response, packed)
        try:
            return await asyncio.shield(filling)
        except asyncio.CancelledError:
            target.cancelled.set()
            await asyncio.gather(filling, return_exceptions=True)  # So that nothing lands later.
            raise

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    def _connect(self, verify: Trust, transport: httpx.AsyncBaseTransport | None) -> None:
        _inputs.check_transport(transport, httpx.AsyncBaseTransport)
        self._connections = AsyncConnections(verify, transport)

    async def _lookup(self, lookup: Lookup) -> LookupResponse:
        return await self._run(self._flows.lookup(lookup, self._flows.deadline()))

    async def _run(self, flow: Flow[T]) -> T:
        try:
            attempt = next(flow)
            while True:
                attempt = flow.send(await http.asend(self._connections, attempt))
        except StopIteration as done:
            result: T = done.value
            return result
        except JudgeError as error:
            error.__traceback__ = None  # As in `JudgeClient`.
            raise
