"""The suite neither prints what the client masks, nor advises an edit that would unmask it."""

import pytest

from judge_api.masking import masked_by_name
from judge_conformance._contract.secrets import Secrets
from judge_conformance.checks.leaks import _secret_in_unknown_field
from support import ACTION, CODE, GROUP, example


@pytest.mark.parametrize(
    ("path", "value", "is_masked"),
    [
        (f"{ACTION}.config.second_url", "https://example.com/hush", True),
        (f"{ACTION}.config.headers", [{"value": "hush"}], True),
        (f"{ACTION}.config.pin", None, True),
        (f"{ACTION}.config", "hush", True),
        (f"{ACTION}.type", "pager", True),
        ("judge.callback", "https://example.com/hush", True),
        ("judge.sort_key", "name", True),
        (f"{ACTION}.config.retries", 0, False),
        (f"{GROUP}.name", None, False),
        ("judge.region", "eu", False),
        ("judge.online_sampling_rate", "all", False),
    ],
)
def test_advice_keeps_masked_what_is_masked(serve, run, path, value, is_masked):
    serve({path: value})
    result = run("--quick")
    edits = [each["edit"] for each in result.json["differences"]["edits"]]
    assert {"x-sensitive" in edit for edit in edits} == {is_masked}
    assert "hush" not in result.output


@pytest.mark.parametrize("name", ["llm", "api_key", "access_token", "secretary", "pw_hash"])
@pytest.mark.parametrize(
    "text",
    ["sk_live_abcdefgh12345678", "AKIAABCDEFGHIJKLMNOP", "a1" * 16, "$2b$12$" + "a" * 22, "eu"],
)
def test_what_the_suite_calls_a_key_is_masked(name, text):
    is_called_a_key = any(each.harmful for each in _secret_in_unknown_field((name,), text))
    assert not is_called_a_key or masked_by_name({name: text}) != {name: text}
    assert is_called_a_key or not text.startswith(("sk", "AKIA", "$"))


def test_a_token_in_an_unknown_actions_settings_is_masked_wherever_it_turns_up():
    config = {"routing_key": ["R0123456789"], "level": "high", "judge": CODE}
    pager = {"type": "pager_version_2", "config": config}
    secrets = Secrets()
    secrets.learn(example({f"{GROUP}.actions[1]": pager, f"{ACTION}.pin": "P0123456789"}))
    readable = f"pager_version_2 high {CODE}"
    assert secrets.mask(f"R0123456789 P0123456789 {readable}") == f"*** *** {readable}"
