"""Sends several lookups at the same moment, and again if that seems to change their answers."""

from collections.abc import Sequence

from .discovery import Burst, Discovery, is_mixed_up
from .expectations import known_answer
from .ledger import Ledger
from .request import Request

READS_ALONE = 3
MAX_REPEATS = 5
"""A race may show in only some bursts."""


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
        elif is_mixed_up(answer, ledger.ask(answer.request)):
            # An answer that also changes when it is asked for alone is no fault of the overlap.
            for _ in range(READS_ALONE):
                ledger.reread(ledger.current[answer.request])

    burst = Burst({request: ledger.current[request] for request in requests}, [first_round])
    if burst.mixed_up(first_round):
        for _ in range(MAX_REPEATS):
            burst.rounds.append(ledger.ask_together(requests))
            if burst.mixed_up(burst.rounds[-1]):
                break
    return burst
