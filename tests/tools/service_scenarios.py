"""What the service of docs/service.md must do. It runs in a repository built from that page."""

import hmac

import pytest
from acme.service import JUDGE_ID, app
from fastapi.testclient import TestClient


@pytest.fixture
def judge(judge_mock, tmp_path, monkeypatch, request):
    (tmp_path / "judges").symlink_to(request.config.rootpath / "judges")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("acme._vendor.judges._http.retries.backoff", lambda *args: 0)
    return judge_mock.judge(JUDGE_ID)


def set_secret(judge, secret):
    webhook = {"type": "webhook", "config": {"url": "https://example.com/", "secret": secret}}
    judge.edit("production", action_config={"action_groups": [{"actions": [webhook]}]})


def send(service, secret):
    signature = hmac.new(secret.encode(), b"{}", "sha256").hexdigest()
    return service.post("/webhook", content=b"{}", headers={"X-Signature": signature}).status_code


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


def test_a_rotated_secret_and_a_deleted_judge(judge):
    with TestClient(app) as service:
        set_secret(judge, "rotated")
        assert (send(service, "rotated"), send(service, "forged")) == (200, 401)
        judge.delete()
        assert send(service, "forged") == service.get("/health").status_code == 503
