"""What a run will cost, worked out before it starts."""

from collections.abc import Sequence
from typing import NamedTuple

from .discovery import Discovery
from .exchange import Exchange, ServedJudge
from .exploring import discover
from .generation import scratch_home
from .plan import Plan, needs_of
from .request import Download, Request
from .rules import Rule
from .settings import Settings, Target


class Estimate(NamedTuple):
    requests: int
    with_wrong_credentials: int


def estimate(rules: Sequence[Rule], settings: Settings, target: Target) -> Estimate:
    """Plan a run on stand-in judges. Each has a draft, and the last is a Code judge."""
    asked: set[Request | Download] = set()

    def ask(request: Request | Download, keep: bool = False) -> Exchange:
        asked.add(request)
        if isinstance(request, Download):
            return Exchange(request.lookup, 200, download=request)
        judge = ServedJudge(
            version=(1, 2) if request.body.get("version") == "latest" else (1, 1),
            has_code=request.judge_id == target.judge_ids[-1],
            definition={"code_url": f"http://127.0.0.1/?{len(asked)}"},
        )
        return Exchange(request, 200, judge=judge)

    start = Discovery(target, settings.seed, settings.examples, settings.quick)
    plan = Plan(settings)
    with scratch_home():
        plan.add(rules, discover(start, needs_of(rules, settings), ask), asked)
    asked.update(plan.requests(rules))
    lookups = [request for request in asked if isinstance(request, Request)]
    return Estimate(len(asked), sum(request.has_wrong_credentials for request in lookups))
