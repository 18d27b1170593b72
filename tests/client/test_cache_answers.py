"""Bad answers and refusals: what either cache serves, and what its status says."""

import math
import sys

import pytest

import judge_client as jc
from support import AGENT, BUILT_IN, CONDITION, edited, save

PRODUCTION, DRAFT = BUILT_IN[AGENT][2, 9], BUILT_IN[AGENT][2, 10]
NULL_PROMPT = edited(PRODUCTION, {"judge.definition.prompt": None})
NOT_ASKED_FOR = [
    ("production", DRAFT, "is_production false"),
    ("2.9", DRAFT, "asked for version 2.9, but the server sent version 2.10"),
    ("production", BUILT_IN[CONDITION][1, 0], f"another judge, '{CONDITION}'"),
]


def read_prompt(entry):
    return entry.judge.definition.prompt


def status_of(cache):
    (status,) = cache.cache.status()
    assert isinstance(status, jc.CacheStatus)
    return status


@pytest.fixture
def pulled(cli, tmp_path):
    assert cli("pull", tmp_path, AGENT)[0] == 0
    return tmp_path


def test_an_answer_that_validate_rejects_leaves_the_good_entry(make, mock, caplog):
    changes = []
    cache = make(strict=False, validate=read_prompt, on_change=lambda *both: changes.append(both))
    good = cache.get()
    mock.queue(body=NULL_PROMPT)
    cache.get(after=60)
    assert cache.get().response is good.response
    status = status_of(cache)
    assert (status.healthy, status.served, status.broken) == (False, (2, 9), ())
    assert isinstance(status.error, jc.JudgeError)
    assert isinstance(status.error.__cause__, jc.models.DecodeError)
    assert "validate rejected version 2.9" in caplog.text
    cache.get(after=1)
    assert status_of(cache).healthy
    assert changes == []


def test_without_validate_the_status_lists_the_broken_fields(make, mock):
    cache = make(strict=False)
    mock.queue(body=NULL_PROMPT)
    cache.get()
    assert status_of(cache).broken == ("judge.definition.prompt",)


@pytest.mark.parametrize(
    ("validate", "cause"),
    [(read_prompt, jc.models.DecodeError), (lambda entry: sys.exit(), SystemExit)],
)
def test_with_nothing_to_serve_the_rejection_is_raised(make, mock, validate, cause):
    cache = make(strict=False, validate=validate)
    mock.queue(body=NULL_PROMPT, times=2)
    for call in cache.get, lambda: cache.watch([AGENT]):
        with pytest.raises(jc.JudgeError, match="validate rejected") as caught:
            call()
        assert isinstance(caught.value.__cause__, cause)
    assert status_of(cache).served is None


def test_validate_runs_once_for_each_answer_and_may_use_the_cache(make):
    seen = []
    cache = make(validate=lambda entry: seen.append(cache.cache.status()))
    for _ in range(3):
        cache.get()
    assert len(seen) == 1


def test_the_text_of_a_rejection_holds_no_secret(make, caplog):
    def quote_everything(entry):
        raise ValueError(entry.judge.action_config.action_groups[0].actions[0].to_dict())

    with pytest.raises(jc.JudgeError) as caught:
        make(validate=quote_everything).get()
    assert "whsec" in str(caught.value.__cause__)
    assert "'secret': '***'" in str(caught.value)


def test_the_fallback_stands_in_for_a_rejected_answer_unless_it_is_as_bad(make, mock, pulled):
    options = {"strict": False, "validate": read_prompt, "fallback": pulled}
    mock.queue(body=NULL_PROMPT, times=2)
    assert read_prompt(make(**options).get())
    save(pulled / f"{AGENT}.json", NULL_PROMPT)
    with pytest.raises(jc.JudgeError, match="validate rejected"):
        make(**options).get()


def test_a_coroutine_function_is_refused_where_nobody_would_await_it(make, mock):
    async def hook(*entries):
        pass

    for wrong in hook, 1:
        with pytest.raises(jc.InvalidInputError, match="validate"):
            make(validate=wrong)
    with pytest.raises(jc.InvalidInputError, match="AsyncJudgeCache"):
        jc.JudgeCache(jc.JudgeClient(), on_change=hook)
    with pytest.raises(jc.JudgeError, match="plain function"):
        make(validate=lambda entry: hook(entry)).get()


@pytest.mark.parametrize(("version", "answer", "cause"), NOT_ASKED_FOR)
def test_what_was_not_asked_for_replaces_no_good_entry(make, mock, pulled, version, answer, cause):
    warm, cold = make(), make(fallback=pulled)
    warm.get(version=version)
    mock.queue(body=answer, times=2)
    for cache in warm, cold:
        cache.get(version=version, after=60)
        assert jc.Version.of(cache.get(version=version).judge) == (2, 9)
        assert cause in str(status_of(cache).error)


@pytest.mark.parametrize(("version", "answer", "cause"), NOT_ASKED_FOR)
def test_with_no_good_entry_what_was_not_asked_for_is_raised(make, mock, version, answer, cause):
    cache = make(strict=False)
    mock.queue(body=answer)
    with pytest.raises(jc.InvalidResponseError, match=cause):
        cache.get(version=version)
    assert not cache.get(version=version).stale


@pytest.mark.parametrize(("version", "answer", "cause"), NOT_ASKED_FOR)
def test_pull_and_check_refuse_what_was_not_asked_for(cli, pulled, version, answer, cause):
    before = (pulled / f"{AGENT}.json").read_bytes()
    for command in "pull", "check":
        status, text = cli(command, pulled, "--version", version, serving=[answer])
        assert status == 2
        assert cause in text
    assert (pulled / f"{AGENT}.json").read_bytes() == before


def test_refusal_grace_bridges_a_refusal_and_then_ends(make, mock):
    cache = make(refusal_grace=100)
    cache.get()
    mock.queue(404, times=3)
    for after in 60, 99:
        assert cache.get(after=after).stale
        assert status_of(cache).served == (2, 9)
    assert isinstance(status_of(cache).error, jc.NotFoundError)
    cache.get(after=1)
    with pytest.raises(jc.NotFoundError):
        cache.get()


def test_refusal_grace_lets_the_fallback_stand_in(make, mock, pulled):
    mock.queue(404, times=3)
    cache = make(refusal_grace=math.inf, fallback=pulled)
    assert [cache.get(after=10**6).stale for _ in range(3)] == [True] * 3
    for wrong in -1, math.nan, "5", True:
        with pytest.raises(jc.InvalidInputError, match="refusal_grace"):
            make(refusal_grace=wrong)


def test_a_deleted_watched_judge_costs_one_lookup_a_second(make, mock):
    cache = make()
    mock.queue(404, times=100)
    with pytest.raises(jc.NotFoundError):
        cache.watch([AGENT])
    for _ in range(60):
        with pytest.raises(jc.NotFoundError):
            cache.get(after=0.05)
    assert len(mock.requests) <= 4


@pytest.mark.parametrize("status", [401, 403])
def test_a_plain_text_refusal_mentions_the_key(mock, status):
    mock.queue(status, body="Unauthorized")
    with jc.JudgeClient() as client, pytest.raises(jc.StatusError, match=r"API key.*base URL"):
        client.get_judge(None, AGENT)
