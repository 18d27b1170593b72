"""The mock as a test sees it."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from attrs import field, frozen

from . import _saved, _service
from ._built_in import built_in
from ._judge import GivenFiles, MockJudge, add_judge
from ._listener import Listener
from ._service import LOOKUP_PATH, MAX_BODY, MockReply, Refusal, Service


@frozen
class ReceivedRequest:
    """A request as the mock saw it. Header names are in lower case; the path has no query."""

    method: str
    path: str
    headers: dict[str, str] = field(repr=False)
    content: bytes
    query: str = field(default="", repr=False)

    def json(self) -> Any:
        return json.loads(self.content)


class _Queued(NamedTuple):
    delay: float
    reply: MockReply | None
    disconnect: bool


class MockServer:
    """Serves Get judge on 127.0.0.1 for the length of a `with` block.

    `data` replaces the built-in judges. It gives response documents, files saved by
    `judge-client get --json`, or folders written by `judge-client pull`; a bad one raises
    `ValueError`. The last `history` requests are kept in `requests`.
    """

    api_key = _service.API_KEY
    organization_id = _service.ORGANIZATION_ID
    project_id = _service.PROJECT_ID

    def __init__(
        self,
        data: Iterable[_saved.Source] | _saved.Source = (),
        *,
        port: int = 0,
        history: int = 1000,
    ) -> None:
        self._service = Service(_saved.load(data) or dict(built_in()))
        self._port = port
        self._received: deque[ReceivedRequest] = deque(maxlen=history)
        self._queue: deque[_Queued] = deque()
        self._outage: MockReply | None = None

    @property
    def base_url(self) -> str:
        if not self._service.base_url:
            raise RuntimeError("the mock has no address until its `with` block is entered")
        return self._service.base_url

    @property
    def env(self) -> dict[str, str]:
        """The vendor's environment variables, set for this mock."""
        return {
            "JUDGMENT_API_URL": self.base_url,
            "JUDGMENT_API_KEY": self.api_key,
            "JUDGMENT_ORG_ID": self.organization_id,
            "JUDGMENT_PROJECT_ID": self.project_id,
        }

    @property
    def judge_ids(self) -> list[str]:
        return list(self._service.judges)

    @property
    def requests(self) -> list[ReceivedRequest]:
        """What has arrived, oldest first."""
        return list(self._received)

    def load(self, data: Iterable[_saved.Source] | _saved.Source) -> None:
        """Serve more saved judges, given as for `data`. One with a known id replaces that judge."""
        self._service.judges.update(_saved.load(data))

    def add_judge(
        self,
        judge_type: str | _saved.Model | None,
        *,
        files: GivenFiles | None = None,
        **fields: Any,
    ) -> MockJudge:
        """Serve a new judge, as version 1.0 in production, and return it.

        Args:
            judge_type: A tag such as `"prompt"`, or a judge's model to start from.
            files: A Code judge's bundle.
            fields: JSON values or models. What is left out, at any depth, gets a valid default.

        Raises:
            ValueError: The spec does not allow the type or one of the fields.
        """
        return add_judge(self._service.judges, judge_type, files, fields)

    def judge(self, judge_id: str) -> MockJudge:
        """Return a judge that the mock serves, to change it. Raises `ValueError` for another id."""
        if judge_id.lower() not in self._service.judges:
            raise ValueError(f"the mock has no judge {judge_id!r}")
        return MockJudge(self._service.judges, judge_id.lower())

    def queue(
        self,
        status: int | None = None,
        *,
        delay: float = 0,
        retry_after: int | str | None = None,
        times: int = 1,
        body: object = None,
        disconnect: bool = False,
    ) -> None:
        """Make the next lookups wait `delay` seconds, then answer as usual or as given here.

        `body` is sent as it is if it is bytes or text, and otherwise as JSON. Its status is 200
        unless one is given. `disconnect` cuts the connection with no answer. `retry_after` becomes
        that header, and `times` is the number of lookups. Raises `ValueError` for a wrong mix.
        """
        if disconnect and (status is not None or body is not None):
            raise ValueError("a cut connection has no status or body")
        reply = None
        if body is not None:
            reply = _chosen_reply(self._service.encode(status or 200, None), body)
        elif status is not None:
            reply = self._failure(status, "queued", "This failure was queued.")
        if reply and retry_after is not None:
            reply = reply._replace(headers={**reply.headers, "Retry-After": str(retry_after)})
        self._queue.extend([_Queued(delay, reply, disconnect)] * times)

    @contextmanager
    def outage(self, status: int = 503) -> Iterator[None]:
        """Within the block, every lookup and download fails with this status."""
        earlier, self._outage = self._outage, self._failure(status, "outage", "The mock is down.")
        try:
            yield
        finally:
            self._outage = earlier

    def __enter__(self) -> Self:
        self._listener = Listener(self._handle, self._port)
        self._service.base_url = self._listener.url
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._listener.close()

    def _failure(self, status: int, code: str, message: str) -> MockReply:
        if not 400 <= status <= 599:
            raise ValueError(f"status must be from 400 to 599, not {status}")
        return self._service.refuse(Refusal(status, code, message))

    async def _handle(
        self, method: str, path: str, query: str, headers: dict[str, str], content: bytes
    ) -> MockReply | None:
        received = ReceivedRequest(method, unquote(path), headers, content[:MAX_BODY], query)
        self._received.append(received)
        if outage := self._outage:
            return outage
        if self._queue and method == "POST" and LOOKUP_PATH.fullmatch(path):
            delay, reply, disconnect = self._queue.popleft()
            if delay > 0:
                await self._listener.sleep(delay)
            if reply or disconnect:
                return reply
        return self._service.answer(method, path, query, headers, content)


def _chosen_reply(usual: MockReply, body: object) -> MockReply:
    if not 200 <= usual.status <= 599 or usual.status in (204, 304):
        raise ValueError(f"status must be from 200 to 599 and allow a body, not {usual.status}")
    if isinstance(body, bytes):
        return usual._replace(body=body)
    if isinstance(body, str):
        return usual._replace(body=body.encode())
    document = body.to_dict() if isinstance(body, _saved.Model) else body
    return usual._replace(body=json.dumps(document).encode())
