import asyncio
from contextlib import ExitStack

import pytest
from driven_cache import Driven

from judge_client import AsyncJudgeClient, JudgeClient
from judge_client._cli import main
from judge_client._http import retries
from support import AGENT
from wire import Wire, reply


class Blocking:
    """An AsyncJudgeClient behind sync methods, so that both clients take the same tests."""

    def __init__(self, **options):
        self.client = AsyncJudgeClient(**options)
        self.runner = asyncio.Runner()

    def __getattr__(self, name):
        return lambda *args, **kwargs: self.runner.run(getattr(self.client, name)(*args, **kwargs))

    def __repr__(self):
        return repr(self.client)

    def close(self):
        self.aclose()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(params=[JudgeClient, Blocking], ids=["sync", "async"])
def connect(request, stack):
    def connect(**options):
        client = request.param(**options)
        if isinstance(client, Blocking):
            stack.enter_context(client.runner)
        stack.callback(client.close)
        return client

    return connect


@pytest.fixture(params=["sync", "async"])
def make(request, mock, stack):
    """Makes a cache of either kind, on the mock."""
    return lambda **options: Driven(request.param, stack, **options)


@pytest.fixture
def scripted(connect, stack, monkeypatch):
    """A client, and a server that plays it a script."""
    monkeypatch.setattr(retries, "backoff", lambda retries_made, jitter: 0.001)

    def scripted(*script, tls=None, prefix="", **options):
        server = stack.enter_context(Wire(*script, tls=tls))
        settings = {
            "api_key": "key-7Qx2",
            "organization_id": "org",
            "base_url": server.url + prefix,
        }
        return connect(**settings | options), server

    return scripted


@pytest.fixture
def cli(mock, capsys):
    """Runs a command on the mock, or on a server that gives these documents in turn."""

    def cli(*args, serving=()):
        with Wire(*map(reply, serving)) as server:
            status = main([*map(str, args), *(["--base-url", server.url] if serving else [])])
        captured = capsys.readouterr()
        return status, captured.out + captured.err

    return cli


@pytest.fixture
def code(mock):
    """A Code judge on the mock."""
    source = {"s.py": "A = 1\n", "lib/old.py": "", ".git/config": "x"}
    return mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files=source)


@pytest.fixture
def folder(cli, code, tmp_path):
    """A pulled folder, with the built-in Agent judge and that Code judge."""
    assert cli("pull", tmp_path / "judges", AGENT.upper(), code.id)[0] == 0
    return tmp_path / "judges"
