import json
import tracemalloc

import pytest

from judge_client import _api
from judge_conformance import _files
from judge_conformance._cli import main
from support import ACTION, BUILT_IN, CODE, DROP, EXAMPLE, GROUP, SECRET, edited, example


@pytest.fixture
def validate(tmp_path, capsys):
    def validate(content, *args):
        path = tmp_path / "saved.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return main(["validate", *args, str(path)]), "".join(capsys.readouterr())

    return validate


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(validate, encoding):
    text = json.dumps(example({"judge.name": "返金"}), indent=2, ensure_ascii=False)
    assert validate(f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding))[0] == 0


def test_a_masked_response_is_valid(validate):
    linked = edited(BUILT_IN[CODE][1, 0], {"judge.definition.code_url": "https://h/b?s=1"})
    for document in EXAMPLE, linked:
        assert validate(_api.to_masked_json(_api.parse_response(document, strict=True)))[0] == 0


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("judge.definition.prompt", DROP, "required, but missing"),
        ("judge.updated_by.first_name", DROP, "required, but missing"),
        ("judge.definition.reasoning_level", "no_such_level", 'got "no_such_level"'),
        ("judge.judge_type", DROP, "got no tag"),
        (f"{ACTION}.type", "pigeon", 'the tag must be one of ["webhook", '),
        (f"{ACTION}.type", SECRET, "the tag must be one of"),
        (f"{ACTION}.config", SECRET, "got a string"),
        (f"{ACTION}.config.secret", {"value": SECRET}, "got an object"),
        (f"{GROUP}.when.value", "\ud800", 'not of type "number"'),
        (f"{GROUP}.frequency.count", 0, "minimum of 1"),
    ],
)
def test_one_error_inside_the_variant_that_the_tag_selects(validate, path, value, message):
    status, output = validate(example({path: value}))
    _, line = output.splitlines()
    assert status == 1
    assert line.startswith(f"  {path}: ")
    assert message in line
    assert SECRET not in output


def test_a_wrong_tag_is_blamed(validate):
    output = validate(example({f"{ACTION}.type": "email"}))[1]
    assert "the tag says EmailAction, but the fields are those of WebhookAction" in output


def test_undocumented_fields_warn_unless_strict(validate):
    document = example({"judge.definition.new": 1, "judge.online_span_triggers.free": 1})
    status, output = validate(document)
    assert (status, output.splitlines()[1:]) == (
        0,
        ["  warning: judge.definition.new: not in the spec"],
    )
    assert validate(document, "--strict")[0] == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (b"[NaN]", "NaN"),
        # Where the JSON parser itself gives up depends on the Python version.
        *((b"[" * depth + b"]" * depth, "nested") for depth in (300, 5000, 100_000)),
    ],
    ids=range(5),
)
def test_what_is_not_strict_json(validate, content, cause):
    status, output = validate(content)
    assert status == 1
    assert cause in output


def test_memory_follows_the_size_of_a_deep_file(validate, monkeypatch):
    monkeypatch.setattr(_files, "MAX_BYTES", 2**20)  # Reading reserves this much, untouched.
    deep = ["x"] * 30_000
    for _ in range(190):
        deep = [deep]
    content = json.dumps(example({"judge.no_such_field": deep})).encode()
    tracemalloc.start()
    try:
        assert validate(content)[0] == 0
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30 * len(content)


def test_a_missing_file_does_not_hide_the_others(validate):
    status, output = validate(EXAMPLE, "no-such-file.json")
    assert status == 2
    assert "saved.json: valid" in output
    assert "no-such-file.json" in output


@pytest.mark.parametrize(("count", "last_lines"), [(100, []), (103, ["  and 3 more"])])
def test_a_hundred_lines_are_shown_and_the_rest_are_counted(validate, count, last_lines):
    unknown_fields = {f"judge.no_such_field_{number}": 1 for number in range(count)}
    _heading, *lines = validate(example(unknown_fields))[1].splitlines()
    assert lines[99] == "  warning: judge.no_such_field_99: not in the spec"
    assert lines[100:] == last_lines
