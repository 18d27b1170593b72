"""The `judge_mock` fixture. Any pytest loads this, so the mock is imported only on first use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .mock import MockServer


@pytest.fixture(scope="session")
def _judge_mock_server() -> Iterator[MockServer]:
    try:
        from .mock import MockServer
    except ModuleNotFoundError as error:
        message = f"judge_mock needs {error.name}; install the extra: judge-client[mock]"
        raise pytest.fail.Exception(message, pytrace=False) from None
    with MockServer() as server:
        yield server


@pytest.fixture
def judge_mock(_judge_mock_server: MockServer, monkeypatch: pytest.MonkeyPatch) -> MockServer:
    """A `MockServer` with only its built-in judges, and the JUDGMENT_* variables pointing at it."""
    _judge_mock_server._reset()
    # Past any proxy, which could not reach this machine's loopback.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    direct = "*" if direct == "*" else ",".join(filter(None, [direct, "127.0.0.1"]))
    for name, value in {**_judge_mock_server.env, "no_proxy": direct, "NO_PROXY": direct}.items():
        monkeypatch.setenv(name, value)
    return _judge_mock_server
