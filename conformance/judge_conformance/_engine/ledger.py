"""Every exchange of a run, and for how long each answer is known to have held.

Two answers that contradict each other are a fault only if both held at one moment. Otherwise
somebody may have edited the judge between them, and the older one is asked for again.
"""

from collections.abc import Sequence

from attrs import evolve

from .._errors import CannotRun, Unavailable
from .exchange import Exchange
from .reader import Reader
from .request import Download, Request
from .sender import Sender
from .violations import Violation

SETTLING_READS = 3
"""A changed answer counts as an edit once it has come this many times in a row."""
MAX_EDITS = 6
"""To one request's answer, in one run."""

MAX_CHANGES_BESIDE_THE_JUDGE = 1
"""To what a response has besides the judge, such as eligibility, while the judge stays the same."""
_MAX_PASSING_STATES = 4
_LAST_EDIT = "judge.version_updated_at"


class Ledger:
    def __init__(self, sender: Sender, reader: Reader) -> None:
        self.current: dict[Request | Download, Exchange] = {}
        self.received: list[Exchange] = []
        """Every answer to a lookup, superseded or not."""
        self.edited: list[str] = []
        """The ids of the judges that changed and then settled."""
        self.unstable: list[tuple[Exchange, Exchange]] = []
        """Pairs of answers to one request that no edit explains."""
        self._sender = sender
        self._reader = reader
        self._held_until: dict[Exchange, int] = {}
        """The number of the last request that got the same answer again."""
        self._superseded: dict[Request, list[Exchange]] = {}
        self._states: dict[object, list[Exchange]] = {}
        """The different answers that each version has given between two recorded edits."""
        self._has_tested_stability = False

    def ask(self, request: Request | Download, keep: bool = False) -> Exchange:
        """Return the answer to a request, which is sent only once. `keep` keeps its document."""
        if request not in self.current:
            self._make_current(self._fetch(request, keep))
        return self.current[request]

    def ask_together(self, requests: Sequence[Request]) -> list[Exchange]:
        """Send lookups at the same moment. No rule sees one of the answers until it is adopted."""
        responses = self._sender.send_together(requests)
        pairs = zip(requests, responses, strict=True)
        return [self._reader.read(*pair, number=self._sender.sent) for pair in pairs]

    def adopt(self, answer: Exchange) -> None:
        """Take an answer from a burst as if `ask` had got it."""
        self.received.append(answer)
        if answer.request not in self.current:
            self._make_current(answer)

    def confirms(self, violation: Violation) -> bool:
        """Whether no edit, router or spell of bad luck can account for the violation."""
        exchange = violation.exchange
        if violation.unless and violation.unless not in self.current:
            return False
        if exchange.unanswered:
            return exchange in self._held_until
        if violation.against is None or self._is_unstable(exchange.request.judge_id):
            return True
        older, newer = _in_order(violation)
        return self._held_until.get(older, older.number) >= newer.number

    def look_again(self, violation: Violation) -> None:
        """Send what it takes to confirm the violation, or to make it go away."""
        if violation.unless and violation.unless not in self.current:
            self.ask(violation.unless)
        elif violation.exchange.unanswered:
            self._retry(violation.exchange)
        else:
            older, _ = _in_order(violation)
            self.reread(older)

    def reread(self, old: Exchange) -> None:
        """Send a request again, and note whether its answer still holds or has changed."""
        new = self._fetch_again(old)
        if new.unanswered:
            raise Unavailable(f"the server is too unstable to judge: a repeated request got {new}")
        if new.agrees_with(old):
            self._held_until[old] = new.number
            return
        superseded = self._superseded.setdefault(old.request, [])
        superseded.append(old)
        if len(superseded) > MAX_EDITS:
            raise CannotRun(f"judge {old.request.judge_id} keeps being edited; run again later")
        self._wait_for_it_to_settle(old, new)

    def test_stability(self, contradiction: Violation, spare_requests: int) -> None:
        """See if a confirmed contradiction comes and goes. This is done once in a run.

        Its suspect side is read up to twice running, so two replicas that take turns show up.
        """
        if self._has_tested_stability:
            return
        self._has_tested_stability = True
        suspect = contradiction.exchange
        for _ in range(min(spare_requests, 2)):
            again = self._fetch(suspect.key)
            if not again.unanswered and not again.agrees_with(suspect):
                self.unstable.append((suspect, again))
                return

    def _make_current(self, answer: Exchange) -> None:
        """Record a request's answer. If a rule's repeat got the same, the first one still holds."""
        self.current[answer.key] = answer
        if answer.download or not answer.request.repeat:
            return
        first = self.current.get(evolve(answer.request, repeat=0))
        if first and not answer.unanswered and answer.agrees_with(first):
            self._held_until[first] = answer.number

    def _is_unstable(self, judge_id: str) -> bool:
        return any(first.request.judge_id == judge_id for first, _ in self.unstable)

    def _retry(self, old: Exchange) -> None:
        """Send an unanswered request again. An answer replaces the error, which has then passed."""
        new = self._fetch_again(old)
        if new.unanswered:
            self._held_until[old] = new.number
            return
        self._sender.count_as_passing(str(old))
        self.received = [exchange for exchange in self.received if exchange is not old]
        self.current[old.key] = new

    def _wait_for_it_to_settle(self, old: Exchange, new: Exchange) -> None:
        """Read a changed answer until it stays, which is an edit, or else count it as unstable.

        An edit moves on to a new state and stays there. A fault goes back to an earlier one.
        """
        left_behind = list(self._superseded[old.request])
        for _ in range(_MAX_PASSING_STATES):
            if any(new.agrees_with(earlier) for earlier in left_behind):
                break
            last_read = self._read_until_it_changes(new)
            if last_read.agrees_with(new):
                self.current[old.key] = new
                self._held_until[new] = last_read.number
                if old.request.judge_id not in self.edited:
                    self.edited.append(old.request.judge_id)
                return
            left_behind.append(new)
            new = last_read
        self.unstable.append((left_behind[-1], new))

    def _read_until_it_changes(self, first: Exchange) -> Exchange:
        """Return the first answer that differs from this one, or else the last of a few reads."""
        last_read = first
        for _ in range(SETTLING_READS - 1):
            last_read = self._fetch_again(first)
            if not last_read.agrees_with(first):
                break
        return last_read

    def _fetch_again(self, old: Exchange) -> Exchange:
        return self._fetch(old.key, keep=old.document is not None, insist=True)

    def _fetch(self, key: Request | Download, keep: bool = False, insist: bool = False) -> Exchange:
        response = self._sender.send(key, insist)
        exchange = self._reader.read(key, response, number=self._sender.sent)
        if keep:
            exchange = evolve(exchange, document=response.parsed.value)
        if isinstance(key, Request):
            self.received.append(exchange)
            self._watch_for_drift(exchange)
        return exchange

    def _watch_for_drift(self, new: Exchange) -> None:
        """Count a judge as unstable if one version keeps changing, with no sign of an edit.

        Reading it again cannot show that, if it is other judges' lookups that change it.
        """
        if new.version is None or new.request.has_new_inputs or not new.is_judge_asked_for:
            return
        key = new.request.judge_id, new.version, new.facts.get(_LAST_EDIT)
        states = self._states.setdefault(key, [])
        if self._is_unstable(new.request.judge_id) or any(map(new.agrees_with, states)):
            return
        judge = new.facts_under("judge.")
        same_judge = [state for state in states if state.facts_under("judge.") == judge]
        if len(same_judge) > MAX_CHANGES_BESIDE_THE_JUDGE or len(states) > MAX_EDITS + 1:
            self.unstable.append((states[-1], new))
        states.append(new)


def _in_order(violation: Violation) -> list[Exchange]:
    """Return the two sides of a contradiction, the older first."""
    sides = [violation.exchange, violation.against or violation.exchange]
    return sorted(sides, key=lambda exchange: exchange.number)
