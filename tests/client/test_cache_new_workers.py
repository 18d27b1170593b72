"""A new process serves what an old one would: with a refused key, past `max_stale`, and forked."""

import json
import os
import time
from contextlib import suppress

import pytest
from driven_cache import Driven

import judge_client as jc
from support import AGENT, CODE, files


@pytest.fixture
def folders(cli, tmp_path):
    """Version 2.9 is pulled, and the backup is empty."""
    assert cli("pull", tmp_path / "judges", AGENT)[0] == 0
    return {"backup": tmp_path / "var", "fallback": tmp_path / "judges"}


def age_the_backup(folders, seconds):
    for path in folders["backup"].rglob("*.json"):
        path.write_text(
            json.dumps(json.loads(path.read_text()) | {"sent_at": time.time() - seconds})
        )


def served_by(cache):
    (status,) = cache.cache.status()
    return status.source, str(status.served)


# A refused key


@pytest.mark.parametrize("status", [401, 403])
def test_with_a_grace_a_refused_key_brings_in_the_backup_until_max_stale(
    make, mock, folders, status
):
    make(**folders).get()
    before = files(folders["backup"])
    cache = make(refusal_grace=5, max_stale=1000, **folders)
    with mock.outage(status):
        cache.watch([AGENT])
        assert cache.refresh(after=500).stale  # The grace is long over.
        assert served_by(cache) == ("backup", "2.9")
        assert cache.cache.status()[0].error.status_code == status
        with pytest.raises(jc.StatusError, match=f"HTTP {status}"):
            cache.get(after=500)
    assert files(folders["backup"]) == before
    assert not cache.refresh().stale


@pytest.mark.parametrize("has_a_sibling", [False, True])
def test_an_expired_entry_gives_way_to_a_siblings_backup_and_never_to_the_fallback(
    make, mock, folders, has_a_sibling
):
    idle = make(max_stale=1000, **folders)
    idle.get()
    if has_a_sibling:
        mock.judge(AGENT).promote()
        make(**folders).get()
    with mock.outage(), suppress(jc.ServerError):
        idle.get(after=2000)
    assert served_by(idle) == (("backup", "2.10") if has_a_sibling else ("server", "None"))


@pytest.mark.parametrize("backup", ["empty", "too old", "refused"])
def test_a_refused_key_never_brings_in_the_fallback(make, mock, folders, backup):
    if backup == "too old":
        make(**folders).get()
        age_the_backup(folders, 2000)
    if backup == "refused":
        with mock.outage(404), pytest.raises(jc.NotFoundError):
            make(**folders).get()
    with mock.outage(401), pytest.raises(jc.AuthenticationError):
        make(refusal_grace=5, max_stale=1000, **folders).get()


def test_a_refused_key_swaps_a_newer_fallback_for_the_backup(make, mock, cli, folders):
    make(**folders).get()
    age_the_backup(folders, 10)
    mock.judge(AGENT).publish()
    mock.judge(AGENT).promote()
    cli("pull", folders["fallback"])
    cache = make(refusal_grace=5, **folders)
    with mock.outage():
        cache.get()
    assert served_by(cache) == ("fallback", "2.11")
    with mock.outage(401):
        cache.refresh()
    assert served_by(cache) == ("backup", "2.9")


# A backup that is older than max_stale


@pytest.mark.parametrize(("saved", "is_served"), [("2.10", False), ("2.9", True), ("2.1", True)])
def test_the_fallback_replaces_an_expired_backup_unless_its_version_is_lower(
    make, mock, folders, caplog, saved, is_served
):
    mock.judge(AGENT).promote(saved)
    make(**folders).get()
    age_the_backup(folders, 2000)
    cache = make(max_stale=1000, **folders)
    with mock.outage():
        if is_served:
            cache.get()
        else:
            with pytest.raises(jc.ServerError):
                cache.get()
    assert served_by(cache) == (("fallback", "2.9") if is_served else (None, "None"))
    assert ("the backup has a higher version" in caplog.text) != is_served


def test_a_lower_fallback_replaces_a_young_backup_that_validate_rejects(make, mock, folders):
    def validate(entry):
        assert not entry.judge.is_latest

    mock.judge(AGENT).promote("2.10")
    make(**folders).get()
    cache = make(max_stale=1000, validate=validate, **folders)
    with mock.outage():
        cache.get()
    assert served_by(cache) == ("fallback", "2.9")


def test_an_expired_backup_bars_a_lower_fallback_though_its_source_is_gone(
    make, mock, cli, folders, tmp_path
):
    cli("pull", folders["fallback"], CODE)
    mock.judge(CODE).promote()
    make(**folders).get(CODE)
    age_the_backup(folders, 2000)
    with mock.outage():
        assert make(max_stale=3000, bundles=tmp_path / "empty", **folders).get(CODE).stale
        with pytest.raises(jc.ServerError):
            make(max_stale=1000, bundles=tmp_path / "empty", **folders).get(CODE)


# A fork


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_child_forked_long_after_ttl_gets_todays_version_at_its_first_call(mock, stack):
    cache = Driven("sync", stack)
    cache.get()
    mock.judge(AGENT).promote("2.10")
    cache.now = 3600
    if (child := os.fork()) == 0:
        minor = 0
        try:
            minor = jc.Version.of(cache.get_now().judge).minor
        finally:
            os._exit(minor)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 10
