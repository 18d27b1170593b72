"""Planning, verdicts and the sender, each on its own and with no server."""

from types import SimpleNamespace

import pytest
from attrs import evolve

from judge_conformance._engine import plan as planning
from judge_conformance._engine.discovery import Discovery
from judge_conformance._engine.evidence import Evidence, observe
from judge_conformance._engine.exchange import Exchange, Response
from judge_conformance._engine.findings import Premise
from judge_conformance._engine.plan import Plan
from judge_conformance._engine.request import Request, exact
from judge_conformance._engine.rules import Case, Rank, Rule
from judge_conformance._engine.sender import Sender
from judge_conformance._engine.settings import Settings, Target
from judge_conformance._engine.verdicts import decide
from judge_conformance._engine.violations import Inconclusive, Skip, Violation
from judge_conformance._errors import CannotRun, Unavailable
from support import AGENT, CODE

TARGET = Target("http://127.0.0.1", "project", (AGENT,), "key", "org")
QUICK = Discovery(TARGET, seed=0, examples=3, quick=True)
FULL = evolve(QUICK, quick=False)
SETTINGS = Settings(selected=frozenset())


def request(name, **changes):
    return evolve(Request.of("project", AGENT, {"name": str(name)}), **changes)


def passes(exchange, discovery):
    pass


def raising(make):
    def verify(exchange, discovery):
        raise make(exchange)

    return verify


def violates(**details):
    return raising(lambda exchange: Violation(exchange, "something else", **details))


def rule_of(name, *cases, basis="documented", **attributes):
    return Rule(name, basis, "Text.", cases=lambda discovery: cases, **attributes)


# Planning


def planned(rules, discovery, settings=SETTINGS, sent=()):
    plan = Plan(settings)
    plan.add(rules, discovery, sent)
    return plan


def test_a_quick_plan_takes_cases_by_rank_and_keeps_some_requests_spare():
    filler = rule_of("filler", *(Case(request(n), passes, Rank.QUICK) for n in range(100)))
    urgent = rule_of("urgent", Case(request("urgent"), passes, Rank.CONSUMER))
    plan = planned([filler, urgent], QUICK, sent=[request("sent")])
    room = planning.QUICK_LIMIT - planning.QUICK_SPARE - 1
    assert len(plan.requests([filler, urgent])) == room
    assert len(plan.cases["urgent"]) == 1
    assert plan.left_out == {"filler": 100 - (room - 1)}


def test_a_quick_plan_takes_a_full_case_only_if_it_is_free():
    rule = rule_of("rule", Case(request("sent"), passes), Case(request("new"), passes))
    assert planned([rule], QUICK, sent=[request("sent")]).requests([rule]) == [request("sent")]


def test_a_shared_request_is_sent_once_and_last_cases_come_last():
    first = rule_of("first", Case(request("end"), passes, last=True), Case(request("a"), passes))
    second = rule_of("second", Case(request("a"), passes), Case(request("b"), passes))
    requests = planned([first, second], FULL).requests([first, second])
    assert requests == [request("a"), request("b"), request("end")]


def test_generating_rules_take_turns_when_room_is_short(monkeypatch):
    monkeypatch.setattr(planning, "FULL_LIMIT", planning.FULL_SPARE + 4)
    rules = []
    for name in "ab":
        cases = [Case(request(f"{name}{n}", generated=True), passes) for n in range(9)]
        rules.append(rule_of(name, *cases))
    assert [len(cases) for cases in planned(rules, FULL).cases.values()] == [2, 2]


def test_wrong_credentials_are_planned_only_if_allowed_and_really_wrong():
    absent = request("a", authorization=None)
    swapped = evolve(FULL.request(AGENT, {}), authorization="Bearer {key_swapcase}")
    rule = rule_of("rule", Case(absent, passes), Case(swapped, passes))
    digits_only = evolve(FULL, target=evolve(TARGET, api_key="123"))
    assert planned([rule], digits_only).requests([rule]) == [absent]
    assert planned([rule], FULL, evolve(SETTINGS, wrong_credentials=False)).requests([rule]) == []


def test_a_requests_shape_is_the_same_for_any_judge_and_version():
    def shape(judge_id, body, spell=str):
        target = evolve(TARGET, judge_ids=(judge_id,))
        return Request.of("project", spell(judge_id), body).shape(target)

    assert shape(AGENT, exact(2, 9)) == shape(CODE, exact(14, 0))
    assert shape(AGENT, {}, "{{{}}}".format) == shape(CODE, {}, "{{{}}}".format)
    others = exact(2, 9), exact("2", 9), exact(2, -9), exact(2**53, 9), exact(2**53 - 1, 9)
    assert len({shape(AGENT, body) for body in others}) == len(others)


# Verdicts


def outcomes(*rules, findings=(), **settings):
    settings = evolve(SETTINGS, **settings)
    plan = planned(rules, FULL, settings)
    current = {each: Exchange(each, 200, findings=findings) for each in plan.requests(rules)}
    evidence = Evidence(discovery=FULL, plan=plan, current=current, received=[])
    observed = [(rule, observe(rule, evidence)) for rule in rules]
    return [verdict.outcome for verdict in decide(observed, settings)]


def checking(name, verify, **attributes):
    return rule_of(name, Case(request(name), verify), **attributes)


STEADY = Premise.REPEATABLE
BROKEN = checking("broken", violates(), shows=(STEADY,))
DOUBTFUL = checking("doubtful", violates(), shows=(STEADY,), basis="assumed")
FOLLOWER = checking("follower", violates(), explained_by=(STEADY,))


@pytest.mark.parametrize(
    ("verify", "outcome"),
    [
        (passes, "passed"),
        (violates(), "failed"),
        (violates(assumed=True), "warning"),
        (raising(lambda exchange: Inconclusive("why")), "inconclusive"),
        (raising(lambda exchange: Skip("why")), "skipped"),
        (raising(lambda exchange: KeyError("a bug")), "not run"),
    ],
)
def test_each_outcome(verify, outcome):
    assert outcomes(checking("rule", verify)) == [outcome]


def test_a_failure_blocks_only_what_rests_on_it():
    unrelated = checking("unrelated", violates())
    resting = checking("resting", violates(), explained_by=(BROKEN,))
    found = outcomes(BROKEN, FOLLOWER, unrelated, resting)
    assert found == ["failed", "blocked", "failed", "blocked"]


def test_a_warning_never_hides_a_failure():
    assert outcomes(DOUBTFUL, FOLLOWER) == ["warning", "failed"]
    assert outcomes(DOUBTFUL, FOLLOWER, strict=True) == ["failed", "blocked"]


# The sender


def sender_for(*statuses, budget=100):
    """Each attempt gets the next status. The last one repeats."""
    attempts = []

    def attempt(asked):
        attempts.append(asked)
        status = statuses[min(len(attempts), len(statuses)) - 1]
        return Response(status, {"retry-after": "0"})

    return Sender(SimpleNamespace(send=attempt), rate=None, budget=budget), attempts


def test_a_passing_error_is_retried_and_counted():
    sender, _ = sender_for(502, 429, 502, 200)
    assert sender.send(request("a")).status == 200
    assert (sender.sent, sender.retried) == (4, {"HTTP 502": 2})


def test_an_error_that_one_request_keeps_getting_is_its_answer():
    sender, attempts = sender_for(200, 500, 500, 500, 500, 200, 500)
    sender.send(request("works"))
    assert sender.send(request("breaks")).status == 500
    assert attempts[-1] == request("works")
    assert sender.send(request("breaks too")).status == 500
    assert attempts.count(request("breaks too")) == 1


def test_a_server_that_goes_down_is_no_answer_and_503_suggests_a_rate():
    sender, _ = sender_for(200, 503)
    sender.send(request("works"))
    with pytest.raises(Unavailable, match=r"went down.*--rate"):
        sender.send(request("a"))


@pytest.mark.parametrize("status", [429, 503])
def test_a_retry_waits_as_long_as_the_server_asks(monkeypatch, status):
    answers, pauses = [Response(status, {"retry-after": "30"}), Response(200)], []
    monkeypatch.setattr("time.sleep", pauses.append)
    sender = Sender(SimpleNamespace(send=lambda asked: answers.pop(0)), rate=None, budget=9)
    assert sender.send(request("a")).status == 200
    assert pauses == [pytest.approx(30, abs=10)]


def test_the_budget_counts_retries():
    sender, attempts = sender_for(502, budget=3)
    with pytest.raises(CannotRun, match="budget of 3"):
        sender.send(request("a"))
    assert len(attempts) == 3
