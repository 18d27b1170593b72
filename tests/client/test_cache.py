"""What either cache serves. test_cache_strain.py has threads, loops and forks."""

import threading
from contextvars import ContextVar
from pathlib import Path

import pytest
from driven_cache import wait_until

import judge_client as jc
from support import AGENT, BUILT_IN, CODE, CONDITION, DROP, UNKNOWN, edited, save

PRODUCTION = BUILT_IN[AGENT][2, 9]


@pytest.fixture
def pulled(cli, tmp_path):
    assert cli("pull", tmp_path, AGENT)[0] == 0
    return tmp_path


def test_a_fresh_entry_costs_no_request(make, mock):
    cache = make()
    entry = cache.get()
    assert entry.judge.is_production
    assert entry.judge is entry.response.judge
    assert not entry.stale
    assert cache.get(AGENT.upper(), after=59) is entry
    assert len(mock.requests) == 1
    assert cache.get(version="2.10") is cache.get(version=(2, 10)) is not entry


def test_requests_that_differ_in_one_further_option_share_no_entry(make, mock, monkeypatch):
    depth = jc._api.Keyword(name="depth", location="query", decode=int, description="")
    monkeypatch.setitem(jc._api.KEYWORDS, "depth", depth)
    cache = make()
    for options in {}, {"depth": 1}, {"depth": 2}, {"depth": 1}:
        cache.get(**options)
    assert [request.query for request in mock.requests] == ["", "depth=1", "depth=2"]


def test_a_lookup_and_on_change_run_in_the_context_of_their_caller(make, mock):
    caller, seen = ContextVar("caller"), []

    def note_the_caller(*entries):
        seen.append(caller.get(None))

    cache = make(validate=note_the_caller, on_change=note_the_caller)
    caller.set("first")
    cache.watch([CODE])  # This starts the supervisor, which then serves the other callers too.
    caller.set("second")
    cache.get()
    mock.judge(AGENT).promote()
    caller.set("third")
    cache.refresh()
    cache.settle()
    assert seen == ["first", "second", "third", "third"]


def test_after_ttl_the_old_entry_is_served_while_a_refresh_runs(make, mock):
    changes = []
    cache = make(on_change=lambda *entries: changes.append(entries))
    first = cache.get()
    mock.judge(AGENT).publish()
    assert cache.get(after=60).stale
    assert not cache.get().stale
    assert changes == []
    mock.judge(AGENT).promote()
    assert jc.Version.of(cache.get(after=60).judge) == (2, 9)
    assert jc.Version.of(cache.get().judge) == (2, 11)
    mock.judge(AGENT).edit(name="Edited")
    cache.get(after=60)
    assert [new.judge.name for _, new in changes] == [first.judge.name, "Edited"]
    assert jc.Version.of(changes[0][0].judge) == (2, 9)


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 503},
        {"status": 429},
        {"body": "<html>"},
        {"disconnect": True},
        {"status": 403, "body": "<html>Forbidden</html>"},
        {"status": 404, "body": "Not Found"},
        {"status": 422, "body": {"type": "validation", "on": "response"}},
    ],
)
def test_an_outage_serves_the_last_good_entry_and_backs_off(make, mock, caplog, fault):
    cache = make()
    first = cache.get()
    mock.queue(**fault, times=100)
    cache.now = 60
    entries = [cache.get(after=1) for _ in range(120)]
    assert {(entry.stale, id(entry.response)) for entry in entries} == {(True, id(first.response))}
    assert 6 <= len(mock.requests) - 1 <= 9
    assert f"{AGENT} is stale" in caplog.text
    mock._queue.clear()
    assert cache.get(after=60).stale
    assert not cache.get().stale


def test_retry_after_is_kept_to(make, mock):
    cache = make()
    cache.get()
    mock.queue(429, retry_after=500)
    counts = [cache.get(after=after) and len(mock.requests) for after in (60, 499, 1)]
    assert counts == [2, 2, 3]


def test_max_stale_bounds_the_age_and_the_fallback_does_not_stand_in(make, mock, pulled):
    cache = make(max_stale=100, fallback=pulled)
    cache.get()
    with mock.outage():
        assert cache.get(after=100).stale
        with pytest.raises(jc.ServerError):
            cache.get(after=1)
    assert not cache.get().stale


@pytest.mark.parametrize("status", [400, 404, 410])
def test_a_refusal_is_no_outage(make, mock, pulled, status):
    cache = make(fallback=pulled)
    cache.get()
    mock.queue(status)
    assert cache.get(after=60).stale
    with pytest.raises(jc.StatusError) as caught:
        cache.get()
    assert caught.value.status_code == status
    with mock.outage(), pytest.raises(jc.ServerError):
        cache.get()
    assert not cache.get().stale


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_key_leaves_the_entry_until_max_stale(make, mock, pulled, caplog, status):
    cache = make(fallback=pulled, max_stale=100)
    first = cache.get()
    with mock.outage(status):
        for entry in cache.refresh(), cache.get(), cache.get(after=99):
            assert (entry.stale, entry.response) == (True, first.response)
        (health,) = cache.cache.status()
        assert (health.healthy, health.source, health.error.status_code) == (
            False,
            "server",
            status,
        )
        assert f"HTTP {status}" in caplog.text
        with pytest.raises(jc.StatusError, match=f"HTTP {status}"):
            cache.get(after=1)
    assert not cache.get().stale


def test_the_fallback_serves_only_the_saved_version_in_an_outage(make, mock, pulled):
    changes = []
    cache = make(fallback=pulled, on_change=lambda old, new: changes.append(new))
    with mock.outage():
        assert cache.get().stale
        assert cache.get(version="2.9").judge.is_production
        requests = len(mock.requests)
        assert cache.get().stale
        assert len(mock.requests) == requests
        for judge_id, version in (AGENT, "latest"), (AGENT, "2.10"), (CODE, "production"):
            with pytest.raises(jc.ServerError):
                cache.get(judge_id, version=version)
    assert cache.get(after=1).stale
    assert not cache.get().stale
    # The saved secret was masked, so the host must hear of the real one.
    (changed,) = changes
    assert "whsec" in str(changed.response.to_dict())


def test_a_broken_fallback_or_setting_is_an_error_at_once(make, pulled):
    (pulled / f"{AGENT}.json").write_text("{")
    wrong = [{"fallback": pulled}, {"fallback": pulled / "absent"}, {"ttl": -1}, {"ttl": "60"}]
    for options in (*wrong, {"max_entries": 0}, {"on_change": 1}):
        with pytest.raises(jc.InvalidInputError):
            make(**options)
    with pytest.raises(jc.InvalidInputError, match="needs a JudgeClient"):
        jc.JudgeCache(jc.AsyncJudgeClient())


@pytest.mark.parametrize("name", ["backup", "fallback", "bundles"])
@pytest.mark.parametrize("path", ["", " \n", "~no-such-user-7/acme", "a\0", b"var", 7])
def test_an_unusable_folder_is_refused_and_nothing_is_written(
    make, pulled, monkeypatch, name, path
):
    monkeypatch.chdir(pulled)
    before = set(pulled.iterdir())
    with pytest.raises(jc.InvalidInputError, match=f"^{name} "):
        make(**{"bundles": "var", name: path})
    assert set(pulled.iterdir()) == before


@pytest.mark.parametrize("kind", [str, Path])
def test_a_tilde_means_the_home_folder(make, mock, cli, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    cli("pull", tmp_path / "home/fallback", AGENT)
    monkeypatch.chdir(tmp_path)
    cache = make(**{name: kind(f"~/{name}") for name in ("backup", "fallback", "bundles")})
    assert cache.get(CODE).bundle.path.is_relative_to(tmp_path / "home/bundles")
    assert any(tmp_path.glob("home/backup/*/*.json"))
    with mock.outage():
        assert cache.get(AGENT).stale
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_an_error_in_on_change_harms_nothing(make, mock, caplog):
    cache = make(on_change=lambda old, new: 1 / 0)
    cache.get()
    mock.judge(AGENT).promote()
    cache.get(after=60)
    assert cache.get().judge.is_latest
    assert "ZeroDivisionError" in caplog.text


def test_entries_are_bounded_and_hold_no_signed_url(make, mock):
    cache = make(max_entries=2)
    mock.queue(body=edited(BUILT_IN[CODE][1, 0], {"judge.definition.code_url": "http://h/?s=1"}))
    assert not cache.get(CODE).judge.definition.code_url
    for judge_id in AGENT, CODE, CONDITION, CODE, AGENT:
        cache.get(judge_id, version="latest")
    assert [each.path.split("/")[-2] for each in mock.requests[1:]] == [
        AGENT,
        CODE,
        CONDITION,
        AGENT,
    ]


def test_a_closed_cache_says_so(make):
    cache = make()
    cache.close()
    with pytest.raises(jc.JudgeError, match="closed"):
        cache.get()


def test_with_no_entry_retry_after_is_kept_to_and_any_other_failure_is_tried_again(make, mock):
    cache = make()
    mock.queue(503)
    mock.queue(429, retry_after=600)
    with pytest.raises(jc.ServerError):
        cache.get()
    for after in 0, 1, 598:
        with pytest.raises(jc.RateLimitError):
            cache.get(after=after)
    assert len(mock.requests) == 2
    assert not cache.get(after=1).stale


def test_max_stale_holds_below_ttl(make, mock):
    cache = make(max_stale=0.3)
    cache.get()
    with mock.outage(), pytest.raises(jc.ServerError):
        cache.get(after=0.4)


def test_failing_gets_evict_nothing(make, mock):
    cache = make(max_entries=2)
    for judge_id in AGENT, CODE:
        cache.get(judge_id)
    with mock.outage():
        for minor in range(5):
            with pytest.raises(jc.ServerError):
                cache.get(CONDITION, version=(7, minor))
        assert not cache.get(AGENT).stale
        assert not cache.get(CODE).stale


def test_a_gateways_page_lets_the_fallback_stand_in(make, mock, pulled):
    mock.queue(403, body="<html>Forbidden</html>")
    assert make(fallback=pulled).get().stale


def test_a_fallback_that_lacks_a_required_field_still_opens(make, mock, tmp_path):
    save(tmp_path / f"{AGENT}.json", edited(PRODUCTION, {"judge.name": DROP}))
    cache = make(fallback=tmp_path)
    with mock.outage():
        judge = cache.get().judge
    assert judge.definition.prompt == PRODUCTION["judge"]["definition"]["prompt"]


def test_a_slow_on_change_holds_up_no_get_and_keeps_its_order(mock, stack):
    release, heard = threading.Event(), []

    def on_change(old, new):
        heard.append(("begins", new.judge.name))
        release.wait(20)
        heard.append(("ends", new.judge.name))

    client = stack.enter_context(jc.JudgeClient())
    cache = stack.enter_context(jc.JudgeCache(client, ttl=0, max_stale=0, on_change=on_change))
    cache.get(None, AGENT)
    for name in "AB":
        mock.judge(AGENT).edit(version="production", name=name)
        assert cache.get(None, AGENT).judge.name == name
    release.set()
    wait_until(lambda: len(heard) == 4)
    assert heard == [("begins", "A"), ("ends", "A"), ("begins", "B"), ("ends", "B")]


def test_status_tells_idle_from_down(make, mock, pulled):
    def summary():
        (status,) = cache.cache.status()
        assert (status.project_id, status.judge_id) == (mock.project_id, AGENT)
        assert status.version == "production"
        return status.healthy, status.source, status.age, type(status.error)

    cache = make(fallback=pulled)
    assert cache.cache.status() == []
    with mock.outage():
        cache.get()
    assert summary() == (False, "fallback", None, jc.ServerError)
    cache.get(after=2)
    cache.now += 5000
    requests = len(mock.requests)
    assert summary() == (True, "server", 5000, type(None))
    assert len(mock.requests) == requests
    with mock.outage():
        cache.get()
    assert summary() == (False, "server", 5000, jc.ServerError)
    mock.queue(404)
    cache.get(after=100)
    assert summary() == (False, None, None, jc.NotFoundError)


def test_watch_hears_of_a_promotion_with_no_get_and_is_never_evicted(make, mock):
    changes = []
    options = {"ttl": 0.1, "max_entries": 1, "on_change": lambda old, new: changes.append(new)}
    cache = make(real_clock=True, **options)
    cache.watch([AGENT, CODE, CONDITION])
    assert [status.healthy for status in cache.cache.status()] == [True] * 3
    for version in "latest", "2.9":
        cache.get_now(version=version)
    mock.judge(AGENT).promote()
    wait_until(lambda: changes)
    assert jc.Version.of(changes[0].judge) == (2, 10)
    assert [status.version for status in cache.cache.status()].count("production") == 3


def test_watch_raises_for_a_judge_that_is_nowhere(make, mock, pulled):
    with mock.outage():
        make(fallback=pulled).watch([AGENT])
        with pytest.raises(jc.ServerError, match=CODE):
            make(fallback=pulled).watch([AGENT, CODE])
    with pytest.raises(jc.NotFoundError, match=UNKNOWN):
        make().watch([AGENT, UNKNOWN])


def test_a_watch_that_began_in_an_outage_recovers_by_itself(make, mock, pulled):
    cache = make(fallback=pulled, real_clock=True)
    with mock.outage():
        cache.watch([AGENT])
    wait_until(lambda: cache.cache.status()[0].healthy)
