"""A cache that starts in an outage: the backup, the fallback folder, and `refresh`."""

import errno
import json
import stat
import threading
import time
from datetime import UTC, datetime

import pytest
from driven_cache import wait_until

import judge_client as jc
from judge_client._cache import base, lanes, loading
from judge_client._files import single_files
from support import AGENT, CODE, UNKNOWN, edited, files, git, save


def webhook_of(entry):
    return entry.judge.action_config.action_groups[0].actions[0].config


def saved_file(folder):
    (path,) = folder.rglob("*.json")
    return path


def rewrite(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "var"


@pytest.fixture
def pulled(cli, tmp_path):
    assert cli("pull", tmp_path / "judges", AGENT)[0] == 0
    return tmp_path / "judges"


def test_a_restart_serves_the_last_good_entry_whole(make, mock, backup, pulled):
    mock.judge(AGENT).promote("2.10")
    before = make(backup=backup).get()
    with mock.outage():
        cache = make(backup=backup, fallback=pulled)
        entry = cache.get()
    assert (entry.stale, entry.response.to_dict()) == (True, before.response.to_dict())
    assert webhook_of(entry).secret.startswith("whsec")
    (status,) = cache.cache.status()
    assert (status.source, status.healthy, status.served) == ("backup", False, (2, 10))


def test_the_files_are_private_ignored_by_git_and_hold_no_key_or_url(make, mock, tmp_path):
    git(tmp_path, "init")
    (tmp_path / "mine.txt").touch()
    make(backup=tmp_path, bundles=tmp_path / ".git/bundles").get(CODE)
    assert git(tmp_path, "status", "--porcelain") == "?? mine.txt\n"
    path = saved_file(tmp_path)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert mock.api_key not in path.read_text()
    assert "code_url" not in path.read_text()


def test_a_code_judge_comes_back_with_its_source_or_not_at_all(make, mock, backup, tmp_path):
    source = files(make(backup=backup, bundles=tmp_path / "src").get(CODE).bundle.path)
    with mock.outage():
        assert files(make(backup=backup, bundles=tmp_path / "src").get(CODE).bundle.path) == source
        with pytest.raises(jc.ServerError):
            make(backup=backup, bundles=tmp_path / "empty").get(CODE)


def test_max_stale_and_validate_apply_and_then_the_fallback_is_next(make, mock, backup, pulled):
    make(backup=backup).get()
    rewrite(saved_file(backup), sent_at=time.time() - 1000)

    def source_with(**options):
        cache = make(backup=backup, fallback=pulled, **options)
        cache.get()
        return cache.cache.status()[0].source, (cache.cache.status()[0].age or 0) >= 1000

    def only_masked(entry):
        assert jc._api.broken_fields(entry.response)

    with mock.outage():
        assert source_with(max_stale=10**6) == ("backup", True)
        assert (
            source_with(max_stale=999) == source_with(validate=only_masked) == ("fallback", False)
        )


@pytest.mark.parametrize(
    ("version", "created_at", "source"),
    [
        ("2.10", "2026-01-02T12:00:01Z", "fallback"),
        ("2.10", "2026-01-02T11:59:59Z", "backup"),
        ("2.10", "2026-01-02 07:00:01.5-05", "fallback"),
        ("2.10", "2026-01-02T13:00:00+02:00", "backup"),
        ("2.10", "2026-01-03T02:00:01", "fallback"),  # It is later in any time zone.
        ("2.10", "2026-01-03T01:59:59", "backup"),
        ("2.10", "tomorrow", "backup"),
        ("2.10", None, "backup"),
        ("2.9", "2026-01-02T12:00:01Z", "backup"),  # The backup has this very version.
    ],
)
def test_the_fallback_comes_first_if_its_version_was_created_after_the_backup(
    make, mock, cli, backup, pulled, caplog, version, created_at, source
):
    make(backup=backup).get()
    rewrite(saved_file(backup), sent_at=datetime(2026, 1, 2, 12, tzinfo=UTC).timestamp())
    mock.judge(AGENT).promote(version)
    cli("pull", pulled)
    path = pulled / f"{AGENT}.json"
    save(path, edited(json.loads(path.read_text()), {"judge.version_created_at": created_at}))
    with mock.outage():
        served = jc.Version.of(make(backup=backup, fallback=pulled).get().judge)
    assert str(served) == (version if source == "fallback" else "2.9")
    assert f"served from the {source} (version {served}, " in caplog.text


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_key_gets_no_saved_copy_and_leaves_both_to_others(
    make, mock, backup, pulled, status
):
    make(backup=backup).get(CODE)
    before = files(backup)
    for judge_id in AGENT, CODE:
        with mock.outage(status), pytest.raises(jc.StatusError, match=f"HTTP {status}"):
            make(backup=backup, fallback=pulled).get(judge_id)
    assert files(backup) == before
    with mock.outage():
        assert all(make(backup=backup, fallback=pulled).get(each).stale for each in (AGENT, CODE))


def test_a_key_that_is_refused_the_download_gets_no_saved_copy(make, mock, folder, code, tmp_path):
    mock.queue()
    mock.queue(403)
    with pytest.raises(jc.PermissionDeniedError):
        make(fallback=folder, bundles=tmp_path / "src").get(code.id)


def test_a_saved_entry_answers_only_the_same_request(make, mock, backup, monkeypatch):
    make(backup=backup).get()
    others = {
        "JUDGMENT_ORG_ID": "another",
        "JUDGMENT_PROJECT_ID": "another",
        "JUDGMENT_API_URL": mock.base_url.replace("127.0.0.1", "localhost"),
    }
    with mock.outage():
        assert make(backup=backup).get(AGENT.upper()).stale
        for version in "latest", "2.9":
            with pytest.raises(jc.ServerError):
                make(backup=backup).get(version=version)
        for name, value in others.items():
            with monkeypatch.context() as patch, pytest.raises(jc.ServerError):
                patch.setenv(name, value)
                make(backup=backup).get()


@pytest.mark.parametrize("was_served", [True, False])
def test_a_refusal_outlasts_a_restart_until_the_judge_is_served(
    make, mock, backup, pulled, caplog, was_served
):
    cache = make(backup=backup, fallback=pulled)
    if was_served:
        cache.get()
    mock.judge(AGENT).demote()
    for judge_id in AGENT, UNKNOWN:
        with pytest.raises(jc.NotFoundError):
            cache.refresh(judge_id)
    assert "whsec" not in saved_file(backup).read_text()
    caplog.clear()
    with mock.outage(), pytest.raises(jc.ServerError):
        make(backup=backup, fallback=pulled).get()
    assert f"{saved_file(backup)}' records that the API refused it" in caplog.text
    mock.judge(AGENT).promote("2.10")
    caplog.clear()
    assert not make(backup=backup, total_timeout=1000).get().stale
    assert caplog.text == ""
    cache.refresh()
    with mock.outage():
        assert jc.Version.of(make(backup=backup, fallback=pulled).get().judge) == (2, 10)


def test_no_timestamp_outweighs_a_recorded_refusal(make, mock, cli, backup, pulled):
    mock.judge(AGENT).demote()
    with pytest.raises(jc.NotFoundError):
        make(backup=backup, fallback=pulled).get()
    mock.judge(AGENT).publish()
    mock.judge(AGENT).promote()
    cli("pull", pulled)
    with mock.outage(), pytest.raises(jc.ServerError):
        make(backup=backup, fallback=pulled).get()


def test_a_late_answer_does_not_replace_that_to_a_later_request(make, mock, backup):
    def promote_meanwhile(entry):
        mock.judge(AGENT).promote("2.10")
        with jc.JudgeClient() as client, jc.JudgeCache(client, backup=backup) as other:
            other.get(None, AGENT)

    make(backup=backup, validate=promote_meanwhile).get()
    with mock.outage():
        assert jc.Version.of(make(backup=backup).get().judge) == (2, 10)


@pytest.mark.parametrize(
    "damage",
    [b"", b"[]", b"\xff{", {"response": {}}, {"request": "x"}, {"sent_at": []}, {"format": 3}],
)
def test_a_damaged_file_gives_one_warning(make, mock, backup, pulled, caplog, damage):
    make(backup=backup).get()
    path = saved_file(backup)
    path.write_bytes(damage) if isinstance(damage, bytes) else rewrite(path, **damage)
    damaged, cache = path.read_bytes(), make(backup=backup)
    with mock.outage():
        for _ in range(2):
            with pytest.raises(jc.ServerError):
                cache.get()
        assert caplog.text.count("in the backup folder will not be served") == 1
        assert make(backup=backup, fallback=pulled).get().stale
    assert not cache.get().stale
    assert (path.read_bytes() == damaged) == (damage == {"format": 3})


def test_a_full_disk_gives_one_warning_and_brings_no_refused_judge_back(
    make, mock, backup, monkeypatch, caplog
):
    cache, writers = make(backup=backup), []
    cache.get()

    def fail(*args):
        writers.append(threading.current_thread().name)
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(single_files, "replace", fail)
    cache.get()
    assert writers == []
    assert not cache.refresh().stale
    mock.judge(AGENT).delete()
    with pytest.raises(jc.NotFoundError):
        cache.refresh()
    assert caplog.text.count("No space left") == 1
    assert set(writers) == {"judge-cache-disk"}
    assert list(backup.rglob("*.json")) == []


def test_a_server_that_hangs_holds_up_a_start_only_until_total_timeout(
    make, mock, backup, pulled, monkeypatch
):
    make(backup=backup).get(CODE)
    cache = make(backup=backup, fallback=pulled, total_timeout=1000)
    answer = threading.Event()
    run = loading.Loader._lookup_flow
    monkeypatch.setattr(loading.Loader, "_lookup_flow", lambda *args: held_back(run(*args), answer))
    watcher = threading.Thread(target=cache.watch, args=[[AGENT, CODE]])
    watcher.start()
    # A lookup that has not begun would be put off, until a time that this clock never reaches.
    wait_until(lambda: len(cache.cache._policy._lanes.running) == 2)
    wait_until(lambda: all(slot.waiters[0].copies.done() for slot in cache.cache._policy._slots))
    cache.now = 1001
    watcher.join(60)
    assert [each.source for each in cache.cache.status()] == ["fallback", "backup"]
    answer.set()
    wait_until(lambda: all(each.healthy for each in cache.cache.status()))


def test_judges_that_wait_long_for_their_turn_all_come_from_the_server(make, mock, backup):
    judges = [mock.add_judge("prompt") for _ in range(2 * lanes.MAX_LOOKUPS)]
    ids = [judge.id for judge in judges]
    make(backup=backup).watch(ids)
    judges[-1].delete()
    mock.queue(delay=base.WAITER_PATIENCE + 0.2, times=lanes.MAX_LOOKUPS)
    cache = make(backup=backup)
    cache.cache._now = lambda: 5 * (len(mock.requests) >= len(ids) + lanes.MAX_LOOKUPS)
    with pytest.raises(jc.NotFoundError):
        cache.watch(ids)
    assert [each.source for each in cache.cache.status()] == ["server"] * len(ids[1:]) + [None]


def held_back(flow, event):
    """Repeat a flow's first attempt until the event is set, as if no answer came."""
    attempt = next(flow)
    while not event.is_set():
        yield attempt
    try:
        flow.send((yield attempt))
    except StopIteration as done:
        return done.value


def test_the_fallback_never_gives_a_mask_for_a_value(make, mock, pulled):
    with mock.outage():
        entry = make(fallback=pulled).get()
    for name in "secret", "url":
        with pytest.raises(jc.models.DecodeError, match="the saved copy lacks"):
            getattr(webhook_of(entry), name)
    assert entry.judge.definition.prompt
    assert "redacted" not in json.dumps(entry.response.to_dict())


def test_refresh_brings_a_change_before_ttl_ends(make, mock):
    cache = make()
    cache.get()
    mock.judge(AGENT).edit("production", name="Renamed")
    assert cache.refresh().judge.name == cache.get().judge.name == "Renamed"
    assert len(mock.requests) == 2


def test_a_validate_that_gets_another_judge_does_not_deadlock(mock):
    ids = [mock.add_judge("prompt").id for _ in range(14)]

    def validate(entry):
        if entry.judge.id != AGENT:
            cache.get(None, CODE if entry.judge.id == CODE else AGENT)

    with jc.JudgeClient() as client, jc.JudgeCache(client, validate=validate) as cache:
        cache.watch(None, ids)
        with pytest.raises(jc.InvalidResponseError, match="waiting for that validate"):
            cache.get(None, CODE)
