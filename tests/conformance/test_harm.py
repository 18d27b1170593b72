"""What fails a run although the vendor does not document it, and what still only warns."""

import base64
import errno
import json
import pathlib
import re
import time
from email.utils import formatdate

import httpx
import pytest
from faults import BCRYPT, WEBHOOK_SECRET
from planting import FAULTS

from judge_conformance._engine.expiry import seconds_left
from judge_conformance.mock._service import API_KEY
from support import CONDITION


@pytest.mark.parametrize(
    ("name", "basis"),
    [
        ("draft_when_nothing_is_in_production", "assumed"),
        ("password_hash", "assumed"),
        ("password_in_a_404", "assumed"),
        ("key_in_a_403", "assumed"),
        ("secret_in_a_403", "assumed"),
        ("key_in_a_field", "assumed"),
        ("repeated_key", "assumed"),
        ("byte_order_mark", "documented"),
    ],
)
def test_harm_fails_a_quick_run_under_its_true_basis(plant, run, no_sockets, name, basis):
    plant(name)
    result = run("--quick")
    (failed,) = [rule for rule in result.json["rules"] if rule["outcome"] == "failed"]
    assert (result.status, failed["name"], failed["basis"]) == (1, FAULTS[name].rule, basis)


@pytest.mark.parametrize(
    "name",
    [
        "stack_trace_in_a_404",
        "query_in_a_400",
        "cached_for_everyone",
        "always_the_latest_prompt",
        "stored_with_content_encoding",
    ],
)
def test_a_guess_only_warns(plant, run, no_sockets, name):
    plant(name)
    result = run()
    assert (result.status, result.having("system-out")) == (0, {FAULTS[name].rule})


SECRETS = [
    {"password_hash": BCRYPT},
    {"passwordHash": "5e884898da28047151d0e56f8dc6292773603d0d6aabbdd62a11ef721d1542d8"},
    {"hashed_password": "pbkdf2_sha256$600000$c2FsdA$aGFzaGhhc2hoYXNoaGFzaA=="},
    {"auth": {"pw": "$argon2id$v=19$m=65536,t=3,p=4$c2FsdHNhbHQ$aGFzaGhhc2hoYXNo"}},
    {"debug": ["redis://:hunter2@cache.internal:6379/0"]},
    {"signer": "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC"},
]
HARMLESS = [
    {"next_page_token": "eyJvZmZzZXQiOjIwfQ0123456789abcdef"},
    {"api_key_id": "9f2c6b14-7a08-4d53-b6e1-3c8a5d0f7e29"},
    {"password_changed_at": "2026-09-01T08:30:00Z", "has_password": True},
    {"password_hash": "[REDACTED]", "password_hash_algorithm": "argon2id"},
    {"password_hash": None},
    {"secret_name": "billing-webhook", "etag": "5e884898da28047151d0e56f8dc6292773603d0d"},
    {"example_dsn": "postgres://user:password@host/db"},
    {"dsn": "postgres://app:${DB_PASSWORD}@db/judges", "logged": "postgres://app:xxxxx@db/judges"},
    {"profile": "https://example.com:8443?mail=ann@example.com"},
    {"help": "A key starts with -----BEGIN PRIVATE KEY-----."},
]


@pytest.mark.parametrize("fields", SECRETS + HARMLESS, ids=lambda fields: next(iter(fields)))
def test_a_new_field_fails_only_for_a_secret_and_no_advice_adopts_one(serve, run, fields):
    serve({f"judge.{name}": value for name, value in fields.items()} | {"judge.no_such_field": 1})
    result = run("--quick")
    assert result.having("failure") == ({"response.leaks"} if fields in SECRETS else set())
    edits = [edit["where"] for edit in result.json["differences"]["edits"]]
    assert "JudgeBase.no_such_field" in edits
    if fields in SECRETS or "password_hash" in fields:
        assert len(edits) == 1


def test_no_advice_adopts_a_leak_that_is_accepted_or_not_looked_for(serve, run, tmp_path):
    serve({"judge.debug": "redis://:hunter2@cache/0"})
    report = run("--quick").json
    report["findings"] = [each for each in report["findings"] if each["rule"] == "response.leaks"]
    (tmp_path / "accepted.json").write_text(json.dumps(report))
    for args in ("--accept", str(tmp_path / "accepted.json")), ("--skip", "response.leaks"):
        result = run("--quick", *args)
        assert (result.status, result.json["differences"]) == (0, None)


def test_an_error_bodys_leaking_key_is_not_offered_to_the_spec(plant, serve, run):
    plant("password_in_a_404")
    serve({"judge.no_such_field": 1})
    assert set(run("--quick").json["differences"]["error_bodies"]["404"]).isdisjoint({"hint"})


def test_a_refusal_that_quotes_a_spoiled_key_only_warns(mock, run, no_sockets, monkeypatch):
    answer = mock._service.answer

    def quoting(method, path, query, headers, content):
        reply = answer(method, path, query, headers, content)
        sent = headers.get("authorization")
        if reply.status == 401 and sent != f"Bearer {API_KEY}":
            return reply._replace(body=json.dumps({"error": f"bad token {sent}"}).encode())
        return reply

    monkeypatch.setattr(mock._service, "answer", quoting)
    result = run("--quick")
    assert (result.status, result.outcome("response.leaks")) == (0, "warning")
    assert WEBHOOK_SECRET not in result.output


@pytest.mark.parametrize("length", [["--quick"], []])
@pytest.mark.parametrize(
    ("name", "oddity", "others"),
    [
        ("extra_fields_refused", '"extra"', r"charset|\\u00"),
        ("charset_refused", "charset", r"extra|patch|\\u00"),
        ("upper_case_refused", "ABCDEF", r"-8679-"),
    ],
)
def test_a_failures_input_has_one_oddity(plant, run, no_sockets, length, name, oddity, others):
    plant(name)
    (shown,) = re.findall(r"input: .*", run(*length).output)
    assert oddity in shown
    assert not re.search(others, shown)


def test_two_versions_in_production_are_both_named(plant, run, no_sockets):
    plant("two_in_production")
    assert "two versions claim to be in production: 2.9 and 2.4" in run().output


def test_a_urls_own_expiry_counts_before_a_tokens():
    claims = base64.urlsafe_b64encode(b'{"exp": 43200}').decode().rstrip("=")
    token = f"e30.{claims}.c2ln"

    def left(query):
        return seconds_left(httpx.URL(f"https://store.example/b?{query}"), now=0)

    assert left(f"X-Amz-Expires=3300&X-Amz-Security-Token={token}") == 3300
    assert left(f"Expires=3300&token={token}") == 3300
    assert left(f"token={token}") == 43200
    assert left(f"X-Amz-Security-Token={token}") is None


def test_a_report_that_is_mounted_into_a_container_is_written(
    run, no_sockets, tmp_path, monkeypatch
):
    def busy(source, target):
        raise OSError(errno.EBUSY, "Device or resource busy")

    for name in "report.xml", "report.json":
        (tmp_path / name).touch()
    monkeypatch.setattr(pathlib.Path, "replace", busy)
    assert run("--quick").json["exit_status"] == 0
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("expiry", ["1800000600", "1800000600000"])
def test_an_expiry_may_be_in_seconds_or_in_milliseconds(expiry):
    assert seconds_left(httpx.URL(f"https://h/b?expires={expiry}"), 1_800_000_000) == 600


def test_a_key_that_is_leaked_in_base64_is_found(mock, serve, run):
    serve({"judge.judge_description": base64.b64encode(mock.api_key.encode()).decode()})
    assert run("--quick").having("failure") == {"response.credentials"}


@pytest.mark.parametrize(("left_out", "outcome"), [("0.5\n", "passed"), ("", "failed")])
def test_only_the_whole_of_a_long_entrypoint_counts_as_its_source(
    mock, serve, run, left_out, outcome
):
    source = "# A line of a long licence.\n" * 500 + "class Scorer: threshold = 0.5\n"
    judge = mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files={"s.py": source})
    serve({"judge.judge_description": source.removesuffix(left_out)})
    assert run("--only", "bundle.omitted", judges=[judge.id]).outcome("bundle.omitted") == outcome


@pytest.mark.parametrize(("sends_date", "outcome"), [(True, "passed"), (False, "failed")])
def test_a_urls_lifetime_is_counted_from_the_servers_clock(
    mock, run, no_sockets, monkeypatch, sends_date, outcome
):
    a_day = 24 * 3600  # The server's clock is this far ahead of ours.
    answer = mock._service.answer

    def dated(*request):
        reply = answer(*request)
        date = formatdate(time.time() + a_day, usegmt=True)
        return reply._replace(headers={**reply.headers, "Date": date})

    monkeypatch.setattr("judge_conformance.mock._service.URL_LIFETIME", a_day + 600)
    if sends_date:
        monkeypatch.setattr(mock._service, "answer", dated)
    assert run("--only", "code-url.lifetime").outcome("code-url.lifetime") == outcome


def test_a_condition_judge_that_is_not_categorical_only_warns(serve, run):
    serve({"judge.score_type": "numeric"})
    result = run("--quick", judges=[CONDITION])
    assert (result.status, result.outcome("response.plausible")) == (0, "warning")
    assert "a Condition judge is not categorical" in result.output
