"""Which cases a run sends, and in what order. It depends on the judges, never on the host."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .._errors import describe_bug
from .discovery import Discovery
from .request import Download, Request, credentials
from .rules import Case, Needs, Rank, Rule
from .settings import DEFAULT_EXAMPLES, Settings
from .violations import Skip

QUICK_LIMIT = 70
FULL_LIMIT = 450
"""The limits are for three judges."""
QUICK_PER_JUDGE = 5
FULL_PER_JUDGE = 60
QUICK_SPARE = 2
FULL_SPARE = 12
"""The spare requests are held back for confirming a violation, and for shrinking it."""


def needs_of(rules: Iterable[Rule], settings: Settings) -> Needs:
    """Return all that discovery must find out for these rules."""
    needs = ~Needs.BUNDLES if settings.explore else Needs.NOTHING
    for rule in rules:
        needs |= rule.needs
    return needs


class _Offer(NamedTuple):
    rule_name: str
    case: Case


class Plan:
    """The cases that were taken. Every mapping is by the name of the rule."""

    def __init__(self, settings: Settings) -> None:
        self.cases: dict[str, list[Case]] = {}
        self.bursts: list[list[Request]] = []
        """The lookups to send at the same moment. Each call of `add` plans at most one burst."""
        self.skipped: dict[str, Skip] = {}
        self.broken: dict[str, str] = {}
        """Where a rule's own code raised."""
        self.left_out: Counter[str] = Counter()
        """How many cases there was no room for."""
        self._generated_count: Counter[str] = Counter()
        self._settings = settings

    def request_limit(self, discovery: Discovery) -> int:
        """Return the most requests that a run sends to a stable server."""
        further_judges = max(len(discovery.target.judge_ids) - 3, 0)
        if discovery.quick:
            return QUICK_LIMIT + QUICK_PER_JUDGE * further_judges + len(discovery.target.forbidden)
        # Examples beyond the default number were asked for, and so come on top.
        counts = self._generated_count.values()
        further_examples = sum(max(count - DEFAULT_EXAMPLES, 0) for count in counts)
        return FULL_LIMIT + FULL_PER_JUDGE * further_judges + further_examples

    def requests(self, rules: Iterable[Rule]) -> list[Request | Download]:
        """Return these rules' requests, in the order of sending."""
        cases: list[Case] = []
        for rule in rules:
            cases += self.cases.get(rule.name, ())
        cases.sort(key=lambda case: case.last)
        requests = list(dict.fromkeys(case.request for case in cases))
        return sorted(requests, key=lambda request: bool(self.burst_with(request)))

    def burst_with(self, request: Request | Download) -> list[Request]:
        """Return the lookups of the burst that this request is part of, if there is one."""
        return next((burst for burst in self.bursts if request in burst), [])

    def cases_with(self, request: Request) -> list[Case]:
        """Return the cases, of any rule, that send this request."""
        matching = []
        for cases in self.cases.values():
            matching += [case for case in cases if case.request == request]
        return matching

    def add(
        self, rules: Sequence[Rule], discovery: Discovery, sent: Collection[Request | Download]
    ) -> None:
        """Take the rules' cases by rank, while there is room. A request is paid for only once."""
        offers = self._collect_offers(rules, discovery)
        paid_for = set(sent)
        for cases in self.cases.values():
            paid_for.update(case.request for case in cases)
        spare = QUICK_SPARE if discovery.quick else FULL_SPARE
        written_by_hand = {case.request for _, case in offers if not case.generated}
        examples = 1 if discovery.quick else discovery.examples

        burst = []
        for name, case in _by_priority(offers):
            if case.request not in paid_for:
                has_enough = self._generated_count[name] >= examples
                if case.generated and (has_enough or case.request in written_by_hand):
                    continue
                is_on_top = case.generated and self._generated_count[name] >= DEFAULT_EXAMPLES
                has_room = is_on_top or len(paid_for) + spare < self.request_limit(discovery)
                if not has_room or (discovery.quick and case.rank is Rank.FULL):
                    self.left_out[name] += 1
                    continue
                paid_for.add(case.request)
                if case.generated:
                    self._generated_count[name] += 1
            self.cases.setdefault(name, []).append(case)
            if case.in_burst and isinstance(case.request, Request):
                burst.append(case.request)
        if burst:
            self.bursts.append(burst)

    def _collect_offers(self, rules: Sequence[Rule], discovery: Discovery) -> list[_Offer]:
        """Return the cases that may be sent, and note each rule that skips or raises instead."""
        offers = []
        for rule in rules:
            # What the quick phase noted of this rule is about to be decided again.
            self.skipped.pop(rule.name, None)
            self.left_out.pop(rule.name, None)
            try:
                cases = list(rule.cases(discovery)) if rule.cases else []
            except Skip as skip:
                self.skipped[rule.name] = skip
            except Exception as error:
                self.broken[rule.name] = describe_bug(error)
            else:
                allowed = [case for case in cases if self._may_send(case.request, discovery)]
                offers += [_Offer(rule.name, case) for case in allowed]
        return offers

    def _may_send(self, request: Request | Download, discovery: Discovery) -> bool:
        """Return False for wrong credentials that are not allowed, or are not really wrong."""
        if isinstance(request, Download) or not request.has_wrong_credentials:
            return True
        if not self._settings.wrong_credentials:
            return False
        # A spoiled key can come out right: one with no letters is the same with its case swapped.
        values = credentials(discovery.target.api_key, discovery.target.organization_id)
        right = discovery.request(request.judge_id, {})
        return request.headers(values) != right.headers(values)


def _by_priority(offers: list[_Offer]) -> list[_Offer]:
    """Sort by rank. Generated cases come last and take turns, so that no rule goes without."""
    turns: Counter[str] = Counter()
    places = []
    for offer in offers:
        turns[offer.rule_name] += offer.case.generated
        places.append((offer.case.rank, turns[offer.rule_name] if offer.case.generated else 0))
    return [offers[index] for index in sorted(range(len(offers)), key=places.__getitem__)]
