"""The sync client, and the settings that it shares with the async one.

A client only drives the `Flows`, with its own kind of I/O.
"""

import os
import threading
import time
from collections.abc import Mapping
from typing import Generic, Self, Unpack
from uuid import UUID

import httpx

from . import _api, _inputs
from ._errors import InvalidInputError, JudgeError
from ._files.bundle import Bundle, Destination
from ._flows import Flows
from ._http import attempt as http
from ._http.connections import Connections, Transport
from ._http.retries import Flow, T
from ._http.tls import VerifyOption
from ._lookup import Lookup, checked_lookup
from ._version import VersionLike
from .models import LookupResponse


class BaseClient(Generic[Transport]):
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
        verify: VerifyOption = True,
        transport: Transport | None = None,
        strict: bool = True,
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
            strict: If False, a missing or wrongly typed field raises only when you read it.
        """
        if not isinstance(strict, bool):
            raise InvalidInputError("strict must be True or False")
        if total_timeout is not None:
            total_timeout = _inputs.seconds("total_timeout", total_timeout)
        self._flows = Flows(
            timeout=_inputs.seconds("timeout", timeout),
            total_timeout=total_timeout,
            max_retries=_inputs.count("max_retries", max_retries, least=0),
            account=_inputs.account(api_key, organization_id, base_url),
            headers=_inputs.headers({} if headers is None else headers),
            strict=strict,
        )
        self._connect(verify, transport)

    def _connect(self, verify: VerifyOption, transport: Transport | None) -> None:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}(base_url={self._flows.account.base_url!r})"


class JudgeClient(BaseClient[httpx.BaseTransport]):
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
        """Fetch one version of a judge. It returns what the server sent, asked for or not.

        Args:
            project_id: None means `JUDGMENT_PROJECT_ID`.
            version: `"latest"`, `"production"`, `"2.10"`, `(2, 10)` or a `Version`.
            options: Any further body fields and parameters that the spec has.
        """
        lookup = checked_lookup(project_id, judge_id, version, include_code_url, options)
        return self._run(self._flows.lookup(lookup, self._flows.deadline()))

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
        lookup = checked_lookup(project_id, judge_id, version, True, options)
        deadline = self._flows.deadline()
        return self._download_bundle(lookup, Destination(destination, exist_ok, deadline))

    def close(self) -> None:
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _connect(self, verify: VerifyOption, transport: httpx.BaseTransport | None) -> None:
        _inputs.check_transport(transport, httpx.BaseTransport)
        self._connections = Connections(verify, transport)

    # The cache and the commands call the next three, with arguments that they have checked.

    def _lookup_with_archive(self, lookup: Lookup) -> tuple[LookupResponse, bytearray]:
        """Return the response and its archive, which is empty for a judge with no code."""
        return self._run(self._flows.download(lookup, self._flows.deadline()))

    def _download_bundle(
        self, lookup: Lookup, destination: Destination, stop: threading.Event | None = None
    ) -> Bundle:
        response, archive = self._run(self._flows.download(lookup, destination.deadline), stop)
        return destination.fill(response, archive)

    def _run(self, flow: Flow[T], stop: threading.Event | None = None) -> T:
        """Make each attempt that the flow asks for. Setting `stop` cancels those still to come."""
        try:
            attempt = next(flow)
            while True:
                if stop is not None:
                    if stop.wait(attempt.wait):
                        raise JudgeError("the call was stopped")
                elif attempt.wait:
                    time.sleep(attempt.wait)
                attempt = flow.send(http.send(self._connections, attempt))
        except StopIteration as done:
            result: T = done.value
            return result
        except JudgeError as error:
            error.__traceback__ = None  # The flow's frames hold the response and any signed URL.
            raise
