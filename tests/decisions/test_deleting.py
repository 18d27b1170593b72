"""What `pull` may replace or remove, with the server's answers given by hand."""

import hashlib
import json
import os
from contextlib import nullcontext

import pytest

from caseless import ignore_case
from judge_client import InvalidInputError, StatusError, _api
from judge_client._cli.pruning import require_prunable
from judge_client._files import folders, pull_record, pulling
from judge_client._files.pull_record import PulledJudge
from judge_client._files.pulled import Snapshot
from support import ACTION, AGENT, BUILT_IN, CODE, EXAMPLE, edited, example, files, save

RECORD = pull_record.NAME
SOURCE = {"a.py": b"1\n", "lib/b.py": b"2"}
NOTE = "# Written by `judge-client pull`. The judges' source must stay as it was pulled.\n"
NOT_ASKED_FOR = object()


def snapshot(source=None, **fields):
    document = EXAMPLE if source is None else BUILT_IN[CODE][1, 0]
    changes = {f"judge.{name}": value for name, value in fields.items()}
    return Snapshot(_api.parse_response(edited(document, changes), strict=False), source)


@pytest.fixture
def pull(tmp_path):
    def pull(*snapshots, gone=(), saved_version=NOT_ASKED_FOR, force=False):
        def fetch_saved(saved):
            assert saved.judge.id in (AGENT, CODE)
            assert saved_version is not NOT_ASKED_FOR, "the server was asked needlessly"
            return saved_version

        by_id = {
            each.response.judge.id: pulling.Fetched("p", "2.1", each, "production")
            for each in snapshots
        }
        return pulling.write(tmp_path, by_id, gone, fetch_saved, force)

    return pull


def write(path, content="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def test_a_first_pull_and_one_that_changes_nothing(pull, tmp_path):
    result = pull(snapshot(SOURCE), snapshot(name="\u00e9\ud800"))
    of_code = [f"{CODE}.json", f"{CODE}/a.py", f"{CODE}/lib/b.py"]
    assert result == pulling.PullResult({AGENT, CODE}, {}, [*of_code, f"{AGENT}.json"], [])
    saved = files(tmp_path)
    judges = {}
    for judge_id, names in (AGENT, [f"{AGENT}.json"]), (CODE, of_code):
        digests = {name: pull_record.digest(name, saved[name]) for name in names}
        judges[judge_id] = {"project": "p", "version": "2.1", "files": digests}
    record = {"format": 3, "sources": {}, "judges": judges}
    assert saved[RECORD].decode() == json.dumps(record, indent=2) + "\n"
    assert saved["ruff.toml"].decode().startswith(f"{NOTE}exclude")
    text = saved[f"{AGENT}.json"].decode()
    assert '\n    "name": "\u00e9\\ud800"' in text
    assert text.endswith("}\n")
    assert len(saved) == 6

    (tmp_path / CODE / "a.py").write_bytes(b"1\r\n")
    before = files(tmp_path), (tmp_path / RECORD).stat().st_ino
    assert pull(snapshot(SOURCE)).changed == set()
    assert (files(tmp_path), (tmp_path / RECORD).stat().st_ino) == before


@pytest.mark.parametrize(
    ("before", "after", "is_changed"),
    [(True, False, False), (False, True, True), (True, True, False), (False, False, False)],
)
def test_a_draft_saved_since_is_no_change(pull, before, after, is_changed):
    pull(snapshot(is_latest=before))
    assert bool(pull(snapshot(is_latest=after)).changed) == is_changed
    assert pull(snapshot(is_latest=after, name="Another")).changed


@pytest.mark.parametrize("proof", ["the record", "the saved version", "none"])
def test_old_source_goes_only_with_proof(pull, tmp_path, proof):
    pull(snapshot(SOURCE))
    write(tmp_path / CODE / "__pycache__/a.pyc")
    if proof != "the record":
        (tmp_path / RECORD).unlink()
    answers = {"the record": NOT_ASKED_FOR, "the saved version": snapshot(SOURCE), "none": None}
    result = pull(snapshot({"a.py": b"1\n"}), saved_version=answers[proof])
    kept = f"{CODE}/lib/b.py is kept, as pull did not write it; "
    kept += "`check` counts it as a difference until you move it"
    assert (result.warnings, result.changed) == (
        ([kept], set()) if proof == "none" else ([], {CODE})
    )
    assert (tmp_path / CODE / "lib").exists() == (proof == "none")


@pytest.mark.parametrize("name", [f"{CODE}.json", f"{CODE}/a.py"])
@pytest.mark.parametrize("is_link", [False, True])
def test_a_users_file_or_link_is_in_the_way(pull, tmp_path, tmp_path_factory, name, is_link):
    if is_link:
        pull(snapshot(SOURCE))
        (tmp_path / name).symlink_to((tmp_path / name).rename(tmp_path_factory.mktemp("a") / "a"))
    else:
        write(tmp_path / name, json.dumps(EXAMPLE))
    before = files(tmp_path)
    with pytest.raises(InvalidInputError, match=f"{name}' is in the way"):
        pull(snapshot(SOURCE, name="Another"), force=True)
    assert files(tmp_path) == before


def test_a_judge_with_no_source_leaves_the_folder_of_its_name_alone(pull, tmp_path):
    write(tmp_path / AGENT / "notes")
    assert [pull(snapshot()).warnings for _ in range(2)] == [[], []]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_judge_that_is_gone(pull, tmp_path, is_damaged):
    pull(snapshot(SOURCE, name="Gone"), snapshot())
    for name in "n1", "n2", *([f"../{CODE}.json"] if is_damaged else []):
        write(tmp_path / CODE / name)
    result = pull(gone=[CODE], force=is_damaged)
    assert result.removed == {CODE: "(its file was damaged)" if is_damaged else "Gone"}
    assert result.warnings == [
        f"{CODE}/ is kept for 2 of its files, such as {CODE}/n1, "
        "as .pulled-files does not say that pull wrote them"
    ]
    assert (set(files(tmp_path / CODE)), list(pull_record.read(tmp_path))) == (
        {"n1", "n2"},
        [AGENT],
    )
    assert pull(gone=[CODE]).removed == {}


def test_a_linked_source_folder_is_never_entered(pull, tmp_path, tmp_path_factory):
    pull(snapshot(SOURCE))
    elsewhere = (tmp_path / CODE).rename(tmp_path_factory.mktemp("a") / "a")
    (tmp_path / CODE).symlink_to(elsewhere)
    pull(gone=[CODE])
    assert files(elsewhere) == SOURCE


def test_older_records_are_migrated(pull, tmp_path):
    pull(snapshot(SOURCE), snapshot())
    write(tmp_path / RECORD, json.dumps({"format": 1, "sources": {CODE: ["a.py"]}}))
    pull()
    names = dict.fromkeys([f"{CODE}.json", f"{CODE}/a.py"])
    assert pull_record.read(tmp_path) == {CODE: (None, "production", names)}
    assert json.loads((tmp_path / RECORD).read_text())["format"] == 3


def test_the_version_to_ask_for():
    record = {"a": PulledJudge("p", "2.1", {})}
    asked = [("a", None), ("b", None), ("a", " Latest"), ("b", "v2.10")]
    versions = [pull_record.version_for(key, record, override) for key, override in asked]
    assert versions == ["2.1", "production", "latest", "2.10"]


@pytest.mark.parametrize(
    ("name", "content", "digested"),
    [
        ("a.json", b'\xef\xbb\xbf{"b":1,\r\n"a":"\xc3\xa9"}', b'{"a": "\\u00e9", "b": 1.0}'),
        ("a/b.json", b'\xef\xbb\xbf{"b":1}\r\n', b'{"b":1}\n'),
        ("a.json", b"<<<\r\n", b"<<<\n"),
        pytest.param("a.json", b"[" * 10**6, b"[" * 10**6, id="too deep"),
    ],
)
def test_what_a_digest_covers(name, content, digested):
    assert pull_record.digest(name, content) == hashlib.sha256(digested).hexdigest()


REFUSAL = "pull would discard local edits; add --force to allow that. Nothing was written"
PERHAPS = "perhaps edited; an older release pulled it, and the server cannot confirm it"


def change(path, changes):
    save(path, edited(json.loads(path.read_text()), changes))


def refusal(pull, *args, **options):
    with pytest.raises(InvalidInputError) as caught:
        pull(*args, **options)
    return caught.value.args


@pytest.mark.parametrize("server", ["the same", "changed", "gone"])
def test_edited_files_go_only_with_force(pull, tmp_path, server):
    pull(snapshot(SOURCE), snapshot())
    change(tmp_path / f"{CODE}.json", {"judge.is_production": False})
    for name in "lib/b.py", "notes":
        write(tmp_path / CODE / name)
    before = files(tmp_path)
    assert pull(snapshot()).changed == set()

    source = {"the same": SOURCE, "changed": {"a.py": b"3"}, "gone": {}}[server]
    snapshots, gone = ([snapshot(source)], []) if source else ([], [CODE])
    lines = [f"  {tmp_path / CODE}{end}: edited" for end in (".json", "/lib/b.py")]
    assert refusal(pull, *snapshots, gone=gone) == (REFUSAL, *lines)
    assert files(tmp_path) == before
    pull(*snapshots, gone=gone, force=True)
    assert files(tmp_path / CODE) == source | {"notes": b"mine"}
    assert not pull(*snapshots).changed


def test_a_file_with_the_servers_content_is_no_edit(pull, tmp_path):
    pull(snapshot(SOURCE), snapshot())
    write(tmp_path / CODE / "a.py", "3")
    save(tmp_path / f"{AGENT}.json", example({"judge.name": "New"}))  # With its secrets.
    assert pull(snapshot(SOURCE | {"a.py": b"3"}), snapshot(name="New")).changed == {AGENT}
    assert b"example-webhook-secret" not in files(tmp_path)[f"{AGENT}.json"]
    assert pull(snapshot(SOURCE), snapshot()).changed == {AGENT, CODE}


@pytest.mark.parametrize(
    "changes",
    [
        {f"{ACTION}.config.secret": "mine"},
        {"judge.name": "redacted:***"},
        {"judge.online_span_triggers.token": "redacted:***"},
    ],
)
def test_a_secret_or_a_mask_that_a_user_has_typed_is_an_edit(pull, tmp_path, changes):
    live = snapshot(online_span_triggers={"token": "a"})
    pull(live)
    change(tmp_path / f"{AGENT}.json", changes)
    assert refusal(pull, live)[0] == REFUSAL


def test_a_file_too_large_to_be_ours_is_not_read(pull, tmp_path, monkeypatch):
    source = {"a.py": b"1" * 5000}
    pull(snapshot(source))
    monkeypatch.setattr(folders, "MAX_BYTES", 5000)
    assert not pull(snapshot(source)).changed
    monkeypatch.setattr(folders, "MAX_BYTES", 4999)
    assert refusal(pull, snapshot(source))[0] == REFUSAL


def test_two_pulls_write_the_same_bytes_whatever_the_order_of_a_set(pull, tmp_path):
    written = []
    for names in ["a", "b"], ["b", "a"]:
        pull(snapshot(name="Earlier"))
        pull(snapshot(online_environment_names=names))
        written.append(files(tmp_path))
    assert written[0] == written[1]


def forget_digests(folder):
    """Turn the record into one of format 2."""
    judges = json.loads((folder / RECORD).read_text())["judges"]
    older = {key: {"project": "p", "files": list(judges[key]["files"])} for key in judges}
    save(folder / RECORD, {"format": 2, "judges": older})


@pytest.mark.parametrize("edit", [None, ".json", "/a.py"])
def test_without_digests_the_saved_version_is_the_proof(pull, tmp_path, edit):
    triggers = {"online_span_triggers": {"token": "a"}}
    pull(snapshot(SOURCE, is_latest=True, **triggers))
    forget_digests(tmp_path)
    # As 0.3.0 masked it.
    change(tmp_path / f"{CODE}.json", {"judge.online_span_triggers.token": "redacted:***"})
    if edit == ".json":
        change(tmp_path / f"{CODE}.json", {"judge.name": "Mine"})
    elif edit:
        write(tmp_path / f"{CODE}{edit}")
    new = snapshot({"a.py": b"3"}, judge_minor_version=1)
    old = snapshot(SOURCE, is_latest=False, is_production=False, new_field=1, **triggers)
    if edit:
        line = f"  {tmp_path / CODE}{edit}: {PERHAPS}"
        assert refusal(pull, new, saved_version=old) == (REFUSAL, line)
    pull(new, saved_version=old, force=bool(edit))
    assert files(tmp_path / CODE) == {"a.py": b"3"}
    assert not pull(new).changed


def test_without_digests_the_server_is_asked_only_for_what_is_unproven(pull, tmp_path):
    pull(snapshot(SOURCE), snapshot())
    forget_digests(tmp_path)
    write(tmp_path / AGENT / "notes")
    assert not pull(snapshot(SOURCE), snapshot()).changed
    forget_digests(tmp_path)
    assert pull(snapshot({"a.py": b"3"}), saved_version=snapshot(SOURCE)).changed == {CODE}
    assert pull(snapshot(name="New"), saved_version=snapshot()).changed == {AGENT}


def test_without_digests_or_the_saved_version_nothing_is_proven(pull, tmp_path):
    pull(snapshot())
    forget_digests(tmp_path)
    path = tmp_path / f"{AGENT}.json"
    expected = REFUSAL, f"  {path}: {PERHAPS}"
    assert refusal(pull, snapshot(name="New"), saved_version=None) == expected
    assert refusal(pull, gone=[AGENT]) == expected
    (tmp_path / RECORD).unlink()
    assert refusal(pull, snapshot(name="New"), saved_version=None, force=True) == (
        f"'{path}' is in the way, and nothing shows that pull wrote it as it is; move it, and "
        "then pull this judge by its id. Nothing was written",
    )


@pytest.mark.parametrize("disk", ["heeds case", "ignores case"])
@pytest.mark.parametrize("has_cache", [False, True])
def test_a_rename_that_changes_only_letter_case(pull, tmp_path, monkeypatch, disk, has_cache):
    if disk == "ignores case":
        ignore_case(tmp_path, monkeypatch)
    pull(snapshot({"Utils/Deep/a.py": b"1", "Utils/b.py": b"2", "C.py": b"3"}))
    if has_cache:
        write(tmp_path / CODE / "Utils/Deep/__pycache__/a.pyc")
    renamed = {"utils/deep/a.py": b"1", "utils/b.py": b"4", "c.py": b"3"}
    assert pull(snapshot(renamed)).warnings == []
    assert folders.read_text_files(tmp_path / CODE) == renamed
    assert not pull(snapshot(renamed)).changed


@pytest.mark.parametrize("disk", ["heeds case", "ignores case"])
def test_a_name_in_another_case_is_ours_only_if_the_disk_says_so(pull, tmp_path, monkeypatch, disk):
    """git leaves a folder's old name on such a disk, when a colleague has pulled the rename."""
    pull(snapshot(SOURCE))
    (tmp_path / CODE / "lib").rename(tmp_path / CODE / "Lib")
    if disk == "ignores case":
        ignore_case(tmp_path, monkeypatch)
    pull(snapshot(SOURCE | {"lib/b.py": b"3"}))
    kept = {"Lib"} if disk == "heeds case" else set()
    assert set(os.listdir(tmp_path / CODE)) == {"a.py", "lib"} | kept


@pytest.mark.parametrize(
    ("mine", "source", "guards"),
    [
        (None, {"test_a.py": b""}, {"ruff.toml", "conftest.py"}),
        (None, None, set()),
        ("pyproject.toml", {"test_a.py": b""}, set()),
        ("ruff.toml", {"test_a.py": b""}, {"conftest.py"}),
        ("conftest.py", {"test_a.py": b""}, {"ruff.toml"}),
    ],
)
def test_guards_are_written_only_where_needed(pull, tmp_path, mine, source, guards):
    if mine:
        write(tmp_path / mine)
    pull(snapshot(source))
    assert {name for name, data in files(tmp_path).items() if NOTE.encode() in data} == guards


def damaged(how):
    advice = "Correct that by hand, or take that one file from an earlier commit"
    return f"is damaged: {how}. {advice}. Nothing was written"


def of_a_judge(**fields):
    return {"format": 3, "judges": {"a": {"project": "p", "files": {}} | fields}}


ADDED = "the key 'why' has been added, and the next pull would lose it"
NO_VERSION = (
    "this float is not a version; use 'latest', 'production', '2.10', (2, 10) or "
    "{'major': 2, 'minor': 10}, with whole numbers from 0 to 9007199254740991"
)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], damaged("the file must be an object")),
        ({"judges": {}}, damaged("`format` must be a number")),
        ({"format": 3}, damaged("`judges` must be an object")),
        ({"format": 1, "sources": {"a": "b"}}, damaged("the files of a must be a list")),
        (of_a_judge(project=1, files=[]) | {"format": 2}, damaged("'project' of a must be a text")),
        (of_a_judge(files=[1]) | {"format": 2}, damaged("each file of a must be a text")),
        (of_a_judge() | {"why": "mine"}, damaged(ADDED)),
        (of_a_judge(why="mine"), damaged(ADDED)),
        (of_a_judge(version=2.1), damaged(NO_VERSION)),
        (of_a_judge(files={"b": 1}), damaged("'b' of a must be a text")),
        ({"format": 4}, "was written by a newer judge-client; update this one"),
    ],
)
def test_a_record_that_cannot_be_read(tmp_path, document, cause):
    write(tmp_path / RECORD, json.dumps(document))
    with pytest.raises(InvalidInputError) as caught:
        pull_record.read(tmp_path)
    assert str(caught.value) == f"'{tmp_path / RECORD}' {cause}"


UNRECORDED = ".pulled-files does not say that it was pulled from this project id"
NO_WITNESS = (
    "the API serves no other judge of the folder either, so check the project id and the base URL"
)


@pytest.mark.parametrize(
    ("project", "status", "served", "doubt"),
    [
        ("p", 404, "c", None),
        ("p", 410, "d", None),
        ("p", 404, "ab", NO_WITNESS),
        ("p", 422, "c", "the API answered 422, and only 404 or 410 says that it is gone"),
        ("q", 404, "", "it was pulled from another project id, q"),
        (None, 404, "c", UNRECORDED),
        ("", 404, "c", UNRECORDED),
    ],
)
def test_only_what_is_provably_gone_is_pruned(tmp_path, project, status, served, doubt):
    saved = {name: tmp_path / f"{name}.json" for name in "abcd"}
    (tmp_path / "b").mkdir()
    record = {} if project == "" else dict.fromkeys("ab", PulledJudge(project, "latest", {}))
    gone = dict.fromkeys("ab", StatusError(status))
    arguments = gone, "p", record, saved, lambda name: None if name in served else gone["a"]
    if doubt is None:
        assert require_prunable(*arguments) is None
        return
    with pytest.raises(InvalidInputError) as caught:
        require_prunable(*arguments)
    names = ["a, b"] if doubt == NO_WITNESS else "ab"
    assert caught.value.args == (
        "; ".join(f"{name} was not found, but {doubt}" for name in names),
        "Nothing was removed or written. If a judge really is gone, delete its files by hand, "
        "after you have moved out any work of yours:",
        *(f"  {tmp_path / name}" for name in ("a.json", "b.json", "b")),
    )


def test_a_version_that_another_pull_has_just_recorded_stays(pull, tmp_path):
    other = pulling.Fetched("p", "latest", snapshot(), "production")
    pulling.write(tmp_path, {AGENT: other}, (), None, False)
    with pytest.raises(InvalidInputError, match=f"just set {AGENT} to the version latest; run"):
        pull(snapshot())
    pulling.write(
        tmp_path, {AGENT: other._replace(version="1.0", recorded_version="latest")}, (), None, False
    )


@pytest.mark.parametrize(
    ("content", "is_text"),
    [
        (b"\t\x1b\x0c", True),
        (b"\x01" + b"a" * 126, True),
        (b"\x7f" + b"a" * 125, False),
        (b"\0" + b"a" * 999, False),
    ],
)
def test_only_what_git_takes_for_text_loses_its_line_endings(content, is_text):
    assert folders.as_committed(content + b"\r\n") == content + (b"\n" if is_text else b"\r\n")


def test_only_a_new_version_changes_line_endings(pull, tmp_path):
    pull(snapshot({"a.py": b"a\n", "b.py": b"b"}))
    path = tmp_path / CODE / "a.py"
    path.write_bytes(b"a\r\n")
    assert not pull(snapshot({"a.py": b"a\n", "b.py": b"b"})).changed
    unchanged = (tmp_path / CODE / "b.py").stat().st_ino
    pull(snapshot({"a.py": b"a\n", "b.py": b"b"}, name="New"))
    assert (path.read_bytes(), (tmp_path / CODE / "b.py").stat().st_ino) == (b"a\n", unchanged)


def test_a_value_under_a_repeated_key_is_an_edit(pull, tmp_path):
    pull(snapshot())
    path = tmp_path / f"{AGENT}.json"
    path.write_text(path.read_text().replace('"prompt": ', '"prompt": "Mine", "prompt": '))
    with pytest.raises(InvalidInputError, match="local edits"):
        pull(snapshot())


def test_two_judges_go_at_once(pull, tmp_path):
    pull(snapshot(), snapshot(SOURCE))
    pull(gone=[AGENT, CODE])
    assert files(tmp_path).keys() == {RECORD, "ruff.toml"}


@pytest.mark.parametrize(
    ("path", "saved", "is_ours"),
    [
        (f"{ACTION}.config.url", "redacted:***", True),
        (f"{ACTION}.config.url", "https://mine.example/", False),
        ("judge.name", "redacted:***", False),
    ],
)
def test_an_older_release_may_have_masked_a_secret_with_no_fingerprint(
    pull, tmp_path, path, saved, is_ours
):
    save(tmp_path / f"{AGENT}.json", example({path: saved}))
    with nullcontext() if is_ours else pytest.raises(InvalidInputError, match="in the way"):
        pull(snapshot(name="New"), saved_version=snapshot())
