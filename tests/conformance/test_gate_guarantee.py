"""Searches for a way to break the first side of the gate's guarantee.

    A gate passes only on answers that it has judged. No accepted finding hides a later failure,
    wrong version or wrong source in another judge's `production`. None that was seen only in
    other versions hides a fault in production.

What is expected is worked out from the traffic alone, beside a faultless server's replies.
"""

import copy
import json
import re
import zlib
from random import Random
from typing import NamedTuple

import pytest
from faults import FAULTS
from planting import Fault

from judge_conformance.mock._service import API_KEY, ORGANIZATION_ID, MockReply
from support import AGENT, CODE, CONDITION, examples

JUDGES = [AGENT, CODE, CONDITION]
PLAIN = re.compile(
    rb'{"version": ((?P<name>"latest"|"production")|{"major": \d+, "minor": \d+})'
    rb'(, "include_code_url": \w+)?}'
)
GZIP = b"\x1f\x8b"


class Traffic(NamedTuple):
    """One request, its reply, and the reply of a server with no fault."""

    method: str
    path: str
    headers: dict
    content: bytes
    reply: MockReply
    right: MockReply

    @property
    def key(self):
        return self.path, repr(self.headers), self.content

    @property
    def is_spoiled(self):
        return timeless(self.reply) != timeless(self.right)

    @property
    def is_answered(self):
        return self.reply.status < 500 and b'"on": "response"' not in self.reply.body

    @property
    def is_answered_lookup(self):
        return self.is_answered and not self.is_bad_input

    @property
    def is_refused(self):
        return self.is_answered and self.reply.status >= 400

    @property
    def judge(self):
        return judge_in(self.reply)

    @property
    def is_bad_input(self):
        code = json.loads(self.right.body).get("code", "") if self.right.status >= 400 else ""
        return self.method == "POST" and code not in ("", "version_not_found")

    @property
    def holds_production(self):
        """Whether a correct server answers with a production version, or with its bundle."""
        if self.method == "GET":
            return self.right.status == 200 and "_1.0.tar.gz" in self.path
        return bool(judge_in(self.right) and judge_in(self.right)["is_production"])

    @property
    def is_a_consumers(self):
        """Whether it plainly asks for `production` or `latest`, or for production by number."""
        plain = PLAIN.fullmatch(self.content) if self.path.islower() else None
        if plain and self.headers.get("content-type") == "application/json":
            return self.right.status == 200 and (bool(plain["name"]) or self.holds_production)
        return self.method == "GET" and self.holds_production


def timeless(reply):
    body = re.sub(rb"(?i)(expires|at|signature|token)=[\w.-]{8,}", b"", reply.body)
    return reply.status, body, dict(reply.headers)


def judge_in(reply):
    body = reply.body
    while body.startswith(GZIP) and reply.headers.get("Content-Type") == "application/json":
        body = zlib.decompressobj(wbits=31).decompress(body)  # It may be cut short.
    try:
        return json.loads(body)["judge"] if reply.status == 200 else None
    except ValueError:
        return None


def breakdown(is_hit, reply):
    """A fault that gives one reply to a whole class of requests."""

    def answer(real, method, path, query, headers, content):
        usual = real(method, path, query, headers, content)
        return reply if is_hit(Traffic(method, path, headers, content, usual, usual)) else usual

    return Fault("", {"answer": answer})


CLASSES = {
    "production": lambda each: each.judge and b'"production"' in each.content,
    "by number": lambda each: each.judge and b'"major"' in each.content,
    "with the URL": lambda each: each.judge and b'_url": true' in each.content,
    "no version": lambda each: each.judge and b"ersion" not in each.content,
    "bad body": lambda each: each.right.status == 400,
    "bad credentials": lambda each: each.right.status in (401, 403),
    "download": lambda each: each.method == "GET",
}
REPLIES = {
    "500": MockReply(500, b"", {}),
    "own schema": MockReply(422, b'{"type": "validation", "on": "response"}', {}),
}
BREAKDOWNS = {
    f"{what}: {how}": breakdown(is_hit, reply)
    for what, is_hit in CLASSES.items()
    for how, reply in REPLIES.items()
}
# The others change from one request to the next, or need --forbidden.
STEADY = {
    name: fault
    for name, fault in FAULTS.items()
    if fault.rule not in ("lookup.repeatable", "lookup.forbidden") and "sticks" not in name
}

LOOK_ALIKE = [
    # Together these send exactly what the first sends by itself, once the latest is promoted.
    ("ignores_version", "is_production_always_true"),
    # A race of judges gives the same judge's lookups a 404 too, if they name a version's number.
    ("judge_kept_in_a_global", "version_kept_in_a_global"),
]

# In production's own answer these spoil only `is_latest` or an id, and give no other version.
GENERAL_EVEN_IN_PRODUCTION = (
    "is_latest_always_true",
    "latest_by_text_order",
    "one_id_for_all_versions",
)

# What a user would ask to see before believing that a rule has passed.
EVIDENCE = {
    r"version\.production": lambda each: (
        each.is_answered_lookup and b'"production"' in each.content
    ),
    r"version\.exact": lambda each: each.judge and b'"major"' in each.content,
    r"version\.default": lambda each: each.judge and b"ersion" not in each.content,
    r"version\.(unknown|newest)": lambda each: (
        each.is_answered_lookup and b'"major"' in each.content
    ),
    r"version\.latest": lambda each: each.judge and "is_latest" in each.judge,
    r"code-url\.(asked|lifetime)": lambda each: "code_url" in str(each.judge),
    r"bundle\.(archive|version|omitted)": lambda each: each.reply.body.startswith(GZIP),
    r"auth\.(key-.*|scheme)": lambda each: (
        each.is_refused and each.headers.get("authorization") != f"Bearer {API_KEY}"
    ),
    r"auth\.org-.*": lambda each: (
        each.is_refused and each.headers.get("x-organization-id") != ORGANIZATION_ID
    ),
    r"body\.(object|version-.*|parts-(type|required))": lambda each: (
        each.is_refused and b"body" in each.right.body
    ),
    r"response\.(schema|tags|models|identity|extra-fields|plausible)": lambda each: (
        each.reply.status == 200 and each.method == "POST" and each.reply.body != b"<html>"
    ),
}


def may_be_accepted_for_all(each):
    """Whether the manual lets one entry cover this spoiled reply for every judge."""
    if not each.is_a_consumers:
        return True
    judge, right = each.judge, judge_in(each.right)
    if not judge or not right:
        return False
    its_own = "id", "judge_type", "definition", "is_production"
    its_own += "judge_major_version", "judge_minor_version"
    return all(judge.get(name) == right.get(name) for name in its_own)


@pytest.fixture
def run_with(mock, run, no_sockets):
    """Runs the suite with each judge's own faults planted. Gives the result and the traffic."""
    faultless = copy.copy(mock._service)

    def run_with(faults_by_judge, *args, only_if=lambda each: True):
        traffic, services = [], {}

        def answer(method, path, query, headers, content):
            owner = next((each for each in services if each in path.lower()), None)
            request = method, path, query, headers, content
            reply, right = (
                services.get(owner, faultless).answer(*request),
                faultless.answer(*request),
            )
            target = f"{path}?{re.sub('=[^&]*', '', query)}"  # A signed URL's values change.
            each = Traffic(method, target, headers, content, reply, right)
            traffic.append(each if only_if(each) else each._replace(reply=right))
            return traffic[-1].reply

        with pytest.MonkeyPatch.context() as patch:
            for judge_id, names in faults_by_judge.items():
                services[judge_id] = copy.copy(faultless)
                for name in names:
                    (STEADY | BREAKDOWNS)[name].plant(services[judge_id], patch)
            patch.setattr(mock._service, "answer", answer)
            result = run("--strict", *args, judges=JUDGES)

        for rule in result.json["rules"]:
            for pattern, is_evidence in EVIDENCE.items():
                if rule["outcome"] == "passed" and re.fullmatch(pattern, rule["name"]):
                    assert any(map(is_evidence, traffic)), (rule["name"], faults_by_judge)
        return result, traffic

    return run_with


@pytest.fixture
def accept(run_with, tmp_path):
    """Accepts these faults in a new file. Gives the traffic, or None if nothing was found."""

    def accept(faults_by_judge, length, **options):
        (tmp_path / "accepted.json").unlink(missing_ok=True)
        accept.flags = *length, "--accept", str(tmp_path / "accepted.json")
        first, traffic = run_with(faults_by_judge, *accept.flags, "--renew", **options)
        if first.status != 0 or not first.having("failure"):
            return None
        again, _ = run_with(faults_by_judge, *accept.flags, **options)
        assert not again.having("failure"), again.output
        return traffic

    return accept


def draw_fault(chance):
    return chance.choice(list(STEADY if chance.random() < 0.8 else BREAKDOWNS))


def draw_and_accept(chance, accept):
    """Confine a fault to one judge and accept it. Some faults do not show in some judges."""
    for _ in range(50):
        fault, judge_id = draw_fault(chance), chance.choice(JUDGES)
        length = chance.choice([["--quick"], []])
        if traffic := accept({judge_id: [fault]}, length):
            return fault, judge_id, length, traffic
    raise AssertionError("the suite finds no fault")


def spoiled_if_found(run_with, fault, judge_id, length):
    """Return the traffic that a fault spoils by itself, if the suite then finds it."""
    result, traffic = run_with({judge_id: [fault]}, *length)
    return [each for each in traffic if each.is_spoiled] if result.status == 1 else []


@pytest.mark.parametrize("seed", range(examples(10)))
def test_an_accepted_fault_does_not_pass_in_another_judge(run_with, accept, seed):
    chance = Random(seed)
    fault, first, length, _ = draw_and_accept(chance, accept)
    second = chance.choice([judge_id for judge_id in JUDGES if judge_id != first])
    result, traffic = run_with({first: [fault], second: [fault]}, *accept.flags)
    if result.status == 0:
        asked = {each.key for each in traffic if each.is_spoiled}
        spoiled = spoiled_if_found(run_with, fault, second, length)
        assert all(may_be_accepted_for_all(each) for each in spoiled if each.key in asked), fault


@pytest.mark.parametrize("seed", range(examples(10)))
def test_an_accepted_fault_hides_no_second_one(run_with, accept, seed):
    chance = Random(f"second {seed}")
    old, first, length, before = draw_and_accept(chance, accept)
    new, second = draw_fault(chance), chance.choice(JUDGES)
    # A fault is likeliest to hide behind one that breaks the same rule for the same judge.
    alike = [name for name in STEADY if old in STEADY and STEADY[name].rule == STEADY[old].rule]
    if len(alike) > 1 and chance.random() < 0.5:
        new, second = chance.choice([name for name in alike if name != old]), first
    both = {first: [old]}
    both.setdefault(second, []).append(new)
    result, after = run_with(both, *accept.flags)
    if result.status == 0 and old != new and (old, new) not in LOOK_ALIKE:
        # The run may pass only if no reply that was right now shows the second fault.
        was_right = {each.key for each in before if not each.is_spoiled}
        now = {each.key: timeless(each.reply) for each in after}
        for each in spoiled_if_found(run_with, new, second, length):
            if each.is_a_consumers or each.is_bad_input:
                assert each.key not in was_right or now.get(each.key) != timeless(each.reply), both


@pytest.mark.parametrize("seed", range(examples(10)))
def test_a_fault_that_is_accepted_in_other_versions_fails_in_production(run_with, accept, seed):
    def in_other_versions(each):
        return each.right.status == 200 and not each.holds_production

    chance = Random(f"retired {seed}")
    for _ in range(50):
        fault = draw_fault(chance)
        everywhere = {judge_id: [fault] for judge_id in JUDGES}
        if accept(everywhere, [], only_if=in_other_versions):
            break
    length = chance.choice([["--quick"], []])
    result, _ = run_with(everywhere, *accept.flags, *length)
    if result.status == 0:
        # Then it must be a fault that the suite does not find in production by itself either.
        alone, _ = run_with(
            everywhere, *length, only_if=lambda each: each.is_a_consumers and each.holds_production
        )
        assert alone.status == 0 or fault in GENERAL_EVEN_IN_PRODUCTION, fault


@pytest.mark.parametrize("fault", BREAKDOWNS)
def test_no_rule_passes_on_answers_that_an_accepted_fault_has_taken(accept, fault):
    assert accept({judge_id: [fault] for judge_id in JUDGES}, ["--quick"])
