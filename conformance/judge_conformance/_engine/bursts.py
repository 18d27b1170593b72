"""Sends several lookups at the same moment, and again if that seems to change their answers."""

from collections.abc import Sequence

from .discovery import Burst, Discovery
from .exchange import Exchange
from .expectations import known_answer
from .ledger import Ledger
from .request import Request

MAX_REPEATS = 3


def send_burst(requests: Sequence[Request], discovery: Discovery, ledger: Ledger) -> Burst:
    """Return the answers to a burst, and what each of its requests usually gets.

    Other rules share these requests. They are given an answer from the burst only if it is what
    discovery got too. Any other request is sent again by itself.
    """
    first_round = ledger.ask_together(requests)
    for answer in first_round:
        known = known_answer(answer.request, discovery)
        if known and answer.status == 200 and answer.agrees_with(known):
            ledger.adopt(answer)
        elif _differs(answer, ledger.ask(answer.request)):
            # An answer that also changes when it is asked for alone is no fault of the overlap.
            for _ in range(MAX_REPEATS):
                ledger.reread(ledger.current[answer.request])

    burst = Burst({request: ledger.current[request] for request in requests}, [first_round])
    if _is_unusual(first_round, burst):
        for _ in range(MAX_REPEATS):
            burst.rounds.append(ledger.ask_together(requests))
            if _is_unusual(burst.rounds[-1], burst):
                break
    return burst


def _is_unusual(answers: list[Exchange], burst: Burst) -> bool:
    return any(_differs(answer, burst.usual[answer.request]) for answer in answers)


def _differs(in_burst: Exchange, alone: Exchange) -> bool:
    """Return whether a lookup was served both times, and differently. A 429 says nothing."""
    return in_burst.status == alone.status == 200 and not in_burst.agrees_with(alone)
