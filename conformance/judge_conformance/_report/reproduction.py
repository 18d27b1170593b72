"""The requests that show a violation again, on a server that has just been started."""

from typing import NamedTuple, Self

from attrs import evolve

from .._engine.exchange import Exchange
from .._engine.rules import Rule
from .._engine.run import Run
from .._engine.violations import Violation


class Reproduction(NamedTuple):
    command: str
    """A line for the shell that sends them all, in the run's order."""
    note: str
    """What the command sends besides the failing request, or ""."""

    @classmethod
    def of(cls, rule: Rule, violation: Violation, run: Run) -> Self:
        if violation.alongside:
            curls = [request.curl(run.target) for request in violation.alongside]
            note = f"`repeat` sends {len(curls)} lookups at once, and may take several tries"
            return cls(" & ".join([*curls, "wait"]), note)

        failing = violation.exchange
        related = [violation.against]
        # A broken field is broken whatever came before. A wrong answer may come from a cache.
        if rule.cases or not failing.is_judge_asked_for:
            related.append(_first_with_same_answer(failing, run))
        by_request = {each.request: each for each in related if each} | {failing.request: failing}
        exchanges = sorted(by_request.values(), key=lambda exchange: exchange.number)

        command = "; ".join(each.request.curl(run.target) for each in exchanges)
        others = [_in_words(each, failing) for each in exchanges if each is not failing]
        return cls(command, f"`repeat` also sends {', and '.join(others)}" if others else "")


def _in_words(other: Exchange, failing: Exchange) -> str:
    which = "an earlier" if other.number < failing.number else "a later"
    got = "the very same answer" if other.agrees_with(failing) else other
    return f"{which} request ({other.request}), which got {got}"


def _first_with_same_answer(failing: Exchange, run: Run) -> Exchange | None:
    """Return the earlier request whose answer the failing one most likely repeats."""
    if not failing.has_fields():
        return None
    same_request = evolve(failing.request, repeat=0)
    repeated = []
    for earlier in run.ledger.received:
        is_another = evolve(earlier.request, repeat=0) != same_request
        could_be_cached = is_another and earlier.request.is_plain(run.target)
        if could_be_cached and earlier.number < failing.number and earlier.agrees_with(failing):
            repeated.append(earlier)

    def likeness(earlier: Exchange) -> tuple[bool, bool, bool]:
        return (
            earlier.code_url == failing.code_url,
            earlier.request.content == failing.request.content,
            _version_in(earlier) == _version_in(failing),
        )

    return max(repeated, key=likeness, default=None)


def _version_in(exchange: Exchange) -> object:
    body = exchange.request.body
    return body.get("version") if isinstance(body, dict) else None
