"""Every exchange of a run, and for how long each answer is known to have held.

Two answers that contradict each other are a fault only if both held at one moment. Otherwise
somebody may have edited the judge between them, and the older one is asked for again.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence
from itertools import islice

from attrs import evolve

from .._contract.secrets import Secrets
from .._errors import CannotRun, Unavailable, describe_bug
from .archive import read_archive
from .exchange import Exchange, Response, read_facts, read_judge
from .request import Download, Request
from .rules import Rule, Violation
from .sender import Sender, http_date

SETTLING_READS = 4
MAX_EDITS = 6
MAX_FINDINGS = 20


class Ledger:
    def __init__(self, sender: Sender, rules: Sequence[Rule], secrets: Secrets) -> None:
        self.current: dict[Request | Download, Exchange] = {}
        self.received: list[Exchange] = []
        """Every answer to a lookup, superseded or not."""
        self.variants: set[str] = set()
        self.edited: dict[str, None] = {}
        """The ids of the judges that changed and then settled."""
        self.unsteady: list[tuple[Exchange, Exchange]] = []
        """Pairs of answers to one request that no edit explains."""
        self.broken: dict[str, str] = {}
        """Where a response rule's own code raised."""
        self._sender, self._rules, self._secrets = sender, rules, secrets
        self._held_until: dict[Exchange, int] = {}
        self._superseded: dict[Request, list[Exchange]] = {}
        self._by_content: dict[tuple[object, ...], Exchange] = {}
        self._facts: dict[bytes, Mapping[str, bytes]] = {}

    def ask(self, request: Request | Download, keep: bool = False) -> Exchange:
        """The answer to a request, which is sent only once. `keep` keeps the whole document."""
        if request not in self.current:
            self.current[request] = self._fetch(request, keep)
        return self.current[request]

    def confirms(self, violation: Violation) -> bool:
        """Whether no edit, router or spell of bad luck can account for it."""
        exchange, other = violation.exchange, violation.against
        if violation.unless and violation.unless not in self.current:
            return False
        if exchange.unanswered:
            return exchange in self._held_until
        if other is None or self.is_unsteady(exchange):
            return True
        older, newer = sorted([exchange, other], key=_number)
        return self._held_until.get(older, older.number) >= newer.number

    def is_unsteady(self, exchange: Exchange) -> bool:
        judge_id = exchange.request.judge_id
        return any(first.request.judge_id == judge_id for first, _ in self.unsteady)

    def look_again(self, violation: Violation) -> None:
        """Send what it takes to confirm the violation, or to make it go away."""
        exchange = violation.exchange
        if violation.unless and violation.unless not in self.current:
            self.ask(violation.unless)
        elif exchange.unanswered:
            self._retry(exchange)
        else:
            self._reread(min(exchange, violation.against or exchange, key=_number))

    def test_steadiness(self, violation: Violation) -> None:
        """Repeat the newer side of a confirmed contradiction, to see if it comes and goes."""
        newer = max(violation.exchange, violation.against or violation.exchange, key=_number)
        again = self._fetch(newer.key)
        if not again.unanswered and not again.agrees_with(newer):
            self.unsteady.append((newer, again))

    def _retry(self, old: Exchange) -> None:
        new = self._fetch(old.key, old.document is not None, insist=True)
        if new.unanswered:
            self._held_until[old] = new.number
            return
        self._sender.retried[str(old)] += 1
        self.received = [each for each in self.received if each is not old]
        self.current[old.key] = new

    def _reread(self, old: Exchange) -> None:
        keep = old.document is not None
        new = self._fetch(old.key, keep, insist=True)
        if new.unanswered:
            raise Unavailable(f"the server is too unstable to judge: a repeated request got {new}")
        if new.agrees_with(old):
            self._held_until[old] = new.number
            return
        earlier = self._superseded.setdefault(old.request, [])
        earlier.append(old)
        if len(earlier) > MAX_EDITS:
            raise CannotRun(f"judge {old.request.judge_id} keeps being edited; run again later")
        passing: list[Exchange] = []
        while len(passing) < SETTLING_READS and not any(map(new.agrees_with, earlier + passing)):
            again = self._fetch(old.key, keep, insist=True)
            if again.agrees_with(new):
                self.current[old.key], self._held_until[new] = new, again.number
                self.edited[old.request.judge_id] = None
                return
            passing.append(new)
            new = again
        self.unsteady.append(((passing or [old])[-1], new))

    def _fetch(self, key: Request | Download, keep: bool = False, insist: bool = False) -> Exchange:
        response = self._sender.send(key, insist)
        if isinstance(key, Download):
            archive = read_archive(response.data, key.entrypoint)
            exchange = Exchange(key.lookup, response.status, download=key, archive=archive)
        else:
            exchange = self._summarize(key, response)
        exchange = evolve(
            exchange,
            number=self._sender.sent,
            error=response.error,
            received_at=max(time.time(), http_date(response.headers.get("date", "")) or 0),
            unanswered=response.is_retryable,
            unreachable=response.unreachable,
            document=response.parsed.value if keep else None,
        )
        if isinstance(key, Request):
            self.received.append(exchange)
        return exchange

    def _summarize(self, request: Request, response: Response) -> Exchange:
        """Most answers repeat an earlier one to the byte, and are inspected only once."""
        content = (
            response.status,
            response.error,
            response.headers.get("content-type"),
            hashlib.sha256(response.data).digest(),
            request.judge_id if response.status == 200 else None,
        )
        if content not in self._by_content:
            self._secrets.learn(response.parsed.value)
            served = response.objects if response.status == 200 else []
            variants = (schema.variant_of(value) for _, schema, value in served)
            self.variants.update(variant.name for variant in variants if variant)
            facts = read_facts(response) if served else {}
            digest = hashlib.sha256(repr(sorted(facts.items())).encode()).digest()
            self._by_content[content] = Exchange(
                request,
                response.status,
                judge=read_judge(response),
                facts=self._facts.setdefault(digest, facts),
                findings=self._inspect(request, response),
            )
        return evolve(self._by_content[content], request=request)

    def _inspect(self, request: Request, response: Response) -> dict[str, tuple[str, ...]]:
        findings = {}
        for rule in self._rules:
            if rule.inspect is None or response.status not in rule.statuses:
                continue
            try:
                found = list(islice(rule.inspect(response, request), MAX_FINDINGS))
            except Exception as error:
                self.broken[rule.name] = describe_bug(error)
                continue
            if found:
                findings[rule.name] = tuple(self._secrets.mask(text)[:500] for text in found)
        return findings


def _number(exchange: Exchange) -> int:
    return exchange.number
