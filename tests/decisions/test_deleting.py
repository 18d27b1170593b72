"""What `pull` may replace or remove, with the server's answers given by hand."""

import json

import pytest

from judge_client import InvalidInputError, StatusError, _api
from judge_client._cli.pruning import require_prunable
from judge_client._files import pull_record, pulling
from judge_client._files.pull_record import PulledJudge
from judge_client._files.pulled import Snapshot
from support import AGENT, BUILT_IN, CODE, EXAMPLE, edited, files

RECORD = pull_record.NAME
SOURCE = {"a.py": b"1\n", "lib/b.py": b"2"}
NOTE = "# Written by `judge-client pull`. The judges' source must stay as it was pulled.\n"


def snapshot(source=None, **fields):
    document = EXAMPLE if source is None else BUILT_IN[CODE][1, 0]
    changes = {f"judge.{name}": value for name, value in fields.items()}
    return Snapshot(_api.parse_response(edited(document, changes), strict=False), source)


@pytest.fixture
def pull(tmp_path):
    def pull(*snapshots, gone=(), of_saved_version=None):
        def fetch_source(saved):
            assert saved.judge.id == CODE
            assert of_saved_version is not None, "the server was asked needlessly"
            return of_saved_version

        by_id = {each.response.judge.id: each for each in snapshots}
        return pulling.write(tmp_path, "p", by_id, gone, fetch_source)

    return pull


def write(path, content="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def test_a_first_pull_and_one_that_changes_nothing(pull, tmp_path):
    result = pull(snapshot(SOURCE), snapshot(name="\u00e9\ud800"))
    of_code = [f"{CODE}.json", f"{CODE}/a.py", f"{CODE}/lib/b.py"]
    assert result == pulling.PullResult({AGENT, CODE}, {}, [*of_code, f"{AGENT}.json"], [])
    saved = files(tmp_path)
    judges = {AGENT: [f"{AGENT}.json"], CODE: of_code}
    judges = {key: {"project": "p", "files": names} for key, names in judges.items()}
    assert saved[RECORD].decode() == json.dumps({"format": 2, "judges": judges}, indent=2) + "\n"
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
    of_saved = {"the record": None, "the saved version": SOURCE, "none": {}}[proof]
    result = pull(snapshot({"a.py": b"1\n"}), of_saved_version=of_saved)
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
        pull(snapshot(SOURCE, name="Another"), of_saved_version=SOURCE)
    assert files(tmp_path) == before


def test_a_judge_with_no_source_leaves_the_folder_of_its_name_alone(pull, tmp_path):
    write(tmp_path / AGENT / "notes")
    assert [pull(snapshot()).warnings for _ in range(2)] == [[], []]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_judge_that_is_gone(pull, tmp_path, is_damaged):
    pull(snapshot(SOURCE, name="Gone"), snapshot())
    for name in "n1", "n2", *([f"../{CODE}.json"] if is_damaged else []):
        write(tmp_path / CODE / name)
    result = pull(gone=[CODE])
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
    assert pull_record.read(tmp_path) == {
        AGENT: (None, [f"{AGENT}.json"]),
        CODE: (None, [f"{CODE}.json", f"{CODE}/a.py"]),
    }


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


DAMAGED = (
    "is damaged, perhaps by a merge. Restore it from git. Or delete it, and pull then records the "
    "files that it finds to be the server's. Nothing was written"
)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], DAMAGED),
        ({"format": 1, "sources": {"a": "b"}}, DAMAGED),
        ({"format": 2, "judges": {"a": {"project": 1, "files": []}}}, DAMAGED),
        ({"format": 2, "judges": {"a": {"project": "p", "files": [1]}}}, DAMAGED),
        ({"format": 3}, "was written by a newer judge-client; update this one"),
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
    record = {} if project == "" else dict.fromkeys("ab", PulledJudge(project, []))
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
        "Nothing was removed or written. If a judge really is gone, delete its files by hand:",
        *(f"  {tmp_path / name}" for name in ("a.json", "b.json", "b")),
    )
