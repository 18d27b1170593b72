"""A user copies a vendor's new fields into the spec. What was masked stays masked."""

import json
import os
import re

import pytest

from judge_client._cli import main
from judge_conformance._contract.schema import SPEC
from support import ACTION, AGENT, GROUP, checkout, edited, example, files, package_path, python
from wire import Wire, reply

S = "components.schemas"
TEXT = {"type": "string"}
HARMLESS = {"type": "string", "x-sensitive": False}
KEY = "sk-proj-hush1aaaaaaaaaaaaaaaa"
LINKED = "Read https://docs.example.com/a first."


def having(**properties):
    return {"type": "object", "properties": properties}


# Each has its schema, and the value that the server sends.
IN_A_WEBHOOK = {
    "bearer_token": (TEXT, "hush1"),
    "channel": ({"type": ["string", "null"]}, "hush1"),
    "pin": (TEXT, "hush1"),
    "headers": ({"type": "object", "additionalProperties": TEXT}, {"X-A": "hush1"}),
    "extra": ({}, [{"value": "hush1"}]),
    "retry": (having(to=TEXT) | {"additionalProperties": TEXT}, {"to": "hush1", "b": "hush1"}),
}
IN_A_JUDGE = {
    "callback_url": (TEXT, "https://hooks.example.com/hush1"),
    "sink": (TEXT, "https://hooks.example.com/hush1"),
    "provider_key": (TEXT, KEY),
    "auth": (TEXT, "Bearer hush1"),
    "key_note": (TEXT, "It is at https://vault.example.com/hush1 now."),
    "hint": (TEXT, f"Call https://example.com/?key={KEY} first."),
    "on_failure": (TEXT, "Post to https://hooks.example.com/hush1 please."),
    "origin": (TEXT, "It reads postgres://admin:hush1@db.example.com/x nightly."),
    "export": (TEXT, "See https://files.example.com/a?sig=hush1 today."),
    "share": (TEXT, "See https://example.com/s/hush1Zq81vN4bTt07 today."),
    "credentials": (having(user=TEXT), {"user": "hush1"}),
    "env": ({"type": "array", "items": having(value=TEXT)}, [{"value": KEY}, {"value": "on"}]),
    "region": (TEXT, "eu-west-1"),
    "author": (TEXT, "Sample User"),
    "auth_mode": ({"enum": ["oauth", "none"]}, "oauth"),
    "max_tokens": ({"type": "integer"}, 5),
}
PAGER = {"id": "page", "enabled": True, "type": "pager", "config": {"routing_key": "hush1"}}
SERVED = example(
    {f"{ACTION}.config.{name}": value for name, (_, value) in IN_A_WEBHOOK.items()}
    | {f"judge.{name}": value for name, (_, value) in IN_A_JUDGE.items()}
    | {f"{GROUP}.actions[1]": PAGER}
)
EDITS = {f"{S}.WebhookConfig.properties.{name}": each for name, (each, _) in IN_A_WEBHOOK.items()}
EDITS |= {f"{S}.JudgeBase.properties.{name}": each for name, (each, _) in IN_A_JUDGE.items()}
EDITS |= {
    # Only the mapping says what its tag is, and it is used outside the union too.
    f"{S}.Pager": having(id=HARMLESS, type=TEXT, config=having(routing_key=TEXT)),
    f"{S}.Action.oneOf[+]": {"$ref": "#/components/schemas/Pager"},
    f"{S}.Action.discriminator.mapping.pager": "#/components/schemas/Pager",
    f"{S}.User.properties.pager": {"$ref": "#/components/schemas/Pager"},
    f"{S}.WebhookConfig.properties.labels": {"type": "array", "items": HARMLESS},
    f"{S}.WebhookConfig.properties.method": {"type": "string", "enum": ["POST", "PUT"]},
    f"{S}.JudgeBase.properties.docs_url": {"anyOf": [HARMLESS, {"type": "null"}]},
    f"{S}.JudgeBase.properties.rubric": TEXT,
    f"{S}.JudgeBase.properties.sort_key": TEXT,
    f"{S}.JudgeBase.properties.runs": {"type": "integer", "x-identifies-version": True},
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """A copy of the project with those edits, and what `make generate` has printed."""
    folder = checkout(tmp_path_factory.mktemp("described"))
    (folder / "openapi/openapi.yaml").write_text(json.dumps(edited(SPEC, EDITS)))
    result = python(folder / "scripts/generate.py")
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


@pytest.fixture
def after(copy, mock):
    """Runs Python in that copy, against a server that gives one document."""

    def after(document, *words):
        with Wire(reply(document)) as server:
            env = os.environ | {"PYTHONPATH": package_path(copy[0]), "JUDGMENT_API_URL": server.url}
            result = python(*words, env=env)
        return result.returncode, result.stdout + result.stderr

    return after


def pull_before(folder, document):
    with Wire(reply(document)) as server:
        assert main(["pull", str(folder), AGENT, "--base-url", server.url]) == 0


def test_generate_names_each_field_that_it_masks_for_lack_of_a_mark(copy):
    in_a_webhook = [*IN_A_WEBHOOK.keys() - {"retry"}, "retry.to", "retry.item"]
    in_a_judge = "callback_url provider_key auth key_note credentials.user sort_key"
    assert set(re.findall(r"note: (\S+) is masked.*`x-sensitive: false`", copy[1])) == {
        *(f"WebhookConfig.{name}" for name in in_a_webhook),
        *(f"JudgeBase.{name}" for name in in_a_judge.split()),
        "Pager.config.routing_key",
    }


def test_each_field_keeps_its_mask_and_check_still_sees_it_change(after, tmp_path):
    pull_before(tmp_path, SERVED)
    before = files(tmp_path)
    assert "hush" not in str(before)
    assert after(SERVED, "-m", "judge_client", "check", tmp_path)[0] == 0
    status, text = after(SERVED, "-m", "judge_client", "get", AGENT, "--json")
    assert json.loads(text) == json.loads(before[f"{AGENT}.json"])

    rotated = json.loads(json.dumps(SERVED).replace("hush1", "hush2"))
    status, text = after(rotated, "-m", "judge_client", "check", tmp_path)
    assert (status, "hush" in text) == (1, False)
    for name in "routing_key", "callback_url", "provider_key", "auth", "env[0].value", "X-A":
        assert f"{name}: " in text


def test_a_repr_holds_none_of_them(after):
    program = f"""if True:
        from judge_client import JudgeClient
        judge = JudgeClient().get_judge(None, {AGENT!r}).judge
        print(judge, judge.action_config.action_groups[0].actions[0].config, judge.credentials)
    """
    status, text = after(SERVED, "-c", program)
    assert (status, "hush" in text, "eu-west-1" in text) == (0, False, True)


def test_what_is_harmless_is_readable_and_no_name_becomes_a_secret_elsewhere(after):
    readable = {
        f"{ACTION}.config.labels": ["a"],
        f"{ACTION}.config.method": "PATCH",
        "judge.docs_url": "https://docs.example.com/a",
        "judge.rubric": LINKED,
        "judge.definition.channel": "stable",
    }
    served = example(readable | {"judge.sort_key": "hush"})
    shown = json.loads(after(served, "-m", "judge_client", "get", AGENT, "--json")[1])
    assert edited(shown, readable) == shown
    assert shown["judge"]["sort_key"].startswith("redacted:***#")


def test_the_mark_that_check_advises_makes_it_pass_over_a_counter(after, tmp_path):
    pull_before(tmp_path, example({"judge.runs": 1}))
    assert after(example({"judge.runs": 2}), "-m", "judge_client", "check", tmp_path)[0] == 0
