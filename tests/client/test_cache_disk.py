"""A cache whose disk is stuck, fails or loses power."""

import asyncio
import errno
import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from driven_cache import Driven, cache_threads, is_disk_idle, wait_until

import judge_client as jc
from judge_client._cache import background, backup, lanes, loading
from judge_client._cache.background import DiskQueue
from judge_client._files import single_files
from support import AGENT, BUILT_IN, CODE, HANG, UNKNOWN, edited, files, python, save


@pytest.fixture
def folders(tmp_path):
    return {"backup": tmp_path / "backup", "bundles": tmp_path / "bundles"}


@pytest.fixture
def stick(monkeypatch, stack):
    """Makes a function wait until the event that is returned is set, or the test ends."""

    def stick(owner, name):
        function, release = getattr(owner, name), threading.Event()
        monkeypatch.setattr(owner, name, lambda *args: release.wait(HANG) and function(*args))
        stack.callback(release.set)
        return release

    return stick


def in_an_outage(make, mock, judge_id, **options):
    with mock.outage():
        return make(**options).get(judge_id)


# Deadlines


def test_a_busy_default_executor_holds_up_nothing(mock, stack, folders):
    def busy_cache():
        cache, release = Driven("async", stack, total_timeout=1000, **folders), threading.Event()
        executor = ThreadPoolExecutor(1)
        cache.loop.set_default_executor(executor)
        executor.submit(release.wait, HANG)
        stack.callback(release.set)
        return cache

    assert not busy_cache().get(CODE).stale
    with mock.outage():
        assert busy_cache().get(CODE).stale


@pytest.mark.parametrize("judge_id", [AGENT, CODE])
def test_a_stuck_write_keeps_no_answer_from_its_caller(
    make, mock, folders, stick, monkeypatch, judge_id
):
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", HANG)
    cache = make(total_timeout=1000, **folders)
    release = stick(os, "fsync")
    # When the answer comes, the caller has a moment left.
    cache.cache._now = lambda: 999.9 if mock.requests else 0
    assert not cache.get_now(judge_id).stale
    release.set()
    cache.settle()
    assert in_an_outage(make, mock, judge_id, **folders).stale


def test_a_stuck_write_keeps_no_refusal_from_its_caller(make, mock, folders, stick, monkeypatch):
    cache = make(**folders)
    cache.get()
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", 0.01)
    stick(os, "fsync")
    mock.judge(AGENT).delete()
    with pytest.raises(jc.NotFoundError):
        cache.refresh()


def test_lookups_stop_waiting_for_a_disk_that_is_behind(make, mock, folders, stick, monkeypatch):
    cache = make(**folders)
    stick(os, "fsync")
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", 0.01)
    cache.watch([mock.add_judge("prompt").id for _ in range(lanes.MAX_LOOKUPS + 2)])
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", HANG)
    assert not cache.get_now().stale


def test_a_stuck_read_does_not_outlast_the_deadline(make, mock, folders, stick):
    make(**folders).get()
    cache = make(total_timeout=0.1, real_clock=True, **folders)
    stick(backup.Backup, "read")
    with mock.outage(), pytest.raises(jc.JudgeTimeoutError) as caught:
        cache.get_now()
    assert f"{folders['backup']}/judge-client-backup' is still being read" in str(caught.value)


def test_a_stuck_read_ends_without_a_deadline_too_and_the_server_is_heard_again(
    make, mock, cli, folders, stick, monkeypatch, tmp_path, caplog
):
    monkeypatch.setattr(loading, "_MAX_READ_WAIT", 0.01)
    cli("pull", tmp_path / "judges", AGENT)
    cache = make(fallback=tmp_path / "judges", **folders)
    stick(backup.Backup, "read")
    # The backup may record a refusal, or a later version, so the fallback is not safe.
    with mock.outage(), pytest.raises(jc.ServerError, match="its disk may hang"):
        cache.get_now()
    assert "its disk may hang" in caplog.text
    assert not cache.get_now().stale


def test_one_stuck_read_holds_up_no_other_judge(make, mock, folders, monkeypatch, stack):
    make(**folders).watch([AGENT, CODE])
    read, release = backup.Backup.read, threading.Event()

    def hang_for_agent(self, key):
        if AGENT in key:
            release.wait(HANG)
        return read(self, key)

    monkeypatch.setattr(backup.Backup, "read", hang_for_agent)
    cache = make(total_timeout=1000, **folders)
    stack.callback(release.set)
    cache.get_now(AGENT)  # It has begun to read ahead.
    with mock.outage():
        assert cache.get_now(CODE).stale


def test_with_no_thread_for_the_disk_a_worker_does_that_work_itself(
    make, mock, folders, monkeypatch
):
    monkeypatch.setattr(background, "start_thread", lambda *args: None)
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", 0.01)
    cache = make(**folders)
    assert cache.get(CODE).bundle.entrypoint.is_file()
    cache.close()
    assert in_an_outage(make, mock, CODE, **folders).stale


def test_a_stuck_read_holds_up_no_working_server(make, folders, stick):
    cache = make(total_timeout=1000, **folders)
    stick(backup.Backup, "read")
    assert not cache.get_now().stale


def test_a_queue_runs_only_the_last_of_a_keys_waiting_steps():
    queue, release = DiskQueue(1), threading.Event()
    queue.submit("stuck", lambda: release.wait(HANG))
    futures = [queue.submit("a", lambda: 1), queue.submit("a", lambda: 2)]
    failing = queue.submit("b", lambda: 1 / 0)
    release.set()
    assert [future.result(HANG) for future in futures] == [2, 2]
    assert isinstance(failing.exception(HANG), ZeroDivisionError)


def test_an_overtaken_lookup_does_not_take_the_place_of_a_later_ones_write(
    mock, folders, stick, monkeypatch
):
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", 0.01)
    arrived, overtaken = threading.Event(), threading.Event()

    def stall_once(entry):
        if entry.judge.id == AGENT and not arrived.is_set():
            arrived.set()
            overtaken.wait(HANG)

    async def get(judge_id):
        return await cache.get(None, judge_id)

    cache = jc.AsyncJudgeCache(jc.AsyncJudgeClient(), backup=folders["backup"], validate=stall_once)
    release = stick(os, "fsync")
    asyncio.run(get(CODE))
    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(asyncio.run, get(AGENT))
        arrived.wait(HANG)
        mock.judge(AGENT).promote("2.10")
        asyncio.run(get(AGENT))
        overtaken.set()
        stalled.result()
    release.set()
    wait_until(is_disk_idle)
    client = jc.JudgeClient(max_retries=0)
    with mock.outage(), client, jc.JudgeCache(client, **folders) as restarted:
        assert jc.Version.of(restarted.get(None, AGENT).judge) == (2, 10)


def test_closing_finishes_a_slow_write(make, mock, folders, stick, monkeypatch):
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", 0.01)
    cache, release = make(**folders), stick(os, "fsync")
    cache.get_now(CODE)
    threading.Timer(0.1, release.set).start()
    cache.close()
    assert any(folders["backup"].rglob("*.json"))


def test_closing_gives_up_on_a_stuck_write_and_says_so(make, folders, stick, monkeypatch, caplog):
    monkeypatch.setattr(loading, "_MAX_SAVE_WAIT", 0.01)
    monkeypatch.setattr(loading, "_MAX_CLOSE_WAIT", 0.01)
    cache = make(**folders)
    stick(os, "fsync")
    cache.get_now()
    cache.close()
    assert "its backup is still being written" in caplog.text


@pytest.mark.parametrize(
    ("judge_id", "closed_at"), [(AGENT, 1), (UNKNOWN, 1), (CODE, 1), (CODE, 3), (AGENT, "validate")]
)
def test_what_arrives_after_close_is_not_written(mock, folders, tmp_path, judge_id, closed_at):
    """`closed_at` is the request during which the cache is closed. The third is the download."""

    def close_at(moment):
        if moment == closed_at:
            cache.close()

    class Closing(httpx.HTTPTransport):
        def handle_request(self, request):
            response = super().handle_request(request)
            close_at(len(mock.requests))
            return response

    save(tmp_path / f"{UNKNOWN}.json", edited(BUILT_IN[AGENT][2, 9], {"judge.id": UNKNOWN}))
    options = {"fallback": tmp_path, "validate": lambda entry: close_at("validate"), **folders}
    before, others = files(tmp_path), set(cache_threads())
    with jc.JudgeClient(transport=Closing()) as client:
        cache = jc.JudgeCache(client, **options)
        with pytest.raises(jc.JudgeError, match="closed"):
            cache.get(None, judge_id)
        wait_until(lambda: set(cache_threads()) <= others)
    assert files(tmp_path) == before


def test_source_stays_for_as_long_as_the_backup_names_it(mock, code, folders):
    def short_job(version):
        with jc.JudgeClient(max_retries=0) as client, jc.JudgeCache(client, **folders) as cache:
            text = cache.get(None, code.id, version=version).bundle.entrypoint.read_text()
        wait_until(lambda: not cache_threads())
        del cache
        gc.collect()  # This ends its leases.
        return text

    short_job("production")
    for text in "123":
        code.publish(files={"s.py": text})
        short_job("latest")
    with mock.outage():
        assert short_job("production") == "A = 1\n"
    code.promote()
    for text in "45":
        short_job("production")
        code.publish(files={"s.py": text})
        short_job("latest")
    assert sorted(path.read_text() for path in folders["bundles"].rglob("s.py")) == ["3", "5"]


# Kills and power cuts


def test_a_later_write_clears_what_a_killed_one_left(make, folders):
    killed = f"""
import os, pathlib, judge_client as jc
rename = pathlib.Path.replace
pathlib.Path.replace = lambda path, to: os._exit(9) if to.suffix == ".json" else rename(path, to)
jc.JudgeCache(jc.JudgeClient(), backup={str(folders["backup"])!r}).get(None, {AGENT!r})
"""
    python("-c", killed)
    (partial,) = folders["backup"].rglob(".*.json.*")
    assert "whsec" in partial.read_text()
    mine = partial.with_name(".notes.json.0123456789ab")
    mine.touch()
    make(**folders).get(CODE)
    assert (partial.exists(), mine.exists()) == (False, True)


@pytest.fixture
def synced(monkeypatch, folders):
    """The inodes that were synced while the backup named no judge."""
    inodes, fsync = set(), os.fsync

    def record(descriptor):
        if not any(folders["backup"].rglob("*.json")):
            inodes.add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record)
    return inodes


@pytest.mark.parametrize("case", ["new", "not downloaded", "deleted", "no backup"])
def test_source_is_synced_before_the_backup_names_it(make, mock, code, folders, synced, case):
    cache = make(bundles=folders["bundles"]) if case == "no backup" else make(**folders)
    if case == "not downloaded":
        make(bundles=folders["bundles"]).get(code.id)
        mock.queue()
        mock.queue(503)
    if case == "deleted":
        cache.get(code.id).bundle.entrypoint.unlink()
        next(folders["backup"].rglob("*.json")).unlink()
    synced.clear()
    cache.refresh(code.id)
    cache.settle()
    paths = [folders["bundles"], *folders["bundles"].rglob("*")]
    paths = [path for path in paths if path.suffix != ".pin"]  # It follows the backup's file.
    assert [path for path in paths if path.stat().st_ino not in synced] == []


@pytest.mark.parametrize(("number", "is_saved"), [(errno.EIO, False), (errno.EINVAL, True)])
def test_source_that_fails_to_sync_is_served_but_not_named(
    make, folders, monkeypatch, caplog, number, is_saved
):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fail)
    monkeypatch.setattr(single_files, "replace", lambda path, data, *mode: path.write_bytes(data))
    assert not make(**folders).get(CODE).stale
    assert any(folders["backup"].rglob("*.json")) == is_saved
    assert ("cannot sync" in caplog.text) != is_saved
