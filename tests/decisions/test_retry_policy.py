"""When the client tries again, with the outcomes given by hand."""

from email.utils import formatdate

import httpx
import pytest

import judge_client as jc
from judge_client._http import retries
from judge_client._http.attempt import Attempt, Reply

NOW = 1_800_000_000
DOWN = jc.JudgeConnectionError("down")


@pytest.fixture(autouse=True)
def no_chance(monkeypatch):
    monkeypatch.setattr(retries.random, "random", lambda: 1)
    monkeypatch.setattr(retries._clock, "now", lambda: 100)
    monkeypatch.setattr(retries.time, "time", lambda: NOW)


def reply(status, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply(status, httpx.Headers(headers), bytearray())


def play(*outcomes, max_retries=9, seconds_left=1000):
    """Return the wait before each attempt, and what the flow returned or raised."""
    attempt = Attempt(httpx.Request("POST", "http://api.test"), 1, 1, 100 + seconds_left)
    flow = retries.retrying(attempt, max_retries)
    waits = [next(flow).wait]
    try:
        for outcome in outcomes:
            waits.append(flow.send(outcome).wait)
    except StopIteration as end:
        return waits, end.value
    except jc.JudgeError as error:
        return waits, error
    raise AssertionError("it wanted another attempt")


def test_the_wait_doubles_up_to_eight_seconds():
    assert play(*[DOWN] * 7, max_retries=6) == ([0, 0.5, 1, 2, 4, 8, 8], DOWN)
    assert [retries.backoff(n, 1) for n in (0, 1, 2, 4, 5000)] == [0.5, 1, 2, 8, 8]
    assert retries.backoff(1, 0) == 0.5


@pytest.mark.parametrize("last", [reply(200), reply(404), jc.InvalidInputError("no")])
def test_only_a_fault_that_may_pass_is_retried(last):
    assert play(reply(503), last) == ([0, 0.5], last)


def test_each_retry_is_logged(caplog):
    play(reply(503), DOWN, reply(200), max_retries=2)
    assert caplog.messages == [
        "HTTP 503 from api.test; retry 1 of 2 in 0.5 s",
        "down; retry 2 of 2 in 1.0 s",
    ]


@pytest.mark.parametrize(
    ("asked", "seconds_left", "waits"),
    [(0, 99, [0, 0]), (60, 99, [0, 60]), (61, 99, [0]), (5, 5, [0, 5]), (6, 5, [0])],
)
def test_the_servers_wait_is_kept_or_else_the_call_ends(asked, seconds_left, waits):
    limited, fine = reply(429, asked), reply(200)
    last = fine if len(waits) == 2 else limited
    assert play(limited, fine, seconds_left=seconds_left) == (waits, last)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("1.5", 1.5),
        ("-3", 0),
        (formatdate(NOW + 30, usegmt=True), 30),
        (formatdate(NOW - 30, usegmt=True), 0),
        ("soon", None),
        ("nan", None),
        (None, None),
    ],
)
def test_retry_after_is_a_number_or_a_date(value, seconds):
    assert retries.retry_after(reply(429, value).headers) == seconds
    assert retries.retry_after(reply(429).headers) is None
