"""The test kit among a host's other tools. It must never make a test hang or flake."""

import pytest

from judge_client import JudgeClient, models
from support import AGENT, EXAMPLE, example, python, save

HOST_TESTS = """
import pytest
from freezegun import freeze_time
from hypothesis import given, settings, strategies
from judge_client import JudgeCache, JudgeClient, ServerError

def name_in(mock, **options):
    with JudgeClient(**options) as client:
        return client.get_judge(None, mock.judge_ids[0]).judge.name

@pytest.mark.parametrize("turn", range(10))
def test_a_cache_that_is_left_open_takes_no_later_reply(judge_mock, turn):
    judge_mock.queue(503)
    with pytest.raises(ServerError):
        name_in(judge_mock, max_retries=0)
    JudgeCache(JudgeClient(max_retries=0), ttl=0.01).watch(None, judge_mock.judge_ids)

def test_a_delay_under_freezegun(judge_mock):
    with freeze_time("2020-01-01"):
        judge_mock.queue(delay=0.05)
        assert name_in(judge_mock)

@freeze_time("2020-01-01")
def test_starting_and_stopping_under_freezegun():
    from judge_conformance.mock import MockServer
    with MockServer() as mock:
        assert mock.base_url

def test_after_nest_asyncio():
    import asyncio, nest_asyncio
    from judge_conformance.mock import MockServer
    nest_asyncio.apply(asyncio.new_event_loop())
    with MockServer() as mock:
        with JudgeClient(mock.api_key, mock.organization_id, base_url=mock.base_url) as client:
            assert client.get_judge(mock.project_id, mock.judge_ids[0])

@pytest.fixture(scope="module")
def wide(judge_mock_session):
    return name_in(judge_mock_session)

def test_a_wider_fixture(wide):
    assert wide

@settings(max_examples=3, database=None, deadline=None)
@given(strategies.integers())
def test_with_hypothesis(judge_mock_session, number):
    assert name_in(judge_mock_session)
"""


def test_in_a_hosts_pytest(tmp_path):
    (tmp_path / "test_host.py").write_text(HOST_TESTS)
    result = python("-m", "pytest", "-q", "-pno:schemathesis", cwd=tmp_path)
    assert "15 passed" in result.stdout, result.stdout


@pytest.fixture
def judge_of(mock):
    with JudgeClient() as client:
        yield lambda judge_id: client.get_judge(None, judge_id).judge


def test_load_takes_what_data_takes(mock, judge_of, tmp_path):
    mock.load(save(tmp_path / "saved.json", example({"judge.name": "Loaded"})))
    assert judge_of(AGENT).name == "Loaded"
    mock.load(EXAMPLE)
    assert judge_of(AGENT).name == EXAMPLE["judge"]["name"]


@pytest.fixture
def served_email_config(mock, judge_of):
    """Adds a judge whose one action has this config, and returns the config as it is served."""

    def served_email_config(config):
        groups = [{"actions": [{"type": "email", "config": config}]}]
        added = mock.add_judge("prompt", action_config={"action_groups": groups})
        (group,) = judge_of(added.id).action_config.action_groups
        return group.actions[0].config

    return served_email_config


def test_add_judge_has_defaults_at_every_depth(served_email_config):
    config = served_email_config({"email_address": "a@example.com"})
    assert config.email_address == "a@example.com"


def test_add_judge_takes_model_objects(served_email_config):
    config = served_email_config({"email_address": "a@example.com"})
    assert isinstance(config, models.EmailConfig)
    served = served_email_config(config)
    assert served.email_address == "a@example.com"
    assert served == config
