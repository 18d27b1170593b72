"""No key is pulled, and what a pulled file masks is never printed."""

import json
import shutil

import pytest

from judge_api.masking import masked_url
from support import ACTION, AGENT, CODE, GROUP, ROOT, SECRET, edited, example, files, save

KEY = "sk-proj-hush1aaaaaaaaaaaaaaaa"
MASK = "redacted:***#1f3a"


@pytest.mark.parametrize("value", [KEY, "Bearer hush1", [{"name": "a", "value": KEY}], "OWN"])
def test_a_key_under_any_name_is_masked_and_compared(cli, tmp_path, monkeypatch, value):
    monkeypatch.setenv("JUDGMENT_API_KEY", " jk.hush1.own\n")
    served = example({"judge.llm": "Made with jk.hush1.own." if value == "OWN" else value})
    rotated = json.loads(json.dumps(served).replace("hush1", "hush2"))
    results = [
        cli("pull", tmp_path, AGENT, serving=[served]),
        cli("get", AGENT, serving=[served]),
        cli("check", tmp_path, serving=[served]),
        cli("check", tmp_path, serving=[rotated]),
    ]
    assert [status for status, _ in results] == [0, 0, 0, 1]
    assert "hush" not in str(results) + str(files(tmp_path))


@pytest.mark.parametrize(
    ("path", "saved", "served"),
    [
        ("judge.judge_description", MASK, "hush"),
        ("judge.definition.prompt", "redacted:***", "hush\nhush"),
        ("judge.llm", MASK, {"inner": "hush"}),
        ("judge.llm", {"inner": MASK}, "hush"),
        ("judge.llm", [MASK], ["a", "hush"]),
        ("judge.llm", [{"value": MASK}], [{"name": "a"}, {"value": "hush"}]),
        ("judge.llm", f"See {MASK} now", "See hush now"),
    ],
)
def test_where_a_file_has_a_mask_the_servers_value_is_not_shown(cli, tmp_path, path, saved, served):
    cli("pull", tmp_path, AGENT, serving=[example({path: saved})])
    file, serving = tmp_path / f"{AGENT}.json", [example({path: served})]
    for command in (
        ["check", tmp_path],
        ["diff", AGENT, file, "latest"],
        ["diff", AGENT, "latest", file],
    ):
        status, text = cli(*command, serving=serving)
        assert (status, path.removeprefix("judge.") in text, "hush" in text) == (1, True, False)
    assert "hush" in cli("diff", AGENT, file, "latest", "--show-secrets", serving=serving)[1]


def test_a_mask_with_a_fingerprint_is_no_secret_in_the_clear(cli, tmp_path):
    """A field gets the bare mask once it is marked `x-sensitive: true`, as `secret` is."""
    cli("pull", tmp_path, AGENT, serving=[example()])
    file = tmp_path / f"{AGENT}.json"
    save(
        file, edited(json.loads(file.read_text()), {f"{ACTION}.config.secret": masked_url(SECRET)})
    )
    assert cli("check", tmp_path, serving=[example()])[0] == 0


def test_what_stands_beside_a_mask_is_still_shown(cli, tmp_path):
    cli("pull", tmp_path, AGENT, serving=[example({"judge.llm": {"key": KEY, "model": "a"}})])
    changed = example({"judge.llm": {"key": KEY, "model": "b"}})
    assert 'llm.model: "a" -> "b"' in cli("check", tmp_path, serving=[changed])[1]


def test_a_folder_that_0_5_0_pulled_needs_no_pull(cli, make, mock, tmp_path):
    folder = shutil.copytree(ROOT / "tests/client/pulled-by-0.5.0", tmp_path / "judges")
    served = shutil.copytree(folder, tmp_path / "served")
    secrets = {
        f"{ACTION}.config.url": "https://hooks.example.com/billing",
        f"{ACTION}.config.secret": "example-webhook-secret",
        f"{ACTION}.config.bearer_token": "invented-bearer-token",
        f"{GROUP}.actions[1].config.routing_key": "invented-routing-key",
        "judge.callback_url": "https://hooks.example.com/invented-callback",
        "judge.note": "See https://docs.example.com/invented-page for more.",
    }
    pinned = edited(json.loads((served / f"{AGENT}.json").read_text()), secrets)
    save(served / f"{AGENT}.json", pinned)
    newer = {"judge.judge_minor_version": 5, "judge.is_latest": True, "judge.is_production": True}
    mock.load([served, edited(pinned, newer)])
    mock.judge(CODE).publish()  # It had a draft when it was pulled.

    before = files(folder)
    assert cli("check", folder, "--no-strict") == (0, f"0 of 2 judges differ from {folder}\n")
    assert cli("pull", folder, "--no-strict")[0] == 0
    assert files(folder) == before
    with mock.outage():
        assert make(fallback=folder).get(CODE).stale
