"""What is masked, what counts as a mask, and what a saved copy withholds."""

import hashlib

import pytest

from judge_api import masking, views
from judge_api.masking import MASK
from judge_api.recognition import Place
from judge_client import _api, _differences, _redaction
from judge_client._differences import Side
from judge_client.models import UNSET, DecodeError
from support import ACTION, DROP, GROUP, edited, example

URL = "https://hooks.slack.com/services/TOKEN"
CONFIG = f"{ACTION}.config"
LACKING = "the saved copy lacks this value, which was masked when the copy was saved"


def mask_of(url, service="slack.com/"):
    return f"redacted:{service}***#{hashlib.sha256(url.encode()).hexdigest()[:4]}"


def parsed(changes=None):
    return _api.parse_response(example(changes), strict=False)


def action_of(response):
    return response.judge.action_config.action_groups[0].actions[0]


@pytest.mark.parametrize(
    ("url", "service"),
    [
        (URL, "slack.com/"),
        ("HTTPS://TOKEN.Slack.COM./", "slack.com/"),
        ("https://me:TOKEN@a.example.co.uk:8443?TOKEN", "example.co.uk/"),
        ("http://10.0.0.1", "10.0.0.1/"),
        ("http://boX", "box/"),
        ("hooks.slack.com/TOKEN", ""),
    ],
)
def test_a_url_shows_its_service_and_a_fingerprint(url, service):
    mask = masking.masked_url(url)
    assert mask == masking.masked_url(mask) == mask_of(url, service)


def test_an_empty_url_and_half_a_surrogate_pair():
    assert (masking.masked_url(""), masking.masked_url("\ud800")) == ("", mask_of("?", ""))


@pytest.mark.parametrize(
    ("value", "as_secret", "as_url"),
    [
        (URL, MASK, mask_of(URL)),
        ([URL, 5, 0.5], [MASK] * 3, [mask_of(URL), MASK, MASK]),
        ({"a": [URL, 1]}, {"a": [MASK, 1]}, {"a": [MASK, 1]}),
        ([None, True], [None, True], [None, True]),
    ],
)
def test_a_field_that_is_known_to_be_secret(value, as_secret, as_url):
    assert (masking.masked_secret(value), masking.masked_secret(value, True)) == (as_secret, as_url)


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        ({"secret": 5, "max_tokens": 5}, {"secret": MASK, "max_tokens": 5}),
        ({"auth_token": ["a"], "secretary": "a"}, {"auth_token": [MASK], "secretary": "a"}),
        ({"URLs": ["a"], "Url": "a"}, {"URLs": [mask_of("a", "")], "Url": mask_of("a", "")}),
        ([f"{URL} b", None], [mask_of(f"{URL} b"), None]),
        (f"see {URL} now", f"see {mask_of(URL)} now"),
    ],
)
def test_a_field_that_the_spec_lacks_is_masked_by_its_name(value, masked):
    assert masking.masked_by_name(value) == masking.masked_by_name(masked) == masked


@pytest.mark.parametrize(
    ("text", "name", "is_mask"),
    [
        (MASK, "", True),
        (mask_of(URL), "", True),
        ("https://h/p?***", "", True),
        ("https://***@h/p", "", True),
        ("h/p?***", "url", True),
        ("why?***", "prompt", False),
        (URL, "url", False),
        (f"a {MASK}", "", False),
    ],
)
def test_what_counts_as_a_mask(text, name, is_mask):
    assert masking.is_mask(text, name) is is_mask
    assert masking.has_mask_inside(text) is ("redacted" in text)


@pytest.mark.parametrize(
    ("mask", "text", "fits"),
    [
        (MASK, "anything", False),
        (mask_of(URL), URL, True),
        (f"see {mask_of(URL)}", f"see {URL}", True),
        (mask_of(URL), f"{URL}2", False),
        (" https://h/p?*** ", " https://h/p?a=1", True),
        ("https://***@h/p", "https://me@h/p ", True),
        ("https://h/p?***", "https://h/q?a=1", False),
        ("https://h/p", "https://h/p ", False),
        ("https://h/p?***", "https://h/p?", False),
    ],
)
def test_whether_a_saved_mask_fits_a_value(mask, text, fits):
    assert masking.is_mask_of(mask, text) is fits


@pytest.mark.parametrize(
    ("path", "value", "masked"),
    [
        (f"{CONFIG}.secret", DROP, DROP),
        (f"{CONFIG}.secret", URL, MASK),
        (CONFIG, "all of it as text", mask_of("all of it as text", "")),
        ("judge.definition.prompt", URL, URL),
        ("judge.online_span_triggers", [{"token": URL}], [{"token": URL}]),
        ("judge.name", {"token": "a", "b": "c"}, {"token": MASK, "b": "c"}),
        ("judge.session_token", "a", MASK),
    ],
)
def test_a_model_is_masked_by_the_specs_marks(path, value, masked):
    before = {f"{CONFIG}.url": URL}
    after = {f"{CONFIG}.url": mask_of(URL), f"{CONFIG}.secret": MASK}
    assert views.to_masked_json(parsed(before | {path: value})) == example(after | {path: masked})


def print_of(text):
    return mask_of(text, "")


@pytest.mark.parametrize(
    ("path", "value", "masked"),
    [
        ("judge.action_config.note", "a", print_of("a")),
        (f"{GROUP}.frequency.unit", ["a", "", 5, None], [print_of("a"), "", 5, None]),
        (f"{CONFIG}.headers", [{"value": "a"}], [{"value": print_of("a")}]),
        (f"{CONFIG}.other", {"token": "a", "to": URL}, {"token": MASK, "to": mask_of(URL)}),
        (f"{CONFIG}.door_pin", ["", "1" * 10, "1" * 11], ["", MASK, print_of("1" * 11)]),
        (f"{CONFIG}.spin", "1", print_of("1")),
        ("judge.pin", "1", "1"),
        (f"{CONFIG}.id", "a", print_of("a")),
        (f"{GROUP}.name", {"broken": "a"}, {"broken": print_of("a")}),
        (
            ACTION,
            {"id": "i", "type": "sms", "to": "a", "config": {"id": "b"}},
            {"id": "i", "type": "sms", "to": print_of("a"), "config": {"id": print_of("b")}},
        ),
        (
            f"{GROUP}.when",
            {"id": "i", "kind": "regex", "text": "a"},
            {"id": "i", "kind": "regex", "text": print_of("a")},
        ),
        (f"{GROUP}.when", {"id": ["a"], "kind": "k"}, {"id": [print_of("a")], "kind": "k"}),
        ("judge.note", "a", "a"),
        ("judge.definition.note", ["a"], ["a"]),
        ("judge.draft", {"action_config": ["a"]}, {"action_config": [print_of("a")]}),
    ],
)
def test_inside_action_config_what_the_spec_lacks_is_secret(path, value, masked):
    expected = edited(views.to_masked_json(parsed()), {path: masked})
    assert views.to_masked_json(parsed({path: value})) == expected
    assert views.to_masked_json(_api.parse_response(expected, strict=False)) == expected


RANDOM = "Zx81Qm0vB7tLp2Wn94Kd"
DIGEST = hashlib.sha256().hexdigest()
UUID = "5b0e7c52-8d1f-4a36-9c47-e2f1a6b3d908"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("llm", f"sk-proj-{RANDOM}"),
        ("llm", f"Use ghp_{RANDOM} for now."),
        ("llm", "AKIAABCDEFGHIJKLMNOP"),
        ("llm", "Bearer abc"),
        ("llm", "curl -H 'Authorization: bearer abcd1234' \\"),
        ("llm", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.x"),
        ("llm", "-----BEGIN RSA PRIVATE KEY-----"),
        ("llm", f"$2b$12${RANDOM}"),
        ("pw_hash", DIGEST),
        ("provider_key", RANDOM),
        ("licenseKey", UUID),
        ("auth", f"Basic {RANDOM}"),
        ("oauth", "abcdefghijklmnopqrstuvwx"),
    ],
)
def test_a_key_is_masked_in_a_field_that_the_spec_lacks(name, text):
    masked = {name: [print_of(text)]}
    assert masking.masked_by_name({name: [text]}) == masking.masked_by_name(masked) == masked


def test_a_random_text_is_masked_at_any_depth_under_a_name_like_auth():
    masked = masking.masked_by_name({"auth": [{"value": RANDOM, "id": UUID, "type": "static"}]})
    assert masked == {"auth": [{"value": print_of(RANDOM), "id": UUID, "type": "static"}]}


@pytest.mark.parametrize("name", ["note", "model_key", "auth_region"])
@pytest.mark.parametrize(
    "text",
    [
        "ap-southeast-2",
        "Bearer token",
        "The bearer identifies the task-specific-configuration.",
        "example-3-5-large-20261022",
        "oauth2_client_credentials",
        "2026-09-14T08:30:00.000Z",
        "sk-...abcd",
    ],
)
def test_a_harmless_text_stays_readable(name, text):
    assert masking.masked_by_name({name: text}) == {name: text}


@pytest.mark.parametrize("name", ["revision", "author", "keywords", "key_id", "authUserId"])
@pytest.mark.parametrize("text", [RANDOM, DIGEST, UUID])
def test_an_id_or_a_digest_stays_readable(name, text):
    assert masking.masked_by_name({name: text}) == {name: text}


def test_the_callers_key_is_masked_in_base64_too_unless_it_is_short():
    texts = ["a my-own-key", "bXktb3duLWtleQ"]
    assert masking.masked_by_name(texts, api_key="my-own-key") == list(map(print_of, texts))
    assert masking.masked_by_name(texts, api_key="own-key") == texts


def test_a_map_of_models_inside_action_config_is_masked_alike():
    config = action_of(parsed({f"{CONFIG}.note": "a"})).config
    assert views.to_masked_json({"action_config": {"k": config}})["action_config"]["k"][
        "note"
    ] == print_of("a")


@pytest.mark.parametrize(
    ("real", "masked", "saved", "agree"),
    [
        (URL, mask_of(URL), mask_of(URL), True),
        (URL, mask_of(URL), URL, True),
        (f"{URL}?a", mask_of(f"{URL}?a"), f"{URL}?***", True),
        (5, MASK, MASK, True),
        (URL, mask_of(URL), mask_of(f"{URL}2"), False),
        (URL, mask_of(URL), MASK, False),
        (URL, mask_of(URL), None, False),
        ("Right? Be brief.", "Right? Be brief.", "Right?***", False),
        (URL, URL, mask_of(URL), False),
        ([URL], [mask_of(URL)], mask_of(str([URL]), ""), False),
    ],
)
def test_only_a_secret_is_compared_as_a_mask(real, masked, saved, agree):
    sides = Side(real, masked), Side(saved, saved)
    for old, new in sides, sides[::-1]:
        assert list(_differences.between(old, new)) == ([] if agree else [("", old, new)])


def test_each_difference_has_its_path_and_both_forms_of_each_side():
    old = Side({"a": {"b": [1, "x"]}, "c": "y"}, {"a": {"b": [1, "X"]}, "c": "Y"})
    new = Side({"a": {"b": [1]}, "d": "z"}, {"a": {"b": [1]}, "d": "Z"})
    absent = UNSET, UNSET
    assert list(_differences.between(old, new)) == [
        ("a.b[1]", ("x", "X"), absent),
        ("c", ("y", "Y"), absent),
        ("d", absent, ("z", "Z")),
    ]
    assert [each.path for each in _differences.between(new, old)] == ["a.b[1]", "d", "c"]


def test_only_sets_are_sorted():
    names, triggers = f"{GROUP}.environment_names", "judge.online_span_triggers"
    broken = "judge.online_environment_names"
    members = [{"b": 1, "a": 2}, {"a": 3}]
    response = parsed({names: ["b", "a"], triggers: ["b", "a"], broken: members[::-1]})
    views.sort_sets(response)
    assert response.to_dict() == example({names: ["a", "b"], triggers: ["b", "a"], broken: members})


def test_two_spellings_of_the_same_judge_compare_equal():
    def comparable(changes, **options):
        return views.to_comparable_json(parsed(changes), **options)

    names, mode = f"{GROUP}.environment_names", "judge.execution_mode"
    assert comparable({names: ["b", "a"], mode: "internal"}) == example({names: ["a", "b"]})
    for changes in {"judge.online_span_triggers": [{"a": ["b", "a"]}]}, {names: None}, {mode: 5}:
        assert comparable(changes) == example(changes)
    settings = comparable({}, with_identity=False)["judge"]
    assert ("id" in settings, "id" in settings["definition"]) == (True, False)


def test_a_saved_copy_withholds_each_mask():
    changes = {
        f"{CONFIG}.url": "h/p?***",
        f"{CONFIG}.secret": MASK,
        "judge.definition.prompt": f"Never say {MASK}",
        "judge.online_span_triggers": [{"url": "h/p?***"}],
        "judge.name": [MASK],
        "judge.extra": [{"note": f"a {MASK}", "url": ["h/p?***"], "plain": 1}],
    }
    response = parsed(changes)
    views.withhold_masks(response)
    assert {str(error) for error in _api.broken_fields(response)} == {
        f"{path}: {LACKING}"
        for path in (
            f"{CONFIG}.url",
            f"{CONFIG}.secret",
            "judge.online_span_triggers",
            "judge.name",
        )
    }
    with pytest.raises(DecodeError, match=LACKING):
        action_of(response).config.secret  # noqa: B018
    assert response.judge.definition.prompt == f"Never say {MASK}"
    (extra,) = response.judge.additional_properties["extra"]
    assert (extra, extra.get("plain"), extra.get("absent", 2)) == ({"plain": 1}, 1, 2)
    with pytest.raises(DecodeError, match=rf"^judge.extra\[0\].note: {LACKING}"):
        extra.get("note")


def test_the_secrets_that_a_lookup_carries():
    headers = {"a": "Bearer x abcd", "b": "abc"}
    assert _redaction.sent_secrets("key", headers) == ["key", "Bearer x abcd", "abcd"]


def test_a_short_secret_is_redacted_only_as_a_word_and_the_longest_goes_first():
    text = "abcdefg xabcdefg abcdefgx x12345678x 12345678-a."
    secrets = "abcdefg", "12345678", "12345678-a."
    assert _redaction.redact(text, secrets) == "*** xabcdefg abcdefgx x***x ***"
    assert _redaction.redact("x-y-abcdefgh", ["y-abcdefgh", "x-y-abcdefgh"]) == "***"


OWN_KEY = "my-own-api-key"


@pytest.mark.parametrize(
    ("text", "needs_a_mark", "shown"),
    [
        ("eu-west-1", False, "eu-west-1"),
        ("eu-west-1", True, mask_of("eu-west-1", "")),
        (URL, False, mask_of(URL)),
        ("https://example.com/a", False, mask_of("https://example.com/a", "example.com/")),
        (f"Use {OWN_KEY} here", False, mask_of(f"Use {OWN_KEY} here", "")),
        ("See https://example.com/docs now", False, "See https://example.com/docs now"),
        (f"Post to {URL} now", False, f"Post to {mask_of(URL)} now"),
        (f"Post to {URL} now", True, f"Post to {mask_of(URL)} now"),
    ],
)
def test_a_described_string_with_no_mark(text, needs_a_mark, shown):
    assert masking.masked_unmarked(text, Place("notes"), needs_a_mark, OWN_KEY) == shown


@pytest.mark.parametrize(
    "url",
    [
        "https://u:p@example.com/",
        "https://example.com/?sig=1",
        "https://example.com/hook/a",
        "https://example.com/s/Zq81vN4bTt07",
        f"https://example.com/{OWN_KEY}",
        "https://example.com/sk-abcdefghijklmnopq",
    ],
)
def test_an_unmarked_sentence_loses_a_link_that_may_grant_access(url):
    shown = masking.masked_unmarked(f"See {url} now", Place("notes"), False, OWN_KEY)
    assert shown == f"See {mask_of(url, 'example.com/')} now"


def test_the_callers_key_is_masked_deep_in_an_unknown_field():
    response = parsed({"judge.extra": {"list": [{"note": OWN_KEY}]}})
    shown = views.to_masked_json(response, OWN_KEY)["judge"]["extra"]
    assert shown == {"list": [{"note": mask_of(OWN_KEY, "")}]}


def test_the_paths_around_a_path():
    assert _differences.without_indexes("a[10].b[2]") == "a.b"
    assert _differences.outwards("a[10].b.c[2]") == {"a", "a.b", "a.b.c"}
