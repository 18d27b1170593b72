"""Each planted fault under both runs. The figures in the docs come from these tables."""

import re

import pytest
from faults import FAULTS, FORBIDDEN

from judge_conformance._engine.settings import DEFAULT_EXAMPLES
from judge_conformance.checks import RULES
from support import AGENT, CODE, CONDITION, save

THREE = [AGENT, CODE, CONDITION]
GENERATED = {"uuid.property", "body.property", "fuzz.valid", "fuzz.invalid", "fuzz.variants"}
FOUND_BY_GENERATED_INPUTS = [name for name, fault in FAULTS.items() if fault.rule in GENERATED]
FOUND_BY_GENERATED_INPUTS.append("odd_field_names_crash")
USUAL_EXAMPLES = "--examples", str(DEFAULT_EXAMPLES)

MISSED_BY_QUICK = {
    "anonymous_access",
    "always_the_latest_prompt",
    "any_media_type",
    "braces_stripped",
    "false_flag_loses_an_old_version",
    "id_found_in_one_case_only",
    "inner_group_of_any_length",
    "key_in_any_case",
    "max_in_any_case",
    "nil_refused",
    "newest_bundle_for_an_old_entrypoint",
    "null_in_an_old_version",
    "old_row_breaks_the_servers_schema",
    "project_matched_by_prefix",
    "two_in_production",
    "unicode_digits",
    "unknown_fields_turn_validation_off",
    "upper_case_variant_in_some_versions_only",
    "version_unchecked_beside_the_flag",
    "whole_float_refused",
}
ALSO_FAILS = {
    "a_link_to_production_gives_the_draft": "code-url.ignored",
    "any_id_finds_a_judge": "response.identity",
    "any_letter": "lookup.statuses",
    "code_url_on_any_judge": "response.extra-fields",
    "id_matched_by_prefix": "response.identity",
    "password_hash": "response.extra-fields",
    "no_leading_zero": "uuid.nil-max",
}


def needs_real_ids(name):
    return FAULTS[name].rule == "lookup.forbidden"


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_fails_its_rule_and_leaks_nothing(mock, plant, run, no_sockets, tmp_path, name):
    plant(name)
    args = ["--strict", *(["--forbidden", *FORBIDDEN] if needs_real_ids(name) else [])]
    if name in FOUND_BY_GENERATED_INPUTS or FAULTS[name].rule == "lookup.repeatable":
        args += USUAL_EXAMPLES
    quick, full = run("--quick", *args, judges=THREE), run(*args, judges=THREE)
    expected = {FAULTS[name].rule, ALSO_FAILS.get(name)} - {None}
    assert (full.status, full.having("failure")) == (1, expected), full.output
    assert quick.status == (name not in MISSED_BY_QUICK), quick.output
    assert quick.having("failure") <= expected, quick.output
    assert not full.having("error")
    shown = full.output + full.xml + str(full.json)
    assert not re.search(r"whsec|mock-api-ke|[0-9a-f]{64}|\x1b", shown)

    # With its findings accepted, it hides no auth bypass.
    if full.json["validated"] and not FAULTS[name].rule.startswith("auth"):
        mock._service.check_key = lambda authorization: None
        accept = "--accept", str(save(tmp_path / "accepted.json", full.json))
        bypassed = run("--quick", "--only", "auth", *accept, judges=THREE)
        assert "auth.key-missing" in bypassed.having("failure"), bypassed.output


def test_every_rule_has_a_fault():
    # A fault for `response.headers` takes a spec edit: see spec_edits/after_additions.py.
    without = {"response.models", "response.headers"}
    assert {fault.rule for fault in FAULTS.values()} == set(RULES) - without


def test_the_models_find_a_fault_that_the_schema_is_not_asked_about(plant, run, no_sockets):
    plant("boolean_as_text")
    assert run("--quick").outcome("response.models") == "blocked"
    assert run("--quick", "--skip", "response.schema").outcome("response.models") == "failed"


@pytest.mark.parametrize("name", [n for n, fault in FAULTS.items() if fault.rule in GENERATED])
def test_only_generated_inputs_find_these(plant, run, no_sockets, name):
    plant(name)
    assert run("--skip", *GENERATED, judges=THREE).status == 0


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_finds_its_fault_alone(plant, run, no_sockets, rule):
    name = next((name for name, fault in FAULTS.items() if fault.rule == rule), "missing_field")
    plant(name)
    result = run(
        "--only", rule, *USUAL_EXAMPLES, "--strict", "--forbidden", *FORBIDDEN, judges=THREE
    )
    assert FAULTS[name].rule in result.having("failure")


def test_the_mock_passes_every_rule_with_many_variants_seen(run):
    result = run("--strict", *USUAL_EXAMPLES, "--forbidden", *FORBIDDEN)
    assert result.status == 0
    assert f"PASS: {len(RULES)} passed" in result.output
    assert "only made-up ids" not in result.output
    assert len(result.json["variants_seen"]) >= 13


@pytest.mark.parametrize("at", range(1, 70, 5))
@pytest.mark.parametrize("judge_id", [AGENT, CODE])
def test_an_edit_at_any_moment_fails_nothing(mock, run, no_sockets, monkeypatch, judge_id, at):
    judge, answer = mock.judge(judge_id), mock._service.answer
    edits = [judge.publish, judge.promote, lambda: judge.edit("production", name="Edited")]

    def editing(*request):
        if len(no_sockets) == at:
            edits[at % 3]()
        return answer(*request)

    monkeypatch.setattr(mock._service, "answer", editing)
    result = run("--strict", *(["--quick"] if at % 2 else []), judges=THREE)
    assert result.status == 0, result.output
