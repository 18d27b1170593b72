"""Boils each response down to an `Exchange`, letting the response rules inspect it on the way."""

import hashlib
import time
from collections.abc import Iterable, Mapping, Sequence
from email.utils import parsedate_to_datetime

from attrs import evolve

from judge_client._redaction import sent_secrets

from .._contract.corrections import BodyShapes
from .._contract.operation import response_headers
from .._contract.secrets import Secrets
from .._contract.variants import variant_at
from .._errors import describe_bug
from .archive import read_archive
from .exchange import Exchange, Response, read_facts, read_judge
from .findings import Finding
from .request import Download, Request
from .rules import Rule
from .settings import Target

MAX_FINDINGS = 1000
"""Different findings of one rule in one response."""

_MAX_TEXT = 500


class Reader:
    """It also keeps what the responses show together, since they themselves are not kept."""

    def __init__(self, rules: Sequence[Rule], target: Target) -> None:
        self.secrets = Secrets(*sent_secrets(target.api_key, target.headers))
        self.variants_seen: set[str] = set()
        self.error_bodies = BodyShapes()
        self.broken: dict[str, str] = {}
        """Where a response rule's own code raised, by the rule's name."""
        self._served_secrets: set[str] = set()
        self._rules = rules
        self._target = target
        self._by_content: dict[tuple[object, ...], Exchange] = {}
        self._shared_facts: dict[bytes, Mapping[str, bytes]] = {}

    def read(self, asked: Request | Download, response: Response, number: int) -> Exchange:
        if isinstance(asked, Download):
            archive = read_archive(response.data, asked.entrypoint)
            encoding = response.headers.get("content-encoding", "").strip().lower()
            exchange = Exchange(
                asked.lookup,
                response.status,
                download=asked,
                content_encoding=encoding,
                archive=archive,
            )
        else:
            exchange = self._read_lookup(asked, response)
        servers_clock = _http_date(response.headers.get("date", ""))
        return evolve(
            exchange,
            number=number,
            error=response.error,
            received_at=max(time.time(), servers_clock),
            unanswered=response.is_retryable,
            unreachable=response.unreachable,
        )

    def _read_lookup(self, request: Request, response: Response) -> Exchange:
        """Return the gist of an answer. One that repeats another to the byte is inspected once."""
        content = (
            response.status,
            response.error,
            response.encoding_error,
            response.headers.get("content-type"),
            response.headers.get("cache-control"),
            *(
                response.headers.get(each.name.lower())
                for each in response_headers(response.status)
            ),
            hashlib.sha256(response.data).digest(),
            # These findings depend on what was asked, too.
            request.judge_id if response.status == 200 else request.has_right_key,
            request if response.broke_own_schema else None,
        )
        if content not in self._by_content:
            self._by_content[content] = self._read_new(request, response)
        return evolve(self._by_content[content], request=request)

    def _read_new(self, request: Request, response: Response) -> Exchange:
        response = evolve(response, served_secrets=self._served_secrets)
        secrets = self.secrets.learn(response.parsed.value)
        facts: Mapping[str, bytes] = {}
        if response.status == 200:
            self._served_secrets.update(secrets)
            facts = self._shared(read_facts(response))
            for node in response.objects:
                if variant := node.schema.variant_of(node.value):
                    self.variants_seen.add(variant.name)
        elif 400 <= response.status < 500:
            self.error_bodies.add(response.status, response.parsed)
        return Exchange(
            request,
            response.status,
            judge=read_judge(response),
            facts=facts,
            findings=self._inspect(request, response),
            broke_own_schema=response.broke_own_schema,
        )

    def _shared(self, facts: Mapping[str, bytes]) -> Mapping[str, bytes]:
        """Keep one copy for all the answers that differ only in an undocumented field."""
        digest = hashlib.sha256(repr(sorted(facts.items())).encode()).digest()
        return self._shared_facts.setdefault(digest, facts)

    def _inspect(self, request: Request, response: Response) -> tuple[Finding, ...]:
        findings: list[Finding] = []
        for rule in self._rules:
            if rule.inspect is None or response.status not in rule.statuses:
                continue
            try:
                found = rule.inspect(response, request, self._target)
                different = _first_different(_with_variant(each, response) for each in found)
            except Exception as error:
                self.broken[rule.name] = describe_bug(error)
            else:
                findings += [self._attributed(finding, rule) for finding in different]
        return tuple(findings)

    def _attributed(self, finding: Finding, rule: Rule) -> Finding:
        return evolve(
            finding,
            rule=rule.name,
            breaks=tuple(rule.shows),
            place=self.secrets.mask(finding.place)[:_MAX_TEXT],
            kind=self.secrets.mask(finding.kind)[:_MAX_TEXT],
            text=self.secrets.mask(finding.text)[:_MAX_TEXT],
        )


def _with_variant(finding: Finding, response: Response) -> Finding:
    if response.status != 200 or finding.spoils_lookup:
        return finding
    return evolve(finding, variant=variant_at(response.parsed.value, finding.steps))


def _first_different(findings: Iterable[Finding]) -> list[Finding]:
    different: dict[Finding, None] = {}
    for finding in findings:
        different.setdefault(finding)
        if len(different) == MAX_FINDINGS:
            break
    return list(different)


def _http_date(text: str) -> float:
    try:
        return parsedate_to_datetime(text).timestamp()
    except (ValueError, OverflowError):
        return 0
