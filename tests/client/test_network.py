import gzip
import json
import logging
import pickle
import socket
import ssl
import struct
import time
import traceback
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import httpx
import pytest
import trustme

import judge_client as jc
from judge_client._flows import Flows
from judge_client._http.inflating import Inflater
from support import AGENT, EXAMPLE, SECRET, example
from wire import Wire, drip, hang_up, head, reply, silence, tunnel

BODY = json.dumps(EXAMPLE).encode()
OK = reply(BODY)
LIMIT = 16 * 2**20


def failure(client, kind):
    with pytest.raises(jc.JudgeError) as caught:
        client.get_judge("p", AGENT)
    assert type(caught.value) is kind
    told = "".join(traceback.format_exception(caught.value)) + repr(caught.value)
    assert "key-7Qx2" not in told
    assert SECRET not in told
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    return caught.value


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()
    handler.close_connection = True


@pytest.fixture
def waits(monkeypatch):
    """The waits that the policy asked for. They are recorded, not slept."""
    seen = []
    real = Flows.lookup

    def recording(*args):
        flow = real(*args)
        reply = None
        while True:
            try:
                attempt = flow.send(reply)
            except StopIteration as done:
                return done.value
            seen.append(attempt.wait)
            attempt.wait = 0
            reply = yield attempt

    monkeypatch.setattr(Flows, "lookup", recording)
    return seen


@pytest.mark.parametrize(
    ("status", "kind", "requests"),
    [
        (400, jc.BadRequestError, 1),
        (401, jc.AuthenticationError, 1),
        (403, jc.PermissionDeniedError, 1),
        (404, jc.NotFoundError, 1),
        (408, jc.StatusError, 3),
        (422, jc.BadRequestError, 1),
        (429, jc.RateLimitError, 3),
        (499, jc.StatusError, 1),
        (500, jc.ServerError, 3),
        (520, jc.ServerError, 3),
        (201, jc.StatusError, 1),
        (307, jc.StatusError, 1),
    ],
)
def test_statuses(scripted, status, kind, requests):
    body = {"error": "Oops", "code": "c1", "message": "No key-7Qx2\x1b[2J", "hint": "Try"}
    client, server = scripted(reply(body, status, location="/elsewhere"))
    error = failure(client, kind)
    assert (error.status_code, error.code, error.hint) == (status, "c1", "Try")
    assert error.message == r"No ***\x1b[2J"
    assert len(server.seen) == requests
    assert error.retryable is (requests > 1)
    assert error.body == body


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"<html>" * 9000, None),
        (b"x" * 2**21, None),
        (b"[" * 9000, None),
        ([1], None),
        ({"detail": [{"loc": 1}], "error": "Bad"}, "Bad"),
        ({"detail": "First", "message": "Second"}, "First"),
        ({"message": "y" * 9000}, "y" * 300),
        ({"detail": [{"loc": ["body", 0], "msg": "Odd", "input": "hush"}]}, "body.0: Odd"),
        ({"error": {"message": "Inner", "code": "c"}}, "Inner"),
        ({"errors": [{"message": "One"}, "Two"]}, "One; Two"),
        ({"title": "Problem", "status": 502}, "Problem"),
        (b"upstream\r\n is down\n", "upstream is down"),
        ({"message": "See https://h/b?sig=hush now"}, "See redacted:h/***#383a now"),
    ],
    ids=range(13),
)
def test_any_error_body_gives_a_short_status_error(scripted, body, message):
    error = failure(scripted(reply(body, 502), max_retries=0)[0], jc.ServerError)
    assert error.message == message
    assert len(str(error)) < 400


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"<html>", b"null", b"[]", b"\xff\xfe\xfd", BODY[:-9], b"[" * 200_000),
        *(BODY.replace(b"0.8", odd) for odd in (b"Infinity", b"NaN", b"1e999", b"9" * 5000)),
        BODY.replace(b'"conditions": []', b'"conditions": [NaN]'),
        BODY.replace(b'"conditions": []', b'"conditions": ' + b"[" * 198 + b"]" * 198),
    ],
    ids=range(13),
)
def test_a_200_that_is_not_the_document(scripted, body):
    client, server = scripted(reply(body))
    assert failure(client, jc.InvalidResponseError).__context__ is None
    assert len(server.seen) == 1


def test_nesting_up_to_the_limit_is_kept(scripted):
    body = BODY.replace(b'"conditions": []', b'"conditions": ' + b"[" * 197 + b"]" * 197)
    result = scripted(reply(body))[0].get_judge("p", AGENT)
    assert result.to_dict() == json.loads(body)
    assert "conditions" in repr(result)


def test_an_invalid_field_is_named(scripted):
    error = failure(
        scripted(reply(example({"judge.is_latest": SECRET})))[0], jc.InvalidResponseError
    )
    assert error.path == "judge.is_latest"
    assert error.body["judge"]["is_latest"] == SECRET
    assert "judge.is_latest: expected boolean, got string" in str(error)


@pytest.mark.parametrize(
    "fault",
    [reply(b"", 429), reply(b"", 503), reset, hang_up(), hang_up(OK[:-20]), silence],
    ids=["429", "503", "reset", "hang-up", "cut body", "silence"],
)
def test_a_passing_fault_is_retried(scripted, fault):
    client, server = scripted(fault, OK, timeout=1)
    assert client.get_judge("p", AGENT).to_dict() == EXAMPLE
    assert server.seen[0][2] == server.seen[1][2]


def test_a_lasting_fault_is_a_connection_error_that_echoes_nothing(scripted):
    client, server = scripted(hang_up(b"Authorization: Bearer key-7Qx2\r\n\r\n"))
    failure(client, jc.JudgeConnectionError)
    assert len(server.seen) == 3


def test_a_closed_port(scripted):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client, _ = scripted(OK, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert "127.0.0.1" in str(failure(client, jc.JudgeConnectionError))


def test_retry_after_in_seconds_as_a_date_and_as_nonsense(scripted, waits):
    values = ["7", formatdate(time.time() + 50, usegmt=True), formatdate(0), "soon", "nan"]
    client, _ = scripted(*(reply(b"", 429, retry_after=v) for v in values), OK, max_retries=5)
    client.get_judge("p", AGENT)
    assert waits == [0, 7, pytest.approx(45, abs=5), 0, 0.001, 0.001]


def test_the_wait_is_slept(scripted):
    client, _ = scripted(reply(b"", 503, retry_after="0.2"), OK)
    started = time.monotonic()
    client.get_judge("p", AGENT)
    assert time.monotonic() - started >= 0.2


def test_a_long_retry_after_fails_at_once(scripted, waits):
    client, _ = scripted(reply(b"", 429, retry_after=3600))
    assert failure(client, jc.RateLimitError).retry_after == 3600
    assert waits == [0]


# Each byte comes well within the timeout, so only a deadline stops these short of success.
SLOW = [silence, drip(b"", OK), drip(OK[:-60], OK[-60:]), drip(b"", head(100) * 3 + OK)]


@pytest.mark.parametrize("slow", SLOW, ids=["silence", "headers", "body", "1xx"])
@pytest.mark.parametrize("warm", [0, 1], ids=["cold", "warm"])
def test_the_timeout_is_a_deadline(scripted, slow, warm):
    client, _ = scripted(*[OK] * warm, slow, OK, timeout=0.5, max_retries=0)
    for _ in range(warm):
        client.get_judge("p", AGENT)
    failure(client, jc.JudgeTimeoutError)
    assert client.get_judge("p", AGENT).judge.id == AGENT


def in_members(data, size=100):
    return b"".join(gzip.compress(data[at : at + size]) for at in range(0, len(data), size))


def padded(data):
    return in_members(data) + bytes(9)


def test_the_size_limit_counts_every_member(scripted):
    client, _ = scripted(reply(in_members(BODY.ljust(LIMIT + 1), 2**20), content_encoding="gzip"))
    assert "16 MiB" in str(failure(client, jc.InvalidResponseError))


def test_members_may_end_anywhere_in_a_chunk():
    inflater = Inflater(LIMIT)
    assert b"".join(inflater.inflate(bytes([byte])) for byte in in_members(BODY)) == BODY


@pytest.mark.parametrize(
    ("name", "pack"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("gzip", in_members), ("gzip", padded)],
)
def test_compressed_bodies(scripted, name, pack):
    client, _ = scripted(*(reply(b, content_encoding=name) for b in (pack(BODY), BODY)))
    assert client.get_judge("p", AGENT).to_dict() == EXAMPLE
    failure(client, jc.InvalidResponseError)


def test_the_size_limit_is_exact(scripted):
    client, _ = scripted(reply(BODY.ljust(LIMIT)), reply(BODY.ljust(LIMIT + 1)))
    assert client.get_judge("p", AGENT).to_dict() == EXAMPLE
    assert "16 MiB" in str(failure(client, jc.InvalidResponseError))


def test_a_declared_size_past_the_limit_is_not_waited_for(scripted):
    client, _ = scripted(drip(head(content_length=LIMIT + 1), BODY), timeout=2, max_retries=0)
    assert "16 MiB" in str(failure(client, jc.InvalidResponseError))


def test_a_gzip_bomb_is_refused_in_bounded_memory(scripted):
    client, _ = scripted(reply(gzip.compress(bytes(6 * LIMIT), 6), content_encoding="gzip"))
    tracemalloc.start()
    try:
        assert "16 MiB" in str(failure(client, jc.InvalidResponseError))
        assert tracemalloc.get_traced_memory()[1] < 3 * LIMIT
    finally:
        tracemalloc.stop()


def test_a_proxy_from_the_environment_carries_retries_too(scripted, monkeypatch):
    with Wire(reply(b"", 503), OK) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        client, server = scripted(OK)
        client.get_judge("p", AGENT)
    assert server.seen == []
    assert [path.startswith(server.url) for path, _, _ in proxy.seen] == [True, True]


def test_an_unusable_proxy_is_explained_without_its_password(scripted, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "gopher://me:hush@127.0.0.1")
    with pytest.raises(jc.InvalidInputError, match="HTTP_PROXY") as caught:
        scripted(OK)
    assert "hush" not in str(caught.value)


@pytest.fixture
def tls(tmp_path):
    """A server's context. Its authority is in ca.pem."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context


def test_https_through_a_proxy_keeps_the_deadline(scripted, tls, tmp_path, monkeypatch):
    with Wire(tunnel) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        options = {"verify": tmp_path / "ca.pem", "timeout": 1, "max_retries": 0}
        client, _ = scripted(OK, drip(b"", OK), tls=tls, **options)
        assert client.get_judge("p", AGENT).judge.id == AGENT
        failure(client, jc.JudgeTimeoutError)
    assert ["Authorization" in headers for _, headers, _ in proxy.seen] == [False]


def test_tls_trust(scripted, tls, tmp_path, waits):
    untrusted = failure(scripted(OK, tls=tls)[0], jc.JudgeConnectionError)
    assert "CERTIFICATE" in str(untrusted)
    assert not untrusted.retryable
    assert len(waits) == 1
    for verify in (
        tmp_path / "ca.pem",
        ssl.create_default_context(cafile=tmp_path / "ca.pem"),
        False,
    ):
        assert scripted(OK, tls=tls, verify=verify)[0].get_judge("p", AGENT).judge.id == AGENT
    slow, _ = scripted(drip(b"", OK), tls=tls, verify=False, timeout=0.5, max_retries=0)
    failure(slow, jc.JudgeTimeoutError)


def test_an_injected_transport_keeps_the_policy(scripted):
    answers = [httpx.Response(503), httpx.Response(200, json=EXAMPLE)]
    client, server = scripted(OK, transport=httpx.MockTransport(lambda request: answers.pop(0)))
    assert client.get_judge("p", AGENT).to_dict() == EXAMPLE
    assert answers == server.seen == []


def test_a_closed_client_says_so(scripted):
    client, _ = scripted(OK)
    client.close()
    assert "closed" in str(failure(client, jc.JudgeError))


def test_no_secret_in_reprs_or_logs_and_no_cookie_goes_back(scripted, caplog):
    caplog.set_level(logging.DEBUG)
    client, server = scripted(reply(BODY, set_cookie="session=1"))
    results = [client.get_judge("p", AGENT) for _ in range(2)]
    told = f"{client!r} {results!r} {caplog.text}"
    assert "HTTP Request" in told
    assert "key-7Qx2" not in told
    assert SECRET not in told
    assert "Cookie" not in server.seen[1][1]


def test_two_clients_shared_by_32_threads_keep_their_own_headers():
    def echo(handler):
        name = f"{handler.headers['Authorization']} {handler.headers['X-Organization-Id']}"
        handler.wfile.write(reply(example({"judge.name": name})))

    with Wire(echo) as server, ThreadPoolExecutor(32) as pool:
        clients = [jc.JudgeClient(f"k{n}", f"o{n}", base_url=server.url) for n in range(2)]
        names = list(
            pool.map(lambda n: clients[n % 2].get_judge("p", AGENT).judge.name, range(320))
        )
        for client in clients:
            client.close()
    assert names == ["Bearer k0 o0", "Bearer k1 o1"] * 160


@pytest.mark.parametrize("details", ["too low", ["too low"], {"major": ["too low"]}])
def test_details_are_told_beside_the_message(scripted, details):
    body = {"error": "Invalid", "details": details}
    error = failure(scripted(reply(body, 400))[0], jc.BadRequestError)
    assert error.message == "Invalid"
    assert "too low" in str(error)
    assert "too low" not in repr(error)
    assert pickle.loads(pickle.dumps(error)).body == body


def test_a_base_url_that_ends_in_v1_is_named(scripted):
    for prefix, is_named in ("/v1", True), ("/api", False):
        error = failure(scripted(reply(b"", 404), prefix=prefix)[0], jc.NotFoundError)
        assert ("ends in /v1" in str(error)) is is_named


def test_total_timeout_refuses_a_wait_that_would_pass_it(scripted, waits):
    client, server = scripted(reply(b"", 429, retry_after=3), OK, total_timeout=2)
    assert failure(client, jc.RateLimitError).retry_after == 3
    assert len(server.seen) == 1


@pytest.mark.parametrize("slow", SLOW[:3], ids=["silence", "headers", "body"])
def test_total_timeout_cuts_an_attempt_short(scripted, slow):
    client, server = scripted(slow, OK, total_timeout=0.3)
    assert "total_timeout" in str(failure(client, jc.JudgeTimeoutError))
    assert len(server.seen) == 1


def test_retries_are_logged(scripted, caplog):
    scripted(reply(b"key-7Qx2", 503), reset, OK)[0].get_judge("p", AGENT)
    first, second = (r.getMessage() for r in caplog.records if r.name == "judge_client")
    assert "HTTP 503" in first
    assert "retry 1 of 2" in first
    assert "retry 2 of 2" in second
    assert "key-7Qx2" not in caplog.text


def test_headers_are_added_once(scripted):
    client, server = scripted(OK, headers={"X-Team": " billing ", "User-Agent": "mine"})
    client.get_judge("p", AGENT)
    headers = server.seen[0][1]
    assert (headers["X-Team"], headers.get_all("User-Agent")) == ("billing", ["mine"])


@pytest.mark.parametrize(
    "headers",
    [
        {"AUTHORIZATION": "hush"},
        {"x-organization-id": "hush"},
        {"Content-Length": "0"},
        {"X-A": "hush\r\nX-B: 1"},
        {"X A": "hush"},
        {"X-A": 1},
        ["hush"],
    ],
)
def test_headers_that_cannot_be_added(scripted, headers):
    with pytest.raises(jc.InvalidInputError, match="header") as caught:
        scripted(OK, headers=headers)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("exempt", "is_proxied"),
    [
        ("localhost,fd00::/8", True),
        ("fd00::/8, 127.0.0.0/8", False),
        ("::1,127.0.0.1", False),
        ("127.0.0.1:{port}", False),
        ("127.0.0.1:1", True),
        ("*", False),
    ],
)
def test_no_proxy(connect, monkeypatch, exempt, is_proxied):
    with Wire(OK) as proxy, Wire(OK) as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", exempt.format(port=server.server_port))
        connect(api_key="k", organization_id="o", base_url=server.url).get_judge("p", AGENT)
    assert (len(proxy.seen), len(server.seen)) == (is_proxied, not is_proxied)
