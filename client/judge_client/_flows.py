"""What both clients do, without the I/O."""

import math
from collections.abc import Mapping

import httpx
from attrs import define, field

from . import _api, _clock, _inputs, _json
from ._about import __version__
from ._errors import BundleError, InvalidInputError, is_retryable
from ._http import replies
from ._http.attempt import Attempt, Reply
from ._http.retries import Flow, retrying
from ._log import BrokenFieldLog
from ._lookup import Lookup
from ._redaction import sent_secrets
from .models import CodeJudge, DecodeError, LookupResponse

MAX_DOWNLOAD = 64 * 2**20
MAX_REDIRECTS = 5

_AGENT = {"user-agent": f"judge-client/{__version__}"}
_HEADERS = {**_AGENT, "accept": "application/json", "accept-encoding": "gzip"}
_REDIRECTS = (301, 302, 303, 307, 308)


@define(eq=False, repr=False)
class Flows:
    account: _api.Client
    headers: Mapping[str, str]
    timeout: float
    total_timeout: float | None
    max_retries: int
    strict: bool = True
    _broken_fields: BrokenFieldLog = field(factory=BrokenFieldLog, init=False)

    def deadline(self) -> float:
        """Return when a call that starts now must end."""
        return _clock.now() + (self.total_timeout or math.inf)

    def lookup(self, lookup: Lookup, deadline: float) -> Flow[LookupResponse]:
        """Look a judge up, with retries, and check the answer."""
        try:
            request = _api.build_request(
                lookup.project_id,
                lookup.judge_id,
                client=self.account,
                values=lookup.values,
                headers={**_HEADERS, **self.headers},
            )
        except (DecodeError, ValueError, TypeError, httpx.InvalidURL) as error:
            raise InvalidInputError(f"cannot send {error}") from None
        attempt = Attempt(request, _json.MAX_BYTES, self.timeout, deadline)
        reply = yield from retrying(attempt, self.max_retries)
        if reply.status != 200:
            secrets = sent_secrets(self.account.api_key, self.headers)
            raise replies.status_error(reply, secrets, self.account.base_url)
        response = replies.lookup_response(reply, lookup, self.strict)
        if not self.strict:
            self._broken_fields.warn(response)
        return response

    def download(
        self, lookup: Lookup, deadline: float, may_refresh: bool = True
    ) -> Flow[tuple[LookupResponse, bytearray]]:
        """Look a judge up with its code URL, and download the archive if it is a Code judge."""
        response = yield from self.lookup(lookup, deadline)
        if not isinstance(response.judge, CodeJudge):
            return response, bytearray()
        url = _code_url(response.judge)
        reply = yield from self._following_redirects(url, deadline)
        # Stores tell of an expired URL by one 4xx or another.
        if may_refresh and 400 <= reply.status < 500 and not is_retryable(reply.status):
            return (yield from self.download(lookup, deadline, may_refresh=False))
        if reply.status != 200 or reply.cut_short:
            reason = reply.cut_short if reply.status == 200 else f"HTTP {reply.status}"
            if reply.proxy:
                reason += f", perhaps from the proxy {reply.proxy}"
            failure = BundleError(f"the bundle could not be downloaded from {url.host}: {reason}")
            failure.retryable = is_retryable(reply.status)
            raise failure
        return response, reply.body

    def _following_redirects(self, url: httpx.URL, deadline: float) -> Flow[Reply]:
        """Download a URL, following redirects. It is sent no credentials or caller's headers."""
        for _ in range(MAX_REDIRECTS + 1):
            request = httpx.Request("GET", url, headers={**_AGENT, "accept-encoding": "identity"})
            attempt = Attempt(request, MAX_DOWNLOAD, self.timeout, deadline, is_download=True)
            reply = yield from retrying(attempt, self.max_retries)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            target = _inputs.web_url(reply.headers["location"], base=url)
            if target is None or (url.scheme, target.scheme) == ("https", "http"):
                raise BundleError(f"{url.host} redirects the bundle to an unusable or unsafe URL")
            url = target
        raise BundleError(f"the bundle's URL redirects more than {MAX_REDIRECTS} times")


def _code_url(judge: CodeJudge) -> httpx.URL:
    try:
        url = _inputs.web_url(judge.definition.code_url or "")
    except DecodeError as error:
        raise BundleError(f"the bundle cannot be found: {error}") from None
    if url is None:
        raise BundleError("the server sent no http or https code_url for this Code judge")
    return url
