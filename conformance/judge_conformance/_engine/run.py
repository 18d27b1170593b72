"""A run, phase by phase. `Phase` lists them, and a quick run leaves out EXPLORE and FULL.

Each piece of state has one owner, and the others only read it:

    Sender  the pace, the budget and the count of retries
    Reader  what the responses show together: secrets, variants, error bodies
    Ledger  the answers, and whether each still holds
    Plan    the cases to send
    Run     the phase, the discovery, the bursts, what the rules have observed, and why it stopped
"""

from collections.abc import Collection, Sequence
from enum import Enum

from attrs import evolve

from .._errors import CannotRun, Unavailable
from .bursts import send_burst
from .connection import Connection
from .discovery import Burst, Discovery
from .evidence import Evidence, observe
from .exchange import Exchange
from .exploring import discover
from .findings import Premise
from .generation import scratch_home
from .ledger import Ledger
from .plan import Plan, needs_of
from .reader import Reader
from .request import LATEST, PRODUCTION, Request
from .rules import Needs, Rule
from .sender import Sender
from .settings import Settings, Target
from .shrinking import shrink
from .verdicts import Observed, Verdict, decide
from .violations import Violation

SHRINK_REQUESTS = 20


class Phase(Enum):
    PREFLIGHT = "checking the set-up"
    DISCOVER = "reading the judges"
    QUICK = "sending the quick cases"
    EXPLORE = "reading older versions"
    FULL = "sending the remaining cases"
    CONFIRM = "confirming violations"
    SHRINK = "shrinking inputs"


class Run:
    """One run against one server. `verdicts` may be called again: nothing is sent twice."""

    def __init__(self, rules: Sequence[Rule], settings: Settings, target: Target) -> None:
        self.rules = rules
        self.settings = settings
        self.target = target
        rate = settings.rate or target.default_rate
        budget = settings.max_requests or 1500 + 200 * len(target.judge_ids)
        self.sender = Sender(Connection(target, settings.timeout), rate, budget)
        self.reader = Reader(rules, target)
        self.ledger = Ledger(self.sender, self.reader)
        self.plan = Plan(settings)

        self.phase = Phase.PREFLIGHT
        self.stopped: CannotRun | None = None
        self._discovery = Discovery(target, settings.seed, settings.examples, quick=True)
        whole_run = evolve(self._discovery, quick=settings.quick)
        self.planned_requests = self.plan.request_limit(whole_run)
        """The most that the run will send, and once its last plan is made, just how many."""
        self.observations: Observed = ()
        """What the last verdicts were drawn from."""
        self.quick_observations: Observed = ()
        """The same, at the point where a quick run ends."""
        self._bursts: list[Burst] = []
        self._needs = Needs.NOTHING
        self._has_quick_plan = False
        self._fully_planned: list[Rule] = []

    def stop(self, reason: CannotRun) -> None:
        """Send nothing more. The verdicts are then drawn from what has come back."""
        self.stopped = reason.with_traceback(None)

    def preflight(self) -> None:
        """Raise at once if the credentials are refused, or the server is down."""
        judge_ids = self.target.judge_ids
        requests = [self._discovery.request(judge_id, LATEST) for judge_id in judge_ids]
        requests.append(self._discovery.request(judge_ids[0], PRODUCTION))
        unanswered = 0
        for request in requests:
            exchange = self.ledger.ask(request, keep=True)
            if exchange.unanswered:
                unanswered += 1
            elif exchange.status not in (401, 403, 407):
                return
            # A 5xx may be one judge's alone. Silence, twice, is not worth waiting for again.
            if exchange.unreachable or (unanswered > 1 and not exchange.status):
                break
        advice = self.target.proxy_advice
        if exchange.unanswered:
            if not exchange.status:  # Such an error already names any proxy.
                advice = "" if exchange.unreachable else self.target.certificate_advice
            raise Unavailable(f"cannot reach {self.target.base_url}: {exchange}{advice}")
        if advice or exchange.status == 407:
            raise CannotRun(
                f"the lookup was refused ({exchange}){advice}; "
                "otherwise check JUDGMENT_API_KEY and JUDGMENT_ORG_ID"
            )
        raise CannotRun(
            f"the credentials were refused ({exchange}); check JUDGMENT_API_KEY and "
            "JUDGMENT_ORG_ID, and whether a gateway wants a --header"
        )

    def verdicts(self, names: Collection[str]) -> list[Verdict]:
        """Test the named rules. If one is broken, test all, to find which is to blame."""
        rules = self._rules_needed_for(names)
        if self.stopped:
            return self._judge(rules)
        try:
            with scratch_home():
                self._go_through_phases(rules)
                if rules != self.rules and any(each.violation for each in self._judge(rules)):
                    rules = list(self.rules)  # It may be the fault of one that has not run yet.
                    self._go_through_phases(rules)
        except CannotRun as error:
            self.stop(error)
            return self._judge(rules)
        return [self._shrink(verdict) for verdict in self._judge(rules)]

    def _go_through_phases(self, rules: Sequence[Rule]) -> None:
        if not self._fully_planned:
            self._discover()
            self._send_cases(Phase.QUICK, rules)
            self._confirm(rules)
            self.quick_observations = self.observations
        if not self.settings.quick:
            self._explore(rules)
            self._send_cases(Phase.FULL, rules)
            self._confirm(rules)

    # The phases

    def _discover(self) -> None:
        """Learn enough for a quick run, and plan it for every rule, so that all get their share."""
        if self._has_quick_plan:
            return
        self.phase = Phase.DISCOVER
        self._needs = needs_of(self.rules, self.settings)
        self._refresh_discovery()
        self.plan.add(self.rules, self._discovery, self.ledger.current)
        self._has_quick_plan = True

    def _explore(self, rules: Sequence[Rule]) -> None:
        """Learn all that these rules need, and plan the rest of their cases."""
        self.phase = Phase.EXPLORE
        new_rules = [rule for rule in rules if rule not in self._fully_planned]
        self._needs = needs_of([*self._fully_planned, *new_rules], self.settings)
        self._refresh_discovery(quick=False)
        self.plan.add(new_rules, self._discovery, self.ledger.current)
        self._fully_planned += new_rules

    def _send_cases(self, phase: Phase, rules: Sequence[Rule]) -> None:
        self.phase = phase
        unsent = [each for each in self.plan.requests(rules) if each not in self.ledger.current]
        if phase is Phase.FULL or self.settings.quick:
            self.planned_requests = self.sender.sent + len(unsent)
        for request in unsent:
            if request in self.ledger.current:
                continue  # It went out in a burst.
            if burst := self.plan.burst_with(request):
                self._bursts.append(send_burst(burst, self._discovery, self.ledger))
            else:
                self.ledger.ask(request)

    def _confirm(self, rules: Sequence[Rule]) -> None:
        """Ask again until no violation can be put down to an edit or to bad luck."""
        self.phase = Phase.CONFIRM
        while True:
            unconfirmed = []
            for verdict in self._judge(rules):
                violation = verdict.violation
                if violation is None:
                    continue
                if not self.ledger.confirms(violation):
                    unconfirmed.append(violation)
                elif violation.is_contradiction and self._requests_left > 0:
                    self.ledger.test_stability(violation, self._requests_left)
            if not unconfirmed:
                return
            # An unstable judge confirms them all, and that may just have come to light.
            if not self.ledger.confirms(unconfirmed[0]):
                self.ledger.look_again(unconfirmed[0])
                self._refresh_discovery()

    def _shrink(self, verdict: Verdict) -> Verdict:
        """Return the verdict with a plainer input, if its own was generated or tries two things."""
        violation = verdict.violation
        if violation is None:
            return verdict
        cases = self.plan.cases_with(violation.exchange.request)
        own_cases = [case for case in cases if case in self.plan.cases.get(verdict.rule.name, ())]
        case = next(iter(own_cases or cases), None)
        if case is None or not (case.plainer or all(each.generated for each in cases)):
            return verdict
        self.phase = Phase.SHRINK
        last_allowed = self.sender.sent + min(self._requests_left, SHRINK_REQUESTS)

        def ask(request: Request) -> Exchange | None:
            may_ask = request in self.ledger.current or self.sender.sent < last_allowed
            return self.ledger.ask(request) if may_ask else None

        plainer = shrink(verdict.rule, case, violation, self._discovery, ask)
        return evolve(verdict, violation=plainer)

    # What the phases share

    @property
    def _requests_left(self) -> int:
        return self.plan.request_limit(self._discovery) - self.sender.sent

    def _refresh_discovery(self, quick: bool | None = None) -> None:
        start = self._discovery if quick is None else evolve(self._discovery, quick=quick)
        self._discovery = discover(start, self._needs, self.ledger.ask)

    def _judge(self, rules: Sequence[Rule]) -> list[Verdict]:
        """Judge what has come back so far, without sending anything."""
        current, received = self.ledger.current, self.ledger.received
        if isinstance(self.stopped, Unavailable):
            # The server was down, so its errors say nothing about the requests that got them.
            current = {key: answer for key, answer in current.items() if not answer.unanswered}
            received = [answer for answer in received if not answer.unanswered]
        unstable = tuple(self.ledger.unstable)
        evidence = Evidence(
            discovery=evolve(self._discovery, unstable=unstable, bursts=tuple(self._bursts)),
            plan=self.plan,
            current=current,
            received=received,
            broken=self.reader.broken,
            stopped=str(self.stopped or ""),
            unfinished=[rule.name for rule in rules if self._was_cut_short(rule)],
            may_report=self._may_report,
        )
        self.observations = [(rule, observe(rule, evidence)) for rule in rules]
        return decide(self.observations, self.settings)

    def _may_report(self, violation: Violation) -> bool:
        """Return False for a violation that the run was stopped too early to confirm."""
        if not self.stopped:
            return True  # The confirm phase is still to come, or is over.
        return violation.exchange.unanswered or self.ledger.confirms(violation)

    def _was_cut_short(self, rule: Rule) -> bool:
        """Return whether the run stopped before all of the rule's cases had been planned.

        A case that was planned and not sent is no concern here, as its answer is plainly missing.
        """
        # A run that goes on will plan whatever is left.
        if not self.stopped:
            return False
        # It stopped before the rule had any case.
        if rule.name not in self.plan.cases:
            return True
        # No further planning was to come for this rule.
        if self.settings.quick or rule in self._fully_planned:
            return False
        # The rule has only its quick cases. The full plan would have added those that the quick
        # plan left out, and any that come from reading more of the judges.
        has_cases_left_out = self.plan.left_out[rule.name] > 0
        return has_cases_left_out or rule.needs != Needs.NOTHING

    def _rules_needed_for(self, names: Collection[str]) -> list[Rule]:
        """Return the named rules, and those that cost nothing or show that a judge is served."""
        named = [rule for rule in self.rules if rule.name in names]
        if any(rule.inspect for rule in named):
            return list(self.rules)  # A response rule is about the answers to all of them.
        grounds: list[Premise | Rule] = [Premise.JUDGE_SERVED, *named]
        return [rule for rule in self.rules if rule.inspect or rule.is_among(grounds)]
