"""The server, as a command's flags describe it."""

import argparse
from typing import Any, Self, TypeGuard

from .. import _api, _inputs
from .._client import JudgeClient
from .._errors import JudgeError, StatusError, is_refusal
from .._files import bundle, pulled
from .._files.pulled import Snapshot
from .._lookup import checked_lookup
from .._version import Version
from ..models import CodeJudge, LookupResponse
from .parsing import headers_of
from .running import warn

OPTION_PREFIX = "option:"
"""Marks the attributes in which argparse keeps the spec's further fields and parameters."""

_ABSENT = (404, 410, 422)  # Some servers answer 422 to an unknown version.


class Server:
    def __init__(self, args: argparse.Namespace) -> None:
        if _api.DEPRECATED:
            warn("the API's Get judge operation is deprecated")
        self.project_id: str | None = args.project_id
        self.options: Any = _options(args)
        self.client = JudgeClient(
            base_url=args.base_url,
            timeout=args.timeout,
            max_retries=args.max_retries,
            headers=headers_of(args),
            strict=args.strict,
        )
        if args.cert is not None:
            self.client._connections.offer_certificate(args.cert)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.client.close()

    def fetch(self, judge_id: str, version: str) -> Snapshot:
        """Fetch a version without its source."""
        response = self.client.get_judge(self.project_id, judge_id, version=version, **self.options)
        return Snapshot(response)

    def says_absent(self, error: JudgeError) -> TypeGuard[StatusError]:
        """Return whether an error is the API's own word that it has no such judge or version."""
        if _inputs.has_doubled_prefix(self.client._flows.account.base_url):
            return False
        return isinstance(error, StatusError) and is_refusal(error) and error.status_code in _ABSENT

    def absence_of(self, judge_id: str) -> StatusError | None:
        """Return the API's refusal if it has no version of a judge. Raises if it does not say."""
        try:
            self.fetch(judge_id, "latest")
        except JudgeError as error:
            if self.says_absent(error):
                return error
            raise
        return None

    def fetch_with_source(self, judge_id: str, version: object) -> Snapshot:
        """Fetch a version, and its source if it is a Code judge's."""
        lookup = checked_lookup(self.project_id, judge_id, version, True, self.options)
        flows = self.client._flows
        response, archive = self.client._run(flows.download(lookup, flows.deadline()))
        if not isinstance(response.judge, CodeJudge):
            return Snapshot(response)
        files = bundle.unpack(response.judge, archive)
        source = {name: content for name, content in files.items() if pulled.is_source_file(name)}
        return Snapshot(response, source)

    def fetch_saved(self, saved: LookupResponse) -> Snapshot | None:
        """Fetch what now has a saved version's number. Returns None if the server has nothing."""
        try:
            return self.fetch_with_source(saved.judge.id, Version.of(saved))
        except JudgeError as error:
            if error.retryable:
                raise
            return None


def _options(args: argparse.Namespace) -> dict[str, Any]:
    options = {}
    for attribute, value in vars(args).items():
        if attribute.startswith(OPTION_PREFIX):
            name = attribute.removeprefix(OPTION_PREFIX)
            options[name] = value
            if _api.KEYWORDS[name].deprecated:
                warn(f"the API has deprecated {name}")
    return options
