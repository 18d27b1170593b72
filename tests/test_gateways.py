"""Proxies, certificates and extra headers. The client and the suite must treat them alike."""

import os
import re
import ssl

import pytest
import trustme

from judge_client import JudgeClient, JudgeError
from judge_client._cli import main as client_main
from judge_conformance import Suite
from judge_conformance._cli import main as suite_main
from judge_conformance._engine import sender
from judge_conformance.mock._service import pack
from support import AGENT, BUILT_IN, CODE, EXAMPLE, edited, shell
from wire import Wire, reply

ANSWER = reply(EXAMPLE, content_type="application/json")


@pytest.fixture(autouse=True)
def credentials(loopback_only, monkeypatch):
    for name in "API_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"JUDGMENT_{name}", f"test-{name.lower()}")


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(sender, "RETRY_WAITS", [0] * len(sender.RETRY_WAITS))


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


@pytest.mark.parametrize("command", [client_command, suite_command])
@pytest.mark.parametrize("words", [["X-Gate:", "hush", "hush"], ["X-Gate:Bearer", "--hush"]])
def test_a_header_with_no_quotes_is_not_shown(command, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        command("http://127.0.0.1:9", "--header", *words)
    assert client_main(["diff", AGENT, "--header", "X-Gate:", "hush"]) == 2
    output = "".join(capsys.readouterr())
    assert "hush" not in output
    assert output.count("in quotes") == 2


@pytest.mark.parametrize(
    "refusal",
    [reply(b"<html>", 403), reply({"error": "no"}, 403), reply({}, 407), reply(b"", 502)],
    ids=["page", "JSON", "login", "bad gateway"],
)
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxys_refusal_names_the_proxy(look_up, monkeypatch, refusal, scheme):
    with Wire(refusal) as proxy:
        address = proxy.url.removeprefix("http://")
        monkeypatch.setenv("ALL_PROXY", f"http://me:hush@{address}")
        error = look_up(f"{scheme}://127.0.0.1:9")
    assert f"proxy {address}" in error
    assert "hush" not in error
    assert "credentials were refused" not in error


def test_the_mocks_variables_get_past_a_proxy(tmp_path):
    script = f"""
        judge-conformance mock --port 0 > mock.env &
        trap "kill $!" EXIT
        for _ in $(seq 1200); do grep -q '^#' mock.env && break; sleep 0.1; done
        . ./mock.env
        judge-client get {AGENT}
        echo "$NO_PROXY"
    """
    with Wire(reply(b"", 403)) as proxy:
        result = shell(script, os.environ | {"HTTP_PROXY": proxy.url, "NO_PROXY": "a b"}, tmp_path)
    assert (result.returncode, proxy.seen) == (0, []), result.stdout
    assert result.stdout.endswith("a b,127.0.0.1\n")


@pytest.fixture
def authority(monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return authority


def server_tls(authority, client_certificate=ssl.CERT_NONE):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = client_certificate
    return tls


@pytest.mark.parametrize("command", [client_command, suite_command])
def test_a_damaged_tls_record_is_retried(command, authority, capsys):
    def damage(handler):
        os.write(handler.connection.fileno(), b"\x17\x03\x03\x00\x20" + bytes(32))
        handler.close_connection = True

    only = ["--only", "lookup.found"] if command is suite_command else []
    with Wire(damage, ANSWER, tls=server_tls(authority)) as server:
        assert command(server.url, *only) == 0
    assert "TLS error" in "".join(capsys.readouterr())


def test_a_client_certificate_goes_to_the_api_and_never_to_the_store(authority, tmp_path, capsys):
    cert = tmp_path / "me.pem"
    authority.issue_cert("me").private_key_and_cert_chain_pem.write_to_path(cert)
    offered = []

    def archive(handler):
        offered.append(handler.connection.getpeercert())
        handler.wfile.write(reply(pack({"scorer.py": b""})))

    with Wire(archive, tls=server_tls(authority, ssl.CERT_OPTIONAL)) as store:
        document = edited(BUILT_IN[CODE][1, 0], {"judge.definition.code_url": store.url})
        answer = reply(document, content_type="application/json")
        with Wire(answer, tls=server_tls(authority, ssl.CERT_REQUIRED)) as api:
            bundle = ["bundle", CODE, str(tmp_path / "out"), "--base-url", api.url]
            assert client_main([*bundle, "--cert", str(cert)]) == 0
            options = {"base_url": api.url, "judge_ids": [CODE], "only": "bundle.archive"}
            assert Suite(cert=cert, quick=True, **options).run().exit_status == 0
    assert len(offered) > 1
    assert not any(offered)


def test_a_gateway_that_wants_a_certificate_is_a_tls_error(look_up, authority):
    with Wire(ANSWER, tls=server_tls(authority, ssl.CERT_REQUIRED)) as server:
        error = look_up(server.url)
    assert re.search("TLS.*--cert", error), error


@pytest.mark.parametrize("command", [client_command, suite_command])
def test_an_unusable_certificate_is_refused_unsent(command, authority, tmp_path, capsys):
    with Wire(ANSWER) as server:
        for name, cause in ("absent.pem", "No such file"), ("ca.pem", "its unencrypted key"):
            assert command(server.url, "--cert", str(tmp_path / name)) == 2
            assert cause in capsys.readouterr().err
    assert server.seen == []


@pytest.mark.parametrize("command", [client_command, suite_command])
def test_nginxs_page_that_asks_for_a_certificate(command, capsys):
    page = b"<html><head><title>400 No required SSL certificate was sent</title></head></html>"
    with Wire(reply(page, 400, content_type="text/html")) as server:
        assert command(server.url) == 2
    assert "--cert" in capsys.readouterr().err
