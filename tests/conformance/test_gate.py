"""Examples of the gate's guarantee. test_gate_guarantee.py searches for its exceptions."""

import json
import os
import re
import shutil

import pytest
from faults import FAULTS
from other_server import JUDGES, OtherServer
from planting import refuse

from judge_conformance import Suite
from judge_conformance.mock._service import PROJECT_ID, MockReply, pack
from support import ACTION, AGENT, CODE, CONDITION, DROP, GROUP, ROOT, edited, save, shell
from wire import reply

OWN_SCHEMA = MockReply(422, b'{"type": "validation", "on": "response"}', {})
CRASH = MockReply(500, b"", {})
HTML = MockReply(200, b"<html>", {"Content-Type": "application/json"})
ENTRY_KEYS = {"rule", "place", "kind", "seen_in", "reason"}
WHOLE_KEY = "sk-proj-Zq81vN4bTt07LmXc52RwYh93Kd"


@pytest.fixture
def gate(run, no_sockets, accept_file):
    def gate(*args, judges=JUDGES):
        return run("--accept", str(accept_file), *args, judges=judges)

    return gate


@pytest.fixture
def failing(mock, monkeypatch):
    """Gives a dictionary, from a judge to the reply that its `production` lookups get."""
    replies, answer = {}, mock._service.answer

    def failing(method, path, query, headers, content):
        usual = answer(method, path, query, headers, content)
        if usual.status == 200 and b'"production"' in content:
            return replies.get(json.loads(usual.body)["judge"]["id"], usual)
        return usual

    monkeypatch.setattr(mock._service, "answer", failing)
    return replies


@pytest.fixture
def changed(mock, monkeypatch):
    """Gives a dictionary, from a judge to the changes in each of its answers that has room."""
    changes, lookup = {}, mock._service.lookup

    def changing(*args):
        document = lookup(*args)
        for path, value in changes.get(document["judge"]["id"], {}).items():
            try:
                document = edited(document, {path: value})
            except (LookupError, TypeError):
                continue
        return document

    monkeypatch.setattr(mock._service, "lookup", changing)
    return changes


# Passing needs evidence


@pytest.mark.parametrize("length", [["--quick"], []])
@pytest.mark.parametrize("failure", [OWN_SCHEMA, CRASH, HTML], ids=lambda each: each.status)
def test_a_failed_lookup_is_accepted_for_its_judge_alone(gate, failing, failure, length):
    failing[CODE] = failure
    assert gate(*length, "--renew").status == 0
    result = gate(*length, "--strict")
    assert (result.status, result.outcome("version.production")) == (0, "passed"), result.output
    assert re.search(f"kept judge {CODE} from being tested by .*version.production", result.output)

    failing.update(dict.fromkeys(JUDGES, failure))
    assert gate(*length).status == 1
    assert gate(*length, "--renew").status == 0
    result = gate(*length)
    assert (result.status, result.outcome("version.production")) == (2, "not run")
    assert "version.production" in result.having("error")


def test_an_accepted_refusal_of_production_does_not_end_the_search_in_other_judges(gate, failing):
    refusal = MockReply(404, b'{"error": "none"}', {"Content-Type": "application/json"})
    failing[AGENT] = refusal
    gate("--quick", "--renew")
    failing[CODE] = refusal
    assert gate("--quick").having("failure") == {"version.production"}


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("judge.is_latest", "version.latest"),
        ("judge.is_production", "version.production"),
        ("judge.id", "response.identity"),
    ],
)
def test_a_rule_whose_field_is_missing_everywhere_is_not_run(gate, changed, path, rule):
    changed.update({judge_id: {path: DROP} for judge_id in JUDGES})
    assert gate("--quick", "--renew").outcome(rule) == "blocked"
    result = gate("--quick")
    assert (result.status, result.outcome(rule)) == (2, "not run")


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("dead_link", "bundle.version"),
        ("tar_without_gzip", "bundle.omitted"),
        ("html_for_json", "response.schema"),
        ("html_for_json", "response.models"),
        ("500_for_a_wrong_organization", "auth.org-wrong"),
    ],
)
def test_a_rule_whose_answers_are_all_spoiled_is_not_run(gate, plant, fault, rule):
    plant(fault)
    gate("--quick", "--renew")
    result = gate("--quick")
    assert (result.status, result.outcome(rule)) == (2, "not run")


def test_a_judge_that_is_never_served_is_named(gate, mock):
    mock.judge(CONDITION).delete()
    gate("--quick", "--renew", "--skip", "code-url", "bundle")
    result = gate("--quick", "--skip", "code-url", "bundle")
    assert result.status == 0
    assert re.search(f"kept judge {CONDITION} from being tested by .*version.lat", result.output)


def test_rules_that_compare_versions_need_two(run, mock, no_sockets):
    result = run("--quick", judges=[mock.add_judge("prompt").id])
    assert result.status == 0
    assert {result.outcome(each) for each in ("version.ids", "version.definition")} == {"skipped"}


# What an entry covers


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"judge.definition": None}, 1),
        ({"judge.definition.id": 7}, 1),
        ({"judge.definition.new_field": 7}, 1),
        ({"judge.judge_type": "no_such_type"}, 1),
        ({"judge.is_latest": False}, 1),
        ({"judge.name": None}, 0),
        ({"judge.new_field": 7}, 0),
        ({"optimistic_eval_eligibility.supported": None}, 0),
    ],
    ids=str,
)
def test_only_a_shared_field_is_accepted_for_another_type_of_judge(gate, changed, changes, status):
    changed[CONDITION] = changes
    gate("--quick", "--strict", "--renew")
    assert gate("--quick", "--strict").status == 0
    changed[AGENT] = changes
    assert gate("--quick", "--strict").status == status


def test_a_variants_field_is_accepted_for_every_judge_of_that_variant(gate, changed, mock):
    new_id = mock.add_judge("deterministic").id
    changed[CONDITION] = changed[new_id] = {"judge.definition": None}
    gate("--quick", "--renew")
    assert gate("--quick", judges=[*JUDGES, new_id]).status == 0


def test_an_actions_field_is_accepted_for_its_type_of_action(gate, changed):
    changed[AGENT] = {f"{ACTION}.config": None}
    assert "in WebhookAction" in gate("--quick", "--renew").output
    changed[AGENT][f"{GROUP}.actions[1].config"] = None
    assert gate("--quick").status == 1


@pytest.fixture
def selecting(mock, monkeypatch):
    """Gives a dictionary, from a version of the Agent judge to the one that comes, or a status."""
    instead, select = {}, mock._service.select

    def selecting(history, version):
        name = version if isinstance(version, str) else "{major}.{minor}".format(**version)
        given = instead.get(name, version) if (2, 9) in history else version
        return refuse(given) if isinstance(given, int) else select(history, given)

    monkeypatch.setattr(mock._service, "select", selecting)
    return instead


@pytest.mark.parametrize(
    ("accepted", "later"),
    [
        ({"production": 404}, {"production": "latest"}),
        ({"production": {"major": 2, "minor": 1}}, {"production": "latest"}),
        ({"3.0": "latest"}, {"2.9": "latest"}),
        ({"2.9": {"major": 2, "minor": 1}}, {"2.9": "latest"}),
        ({"2.1": 500}, {"2.9": 500}),
        ({"2.9": 500}, {"production": 500}),
        ({"latest": 500}, {"production": 500}),
    ],
    ids=str,
)
def test_an_accepted_fault_covers_no_new_one_in_production(gate, selecting, accepted, later):
    selecting.update(accepted)
    gate("--renew")
    assert gate().status == 0
    selecting.update(later)
    assert gate().status == 1


@pytest.mark.parametrize("accepted", ["3.0", "2.1", "2.9", "production", "latest"])
@pytest.mark.parametrize("instead", [500, {"major": 2, "minor": 10}], ids=["500", "another"])
def test_an_accepted_fault_covers_the_same_in_an_older_version(gate, selecting, accepted, instead):
    selecting[accepted] = instead
    gate("--renew")
    selecting["2.0"] = instead
    # A wrong version for a name is another fault than one for a number.
    assert gate().status == (accepted in ("production", "latest") and instead != 500)


@pytest.mark.parametrize("length", [["--quick"], []])
def test_a_field_that_was_broken_in_a_retired_version_fails_in_production(gate, mock, length):
    def null_prompt(minor):
        history = mock._service.judges[AGENT]
        broken = history[2, minor].judge["definition"] | {"prompt": None}
        mock._service.judges[AGENT] = history | {
            (2, minor): history[2, minor].changed(definition=broken)
        }

    null_prompt(1)
    gate("--renew")
    null_prompt(10)
    assert gate(*length).status == 0
    null_prompt(9)
    assert gate(*length).having("failure") == {"response.schema"}


def test_a_retired_versions_bundle_is_accepted_until_it_is_in_production(gate, mock, monkeypatch):
    bundle = mock._service.bundle
    monkeypatch.setattr(
        mock._service, "bundle", lambda name: refuse(403) if "_1.0" in name else bundle(name)
    )
    code = mock.judge(CODE)
    code.promote()
    gate("--renew")
    assert gate().status == 0
    code.promote("1.0")
    assert gate("--quick").having("failure") == {"bundle.archive"}
    gate("--renew")
    code.promote()
    assert gate().status == 0


@pytest.mark.parametrize("length", [["--quick"], []])
def test_an_accepted_violation_ends_no_check_of_its_answer(gate, mock, monkeypatch, length):
    select, is_draft_served = mock._service.select, []

    def selecting(history, version):
        if (2, 9) not in history or version not in ("latest", "production"):
            return select(history, version)
        saved = select(history, "latest" if is_draft_served else version)
        return saved.changed(is_production=version == "production")

    monkeypatch.setattr(mock._service, "select", selecting)
    mock.judge(AGENT).promote()
    gate("--renew")
    assert gate(*length).status == 0
    mock.judge(AGENT).publish()
    is_draft_served.append(True)
    assert "two versions claim to be in production" in gate(*length).output


def test_an_accepted_old_latest_covers_no_refusal_of_it_with_the_flag(
    gate, plant, mock, monkeypatch
):
    plant("latest_by_text_order")
    gate("--renew")
    parse = mock._service.parse
    refused = b'{"version": "latest", "include_code_url": true}'
    monkeypatch.setattr(
        mock._service, "parse", lambda body: refuse(404) if body == refused else parse(body)
    )
    findings = gate().json["findings"]
    assert AGENT in {each.get("judge") for each in findings if each["outcome"] != "accepted"}


def test_each_field_that_differs_is_a_finding_of_its_own(gate, mock, monkeypatch):
    select, changes = mock._service.select, {"name": "By number"}

    def selecting(history, version):
        saved = select(history, version)
        return saved.changed(**changes) if isinstance(version, dict) else saved

    monkeypatch.setattr(mock._service, "select", selecting)
    gate("--renew")
    changes["online_sampling_rate"] = 7
    findings = gate("--quick").json["findings"]
    kinds = {each["kind"] for each in findings if each["outcome"] != "accepted"}
    assert kinds == {"it differs in judge.online_sampling_rate"}


def test_every_unknown_version_takes_a_few_entries(gate, plant, accept_file):
    plant("503_for_an_unknown_version")
    gate("--renew", "--examples", "20")
    entries = json.loads(accept_file.read_text())["findings"]
    assert len(entries) == 3
    assert not any("judge" in entry for entry in entries)


def test_what_only_a_quick_run_finds_is_accepted_by_a_full_one(gate, mock, monkeypatch):
    """The two bundles that a quick run reads are one upload, and an older one is not."""
    mock.judge(CODE).promote()
    mock.judge(CODE).publish(definition={"description": "Reworded"})
    bundle = mock._service.bundle
    monkeypatch.setattr(mock._service, "bundle", lambda name: bundle(name.replace("_1.2", "_1.1")))
    assert gate("--strict", "--renew").outcome("bundle.version") == "passed"
    result = gate("--strict", "--quick")
    assert (result.status, result.outcome("bundle.version")) == (0, "accepted")

    # That entry does not cover a production that is given a draft's new source.
    mock.judge(CODE).promote()
    mock.judge(CODE).publish()
    monkeypatch.setattr(mock._service, "bundle", lambda name: bundle(name.replace("_1.2", "_1.3")))
    for length in ["--quick"], []:
        assert gate("--strict", *length).having("failure") == {"bundle.version"}


def test_a_missing_requirements_file_stays_accepted_after_a_draft(gate, mock, monkeypatch):
    mock.judge(CODE).promote()
    source = {"scorers/tool_calls.py": b"class ToolCallScorer: pass"}
    bundle = mock._service.bundle

    def without_requirements(name):
        return bundle(name) if "_1.0" in name else pack(source | {"version": name.encode()})

    monkeypatch.setattr(mock._service, "bundle", without_requirements)
    assert gate("--strict", "--renew").having("failure") == {"bundle.archive"}
    mock.judge(CODE).publish()
    assert gate("--strict", "--quick").status == 0


def test_a_draft_that_changes_a_setting_may_keep_the_upload(run, mock, no_sockets, monkeypatch):
    judge = mock.add_judge("custom")
    judge.publish(online_sampling_rate=5)
    bundle = mock._service.bundle
    monkeypatch.setattr(mock._service, "bundle", lambda name: bundle(name.replace("_1.1", "_1.0")))
    assert run("--strict", "--quick", judges=[judge.id]).status == 0


def test_a_fault_in_unknown_versions_stays_accepted_after_a_publication(gate, plant, mock):
    plant("unknown_version_gives_latest")
    gate("--quick", "--renew")
    mock.judge(AGENT).publish()
    assert gate("--quick").status == 0


@pytest.mark.parametrize("fault", ["any_key_accepted", "null_version_accepted", "any_variant"])
def test_a_finding_about_bad_input_holds_for_other_judges(gate, plant, fault):
    plant(fault)
    gate("--quick", "--renew", judges=[AGENT])
    assert gate("--quick", judges=[CONDITION]).status == 0


def test_a_missing_key_check_needs_no_entry_of_its_own_for_production(gate, plant, accept_file):
    plant("key_is_optional")
    gate("--renew")
    assert "Authorization" in accept_file.read_text()
    assert "production" not in accept_file.read_text()


def test_a_forbidden_lookup_is_accepted_for_its_judge_alone(gate, plant):
    plant("any_real_project")
    gate("--quick", "--renew", "--forbidden", f"sibling/{AGENT}")
    assert gate("--quick", "--forbidden", f"sibling/{AGENT}").status == 0
    assert gate("--quick", "--forbidden", f"sibling/{AGENT}", f"sibling/{CODE}").status == 1


@pytest.mark.parametrize(
    ("name", "before", "after", "flags"),
    [
        ("provider_api_key", "sk-...abcd", WHOLE_KEY, []),
        ("provider_api_key", "\u2022\u2022\u2022\u2022abcd", "3f9a1c7e5b2d4f6081a3c5e7", []),
        ("provider_api_keys", ["sk-****abcd"], ["sk-****abcd", WHOLE_KEY], []),
        ("provider", "openai", WHOLE_KEY, []),
        ("password", "[REDACTED]", "hunter2", ["--strict"]),
        ("upload_token", "none", "3f9a1c7e5b2d4f6081a3c5e7", ["--strict"]),
    ],
)
def test_an_accepted_mask_covers_no_secret(gate, changed, name, before, after, flags):
    changed[AGENT] = {f"judge.{name}": before}
    assert not gate("--quick", "--renew").having("failure")
    assert gate("--quick", "--strict").status == 0
    changed[AGENT] = {f"judge.{name}": after}
    result = gate("--quick", *flags)
    assert (result.status, result.having("failure")) == (1, {"response.leaks"})
    assert WHOLE_KEY not in result.output + result.xml


# The file


def noted(path):
    """Add a note to the file, and one to each entry."""
    document = json.loads(path.read_text())
    for entry in document["findings"]:
        entry["reason"] = "Ticket n\u00b0 7"
    save(path, document | {"comment": ["ask", "Ann"]})


def test_renewing_keeps_a_users_notes(gate, changed, accept_file):
    changed[AGENT] = {"judge.name": None, "judge.score_type": None}
    gate("--renew")
    noted(accept_file)
    changed[AGENT] = {"judge.name": None, "judge.outputs": None}
    assert "1 added, 1 dropped, 1 kept" in gate("--renew").output
    document = json.loads(accept_file.read_text())
    reasons = {entry["place"]: entry.get("reason") for entry in document["findings"]}
    assert reasons == {"judge.name": "Ticket n\u00b0 7", "judge.outputs": None}
    assert document["comment"] == ["ask", "Ann"]
    assert "n\u00b0 7" in accept_file.read_text()


def test_renewing_prints_the_notes_that_it_drops(gate, changed, accept_file):
    changed[AGENT] = {"judge.name": None}
    gate("--renew")
    noted(accept_file)
    changed.clear()
    assert 'with its notes: {"reason": "Ticket n\u00b0 7"}' in gate("--renew").output


def test_a_note_follows_its_fault_out_of_production(gate, plant, mock, accept_file):
    plant("count_of_0")
    gate("--renew")
    noted(accept_file)
    mock.judge(AGENT).promote()
    assert "with its notes" not in gate("--renew").output
    (entry,) = json.loads(accept_file.read_text())["findings"]
    assert ("seen_in" in entry, entry["reason"]) == (False, "Ticket n\u00b0 7")


def test_a_wrong_version_stays_accepted_as_the_latest_and_as_an_older_one(gate, plant, mock):
    plant("is_production_always_true")
    gate("--renew")
    mock.judge(AGENT).promote()
    assert gate().status == 1  # A draft that claimed to be in production would look so.
    gate("--renew")
    mock.judge(AGENT).publish()
    assert gate("--quick").status == 0


@pytest.mark.parametrize(
    ("spoiled", "which"), [(["_1."], "A run"), (["_1.1", "_1.2"], "A quick run")]
)
def test_renewing_says_what_to_skip(gate, mock, monkeypatch, spoiled, which):
    mock.judge(CODE).promote()
    mock.judge(CODE).publish()
    bundle = mock._service.bundle

    def refusing(name):
        return refuse(403) if any(each in name for each in spoiled) else bundle(name)

    monkeypatch.setattr(mock._service, "bundle", refusing)
    result = gate("--renew")
    assert (result.status, f"{which} with this file exits 2" in result.output) == (0, True)
    assert gate("--quick").status == 2
    skip = re.search("--skip .*", result.output.rpartition("exits 2")[2])[0].split()
    assert gate("--quick", *skip).status == gate(*skip).status == 0


def test_renewing_says_when_no_skip_can_help(gate, plant):
    plant("html_for_json")
    assert "No --skip can" in gate("--quick", "--renew").output


def test_renewing_a_report_keeps_only_the_notes(run, gate, changed, accept_file):
    changed[AGENT] = {"judge.name": None}
    noted(save(accept_file, run("--quick").json))
    gate("--quick", "--renew")
    document = json.loads(accept_file.read_text())
    assert list(document) == ["format", "comment", "findings"]
    assert all(entry.keys() <= ENTRY_KEYS for entry in document["findings"])
    assert all("reason" in entry for entry in document["findings"])


def test_no_report_is_written_over_notes(gate, changed, accept_file):
    changed[AGENT] = {"judge.name": None}
    gate("--quick", "--renew")
    noted(accept_file)
    before = accept_file.read_bytes()
    assert gate("--quick", "--json", str(accept_file)).status == 2
    assert accept_file.read_bytes() == before


def test_an_entry_stays_while_its_judge_or_variant_is_not_in_the_run(gate, failing, changed):
    failing[CODE], changed[CONDITION] = CRASH, {"judge.definition": None}
    gate("--renew")
    failing.clear()
    changed.clear()
    assert " 0 dropped" in gate("--renew", judges=[AGENT]).output
    assert " 0 kept" in gate("--renew").output


def test_a_file_of_release_0_4_matches_where_it_is_exact(gate, failing, changed, accept_file):
    shutil.copy(ROOT / "tests/conformance/accepted_by_0_4.json", accept_file)
    exact = {"judge.updated_by.last_name": None, "judge.definition.model": DROP}
    changed[AGENT] = exact
    assert gate("--quick").status == 0

    failing[CODE], changed[CONDITION] = CRASH, {"judge.definition": None}
    result = gate("--quick")
    assert result.having("failure") == {"response.status", "response.schema"}
    noted(accept_file)
    assert "0 dropped, 4 kept" in gate("--quick", "--renew").output
    assert gate("--quick").status == 0
    assert "4 dropped" in gate("--renew").output
    entries = json.loads(accept_file.read_text())["findings"]
    with_notes = {entry["place"] for entry in entries if "reason" in entry}
    assert with_notes == {*exact, "judge.definition", 'judge ID; body {"version": "<any>"}'}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_merge_conflict_comes_with_advice(gate, accept_file, newline):
    text = newline.join(["{", "<<<<<<< HEAD", '"a": 1', "=======", ">>>>>>> other", "}"])
    accept_file.write_bytes(text.encode())
    result = gate("--renew")
    assert (result.status, "git checkout --ours" in result.output) == (2, True)
    assert accept_file.read_bytes() == text.encode()


def test_only_its_own_seed_drops_a_generated_entry(gate, mock):
    with pytest.MonkeyPatch.context() as patch:
        FAULTS["odd_field_names_refused"].plant(mock._service, patch)
        assert " 0 added" not in gate("--renew", "--seed", "1").output
    assert " 0 dropped" in gate("--renew", "--seed", "2").output
    assert " 0 kept" in gate("--renew", "--seed", "1").output


# --only


@pytest.mark.parametrize(
    ("args", "missing"),
    [
        (["--only", "lookup.forbidden"], "needs --forbidden"),
        (["--only", "auth", "--skip", "auth"], "--skip leaves"),
        (["--only", "uuid", "bundle"], "--only bundle selects no rule that can run"),
        (["--only", "code-url.asked"], "no judge given is a Code judge"),
        (["--only", "auth.neither", "--quick"], "a quick run leaves it out"),
    ],
)
def test_each_name_in_only_must_select_a_rule_that_can_run(gate, accept_file, args, missing):
    result = gate(*args, "--renew", judges=[AGENT])
    assert (result.status, missing in result.output, accept_file.exists()) == (2, True, False)
    save(accept_file, {"format": 3, "findings": []})
    assert gate(*args, judges=[AGENT]).status == 2


def test_only_a_rule_that_can_settle_nothing_is_no_pass(run):
    with OtherServer() as server:
        result = run("--quick", "--only", "version.production", url=server.url, judges=[CODE])
    assert (result.status, result.outcome("version.production")) == (2, "inconclusive")


def test_a_hosts_tests_do_not_all_skip(mock, no_sockets):
    suite = Suite(base_url=mock.base_url, judge_ids=[AGENT], only=["bundle"], quick=True)
    with pytest.raises(ValueError, match="no judge given is a Code judge"):
        suite.check("bundle.archive")


# A failure's text


class Caching(OtherServer):
    def __init__(self, key_of):
        super().__init__()
        self.key_of, self.cache = key_of, {}

    def answer(self, handler):
        answer = self.cache.get(self.key_of(handler)) or super().answer(handler)
        if answer.startswith(b"HTTP/1.1 200"):
            self.cache[self.key_of(handler)] = answer
        return answer


def without_the_key(handler):
    return handler.path, handler.body


def without_the_version(handler):
    is_named = re.fullmatch(rb'\{"version": "(latest|production)"\}', handler.body)
    return handler.path, str(handler.headers.values()[:-1]), is_named is not None or handler.body


@pytest.mark.parametrize(
    ("key_of", "rule", "wrong"),
    [
        (without_the_key, "auth.key-missing", "HTTP/1.1 200"),
        (without_the_version, "version.production", '"is_production": false'),
    ],
)
def test_a_caches_fault_can_be_repeated_on_a_fresh_server(run, key_of, rule, wrong):
    with Caching(key_of) as server:
        result = run("--quick", url=server.url, judges=[AGENT])
        (shown,) = [each["violation"] for each in result.json["rules"] if each["name"] == rule]
        server.cache.clear()
        output = shell(shown["repeat"], os.environ, ".").stdout
    assert wrong in output[output.rindex("HTTP/1.1") :]
    assert "an earlier request" in shown["note"]


@pytest.mark.parametrize("length", [["--quick"], []])
def test_a_link_that_sticks_is_repeated_with_the_request_that_asked(
    mock, plant, run, no_sockets, length
):
    plant("code_url_sticks_to_the_words_that_asked")
    (shown,) = filter(None, (each["violation"] for each in run(*length).json["rules"]))
    mock._service.cache.clear()
    output = shell(shown["repeat"], os.environ, ".").stdout
    assert shown["repeat"].count("curl ") == output.count('"code_url"') == 2


@pytest.mark.parametrize(
    ("fault", "argument", "crossed"),
    [
        ("any_real_project", f"sibling/{AGENT}", "a project"),
        ("any_real_project", f"other-org/sibling/{AGENT}", "an organization"),
        ("any_real_organization", f"other-org/{PROJECT_ID}/{AGENT}", "an organization"),
    ],
)
def test_a_served_forbidden_judge_is_named_as_it_was_given(
    run, plant, no_sockets, fault, argument, crossed
):
    plant(fault)
    output = run("--quick", "--forbidden", argument).output
    assert re.search(f"expected: .*--forbidden {argument}\n.*; {crossed} was crossed", output)


class FlagsOnlyWhenAsked(OtherServer):
    def answer(self, handler):
        answer = super().answer(handler)
        if b'"production"' in handler.body or b'"is_production": true' not in answer:
            return answer
        document = json.loads(answer.partition(b"\r\n\r\n")[2])
        document["judge"]["is_production"] = False
        return reply(document, content_type="application/json")


@pytest.mark.parametrize("judge_id", [AGENT, CONDITION])
def test_two_answers_that_disagree_are_both_shown(run, judge_id):
    with FlagsOnlyWhenAsked() as server:
        result = run("--quick", url=server.url, judges=[judge_id])
    (shown,) = [each["violation"] for each in result.json["rules"] if each["outcome"] == "failed"]
    assert "is_production=" not in shown["expected"]
    assert {"true", "false"} == set(re.findall(r"is_production=(\w+)", shown["actual"]))
    assert shown["repeat"].count("curl ") == 2


def test_another_number_is_not_called_unknown(run, mock, no_sockets, monkeypatch):
    select = mock._service.select
    asked, given = {"major": 2, "minor": 0}, {"major": 2, "minor": 1}
    monkeypatch.setattr(
        mock._service, "select", lambda all, one: select(all, given if one == asked else one)
    )
    output = run("--quick").output
    assert "another number came than the 2.0 that was asked for" in output
    assert "does not exist" not in output
