"""A server that differs from our spec: what the report teaches, and what `--accept` passes over."""

import copy
import random
import re

import pytest
from other_server import JUDGES, OtherServer

from judge_conformance import Suite
from judge_conformance._contract.schema import SPEC
from judge_conformance.mock._store import with_flag
from support import ACTION, AGENT, CODE, CONDITION, DROP, GROUP, save
from wire import reply

THREE_FAULTS = {
    "judge.updated_by.user_id": None,
    "judge.optimistic_eval_enabled": DROP,
    "judge.name": 25,
}


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ({"judge.updated_by.user_id": None}, "User.user_id: also allow null"),
        ({"judge.name": DROP}, "JudgeBase.name: take it out of `required`"),
        ({"judge.score_type": None}, "JudgeBase.score_type: also allow null"),
        ({"judge.score_type": "no_such_kind_of_score_at_all"}, 'ScoreType: add "no_such_kind_of'),
        ({f"{GROUP}.environment_names": [1]}, "environment_names[]: also allow a number"),
        ({"judge.no_such_field": "eu"}, "JudgeBase.no_such_field: add this property, as a string"),
        ({f"{GROUP}.frequency.count": 0}, "Frequency.count: loosen or remove `minimum`"),
        ({f"{ACTION}.type": "no_such_type"}, 'Action: add a variant whose tag is "no_such_type"'),
    ],
)
def test_each_difference_gives_its_edit_once_in_every_report(serve, run, tmp_path, changes, line):
    serve(changes)
    result = run("--quick", "--markdown", str(tmp_path / "summary.md"))
    assert result.output.count(line) == 1
    assert line in (tmp_path / "summary.md").read_text()
    (edit,) = result.json["differences"]["edits"]
    assert line in f"{edit['where']}: {edit['edit']}"


def test_a_run_with_no_difference_has_no_such_section(run, no_sockets):
    result = run("--quick")
    assert "To correct" not in result.output
    assert (result.json["differences"], result.json["findings"]) == (None, [])


class OtherRefusals(OtherServer):
    def interfere(self, count, handler):
        if b'"minor": 661' in handler.body:
            body = {"detail": {"why": "hush", "codes": [7]}}
            return reply(body, 418, content_type="application/json")
        return None


def test_statuses_and_error_bodies_are_shown_without_values(run):
    with OtherRefusals() as server:
        output = run("--quick", url=server.url, judges=JUDGES).output
    assert re.search(
        "unknown version: saw 418; the spec lists 404 or 422.*; add 418 to `res", output
    )
    assert re.search("(?m)unknown judge: saw 404; the spec lists 404[^;]*$", output)
    assert "HTTP 418: detail: object, detail.why: string, detail.codes: array" in output
    for name in SPEC["components"]["schemas"]["ErrorResponse"].get("required", ()):
        assert f"ErrorResponse.{name}: take it out of `required`" in output
    assert "schema for them is assumed" in output
    assert "hush" not in output


def test_the_keys_of_an_error_body_are_masked_and_escaped(mock, serve, run, monkeypatch):
    encode = mock._service.encode

    def with_odd_keys(status, body):
        return encode(status, body | {"\x1b[2J": 1, mock.api_key: 1} if status == 404 else body)

    monkeypatch.setattr(mock._service, "encode", with_odd_keys)
    serve({"judge.no_such_field": 1})  # Error bodies are shown only beside a difference.
    result = run("--quick")
    assert mock.api_key not in result.output + str(result.json)
    assert "\x1b" not in "".join(result.json["differences"]["error_bodies"]["404"])


@pytest.fixture
def accepted(serve, run, tmp_path):
    """The report of a run that met three faults."""
    serve(THREE_FAULTS)
    return str(save(tmp_path / "accepted.json", run("--quick", judges=[AGENT]).json))


def test_accepted_findings_hold_for_another_seed_judge_and_length(accepted, run):
    result = run("--accept", accepted, "--seed", "3", "--strict", judges=[CODE, CONDITION])
    assert (result.status, result.outcome("response.schema")) == (0, "accepted"), result.output
    assert result.outcome("response.models") == "passed"
    assert "blocked" not in result.output.lower()


@pytest.mark.parametrize(
    "new", [{"judge.updated_by.first_name": None}, {"judge.updated_by.user_id": 5}]
)
def test_a_new_place_or_another_type_still_fails(accepted, serve, run, new):
    serve(THREE_FAULTS | new)
    result = run("--quick", "--accept", accepted)
    assert (result.status, result.having("failure")) == (1, {"response.schema"})
    assert "optimistic_eval_enabled" not in result.output


def test_accepted_findings_hide_no_wrong_version(accepted, plant, run):
    plant("old_flags_by_number")
    assert run("--quick", "--accept", accepted).having("failure") == {"version.exact"}


def test_an_accepted_finding_that_is_gone_is_named(accepted, serve, run):
    serve({"judge.updated_by.user_id": None})
    result = run("--accept", accepted)
    assert result.status == 0
    assert "no longer seen: response.schema at judge.optimistic_eval_enabled" in result.output
    assert len({entry["place"] for entry in result.json["accepted_but_gone"]}) == 2


@pytest.mark.parametrize(
    "fault",
    ["uuid_version_9_accepted", "major_and_minor_swapped", "500_on_a_bad_body", "any_key_accepted"],
)
def test_accepting_a_fault_fails_nothing_that_rests_on_it(plant, run, no_sockets, tmp_path, fault):
    plant(fault)
    report = save(tmp_path / "accepted.json", run(judges=JUDGES).json)
    result = run("--accept", str(report), "--seed", "11", judges=JUDGES)
    # With no bad body refused, the rules on bodies have nothing to judge.
    expected = 2 if fault == "500_on_a_bad_body" else 0
    assert (result.status, result.having("failure")) == (expected, set()), result.output
    assert "blocked" not in result.output.lower()


def test_a_stopped_run_that_was_served_a_judge_shows_its_results(run, mock, no_sockets):
    mock.judge(CONDITION).delete()
    result = run("--max-requests", "30", judges=JUDGES)
    assert (result.status, result.outcome("lookup.found")) == (1, "failed")
    assert "No judge was served" not in result.output
    assert re.search("passed +response.schema", result.output)


def test_a_version_that_breaks_the_servers_schema_does_not_end_the_search(
    run, mock, no_sockets, monkeypatch
):
    judge = mock.add_judge("prompt")
    for minor in range(1, 20):
        judge.publish(definition={"prompt": f"Prompt {minor}"})
    judge.publish(judge_major_version=2)
    answer = mock._service.answer

    def with_old_rows_broken(*request):
        reply = answer(*request)
        is_old = re.search(rb'"major": 1, "minor": [1-9]}', request[-1])
        return reply._replace(status=422, body=b'{"on": "response"}') if is_old else reply

    monkeypatch.setattr(mock._service, "answer", with_old_rows_broken)
    run("--only", "version.unknown", judges=[judge.id])
    assert '{"version": {"major": 1, "minor": 19}}' in [each.content for each in no_sockets]


def test_a_wrong_project_id_gets_a_short_answer(run):
    result = run("--project-id", "another")
    assert result.status == 1
    assert len(result.output.splitlines()) < 10
    assert re.search("No judge was served: HTTP 404; .*--project-id", result.output)


def test_the_order_of_a_set_and_a_field_with_one_value_are_no_fault(mock, run, no_sockets):
    mock.judge(AGENT).edit(online_environment_names=["a", "b", "c"])
    real, chance = mock._service.lookup, random.Random(0)

    def lookup(*args):
        document = copy.deepcopy(real(*args))
        chance.shuffle(document["judge"].get("online_environment_names") or [])
        if document["judge"]["judge_type"] == "prompt" and chance.random() < 0.5:
            document["judge"]["execution_mode"] = "internal"
        return document

    mock._service.lookup = lookup
    assert run("--strict").status == 0


def test_a_forbidden_project_is_also_asked_for_under_our_own_organization(mock, run, no_sockets):
    forbidden = "--quick", "--forbidden", f"other-org/theirs/{AGENT}"
    assert run(*forbidden).status == 0
    real = mock._service.check_project
    mock._service.check_project = lambda project_id: project_id == "theirs" or real(project_id)
    assert run(*forbidden).having("failure") == {"lookup.forbidden"}


def test_a_quick_run_asks_every_judge_for_a_newer_version(mock, run, no_sockets):
    rolled_back, _ = mock.add_judge("prompt"), mock.add_judge("prompt")
    rolled_back.publish()
    judges = mock._service.judges
    judges[rolled_back.id] = with_flag(judges[rolled_back.id], "is_latest", (1, 0))
    result = run("--quick", judges=mock.judge_ids)
    assert result.having("failure") == {"version.newest"}
    assert result.json["requests"] <= 85
    assert "Passed without asking about every judge: " in result.output


def test_a_suite_takes_accept(accepted, mock):
    suite = Suite(base_url=mock.base_url, judge_ids=[AGENT], quick=True, accept=accepted)
    assert suite.check("response.schema") is None
    assert suite.run().exit_status == 0


def test_a_run_that_cannot_start_keeps_the_file_that_it_accepts(
    accepted, run, monkeypatch, tmp_path
):
    before = (tmp_path / "accepted.json").read_text()
    monkeypatch.setenv("JUDGMENT_API_KEY", "wrong")
    assert run("--accept", accepted, "--json", accepted).status == 2
    assert (tmp_path / "accepted.json").read_text() == before


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1, "changes": []}', '{"format": 2}'])
def test_a_file_that_is_no_report_is_refused(run, tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    result = run("--accept", str(tmp_path / "other.json"))
    assert (result.status, result.output.count("\n")) == (2, 1)
    assert "is not an accept file" in result.output


# What a consumer would suffer from


def test_an_old_row_that_the_server_rejects_is_blamed_on_its_version(plant, run, no_sockets):
    plant("old_row_breaks_the_servers_schema")
    assert f"version 0.0 of judge {CONDITION} breaks the server's own" in run().output


@pytest.mark.parametrize(
    ("fault", "text"),
    [
        ("name_varies", "the answers keep changing in judge.name"),
        ("expired_link", "the URL's own date has passed"),
    ],
)
def test_a_message_names_the_cause(plant, run, no_sockets, fault, text):
    plant(fault)
    assert text in run("--quick").output


class ProductionIsLatest(OtherServer):
    def __init__(self, production):
        super().__init__()
        self.versions[AGENT] = [(1, minor) for minor in range(10)]
        self.production = production

    def select(self, judge_id, asked):
        return super().select(judge_id, "latest" if asked == "production" else asked)


@pytest.mark.parametrize(
    ("production", "basis"), [({AGENT: (1, 5)}, "documented"), ({}, "assumed")]
)
def test_a_quick_run_settles_production(run, production, basis):
    with ProductionIsLatest(production | {CODE: (3, 2), CONDITION: (0, 1)}) as server:
        result = run("--quick", url=server.url, judges=JUDGES)
    (rule,) = [rule for rule in result.json["rules"] if rule["name"] == "version.production"]
    assert (rule["outcome"], rule["basis"]) == ("failed", basis)
    assert result.json["requests"] <= 70


def test_one_judge_with_nothing_in_production_leaves_the_rule_conclusive(run):
    with OtherServer() as server:
        assert (
            run("--quick", url=server.url, judges=JUDGES).outcome("version.production") == "passed"
        )
        alone = run("--quick", url=server.url, judges=[CODE])
    assert alone.outcome("version.production") == "inconclusive"


def test_production_that_changes_at_random_seldom_passes(mock, run, no_sockets, monkeypatch):
    select, chance = mock._service.select, random.Random(0)

    def either(history, version):
        if version == "production" and chance.random() < 0.5:
            return select(history, "latest").changed(is_production=True)
        return select(history, version)

    monkeypatch.setattr(mock._service, "select", either)
    statuses = [run("--quick", "--skip", "fuzz").status for _ in range(30)]
    assert statuses.count(0) <= 3


def test_each_forbidden_lookup_costs_a_quick_run_one_request(run, mock, no_sockets):
    before = run("--quick", judges=JUDGES).json["requests"]
    named = f"sibling/{AGENT}", f"other-org/{mock.project_id}/{CODE}"
    result = run("--quick", "--skip", "auth.neither", "--forbidden", *named, judges=JUDGES)
    assert (result.json["requests"], result.outcome("lookup.forbidden")) == (before + 2, "passed")


@pytest.mark.parametrize("text", [AGENT, "project/judge", f"a/b/c/{AGENT}", f"../{AGENT}"])
def test_a_malformed_forbidden_lookup_is_refused(run, text):
    result = run("--forbidden", text)
    assert result.status == 2
    assert "--forbidden" in result.output
