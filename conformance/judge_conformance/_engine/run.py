"""The order of work: discover, plan, send, judge, and look again before any failure."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from attrs import evolve

from .._contract.secrets import Secrets
from .._errors import CannotRun, Unavailable
from .connection import Connection
from .discovery import Discovery, discover
from .generation import scratch_home, smaller
from .ledger import Ledger
from .plan import Plan, estimate, make_plan, needs_of, request_limit
from .request import LATEST, PRODUCTION
from .rules import Case, Inconclusive, Rule, Violation, is_named
from .sender import Sender
from .settings import Settings, Target
from .verdicts import Evidence, Verdict, causes_of, check_case, judge

SHRINK_REQUESTS = 20
# Requests held back for reading a judge again before a failure, and for shrinking.
QUICK_SPARE, FULL_SPARE = 3, 12


class Run:
    """One run against one server. `verdicts` may be called again: nothing is sent twice."""

    def __init__(self, rules: Sequence[Rule], settings: Settings, target: Target) -> None:
        self.rules, self.settings, self.target = rules, settings, target
        self.secrets = Secrets(target.api_key)
        self._connection = Connection(target, settings.timeout)
        budget = settings.max_requests or 1500 + 200 * len(target.judge_ids)
        self.sender = Sender(self._connection.send, settings.rate or target.default_rate, budget)
        self.ledger = Ledger(self.sender, rules, self.secrets)
        self.expected = 0
        """About how many requests the whole run takes."""
        self.stopped: CannotRun | None = None
        self.plan = Plan()
        self._found = Discovery(target, settings.seed, settings.examples, quick=True)
        self._quick_plans: list[Plan] = []
        self._full_plan: Plan | None = None
        self._planned: list[Rule] = []
        """The rules that the full plan covers so far."""
        self._tested_steadiness = False

    def close(self) -> None:
        self._connection.close()

    def preflight(self) -> None:
        """Stop at once if the fault lies in the set-up, or the server is down."""
        requests = [self._found.request(judge_id, LATEST) for judge_id in self.target.judge_ids]
        requests.append(self._found.request(self.target.judge_ids[0], PRODUCTION))
        errors = 0
        for request in requests:
            exchange = self.ledger.ask(request, keep=True)
            errors += exchange.unanswered
            if not exchange.unanswered and exchange.status not in (401, 403):
                return
            if exchange.unreachable or (errors > 1 and not exchange.status):
                break
        if exchange.unanswered:
            raise Unavailable(f"cannot reach {self.target.base_url}: {exchange}")
        raise CannotRun(
            f"the credentials were refused ({exchange}); check JUDGMENT_API_KEY and JUDGMENT_ORG_ID"
        )

    def estimate(self) -> tuple[int, int]:
        """About how many requests there will be, and how many with wrong credentials."""
        start = evolve(self._found, quick=self.settings.quick)
        with scratch_home():
            self.expected, wrong = estimate(self.rules, start, self.settings)
        return self.expected, wrong

    def verdicts(self, names: Collection[str]) -> list[Verdict]:
        """The verdicts on these rules, and on those that they turn out to depend on."""
        rules = self._with(names)
        if self.stopped:
            return self.verdicts_so_far(rules)
        try:
            with scratch_home():
                verdicts = self._ask_and_settle(rules)
                while (more := self._with_causes(verdicts)) != rules:
                    verdicts = self._ask_and_settle(rules := more)
        except CannotRun as error:
            self.stopped = error.with_traceback(None)
            return self.verdicts_so_far(rules)
        return [self._shrunk(verdict) for verdict in verdicts]

    def verdicts_so_far(self, rules: Sequence[Rule]) -> list[Verdict]:
        """Judge what has come back, without sending."""
        current, received = self.ledger.current, self.ledger.received
        if isinstance(self.stopped, Unavailable):
            current = {
                key: exchange for key, exchange in current.items() if not exchange.unanswered
            }
            received = [exchange for exchange in received if not exchange.unanswered]
        evidence = Evidence(
            evolve(self._found, unsteady=tuple(self.ledger.unsteady)),
            self.plan,
            current,
            received,
            self.ledger.broken,
            stopped=str(self.stopped or ""),
            unfinished=[rule.name for rule in rules if self.stopped and self._has_more(rule)],
            is_sure=self._is_sure,
        )
        return judge(rules, evidence, self.settings)

    def _is_sure(self, violation: Violation) -> bool:
        return not self.stopped or violation.exchange.unanswered or self.ledger.confirms(violation)

    def _has_more(self, rule: Rule) -> bool:
        if rule.name not in self.plan.cases:
            return True
        was_quick = not (self.settings.quick or self.plan is self._full_plan)
        return was_quick and bool(rule.needs or self.plan.left_out[rule.name])

    def _with(self, names: Collection[str]) -> list[Rule]:
        """The named rules and their premises. A rule on responses needs every request."""
        named = [rule for rule in self.rules if rule.name in names]
        if any(rule.inspect for rule in named):
            return list(self.rules)
        groups = ["lookup.found", *names, *(each for rule in named for each in rule.premises)]
        return [rule for rule in self.rules if rule.inspect or is_named(rule.name, groups)]

    def _with_causes(self, verdicts: list[Verdict]) -> list[Rule]:
        groups = [verdict.rule.name for verdict in verdicts]
        for verdict in verdicts:
            if verdict.violation:
                groups += causes_of(verdict.rule, verdict.violation)
        return [rule for rule in self.rules if is_named(rule.name, groups)]

    def _ask_and_settle(self, rules: Sequence[Rule]) -> list[Verdict]:
        """The quick cases, those that fit in what they leave spare, then the rest if wanted."""
        self._discover(self.rules, quick=True)
        plans = self._quick_plans
        if not plans:
            plans.append(self._plan(self.rules, QUICK_SPARE))
        self._carry_out(plans[0], rules, self.rules)
        if len(plans) == 1:
            repeats = max(self.sender.answered - len(self.ledger.current), 0)
            plans.append(self._plan(self.rules, repeats, plans[0]))
        verdicts = self._carry_out(plans[1], rules, self.rules)
        if self.settings.quick:
            return verdicts
        new = [rule for rule in rules if rule not in self._planned]
        self._discover([*self._planned, *new], quick=False)
        self._full_plan = self._plan(new, FULL_SPARE, self._full_plan or plans[1])
        self._planned += new
        return self._carry_out(self._full_plan, rules, self._planned)

    def _plan(self, rules: Sequence[Rule], spare: int, earlier: Plan | None = None) -> Plan:
        return make_plan(rules, self._found, self.settings, self.ledger.current, spare, earlier)

    def _discover(self, rules: Sequence[Rule], quick: bool) -> None:
        needs = needs_of(rules, self.settings)
        self._found = discover(evolve(self._found, quick=quick), needs, self.ledger.ask)

    def _carry_out(
        self, plan: Plan, rules: Sequence[Rule], discovered_for: Sequence[Rule]
    ) -> list[Verdict]:
        self.plan = plan
        requests = [each for each in plan.requests(rules) if each not in self.ledger.current]
        if self._found.quick == self.settings.quick:
            self.expected = self.sender.sent + len(requests)
        for request in requests:
            self.ledger.ask(request)
        while True:
            verdicts = self.verdicts_so_far(rules)
            violations = [verdict.violation for verdict in verdicts if verdict.violation]
            unsure = [each for each in violations if not self.ledger.confirms(each)]
            if not unsure:
                break
            self.ledger.look_again(unsure[0])
            self._discover(discovered_for, self._found.quick)
        contradictions = [
            each for each in violations if each.against and not each.exchange.download
        ]
        if contradictions and not self._tested_steadiness and self._room > 0:
            self._tested_steadiness = True
            self.ledger.test_steadiness(contradictions[0])
            return self.verdicts_so_far(rules)
        return verdicts

    @property
    def _room(self) -> int:
        return request_limit(self._found) - self.sender.sent

    def _shrunk(self, verdict: Verdict) -> Verdict:
        """The verdict with a plainer input that fails in the same way, if it was generated."""
        violation = verdict.violation
        if violation is None:
            return verdict
        cases = [case for cases in self.plan.cases.values() for case in cases]
        sources = [case for case in cases if case.request == violation.exchange.request]
        if not sources or not all(case.generated for case in sources):
            return verdict
        limit = self.sender.sent + min(self._room, SHRINK_REQUESTS)
        with suppress(CannotRun):  # The failure in hand stands.
            while plainer := self._plainer(verdict.rule, sources[0], violation, limit):
                violation = plainer
        return evolve(verdict, violation=violation)

    def _plainer(self, rule: Rule, case: Case, known: Violation, limit: int) -> Violation | None:
        for request in smaller(known.exchange.request, self.target.judge_ids):
            if self.sender.sent >= limit:
                break
            exchange = self.ledger.ask(request)
            if exchange.status != known.exchange.status:
                continue
            if rule.name in exchange.findings:
                return Violation(exchange, known.expected, known.actual)
            try:
                with suppress(Inconclusive):
                    check_case(evolve(case, request=request), exchange, self._found)
            except Violation as violation:
                if not rule.inspect:
                    return violation.with_traceback(None)
        return None
