"""Which cases a run takes."""

import pytest
from made_up_run import discovery, request, settings

from judge_conformance._engine.plan import Plan, needs_of
from judge_conformance._engine.request import Download
from judge_conformance._engine.rules import Case, Needs, Rank, Rule
from judge_conformance._engine.settings import ForbiddenLookup
from judge_conformance._engine.violations import Skip
from support import AGENT


def case(number, rank=Rank.QUICK, last=False, **changes):
    return Case(request(number, **changes), verify=None, rank=rank, last=last)


def generated(numbers):
    return [case(number, Rank.GENERATED, generated=True) for number in numbers]


def rule(name, cases):
    return Rule(name, "documented", "", cases=lambda found: found.target and cases)


def planned(*rules, sent=(), plan=None, **options):
    plan = plan or Plan(settings())
    plan.add(rules, discovery(**options), sent)
    return plan


def counts(plan):
    return {name: len(cases) for name, cases in plan.cases.items()}


def test_discovery_does_what_the_rules_need():
    rules = [Rule("a", "assumed", "", needs=each) for each in (Needs.LINKS, Needs.HISTORY)]
    assert needs_of(rules, settings()) == Needs.LINKS | Needs.HISTORY
    assert needs_of([], settings(explore=True)) == ~Needs.BUNDLES


@pytest.mark.parametrize(
    ("quick", "judges", "forbidden", "limit"),
    [(True, 1, 0, 70), (True, 5, 3, 83), (False, 3, 3, 450), (False, 5, 0, 570)],
)
def test_the_limit_grows_from_the_fourth_judge(quick, judges, forbidden, limit):
    lookup = ForbiddenLookup(None, "another", AGENT)
    found = discovery(quick, judge_ids=(AGENT,) * judges, forbidden=(lookup,) * forbidden)
    assert Plan(settings()).request_limit(found) == limit


@pytest.mark.parametrize(("quick", "room"), [(True, 68), (False, 438)])
def test_cases_are_taken_by_rank_while_there_is_room(quick, room):
    many = rule("many", [case(number, Rank.IF_ROOM) for number in range(500)])
    vital = rule("vital", [case(1000, Rank.CONSUMER)])
    plan = planned(many, vital, quick=quick, sent=[request(2000)])
    assert counts(plan) == {"vital": 1, "many": room - 2}
    assert plan.left_out == {"many": 502 - room}


def test_a_request_is_paid_for_once():
    cases = [case(number) for number in range(68)]
    plan = planned(rule("first", cases), rule("second", cases), quick=True)
    planned(rule("later", [case(99), cases[0]]), plan=plan, quick=True)
    assert counts(plan) == {"first": 68, "second": 68, "later": 1}
    assert plan.cases_with(request(0)) == [cases[0]] * 3


def test_a_quick_run_leaves_full_cases_to_the_full_run():
    rules = [rule("a", [case(1, Rank.FULL), case(2, Rank.FULL), case(3, Rank.FULL)])]
    plan = planned(*rules, quick=True, sent=[request(3)])
    assert (counts(plan), plan.left_out) == ({"a": 1}, {"a": 2})
    planned(*rules, plan=plan)
    assert (len(plan.requests(rules)), plan.left_out) == (3, {})


@pytest.mark.parametrize(("quick", "taken"), [(True, 1), (False, 5)])
def test_a_rule_gets_as_many_generated_cases_as_were_asked_for(quick, taken):
    plan = planned(rule("a", generated(range(9))), rule("b", [case(99)]), quick=quick, examples=5)
    assert (counts(plan), plan.left_out) == ({"a": taken, "b": 1}, {})


def test_a_generated_case_never_repeats_a_written_one():
    plan = planned(rule("fuzz", generated([1, 2])), rule("written", [case(1)]), quick=True)
    assert plan.requests([rule("fuzz", [])]) == [request(2)]


def test_generated_cases_take_turns_after_the_written_ones():
    first, second = rule("first", generated(range(9))), rule("second", generated(range(10, 19)))
    written = rule("written", [case(20, Rank.GENERATED)])
    sent = [request(number) for number in range(100, 534)]
    assert counts(planned(first, second, written, sent=sent)) == {
        "written": 1,
        "first": 2,
        "second": 1,
    }
    sent += [request(number) for number in range(600, 603)]
    assert counts(planned(first, second, written, sent=sent)) == {"written": 1}


def test_examples_beyond_the_default_come_on_top_of_the_limit():
    sent = [request(number) for number in range(100, 517)]
    rules = rule("few", generated([50])), rule("fuzz", generated(range(30)))
    plan = planned(*rules, sent=sent, examples=30)
    assert counts(plan) == {"few": 1, "fuzz": 30}
    assert plan.request_limit(discovery()) == 460


def test_requests_come_once_each_and_the_last_ones_last():
    rules = rule("a", [case(1, last=True), case(2)]), rule("b", [case(2), case(3)]), rule("c", [])
    assert planned(*rules).requests(rules) == [request(2), request(3), request(1)]


def test_a_rule_that_skips_or_breaks_is_noted_and_the_rest_go_on():
    def raising(error):
        def cases(found):
            raise error

        return Rule(type(error).__name__, "assumed", "", cases=cases)

    skip = Skip("nothing to ask")
    inspecting = Rule("inspects", "assumed", "")
    plan = planned(raising(skip), raising(KeyError()), inspecting, rule("a", [case(1)]))
    assert (plan.skipped, counts(plan), list(plan.broken)) == (
        {"Skip": skip},
        {"a": 1},
        ["KeyError"],
    )
    assert "broke with KeyError" in plan.broken["KeyError"]
    assert planned(rule("Skip", []), plan=plan).skipped == {}


@pytest.mark.parametrize(
    ("allowed", "key", "is_sent"), [(True, "Key", True), (False, "Key", False), (True, "1", False)]
)
def test_wrong_credentials_are_sent_only_if_allowed_and_really_wrong(allowed, key, is_sent):
    wrong = case(1, authorization="Bearer {key_swapcase}")
    download = Case(Download("http://127.0.0.1/bundle", request(2)), verify=None)
    plan = Plan(settings(wrong_credentials=allowed))
    planned(rule("auth", [wrong]), rule("other", [case(2), download]), plan=plan, api_key=key)
    assert ("auth" in plan.cases, counts(plan)["other"]) == (is_sent, 2)


def test_a_burst_is_sent_after_all_else_even_if_another_rule_shares_a_request():
    shared, own, other = request(1), request(2), request(3)
    in_burst = [Case(each, None, in_burst=True) for each in (shared, own)]
    rules = [
        Rule("first", "documented", "", cases=lambda _: [Case(shared, None)]),
        Rule("burst", "documented", "", cases=lambda _: in_burst),
        Rule("last", "documented", "", cases=lambda _: [Case(other, None, last=True)]),
    ]
    plan = Plan(settings())
    plan.add(rules, discovery(), ())
    assert plan.requests(rules) == [other, shared, own]
    assert (plan.burst_with(own), plan.burst_with(other)) == ([shared, own], [])
