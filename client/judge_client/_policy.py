"""What both clients do, without the I/O.

A flow is a generator. It yields each `Attempt` that it wants made, and is sent the outcome.
"""

import random
from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

import httpx

from . import _api, _bundle, _inputs, _replies, _version
from ._about import __version__
from ._errors import (
    BundleError,
    InvalidInputError,
    JudgeConnectionError,
    JudgeError,
    JudgeTimeoutError,
)
from ._http import Attempt, Reply, SignedURL
from .models import CodeJudge, LookupResponse

T = TypeVar("T")
Flow: TypeAlias = Generator[Attempt, Reply | JudgeError, T]

MAX_RESPONSE = 16 * 2**20
MAX_RETRY_AFTER = 60

_AGENT = {"User-Agent": f"judge-client/{__version__}"}
_HEADERS = {**_AGENT, "Accept": "application/json", "Accept-Encoding": "gzip"}


def backoff(retries_made: int, jitter: float) -> float:
    """From half to all of 0.5 s, 1 s, 2 s, and so on up to 8 s. `jitter` is from 0 to 1."""
    return 0.5 * 2.0 ** min(retries_made, 4) * (1 + jitter) / 2


def _may_pass(outcome: Reply | JudgeError) -> bool:
    """Whether trying again could help."""
    if isinstance(outcome, Reply):
        return outcome.status in (408, 429) or 500 <= outcome.status <= 599
    broken = isinstance(outcome, JudgeConnectionError | JudgeTimeoutError)
    return broken and "CERTIFICATE_VERIFY_FAILED" not in str(outcome)


class Policy(NamedTuple):
    account: _api.Client
    max_retries: int

    def lookup(
        self, project_id: object, judge_id: object, version: object, include_code_url: object
    ) -> Flow[LookupResponse]:
        if not isinstance(include_code_url, bool):
            raise InvalidInputError("include_code_url must be True or False")
        request = _api.build_request(
            _inputs.project_id(project_id),
            _inputs.judge_id(judge_id),
            client=self.account,
            values={"include_code_url": include_code_url, "version": _version.to_wire(version)},
            headers=_HEADERS,
        )
        reply = yield from self._retrying(Attempt(request, MAX_RESPONSE))
        if reply.status != 200:
            raise _replies.status_error(reply, self.account.api_key)
        return _replies.lookup_response(reply)

    def download(
        self, project_id: object, judge_id: object, version: object, may_refresh: bool = True
    ) -> Flow[tuple[CodeJudge, bytearray]]:
        judge = (yield from self.lookup(project_id, judge_id, version, True)).judge
        if not isinstance(judge, CodeJudge):
            kind = f"{type(judge).__name__} (judge_type {judge.judge_type!r})"
            raise BundleError(f"only a Code judge has a bundle, and this one is {kind}")
        url = _inputs.web_url(judge.definition.code_url or "")
        if url is None:
            raise BundleError("the server sent no http or https code_url for this Code judge")
        request = httpx.Request("GET", url, headers={**_AGENT, "Accept-Encoding": "identity"})
        request.url = SignedURL(request.url)
        reply = yield from self._retrying(Attempt(request, _bundle.MAX_DOWNLOAD, unzip=False))
        # Stores tell of an expired URL by one 4xx or another.
        if may_refresh and 400 <= reply.status < 500 and not _may_pass(reply):
            return (yield from self.download(project_id, judge_id, version, may_refresh=False))
        if reply.status != 200 or reply.flaw:
            reason = reply.flaw if reply.status == 200 else f"HTTP {reply.status}"
            raise BundleError(f"the bundle could not be downloaded from {url.host}: {reason}")
        return judge, reply.body

    def _retrying(self, attempt: Attempt) -> Flow[Reply]:
        outcome = yield attempt
        for retries_made in range(self.max_retries):
            if not _may_pass(outcome):
                break
            asked = _replies.retry_after(outcome) if isinstance(outcome, Reply) else None
            if asked is not None and asked > MAX_RETRY_AFTER:
                break
            attempt.wait = backoff(retries_made, random.random()) if asked is None else asked
            outcome = yield attempt
        if isinstance(outcome, JudgeError):
            raise outcome
        return outcome
