import gzip
import io
import json
import logging
import os
import tarfile
import traceback
from pathlib import PurePosixPath, PureWindowsPath

import httpx
import pytest

from judge_client import BundleError, JudgeError, _flows
from judge_client._files import archive as archives
from judge_client._files import layout
from support import AGENT, BUILT_IN, CODE, edited
from wire import Wire, hang_up, reply

JUDGE = BUILT_IN[CODE][1, 0]


def member(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, io.BytesIO(content)


def link(name, target, kind=tarfile.SYMTYPE):
    return member(name, type=kind, linkname=target)


def archive(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for info, content in (member("./scorer.py", b"pass\n"), *members):
            tar.addfile(info, io.BytesIO(content.getvalue()))
    return buffer.getvalue()


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.fixture
def serving(scripted):
    """A client whose server answers a lookup before each of these downloads."""

    def serving(*downloads, url="{}/b.tgz?signature=s1gn3d", **options):
        client, server = scripted(b"", **options)
        lookup = reply(edited(JUDGE, url and {"judge.definition.code_url": url.format(server.url)}))
        server.script = [step for download in downloads for step in (lookup, download)]
        return client, server

    return serving


def test_from_the_mock_without_credentials(connect, mock, tmp_path):
    bundle = connect().download_bundle(None, CODE, tmp_path / "a" / "b", version="1.1")
    assert tree(bundle.path) == ["requirements.txt", "scorers", "scorers/tool_calls.py"]
    assert "class ToolCallScorer" in bundle.entrypoint.read_text()
    assert os.listdir(tmp_path) == ["a"]
    assert not {"authorization", "x-organization-id"} & set(mock.requests[1].headers)


def test_modes_folders_and_other_scripts(serving, tmp_path):
    members = (
        member(".", type=tarfile.DIRTYPE),
        member("run.sh", mode=0o6755),
        member("数据/é.txt", mode=0),
    )
    before = tmp_path.stat().st_ino
    serving(reply(archive(*members), content_encoding="gzip"))[0].download_bundle(
        "p", CODE, tmp_path
    )
    assert tree(tmp_path) == ["run.sh", "scorer.py", "数据", "数据/é.txt"]
    assert (tmp_path / "run.sh").stat().st_mode & 0o7100 == 0o100
    assert (tmp_path / "数据/é.txt").stat().st_mode & 0o700 == 0o600
    assert tmp_path.stat().st_ino == before


GOOD = archive()
BAD = {
    "parent": (archive(member("../out")), "leave"),
    "inner parent": (archive(member("a/../../out")), "leave"),
    "absolute": (archive(member("/out")), "leave"),
    "backslash": (archive(member("..\\out")), "leave"),
    "drive": (archive(member("C:out")), "leave"),
    "hard link out": (archive(link("l", "../out", tarfile.LNKTYPE)), "leave"),
    "link cycle": (archive(link("a", "b"), link("b", "a")), "loops"),
    "link to an ancestor": (archive(link("a/up", "..")), "loops"),
    "file through a link": (archive(link("l", "a"), member("a/x"), member("l/y")), "twice"),
    "scratch name": (archive(member(".judge-client-x/journal")), "reserves"),
    "fifo": (archive(member("f", type=tarfile.FIFOTYPE)), "plain file"),
    "twice": (archive(member("scorer.py", b"other")), "twice"),
    "file as folder": (archive(member("scorer.py/x")), "twice"),
    "deep": (archive(member("d/" * 70 + "x")), "deep"),
    "huge header": (archive(member("x", pax_headers={"comment": "c" * 70_000})), "header"),
    "long name": (archive(member("n" * 300)), "too long"),
    "html": (b"<html>", "intact"),
    "empty": (b"", "intact"),
    "not a tar": (gzip.compress(b"x" * 2000), "intact"),
    "cut": (GOOD[:-12], "intact"),
    "bad checksum": (GOOD[:-8] + bytes(4) + GOOD[-4:], "intact"),
    "no entrypoint": (gzip.compress(bytes(10240)), "entrypoint"),
}


@pytest.mark.parametrize(("data", "reason"), BAD.values(), ids=BAD)
def test_a_bad_archive_leaves_nothing(serving, tmp_path, data, reason):
    with pytest.raises(BundleError, match=reason):
        serving(reply(data))[0].download_bundle("p", CODE, tmp_path / "new" / "here")
    assert tree(tmp_path) == []


@pytest.mark.parametrize("target", ["../../out", "/etc/hostname", "nothing", "../scorer.py/../.."])
def test_a_link_to_nothing_in_the_bundle_is_skipped(serving, tmp_path, caplog, target):
    serving(reply(archive(link("a/l", target))))[0].download_bundle("p", CODE, tmp_path)
    assert tree(tmp_path) == ["a", "scorer.py"]
    assert "'a/l' points at nothing in it" in caplog.text


@pytest.mark.parametrize("size", [2**16 + 1, 2**17 + 1, 3 * 2**20])
def test_a_large_file_is_not_taken_for_a_large_header(serving, tmp_path, size):
    content = os.urandom(size)
    data = archive(member("data.bin", content), member("after.txt"))
    serving(reply(data))[0].download_bundle("p", CODE, tmp_path)
    assert (tmp_path / "data.bin").read_bytes() == content


@pytest.mark.parametrize(
    ("cap", "value", "members"),
    [
        ("MAX_ENTRIES", 3, [member("a/b/c")]),
        ("MAX_ENTRIES", 3, [member("d", type=tarfile.DIRTYPE)] * 3),
        ("MAX_EXTRACTED", 1000, [member("a", bytes(500)), member("b", bytes(500))]),
        ("MAX_EXTRACTED", 1000, [member("a", bytes(500)), link("b", "a")]),
        ("MAX_ENTRIES", 6, [member("a/x"), member("a/y"), link("b", "a")]),
        ("MAX_DOWNLOAD", 50, []),
    ],
)
def test_caps(serving, tmp_path, monkeypatch, cap, value, members):
    for module in _flows, layout, archives:
        if hasattr(module, cap):
            monkeypatch.setattr(module, cap, value)
    with pytest.raises(BundleError, match=r"more than|larger than"):
        serving(reply(archive(*members)))[0].download_bundle("p", CODE, tmp_path)
    assert tree(tmp_path) == []


@pytest.mark.parametrize("name", ["", "mine.py", "mine.py/below"])
def test_the_users_files_are_never_touched(connect, mock, tmp_path, name):
    (tmp_path / "mine.py").write_text("mine")
    with pytest.raises(BundleError):
        connect().download_bundle(None, CODE, tmp_path / name)
    assert tree(tmp_path) == ["mine.py"]
    assert (tmp_path / "mine.py").read_text() == "mine"


def test_a_file_that_appears_meanwhile_is_kept(serving, tmp_path):
    def download(handler):
        (tmp_path / "scorer.py").write_text("mine")
        handler.wfile.write(reply(archive(member("a.py"))))

    with pytest.raises(BundleError, match="appeared"):
        serving(download)[0].download_bundle("p", CODE, tmp_path)
    assert tree(tmp_path) == ["scorer.py"]
    assert (tmp_path / "scorer.py").read_text() == "mine"


def test_an_expired_url_is_fetched_afresh(serving, tmp_path):
    client, server = serving(reply(b"", 403), reply(GOOD))
    assert client.download_bundle("p", CODE, tmp_path).entrypoint.read_text() == "pass\n"
    assert [json.loads(body)["include_code_url"] for _, _, body in server.seen if body] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("downloads", "requests"),
    [([reply(b"s1gn3d", 403)] * 3, 4), ([hang_up(b"GET /?signature=s1gn3d\r\n\r\n")], 4)],
)
def test_failures_stop_and_keep_the_signature_out(serving, tmp_path, caplog, downloads, requests):
    caplog.set_level(logging.DEBUG)
    client, server = serving(*downloads)
    with pytest.raises(JudgeError) as caught:
        client.download_bundle("p", CODE, tmp_path)
    logged = [r.getMessage() for r in caplog.records if r.levelno >= logging.INFO]
    told = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    ours = [str(frame.locals) for frame in told.stack if "judge_client" in frame.filename]
    assert ours
    assert "s1gn3d" not in "".join([str(caught.value), *ours, *logged])
    assert "s1gn3d" not in "".join(traceback.format_exception(caught.value))
    assert len(server.seen) == requests
    assert server.seen[1][0].endswith("s1gn3d")


def test_a_download_logs_no_signature_but_a_transport_sees_it(scripted, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    url = "http://127.0.0.1/b?signature=s1gn3d"

    def answer(request):
        if str(request.url) == url:
            return httpx.Response(200, content=GOOD)
        return httpx.Response(200, json=edited(JUDGE, {"judge.definition.code_url": url}))

    client, _ = scripted(b"", transport=httpx.MockTransport(answer))
    bundle = client.download_bundle("p", CODE, tmp_path)
    assert "GET" in caplog.text
    assert "s1gn3d" not in caplog.text + repr(bundle)


@pytest.mark.parametrize("url", [{}, "file:///scorer.tgz", "/relative", "http://"])
def test_a_missing_or_foreign_url(serving, tmp_path, url):
    with pytest.raises(BundleError, match="code_url"):
        serving(b"", url=url)[0].download_bundle("p", CODE, tmp_path)


def test_another_judge_type(connect, mock, tmp_path):
    with pytest.raises(BundleError, match=r"only a Code judge.*AgentJudge"):
        connect().download_bundle(None, AGENT, tmp_path / "out")
    assert tree(tmp_path) == []


def test_links_become_copies_and_backslashes_separate(serving, tmp_path):
    members = (
        link("early", "lib/../src/total.py"),
        member("src\\total.py", b"T = 1"),
        member("src/total.py", b"T = 1"),
        link("lib", "src"),
        link("hard", "./src/total.py", tarfile.LNKTYPE),
    )
    client, server = serving(reply(archive(*members)))
    changes = {"code_url": server.url, "entrypoint_path": "src\\total.py"}
    server.script[0] = reply(
        edited(JUDGE, {f"judge.definition.{k}": v for k, v in changes.items()})
    )
    assert client.download_bundle("p", CODE, tmp_path).entrypoint == tmp_path / "src/total.py"
    for name in "early", "hard", "lib/total.py":
        assert (tmp_path / name).read_text() == "T = 1"
        assert (tmp_path / name).stat().st_nlink == 1
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


@pytest.mark.parametrize("name", ["./D:x.py", "s.py:stream", "a/NUL", "com1.txt", ".. /x", "a./b"])
def test_names_that_are_special_on_windows_alone(name):
    assert layout.steps_of(name, PurePosixPath)
    with pytest.raises(BundleError, match="on Windows"):
        layout.steps_of(name, PureWindowsPath)


def test_a_redirect_is_followed_with_no_credentials_or_headers(serving, tmp_path):
    with Wire(reply(b"", 302, location="/last"), reply(GOOD)) as store:
        client, server = serving(reply(b"", 307, location=store.url), headers={"X-Team": "a"})
        client.download_bundle("p", CODE, tmp_path)
    sent = {name.lower() for _, headers, _ in (*store.seen, server.seen[1]) for name in headers}
    assert sent == {"host", "user-agent", "accept-encoding"}
    assert store.seen[1][0] == "/last"


@pytest.mark.parametrize(
    ("download", "retryable"),
    [
        (reply(b"", 503), True),
        (reply(b"<html>"), False),
        (reply(b"", 307, location="/again"), False),
        (reply(b"", 307, location="file:///etc/hostname"), False),
    ],
)
def test_an_error_says_whether_it_may_pass(serving, tmp_path, download, retryable):
    with pytest.raises(BundleError) as caught:
        serving(download)[0].download_bundle("p", CODE, tmp_path)
    assert caught.value.retryable is retryable


def test_exist_ok_accepts_exactly_this_bundle(connect, mock, tmp_path):
    client = connect()
    first = client.download_bundle(None, CODE, tmp_path, exist_ok=True)
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__/scorer.pyc").touch()
    assert client.download_bundle(None, CODE, tmp_path, exist_ok=True).path == first.path
    for path in tmp_path / "extra.py", first.entrypoint:
        path.write_text("mine")
        with pytest.raises(BundleError, match="other than this bundle"):
            client.download_bundle(None, CODE, tmp_path, exist_ok=True)
        assert path.read_text() == "mine"
        (tmp_path / "extra.py").unlink(missing_ok=True)
