"""Which outcome a rule gets, with what was observed given by hand."""

import pytest
from attrs import evolve
from made_up_run import request, settings

from judge_conformance._engine import verdicts
from judge_conformance._engine.accepted import Accepted, Entry
from judge_conformance._engine.evidence import Observations, Occurrence
from judge_conformance._engine.exchange import Exchange
from judge_conformance._engine.findings import GENERATED_INPUT, Finding, Premise, Symptom
from judge_conformance._engine.rules import Rule
from judge_conformance._engine.violations import Skip, Untestable, Violation

EXCHANGE = Exchange(request(), 200)
PREMISE = Premise.RIGHT_VERSION
RULE = Rule("rule", "documented", "What is expected.")
BASE = Rule("base", "documented", "", shows=[PREMISE])
DEPENDENT = evolve(RULE, explained_by=[PREMISE])
FUZZ = Rule("fuzz", "documented", "")
NO_EVIDENCE = "a fault that is accepted, or not looked for, has left no answer to judge"


def occurrence(place=None, rule=RULE, traits=(), **options):
    place = place or f"the place of {rule.name}"
    symptom = Symptom("HTTP 500", tuple(traits))
    finding = Finding(place, "wrong", f"{place} is wrong", rule.name, symptom=symptom)
    return Occurrence(finding, Violation(EXCHANGE, "right", **options))


def generated(*traits, **options):
    return occurrence(GENERATED_INPUT, FUZZ, traits, **options)


def judged(*seen, accepted=(), **options):
    """Each of `seen` is a rule with its observations, or with a list of its occurrences."""
    by_name = {}
    for rule, found in seen:
        by_name[rule.name] = Observations(found, judged={"a"}) if isinstance(found, list) else found
    if not isinstance(accepted, Accepted):
        accepted = Accepted(Entry.of(each.finding) for each in accepted)
    rules = [rule for rule, _ in seen]
    observed = [(rule, by_name[rule.name]) for rule in rules]
    result = verdicts.decide(observed, settings(accepted=accepted, **options))
    assert [verdict.rule for verdict in result] == rules
    return result


def outcomes(*seen, **options):
    return [verdict.outcome for verdict in judged(*seen, **options)]


@pytest.mark.parametrize(
    ("basis", "marks", "outcome"),
    [
        ("documented", {}, "failed"),
        ("documented", {"assumed": True}, "warning"),
        ("documented", {"assumed": True, "harmful": True}, "failed"),
        ("assumed", {}, "warning"),
        ("assumed", {"harmful": True}, "failed"),
    ],
)
def test_a_violation_fails_if_it_is_documented_or_harmful(basis, marks, outcome):
    seen = evolve(RULE, basis=basis), [found := occurrence(**marks)]
    (verdict,) = judged(seen)
    assert (verdict.outcome, verdict.violation) == (outcome, found.violation)
    assert verdict.findings == {found.finding: outcome}
    assert outcomes(seen, strict=True) == ["failed"]
    assert outcomes(seen, accepted=[found]) == ["accepted"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_warning_never_hides_the_same_rules_failure(order):
    failure, warning = occurrence("one"), occurrence("two", assumed=True)
    (verdict,) = judged((RULE, [failure, warning][::order]))
    assert (verdict.outcome, verdict.violation) == ("failed", failure.violation)
    assert verdict.findings == {failure.finding: "failed", warning.finding: "warning"}


@pytest.mark.parametrize(
    ("seen", "options", "outcome", "note"),
    [
        (Observations(judged={"a"}), {}, "passed", ""),
        (Observations(), {}, "not run", NO_EVIDENCE),
        (Observations(spoiled={"a"}, skip=Skip("too large")), {}, "not run", NO_EVIDENCE),
        (Observations(spoiled={"a"}, inconclusive=["why"]), {}, "inconclusive", "why"),
        (
            Observations([occurrence()], spoiled={"a"}),
            {"accepted": [occurrence()]},
            "not run",
            NO_EVIDENCE,
        ),
        (Observations(not_run="stopped", skip=Skip("no")), {}, "not run", "stopped"),
        (Observations(skip=Skip("no judge"), inconclusive=["a"]), {}, "skipped", "no judge"),
        (Observations(inconclusive=["a", "b", "a"]), {}, "inconclusive", "a; b"),
        (Observations(skip=Untestable("no version")), {}, "not run", "no version"),
        (
            Observations(judged={"c"}, left_out=["a", "b"]),
            {},
            "passed",
            "it judged no answer about a, b",
        ),
        ([occurrence()], {"accepted": [occurrence()]}, "accepted", "its findings are accepted"),
    ],
)
def test_a_rule_with_no_new_violation(seen, options, outcome, note):
    (verdict,) = judged((RULE, seen), **options)
    assert (verdict.outcome, verdict.note, verdict.violation) == (outcome, note, None)
    assert list(verdict.findings.values()) == (["accepted"] if options else [])


def test_a_judge_is_lost_if_a_fault_has_spoiled_all_its_answers():
    seen = Observations(judged={"a"}, spoiled={"a", "b"}, left_out=["b", "c"])
    (verdict,) = judged((RULE, seen))
    assert (verdict.outcome, verdict.judged, verdict.lost) == ("passed", {"a"}, ["b"])


# One fault fails one rule


@pytest.mark.parametrize(
    ("rule", "marks"),
    [
        (DEPENDENT, {}),
        (evolve(RULE, explained_by=[BASE]), {}),
        (RULE, {"explained_by": [PREMISE]}),
    ],
)
def test_a_failed_premise_blocks_what_it_could_explain(rule, marks):
    unrelated = FUZZ, [occurrence(rule=FUZZ)]
    cause, effect = occurrence(rule=BASE), occurrence(**marks)
    *_, verdict = judged(unrelated, (BASE, [cause]), (rule, [effect]))
    assert (verdict.outcome, verdict.blocked_by) == ("blocked", "base")
    assert (verdict.note, verdict.findings) == ("it rests on base", {effect.finding: "blocked"})
    assert outcomes(unrelated, (BASE, []), (rule, [effect]))[-1] == "failed"
    assert outcomes((BASE, [cause]), (rule, [effect]), accepted=[cause])[-1] == "failed"


def test_only_an_earlier_rule_blocks_and_response_rules_come_first():
    cause, effect = [occurrence(rule=BASE)], (DEPENDENT, [occurrence()])
    assert outcomes(effect, (BASE, cause)) == ["failed", "failed"]
    assert outcomes(effect, (evolve(BASE, inspect=list), cause)) == ["blocked", "failed"]


def test_a_warning_explains_a_warning_but_no_failure():
    warning = BASE, [occurrence(rule=BASE, assumed=True)]
    assert outcomes(warning, (DEPENDENT, [occurrence(assumed=True)]))[-1] == "blocked"
    assert outcomes(warning, (DEPENDENT, [occurrence()]))[-1] == "failed"


@pytest.mark.parametrize(("assumed", "outcome"), [(False, "blocked"), (True, "skipped")])
def test_a_skip_is_blocked_by_a_failure_that_explains_it(assumed, outcome):
    skipped = RULE, Observations(skip=Skip("no version", PREMISE))
    assert outcomes((BASE, [occurrence(rule=BASE, assumed=assumed)]), skipped)[-1] == outcome


def test_a_violation_that_another_finding_causes_is_no_finding_of_its_own():
    first, second = occurrence(rule=BASE), occurrence(rule=FUZZ)
    seen = RULE, [occurrence(caused_by=[first.finding, second.finding])]
    results = [judged(seen, accepted=each)[0] for each in ([], [first], [first, second])]
    assert [(each.outcome, each.blocked_by, each.findings) for each in results] == [
        ("blocked", "base", {}),
        ("blocked", "fuzz", {}),
        ("passed", "", {}),
    ]


# Generated inputs

WRITTEN = occurrence(traits=["a large number"])


def test_a_generated_input_that_repeats_an_accepted_fault_fails_nothing():
    seen = (FUZZ, [generated("no version", "a large number")]), (RULE, [WRITTEN])
    assert outcomes(*seen, accepted=[WRITTEN]) == ["accepted", "accepted"]
    fuzz, _ = judged(*seen)
    (finding,) = fuzz.findings
    assert (fuzz.outcome, finding.symptom.traits) == ("failed", ("a large number",))


def test_an_accepted_fault_hides_no_other():
    another = evolve(RULE, name="another")
    for rule, found in (
        (FUZZ, generated("no version")),
        (another, occurrence("elsewhere", another, traits=["a large number"])),
    ):
        assert outcomes((RULE, [WRITTEN]), (rule, [found]), accepted=[WRITTEN])[-1] == "failed"


def test_only_a_written_cases_own_fault_can_be_repeated():
    cause = occurrence(rule=BASE)
    caused = occurrence(traits=["odd"], caused_by=[cause.finding])
    repeats = FUZZ, [generated("odd"), generated("a large number")]
    _, fuzz = judged((RULE, [caused, WRITTEN]), repeats, accepted=[caused, WRITTEN])
    (finding,) = fuzz.findings
    assert (fuzz.outcome, finding.symptom.traits) == ("failed", ("a large number", "odd"))
    assert outcomes((RULE, [caused]), (FUZZ, [generated("odd")]), accepted=[caused])[-1] == "failed"


@pytest.mark.parametrize("order", [1, -1])
def test_a_finding_is_accepted_only_if_all_its_occurrences_are(order):
    known, new = generated("shared", "known"), generated("new", "shared")
    accepted = Accepted([Entry.of(generated("known").finding)])
    (verdict,) = judged((FUZZ, [known, new][::order]), accepted=accepted)
    ((finding, outcome),) = verdict.findings.items()
    assert (finding.symptom.traits, outcome) == (("shared",), "failed")


def test_inputs_with_nothing_in_common_are_known_by_the_likeliest_cause_of_each():
    (verdict,) = judged((FUZZ, [generated("b", "x"), generated("a", "y"), generated()]))
    assert [finding.symptom.traits for finding in verdict.findings] == [("a", "b")]
    assert outcomes((FUZZ, [generated("a")]), accepted=[generated()]) == ["failed"]


@pytest.mark.parametrize(("count", "more"), [(5, ""), (6, "; and 1 more")])
def test_a_response_rule_shows_its_first_five_findings(count, more):
    found = [occurrence(str(number)) for number in (0, *range(count))]
    (verdict,) = judged((evolve(RULE, inspect=list), found))
    assert verdict.violation.actual == "; ".join(f"{n} is wrong" for n in range(5)) + more
    assert (verdict.violation.exchange, verdict.violation.expected) == (EXCHANGE, RULE.text)
