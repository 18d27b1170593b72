"""How the ledger tells an edit from a fault, with the answers given by hand."""

from types import SimpleNamespace

import pytest
from made_up_run import request

from judge_conformance._engine.exchange import Exchange, ServedJudge
from judge_conformance._engine.ledger import Ledger
from judge_conformance._engine.request import Download
from judge_conformance._engine.violations import Violation
from judge_conformance._errors import CannotRun, Unavailable
from support import AGENT, CODE

DOWN = {"status": 503}


class Script:
    """Stands in for the sender and the reader. An answer is a name, or the settings of one."""

    def __init__(self, answers):
        self.answers = [each if isinstance(each, dict) else {"name": each} for each in answers]
        self.sent, self.insisted, self.passing = 0, [], []

    def send(self, asked, insist):
        self.sent += 1
        self.insisted.append(insist)
        answer = self.answers.pop(0)
        return SimpleNamespace(asked=asked, answer=answer, parsed=SimpleNamespace(value=answer))

    def send_together(self, requests):
        return [self.send(each, insist=False) for each in requests]

    def count_as_passing(self, error):
        self.passing.append(error)

    def read(self, asked, response, number):
        assert response.asked is asked
        if isinstance(asked, Download):
            return Exchange(asked.lookup, 200, number, download=asked)
        answer = response.answer
        if "status" in answer:
            return Exchange(asked, answer["status"], number, unanswered=answer["status"] >= 500)
        facts = {
            "judge.name": answer.get("name"),
            "judge.version_updated_at": answer.get("edited"),
            "eligibility": answer.get("eligibility"),
        }
        judge = ServedJudge(answer.get("id", asked.judge_id), answer.get("version", (1, 0)))
        return Exchange(asked, 200, number, judge=judge, facts=facts)


def ledger_of(*answers):
    script = Script(answers)
    return Ledger(script, script), script


def contradiction(*later_answers, keep=False):
    """Two requests that got "a" and "b", and what the server answers from then on."""
    ledger, script = ledger_of("a", "b", *later_answers)
    older, newer = ledger.ask(request(1), keep), ledger.ask(request(2))
    return ledger, script, Violation(newer, "the same", against=older)


def names(exchanges):
    return "".join(exchange.facts["judge.name"] for exchange in exchanges)


def test_a_request_is_sent_once_and_only_lookups_are_inspected():
    ledger, script = ledger_of("a", "b", "bundle")
    first = ledger.ask(request(1))
    assert ledger.ask(request(1)) is first
    assert (first.document, ledger.ask(request(2), keep=True).document) == (None, {"name": "b"})
    ledger.ask(Download("http://127.0.0.1/bundle", request(2)))
    assert (names(ledger.received), script.insisted) == ("ab", [False] * 3)


def test_a_violation_in_one_answer_needs_no_second_look():
    ledger, _ = ledger_of("a")
    assert ledger.confirms(Violation(ledger.ask(request()), "another"))


def test_a_control_request_is_sent_before_a_violation_counts():
    ledger, _ = ledger_of("a", "b")
    violation = Violation(ledger.ask(request(1)), "another", unless=request(2))
    assert not ledger.confirms(violation)
    ledger.look_again(violation)
    assert ledger.confirms(violation)


@pytest.mark.parametrize("swapped", [False, True])
def test_a_contradiction_counts_once_the_older_answer_has_come_again(swapped):
    ledger, script, violation = contradiction("a")
    if swapped:
        violation = Violation(violation.against, "the same", against=violation.exchange)
    assert not ledger.confirms(violation)
    ledger.look_again(violation)
    assert ledger.confirms(violation)
    assert (ledger.edited, ledger.unstable, script.insisted[-1]) == ([], [], True)


def test_an_answer_can_contradict_itself():
    ledger, _ = ledger_of("a")
    exchange = ledger.ask(request())
    assert ledger.confirms(Violation(exchange, "the same", against=exchange))


@pytest.mark.parametrize(("repeated", "confirms"), [("a", True), ("c", False), (DOWN, False)])
def test_a_rules_own_repeat_counts_as_a_second_look(repeated, confirms):
    ledger, _, violation = contradiction(repeated, "a")
    ledger.ask(request(1, repeat=1))
    ledger.ask(request(3, repeat=1))
    assert ledger.confirms(violation) == confirms


def test_a_second_failure_to_answer_is_confirmed():
    ledger, _ = ledger_of(DOWN, DOWN, DOWN)
    violation = Violation(ledger.ask(request()), "an answer")
    ledger.ask(request(repeat=1))
    assert not ledger.confirms(violation)
    ledger.look_again(violation)
    assert ledger.confirms(violation)


def test_an_answer_replaces_an_error_that_has_passed():
    ledger, script = ledger_of("a", DOWN, "b")
    ledger.ask(request(1))
    ledger.look_again(Violation(ledger.ask(request(2)), "an answer"))
    assert (names(ledger.received), names(ledger.current.values())) == ("ab", "ab")
    assert script.passing == ["HTTP 503"]


def test_an_error_on_a_second_look_ends_the_run():
    ledger, _, violation = contradiction(DOWN)
    with pytest.raises(Unavailable, match=r"too unstable to judge: .* got HTTP 503"):
        ledger.look_again(violation)


@pytest.mark.parametrize("answers", ["ccc", "cddd", "ccddd", "cdefff"])
@pytest.mark.parametrize("keep", [False, True])
def test_an_answer_that_changes_and_stays_is_an_edit(answers, keep):
    ledger, script, violation = contradiction(*answers, keep=keep)
    ledger.look_again(violation)
    new = ledger.ask(request(1))
    assert (names([new]), ledger.edited, ledger.unstable) == (answers[-1], [AGENT], [])
    assert (script.answers, new.document is not None) == ([], keep)
    assert ledger.confirms(Violation(ledger.received[-1], "the same", against=new))


@pytest.mark.parametrize(("answers", "pair"), [("ca", "ca"), ("cdc", "dc"), ("cdefg", "fg")])
def test_an_answer_that_goes_back_or_never_settles_is_unstable(answers, pair):
    ledger, script, violation = contradiction(*answers, "x", "y")
    ledger.look_again(violation)
    assert ([names(each) for each in ledger.unstable], ledger.edited) == ([pair], [])
    assert ledger.confirms(violation)
    of_another_judge = [ledger.ask(request(number, CODE)) for number in (1, 2)]
    assert not ledger.confirms(Violation(of_another_judge[1], "", against=of_another_judge[0]))
    assert script.answers == []


def test_a_judge_that_keeps_being_edited_ends_the_run():
    edits = [{"name": str(edit), "edited": edit} for edit in range(7) for _ in range(3)]
    ledger, _, _ = contradiction(*edits)

    def look_again():
        ledger.look_again(Violation(ledger.ask(request(1)), "another"))

    for _ in range(6):
        look_again()
    assert ledger.edited == [AGENT]
    with pytest.raises(CannotRun, match=f"judge {AGENT} keeps being edited"):
        look_again()


@pytest.mark.parametrize(
    ("again", "spare", "pairs"),
    [("b", 1, []), ("bb", 9, []), ([DOWN], 1, []), ("c", 9, ["bc"]), ("bc", 2, ["bc"])],
)
def test_stability_is_tested_once(again, spare, pairs):
    ledger, script, violation = contradiction(*again)
    for _ in range(2):
        ledger.test_stability(violation, spare)
    assert ([names(each) for each in ledger.unstable], script.answers) == (pairs, [])
    assert ledger.received[-1].document is None


def drift(*answers, **changes):
    """The numbers of the answers that count as unstable, when each is to another request."""
    ledger, _ = ledger_of(*answers)
    for number in range(len(answers)):
        ledger.ask(request(number, **changes))
    return [[each.number for each in pair] for pair in ledger.unstable]


def test_a_version_may_change_only_so_often_without_a_recorded_edit():
    assert drift(*"aabbccddeeffgghh") == []
    assert drift(*"abcdefghij") == [[8, 9]]
    assert drift(*({"name": n, "edited": n} for n in range(20))) == []
    assert drift(*({"name": n, "version": (1, n)} for n in range(20))) == []


def test_what_lies_beside_the_judge_may_change_once():
    answers = [{"eligibility": number} for number in range(3)]
    assert drift(*answers[:2], *answers[:2]) == []
    assert drift(*answers) == [[2, 3]]


def test_answers_that_may_rightly_differ_are_no_drift():
    answers = [{"eligibility": number} for number in range(3)]
    assert drift(*answers, parameters=(("query", "depth", "1"),)) == []
    assert drift(*(each | {"id": CODE} for each in answers)) == []
    assert drift(*(each | {"version": None} for each in answers)) == []


def test_an_answer_from_a_burst_counts_only_once_it_is_adopted():
    ledger, _ = ledger_of("a", "b", "c", "d")
    first = ledger.ask(request(1))
    again, right, wrong = ledger.ask_together([request(1), request(2), request(3)])
    assert (names([again, right, wrong]), right.number, ledger.received) == ("bcd", 4, [first])
    ledger.adopt(again)
    ledger.adopt(right)
    assert ledger.current == {request(1): first, request(2): right}
    assert names(ledger.received) == "abc"
