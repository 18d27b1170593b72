"""Which cases a run sends, and in what order. It depends on the judges, never on the host."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_

from attrs import Factory, define

from .._errors import describe_bug
from .discovery import Discovery, discover
from .exchange import Exchange, Judge
from .request import Download, Request, credentials
from .rules import Case, Needs, Rank, Rule, Skip
from .settings import Settings

DEFAULT_EXAMPLES = 20
_GENERATED_RULES = 5


@define
class Plan:
    cases: dict[str, list[Case]] = Factory(dict)
    """By the name of their rule."""
    skipped: dict[str, Skip] = Factory(dict)
    broken: dict[str, str] = Factory(dict)
    """Where a rule's own code raised."""
    left_out: Counter[str] = Factory(Counter)
    """How many cases of each rule there was no room for."""
    drawn: Counter[str] = Factory(Counter)
    """How many requests each rule has generated."""

    def copy(self) -> "Plan":
        cases = {name: list(cases) for name, cases in self.cases.items()}
        counts = self.left_out.copy(), self.drawn.copy()
        return Plan(cases, dict(self.skipped), dict(self.broken), *counts)

    def requests(self, rules: Iterable[Rule]) -> list[Request | Download]:
        cases = [case for rule in rules for case in self.cases.get(rule.name, ())]
        return list(dict.fromkeys(case.request for case in sorted(cases, key=lambda c: c.last)))


def request_limit(found: Discovery) -> int:
    """The most that a run sends to a steady server."""
    further_judges = max(len(found.target.judge_ids) - 3, 0)
    if found.quick:
        return 60 + 5 * further_judges
    further_examples = max(found.examples - DEFAULT_EXAMPLES, 0)
    return 400 + 60 * further_judges + _GENERATED_RULES * further_examples


def needs_of(rules: Iterable[Rule], settings: Settings) -> Needs:
    least = ~Needs.BUNDLES if settings.explore else Needs.NOTHING
    return reduce(or_, (rule.needs for rule in rules), least)


def make_plan(
    rules: Sequence[Rule],
    found: Discovery,
    settings: Settings,
    sent: Collection[Request | Download],
    spare: int = 0,
    earlier: Plan | None = None,
) -> Plan:
    """Take cases by rank until only `spare` requests are left. Those of `earlier` are kept."""
    plan = earlier.copy() if earlier else Plan()
    offered: list[tuple[Rule, Case]] = []
    for rule in rules:
        plan.skipped.pop(rule.name, None)
        del plan.left_out[rule.name]
        try:
            offered += [(rule, case) for case in (rule.cases(found) if rule.cases else ())]
        except Skip as skip:
            plan.skipped[rule.name] = skip
        except Exception as error:
            plan.broken[rule.name] = describe_bug(error)
    taken = {*sent, *(case.request for cases in plan.cases.values() for case in cases)}
    room = request_limit(found) - spare - len(taken)
    fixed = {case.request for _, case in offered if not case.generated}
    examples = 1 if found.quick else found.examples
    for rule, case in _by_priority(offered):
        is_new = case.request not in taken
        if not _may_send(case.request, found, settings):
            continue
        is_spent = case.request in fixed or plan.drawn[rule.name] >= examples
        if case.generated and is_new and is_spent:
            continue
        if is_new and (room <= 0 or (found.quick and case.rank is Rank.FULL)):
            plan.left_out[rule.name] += 1
            continue
        room -= is_new
        plan.drawn[rule.name] += case.generated and is_new
        taken.add(case.request)
        plan.cases.setdefault(rule.name, []).append(case)
    return plan


def _by_priority(offered: list[tuple[Rule, Case]]) -> list[tuple[Rule, Case]]:
    """By rank. Generated cases come last and take turns, so that no rule goes without."""
    turns: Counter[str] = Counter()

    def priority(pair: tuple[Rule, Case]) -> tuple[Rank, int]:
        rule, case = pair
        turns[rule.name] += case.generated
        return case.rank, turns[rule.name] if case.generated else 0

    return sorted(offered, key=priority)


def _may_send(request: Request | Download, found: Discovery, settings: Settings) -> bool:
    if isinstance(request, Download) or not request.has_wrong_credentials:
        return True
    # A key with no letters is the same with its case swapped.
    real = credentials(found.target.api_key, found.target.organization_id)
    is_wrong = request.headers(real) != found.request(request.judge_id, {}).headers(real)
    return settings.wrong_credentials and is_wrong


def estimate(rules: Sequence[Rule], start: Discovery, settings: Settings) -> tuple[int, int]:
    """About how many requests a run sends, and how many of them have wrong credentials.

    It plans a run on stand-in judges, each with a draft. The last of them is a Code judge.
    """
    asked: set[Request | Download] = set()

    def ask(request: Request | Download, keep: bool = False) -> Exchange:
        asked.add(request)
        if isinstance(request, Download):
            return Exchange(request.lookup, 200, download=request)
        name = request.body.get("version")
        judge = Judge(
            version=(1, int(name == "latest")),
            has_code=request.judge_id == start.target.judge_ids[-1],
            definition={"code_url": f"http://127.0.0.1/?{len(asked)}"},
        )
        return Exchange(request, 200, judge=judge)

    found = discover(start, needs_of(rules, settings), ask)
    asked.update(make_plan(rules, found, settings, asked).requests(rules))
    wrong = sum(isinstance(each, Request) and each.has_wrong_credentials for each in asked)
    return len(asked), wrong
