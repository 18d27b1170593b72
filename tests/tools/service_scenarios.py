"""What the service of docs/service.md must do. It runs in a repository built from that page."""

import hmac
import os
from functools import partial
from types import SimpleNamespace

import pytest
from acme.service import JUDGE_ID, AsyncJudgeCache, app
from fastapi.testclient import TestClient

from judge_client import JudgeClient
from judge_client._cli import main


@pytest.fixture
def judge(judge_mock, tmp_path, monkeypatch, request):
    (tmp_path / "checkout").mkdir()
    (tmp_path / "checkout/judges").symlink_to(request.config.rootpath / "judges")
    monkeypatch.chdir(tmp_path / "checkout")
    monkeypatch.setenv("JUDGE_BACKUP_DIR", str(tmp_path / "state"))
    monkeypatch.setattr("acme._vendor.judges._cache.policy.MIN_REFRESH_INTERVAL", 0)
    return judge_mock.judge(JUDGE_ID)


@pytest.fixture
def clock(monkeypatch):
    """The service's own clock, which moves only when told to."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("acme.service.time", clock)
    return clock


def set_secret(judge, secret):
    webhook = {"type": "webhook", "config": {"url": "https://example.com/", "secret": secret}}
    judge.edit("production", action_config={"action_groups": [{"actions": [webhook]}]})


def send(service, secret):
    signature = hmac.new(secret.encode(), b"{}", "sha256").hexdigest()
    return service.post("/webhook", content=b"{}", headers={"X-Signature": signature}).status_code


def state_of(service, secret):
    """A row of the page's table."""
    health = service.get("/health")
    shown = health.json() if health.is_success else health.status_code
    return service.get("/prompt").status_code, send(service, secret), shown


def test_a_restart_in_an_outage_after_a_rollback(judge_mock, judge):
    judge.promote("2.1")
    judge.edit("2.1", definition={"prompt": "Rolled back."})
    set_secret(judge, "real")
    with TestClient(app) as service:
        assert service.get("/health").json() == "ok"
    with judge_mock.outage(), TestClient(app) as service:
        assert service.get("/prompt").json() == "Rolled back."
        assert service.get("/health").json() == "degraded"
        assert send(service, "real") == 200


def test_a_forged_webhook_with_only_the_fallback(judge_mock, judge):
    with judge_mock.outage(), TestClient(app) as service:
        assert "Compare the quoted refund" in service.get("/prompt").json()
        assert send(service, "redacted:***") == 503


def test_a_start_in_an_outage_with_a_newer_version_in_git(judge_mock, judge, tmp_path):
    set_secret(judge, "real")
    with TestClient(app):
        pass
    judge.publish(definition={"prompt": "Newer."})
    judge.promote()
    (tmp_path / "checkout/judges").unlink()
    assert main(["pull", "judges", JUDGE_ID]) == 0
    with judge_mock.outage(), TestClient(app) as service:
        assert state_of(service, "real") == (200, 503, "degraded")
        assert service.get("/prompt").json() == "Newer."


def test_a_rotated_secret_and_a_deleted_judge(judge, clock):
    with TestClient(app) as service:
        set_secret(judge, "rotated")
        assert send(service, "rotated") == 200
        clock.now += 60
        assert send(service, "forged") == 401
        set_secret(judge, "rotated again")
        assert send(service, "rotated again") == 503
        clock.now += 60
        assert send(service, "rotated again") == 200
        judge.delete()
        clock.now += 60
        assert send(service, "forged") == 503
        assert state_of(service, "rotated again") == (503, 503, 503)


def test_a_secret_that_was_rotated_just_before_an_outage(judge_mock, judge):
    with TestClient(app) as service:
        set_secret(judge, "rotated")
        with judge_mock.outage():
            assert send(service, "rotated") == 503


@pytest.mark.parametrize("is_config_broken", [False, True])
def test_a_secret_that_cannot_be_read(judge_mock, judge, is_config_broken):
    with JudgeClient() as client:
        answer = client.get_judge(None, JUDGE_ID, version="production").to_dict()
    answer["judge"]["action_config"]["action_groups"][0]["actions"][0]["config"]["secret"] = 1234
    if is_config_broken:
        answer["judge"]["action_config"] = "a text"
    judge_mock.queue(body=answer, times=2)
    with TestClient(app) as service:
        assert send(service, "1234") == 503


def test_a_revoked_key(judge_mock, judge):
    set_secret(judge, "real")
    with TestClient(app) as service, judge_mock.outage(401):
        assert send(service, "forged") == 503  # Its lookup meets the 401.
        assert state_of(service, "real") == (200, 200, "degraded")
    with judge_mock.outage(401), TestClient(app) as service:
        assert state_of(service, "real") == (503, 503, 503)
    with judge_mock.outage(), TestClient(app) as service:
        assert state_of(service, "real") == (200, 200, "degraded")


def test_with_a_grace_a_start_outlasts_a_revoked_key(judge_mock, judge, monkeypatch):
    monkeypatch.setattr("acme.service.AsyncJudgeCache", partial(AsyncJudgeCache, refusal_grace=1))
    set_secret(judge, "real")
    with TestClient(app):
        pass
    with judge_mock.outage(401), TestClient(app) as service:
        assert state_of(service, "real") == (200, 200, "degraded")


@pytest.mark.parametrize("has_entry", [True, False])
def test_a_minute_of_forged_webhooks(judge_mock, judge, clock, monkeypatch, has_entry):
    # Without the refreshes of `watch`, every lookup is one that a webhook has caused.
    monkeypatch.setattr("acme._vendor.judges._cache.lanes.Timetable.schedule", lambda *_: None)
    if not has_entry:  # A judge that git lacks, in an outage.
        monkeypatch.setattr("acme.service.JUDGE_ID", judge_mock.judge_ids[1])
        judge_mock.queue(503, times=1000)
    with TestClient(app) as service:
        before = len(judge_mock.requests)
        for _ in range(61):
            assert send(service, "forged") in (401, 503)
            clock.now += 1
    assert 1 <= len(judge_mock.requests) - before <= 6


def test_the_secret_is_saved_outside_the_checkout(judge, tmp_path):
    set_secret(judge, "real")
    with TestClient(app):
        pass
    assert os.listdir() == ["judges"]
    (saved,) = (tmp_path / "state").rglob("*.json")
    assert '"real"' in saved.read_text()
