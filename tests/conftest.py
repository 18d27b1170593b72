import gc
import os
import signal
import socket

import pytest
import trustme
from hypothesis import HealthCheck, settings

import judge_client  # noqa: F401  Before any script, which would load it without its public names.

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# The suite makes many small objects, and collecting them early takes a tenth of the tests' time.
gc.set_threshold(50_000)

# A shell's background job ignores SIGINT, and so would the commands that our tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def one_certificate(tmp_path_factory):
    """Loading a whole trust store for each client would take most of the tests' time."""
    path = tmp_path_factory.mktemp("trust") / "ca.pem"
    trustme.CA().cert_pem.write_to_path(path)
    return path


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, one_certificate):
    """No test sees the developer's credentials or proxies, or reaches another machine."""
    for name in list(os.environ):
        if name.startswith("JUDGMENT_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SSL_CERT_FILE", str(one_certificate))
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", b"127.0.0.1", b"localhost"), host
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def mock(loopback_only, judge_mock):
    """The fixture that we ship, after the environment has been cleared."""
    return judge_mock


def pytest_collection_modifyitems(items):
    """Start with the slowest files, so that no worker is left alone with one at the end."""
    first = "test_install.py", "test_spec_edits.py", "test_first_run.py"
    items.sort(key=lambda item: item.path.name not in first)
