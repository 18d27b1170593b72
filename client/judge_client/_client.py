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
from ._errors import JudgeError
from ._files.bundle import Bundle, Destination
from ._flows import Flows
from ._http import attempt as http
from ._http.connections import Connections, Transport
from ._http.retries import Flow, T
from ._http.tls import VerifyOption
from ._lookup import checked_lookup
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

        Raises:
            InvalidInputError: A setting is missing or wrong.
        """
        try:
            if total_timeout is not None:
                total_timeout = _inputs.seconds("total_timeout", total_timeout)
            self._flows = Flows(
                timeout=_inputs.seconds("timeout", timeout),
                total_timeout=total_timeout,
                max_retries=_inputs.count("max_retries", max_retries, least=0),
                account=_inputs.account(api_key, organization_id, base_url),
                headers=_inputs.headers({} if headers is None else headers),
                strict=_inputs.flag("strict", strict),
            )
            self._connect(verify, transport)
        except Exception as error:
            # An error tracker records the local variables of every frame that an error has passed.
            del api_key, organization_id, base_url, headers
            error.__traceback__ = error.__context__ = None
            raise

    def _connect(self, verify: VerifyOption, transport: Transport | None) -> None:
        raise NotImplementedError

    def __repr__(self) -> str:
        base_url = self._flows.account.base_url if hasattr(self, "_flows") else None
        return f"{type(self).__name__}(base_url={base_url!r})"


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
        """Fetch one version of a judge.

        Args:
            project_id: None means `JUDGMENT_PROJECT_ID`.
            judge_id: A UUID.
            version: `"latest"`, `"production"`, `"2.10"`, `(2, 10)` or a `Version`.
            include_code_url: Whether a Code judge comes with a signed link to its source.
            options: Any further body fields and parameters that the spec has.

        Returns:
            The response, whose `judge` is the judge and the version that were asked for.

        Raises:
            InvalidInputError: An argument is wrong. Nothing was sent.
            StatusError: The server answered with another status than 200.
            InvalidResponseError: The answer is malformed, or is another judge or version.
            JudgeConnectionError, JudgeTimeoutError: No whole answer came.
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
        """Download a Code judge's source, and extract all of it or none.

        Args:
            project_id, judge_id, version, options: As for `get_judge`.
            destination: A new or an empty folder.
            exist_ok: Also accept a folder that holds exactly this bundle.

        Returns:
            The folder, its entrypoint, and the judge that they belong to.

        Raises:
            BundleError: It is no Code judge, or its archive cannot be had or extracted safely.
            JudgeError: The lookup failed, as for `get_judge`.
        """
        lookup = checked_lookup(project_id, judge_id, version, True, options)
        deadline = self._flows.deadline()
        folder = Destination(destination, exist_ok, deadline)
        return folder.fill(*self._run(self._flows.download(lookup, deadline)))

    def close(self) -> None:
        """Close the connections. Any later call raises a `JudgeError`."""
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _connect(self, verify: VerifyOption, transport: httpx.BaseTransport | None) -> None:
        _inputs.check_transport(transport, httpx.BaseTransport)
        self._connections = Connections(verify, transport)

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
        except (JudgeError, KeyboardInterrupt) as error:
            # The frames below hold the key, the response and any signed URL.
            error.__traceback__ = None
            raise
