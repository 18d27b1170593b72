"""A cache with `bundles=`."""

import copy
import gc
import os
import pickle

import pytest

import judge_client as jc
from judge_client._files import locks
from support import AGENT, files


@pytest.fixture
def code(mock):
    return mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files={"s.py": "0"})


def release(code, text):
    code.publish(files={"s.py": text})
    code.promote()


def versions_on_disk(folder):
    return sorted(path.read_text() for path in folder.rglob("s.py"))


def test_only_a_code_judge_has_a_bundle_and_only_on_request(make, code, tmp_path):
    assert make(bundles=tmp_path).get(code.id).bundle.entrypoint.read_text() == "0"
    assert make(bundles=tmp_path).get(AGENT).bundle is None
    assert make().get(code.id).bundle is None


def test_the_previous_version_stays_and_older_ones_go(make, code, tmp_path):
    cache = make(bundles=tmp_path)
    cache.get(code.id)
    for text in "123":
        release(code, text)
        old = cache.get(code.id, after=60).bundle.entrypoint  # A path alone holds nothing.
        gc.collect()
        assert cache.get(code.id).bundle.entrypoint.read_text() == text
        assert old.read_text() == str(int(text) - 1)
    assert versions_on_disk(tmp_path) == ["2", "3"]


def test_a_version_that_another_cache_serves_is_never_cleared(make, code, tmp_path):
    idle, busy = make(bundles=tmp_path), make(bundles=tmp_path)
    held = idle.get(code.id)
    for text in "1234":
        release(code, text)
        busy.get(code.id, after=60)
    assert held.bundle.entrypoint.read_text() == "0"
    assert versions_on_disk(tmp_path) == ["0", "3", "4"]


@pytest.mark.parametrize("what", ["entry", "stale entry", "bundle", "backup's entry"])
def test_source_stays_for_as_long_as_a_caller_holds_it(make, mock, code, tmp_path, what):
    folders = {"backup": tmp_path / "backup", "bundles": tmp_path / "bundles"}
    cache = make(**folders)
    if what == "backup's entry":
        cache.get(code.id)
        cache.close()
        cache = make(**folders)
        mock.queue(503)
    held = cache.get(code.id)
    if what == "stale entry":
        held = cache.get(code.id, after=60)
    if what == "bundle":
        held = held.bundle
    for text in "123":
        release(code, text)
        gc.collect()
        cache.get(code.id, after=60)
    assert versions_on_disk(tmp_path) == ["0", "2", "3"]
    del held
    gc.collect()
    cache.get(code.id, after=60)
    assert versions_on_disk(tmp_path) == ["2", "3"]


def test_a_closed_cache_keeps_no_source(make, code, tmp_path):
    closed, held = make(bundles=tmp_path), []
    for text in "12":
        release(code, text)
        held.append(closed.refresh(code.id))
    closed.settle()
    closed.close()
    busy = make(bundles=tmp_path)
    for text in "34":
        release(code, text)
        busy.get(code.id, after=60)
    assert versions_on_disk(tmp_path) == ["3", "4"]


def test_held_entries_of_one_version_share_one_open_file(make, code, tmp_path):
    cache = make(bundles=tmp_path)
    held = [cache.refresh(code.id) for _ in range(5)]
    cache.settle()
    opened = [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]
    assert sum(path.startswith(str(tmp_path)) for path in opened) == 1
    assert pickle.loads(pickle.dumps(held[0])) == copy.deepcopy(held[0]) == held[0]


def test_a_lease_file_that_was_deleted_protects_its_copy_again(make, code, tmp_path):
    cache = make(bundles=tmp_path)
    held = [cache.get(code.id)]
    next(tmp_path.rglob("*.lease")).unlink()
    held.append(cache.refresh(code.id))
    for text in "123":
        release(code, text)
        cache.get(code.id, after=60)
    assert held[1].bundle.entrypoint.read_text() == "0"


def test_each_backup_folder_keeps_its_own_source(make, mock, code, tmp_path):
    def short_job(backup):
        cache = make(backup=tmp_path / backup, bundles=tmp_path / "bundles")
        text = cache.get(code.id).bundle.entrypoint.read_text()
        cache.close()
        gc.collect()
        return text

    short_job("nightly")
    for text in "123":
        release(code, text)
        short_job("web")
    with mock.outage():
        assert (short_job("nightly"), short_job("web")) == ("0", "3")
    assert versions_on_disk(tmp_path) == ["0", "2", "3"]

    for pin in tmp_path.rglob("*.pin"):  # As the manual says, after a backup has been deleted.
        pin.unlink()
    short_job("web")
    assert versions_on_disk(tmp_path) == ["2", "3"]
    assert len(list(tmp_path.rglob("*.pin"))) == 1


@pytest.mark.parametrize("start", ["server", "backup", "fallback"])
@pytest.mark.parametrize("source", [{"s.py": "0"}, {"s.py": "1"}, {"s.py": "0", "more.py": ""}])
def test_on_change_hears_of_new_source_and_not_of_a_new_folder(
    make, mock, cli, code, tmp_path, start, source
):
    options, heard = {"bundles": tmp_path / "bundles"}, []
    if start != "server":
        options[start] = tmp_path / start
        cli("pull", tmp_path / "fallback", code.id)
        make(**options).get(code.id)
        mock.queue(503)
    cache = make(on_change=lambda old, new: heard.append(files(new.bundle.path)), **options)
    first = cache.get(code.id)
    code.edit(files=source)
    for _ in range(2):
        assert cache.refresh(code.id).bundle.path != first.bundle.path
    cache.settle()
    wanted = {name: text.encode() for name, text in source.items()}
    assert heard == ([] if source == {"s.py": "0"} else [wanted])


def downloads(mock):
    return [request.method for request in mock.requests].count("GET")


def test_each_cache_downloads_a_version_once_and_they_share_the_copy(make, mock, code, tmp_path):
    for cache in make(bundles=tmp_path), make(bundles=tmp_path):
        cache.get(code.id)
        cache.get(code.id, after=60)
    assert (downloads(mock), versions_on_disk(tmp_path)) == (2, ["0"])


@pytest.mark.parametrize("wrong", [{"s.py": "wrong"}, {"s.py": "0", "extra.py": ""}])
def test_a_restart_mends_a_wrong_archive_and_leaves_the_copy_in_use(
    make, mock, code, tmp_path, wrong
):
    history = mock._service.judges[code.id]
    right = history[1, 0]
    history[1, 0] = type(right)(right.document, {name: wrong[name].encode() for name in wrong})
    running = make(bundles=tmp_path)
    in_use = running.get(code.id).bundle.path
    before = files(in_use)
    history[1, 0] = right
    assert files(make(bundles=tmp_path).get(code.id).bundle.path) == {"s.py": b"0"}
    running.get(code.id, after=60)
    assert files(in_use) == before
    mock.queue()
    mock.queue(503)
    assert files(make(bundles=tmp_path).get(code.id).bundle.path) == {"s.py": b"0"}


def test_if_its_download_fails_a_new_cache_relies_on_the_disk_and_tries_again(
    make, mock, code, tmp_path, caplog
):
    make(bundles=tmp_path).get(code.id)
    mock.queue()
    mock.queue(503)
    cache = make(bundles=tmp_path)
    assert cache.get(code.id).bundle.entrypoint.read_text() == "0"
    assert "served with the source on disk" in caplog.text
    cache.get(code.id, after=60)
    assert downloads(mock) == 2


def test_source_that_is_edited_in_place_gets_a_new_folder(make, code, tmp_path):
    cache = make(bundles=tmp_path)
    old = cache.get(code.id)
    code.edit(files={"s.py": "edited"})
    assert cache.refresh(code.id).bundle.entrypoint.read_text() == "edited"
    assert old.bundle.entrypoint.read_text() == "0"


def test_clearing_takes_only_what_a_lease_lists(make, code, tmp_path):
    folder = tmp_path / ".judge-client-cache"
    cache = make(bundles=folder)
    first = cache.get(code.id).bundle.path
    mine = [first / "notes.txt", first.parent / "mine/s.txt", first.parent / ".mine.lease"]
    for path in *mine, first / "__pycache__/s.cpython-311.pyc":
        path.parent.mkdir(exist_ok=True)
        path.write_text("s.txt\0")
    for text in "123":
        release(code, text)
        cache.get(code.id, after=60)
        gc.collect()
    assert [path.name for path in first.iterdir()] == ["notes.txt"]
    assert all(path.exists() for path in mine)
    assert versions_on_disk(folder) == ["2", "3"]


def test_a_failed_download_is_a_failed_refresh(make, mock, code, tmp_path):
    cache = make(bundles=tmp_path)
    cache.get(code.id)
    release(code, "1")
    mock.queue()
    mock.queue(404)  # The second lookup, which asks for the download's address.
    cache.get(code.id, after=60)
    entry = cache.get(code.id)
    assert (jc.Version.of(entry.judge), entry.bundle.entrypoint.read_text()) == ((1, 0), "0")
    assert isinstance(cache.cache.status()[0].error, jc.BundleError)
    cache.get(code.id, after=2)
    assert cache.get(code.id).bundle.entrypoint.read_text() == "1"


def test_the_download_asks_by_number_as_production_may_move(make, mock, code, tmp_path):
    make(bundles=tmp_path).get(code.id)
    assert mock.requests[1].json()["version"] == {"major": 1, "minor": 0}


def test_a_cold_start_in_an_outage_uses_the_fallbacks_source(make, mock, cli, code, tmp_path):
    assert cli("pull", tmp_path / "judges", code.id)[0] == 0
    with mock.outage():
        entry = make(bundles=tmp_path / "var", fallback=tmp_path / "judges").get(code.id)
    assert entry.stale
    assert entry.bundle.entrypoint.read_text() == "0"


@pytest.mark.parametrize("pattern", ["*", "s.py", "helper.py"])
def test_deleted_files_are_downloaded_again(make, code, tmp_path, pattern):
    code.edit(files={"s.py": "0", "lib/helper.py": "1"})
    running = make(bundles=tmp_path)
    folder = running.get(code.id).bundle.path
    for cache in running, make(bundles=tmp_path):
        for path in tmp_path.rglob(pattern):
            if path.is_file():
                path.unlink()
        cache.get(code.id, after=60)
        assert sorted(path.name for path in folder.rglob("*.py")) == ["helper.py", "s.py"]
        assert cache.cache.status()[0].healthy


def test_a_folder_whose_leases_list_no_files_is_used_as_it_is(make, mock, code, tmp_path):
    """Version 0.2.0 left its lease files empty."""
    make(bundles=tmp_path).get(code.id)
    (lease,) = tmp_path.rglob("*.lease")
    lease.write_bytes(b"")
    assert make(bundles=tmp_path).get(code.id).bundle.entrypoint.read_text() == "0"
    assert (versions_on_disk(tmp_path), lease.read_bytes()) == (["0"], b"s.py\0")


def test_rejected_versions_leave_the_served_source_on_disk(make, mock, code, tmp_path):
    def validate(entry):
        assert entry.bundle.entrypoint.read_text() == "0"

    served = make(bundles=tmp_path, validate=validate)
    served.get(code.id)
    for text in "123":
        release(code, text)
        assert served.get(code.id, after=60).bundle.entrypoint.read_text() == "0"
    served.close()
    gc.collect()
    # Nobody holds the good version now, and it still outlasts the rejected ones.
    release(code, "4")
    with pytest.raises(jc.JudgeError, match="validate"):
        make(bundles=tmp_path, validate=validate).get(code.id)
    assert "0" in versions_on_disk(tmp_path)


def test_another_versions_source_is_never_taken(make, mock, code, tmp_path):
    code.publish(files={"s.py": "draft"})
    with jc.JudgeClient() as client:
        draft = client.get_judge(None, code.id, include_code_url=True).to_dict()
    mock.queue()
    mock.queue(body=draft)
    with pytest.raises(jc.InvalidResponseError, match="asked for version 1"):
        make(bundles=tmp_path).get(code.id)
    assert versions_on_disk(tmp_path) == []


def test_total_timeout_bounds_the_wait_for_a_locked_folder(make, code, tmp_path):
    (tmp_path / code.id).mkdir()
    cache = make(bundles=tmp_path, total_timeout=0.3, real_clock=True)
    with locks.locked(tmp_path / code.id), pytest.raises(jc.JudgeTimeoutError):
        cache.get(code.id)  # It also waits for the worker, which must have given up too.
