"""The mock's fixtures. Any pytest loads this module, so the mock is imported only on first use."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .mock import MockServer


@pytest.fixture
def judge_mock(monkeypatch: pytest.MonkeyPatch) -> Iterator[MockServer]:
    """A new `MockServer` for this test, with the JUDGMENT_* variables pointing at it.

    It has a port of its own, so a late request from an earlier test cannot reach it.
    """
    with _serving(monkeypatch) as server:
        yield server


@pytest.fixture(scope="session")
def judge_mock_session() -> Iterator[MockServer]:
    """One `MockServer` for the whole session, for wider fixtures and for hypothesis tests."""
    with pytest.MonkeyPatch.context() as monkeypatch, _serving(monkeypatch) as server:
        yield server


@contextmanager
def _serving(monkeypatch: pytest.MonkeyPatch) -> Iterator[MockServer]:
    try:
        from .mock import MockServer
        from .mock._serve import no_proxy_variables
    except ModuleNotFoundError as error:
        message = f"judge_mock needs {error.name}; install the extra: judge-client[mock]"
        raise pytest.fail.Exception(message, pytrace=False) from None
    with MockServer() as server:
        for name, value in (server.env | no_proxy_variables()).items():
            monkeypatch.setenv(name, value)
        yield server
