"""Proxies, certificates and extra headers. The client and the suite must treat them alike."""

import ssl

import pytest
import trustme

from judge_client import JudgeClient, JudgeError
from judge_client._cli import main as client_main
from judge_conformance import Suite
from judge_conformance._cli import main as suite_main
from support import AGENT, EXAMPLE
from wire import Wire, reply

ANSWER = reply(EXAMPLE, content_type="application/json")


@pytest.fixture(autouse=True)
def credentials(loopback_only, monkeypatch):
    for name in "API_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"JUDGMENT_{name}", f"test-{name.lower()}")


def with_client(url):
    try:
        with JudgeClient(base_url=url, max_retries=0) as client:
            client.get_judge(None, AGENT)
    except JudgeError as error:
        return str(error)
    return ""


def with_suite(url):
    suite = Suite(base_url=url, judge_ids=[AGENT], only="lookup.found", quick=True, rate=1e6)
    report = suite.run()
    return str(report) if report.exit_status else ""


@pytest.fixture(params=[with_client, with_suite])
def look_up(request):
    """Gives the text of the error, if there is one."""
    return request.param


@pytest.mark.parametrize(
    ("variables", "is_proxied"),
    [
        ({}, False),
        ({"HTTP_PROXY": "{url}"}, True),
        ({"http_proxy": "{address}"}, True),
        ({"ALL_PROXY": "{url}"}, True),
        ({"HTTPS_PROXY": "{url}"}, False),
        ({"HTTP_PROXY": "{url}", "NO_PROXY": "*"}, False),
        ({"HTTP_PROXY": "{url}", "NO_PROXY": "example.com, 127.0.0.1"}, False),
        ({"HTTP_PROXY": "{url}", "NO_PROXY": "fd00::/8,127.0.0.0/8"}, False),
        ({"HTTP_PROXY": "{url}", "NO_PROXY": "localhost,fd00::/8,"}, True),
        ({"HTTP_PROXY": "{url}", "NO_PROXY": "127.0.0.1:1"}, True),
        ({"NO_PROXY": "localhost,fd00::/8"}, False),
    ],
)
def test_proxy_variables(look_up, monkeypatch, variables, is_proxied):
    with Wire(ANSWER) as server, Wire(ANSWER) as proxy:
        for name, value in variables.items():
            address = proxy.url.removeprefix("http://")
            monkeypatch.setenv(name, value.format(url=proxy.url, address=address))
        assert look_up(server.url) == ""
    assert (bool(proxy.seen), bool(server.seen)) == (is_proxied, not is_proxied)


def test_a_proxy_that_is_down_is_named_without_its_password(look_up, monkeypatch):
    with Wire(ANSWER) as proxy:
        address = proxy.url.removeprefix("http://")
    monkeypatch.setenv("HTTP_PROXY", f"http://me:hush@{address}")
    with Wire(ANSWER) as server:
        error = look_up(server.url)
    assert f"proxy {address}" in error
    assert "hush" not in error


def test_ssl_cert_file(look_up, monkeypatch, tmp_path):
    authority = trustme.CA()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with Wire(ANSWER, tls=tls) as server:
        assert "CERTIFICATE_VERIFY_FAILED" in look_up(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert "SSL_CERT_FILE" in look_up(server.url)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        assert look_up(server.url) == ""


def client_command(url, *options):
    return client_main(["get", "--base-url", url, *options, AGENT])


def suite_command(url, *options):
    return suite_main(["run", "--quick", "--base-url", url, "--judge-id", AGENT, *options])


@pytest.mark.parametrize("command", [client_command, suite_command])
def test_a_header_is_sent_and_never_shown(command, capsys):
    echo = {"error": "hush-hush-1", "hush-hush-1": "hush-hush-2"}
    with Wire(reply(echo, 400, content_type="application/json")) as server:
        headers = "--header", "X-Gate: hush-hush-1", "--header", "X-Other:Bearer hush-hush-2"
        assert command(server.url, *headers) != 0
    sent = {(headers["x-gate"], headers["x-other"]) for _, headers, _ in server.seen}
    assert sent == {("hush-hush-1", "Bearer hush-hush-2")}
    assert "hush" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("command", [client_command, suite_command])
@pytest.mark.parametrize(
    "header",
    [
        "hush",
        "Authorization: hush",
        "Content-Length: hush",
        "A b: hush",
        "A: hush\nB: c",
        "A: hush\u00e9",
    ],
)
def test_a_bad_header_is_refused_unsent_and_unshown(command, header, capsys):
    with Wire(ANSWER) as server:
        assert command(server.url, "--header", header) == 2
    assert server.seen == []
    assert "hush" not in "".join(capsys.readouterr())


def test_the_suite_sends_no_header_with_a_download(mock):
    headers = {"X-Gate": "hush"}
    suite = Suite(base_url=mock.base_url, judge_ids=mock.judge_ids, quick=True, headers=headers)
    assert suite.run().exit_status == 0
    sent = {(request.method, request.headers.get("x-gate")) for request in mock.requests}
    assert sent == {("POST", "hush"), ("GET", None)}
