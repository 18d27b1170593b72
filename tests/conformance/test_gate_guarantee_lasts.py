"""Searches for a way to break the second side of the gate's guarantee.

    An accepted fault that has not changed stays accepted through drafts, promotions and
    rollbacks, until it newly harms a judge's `production` or `latest` answer. What a full run
    has accepted, a quick run accepts.

Harm is worked out by asking as a consumer would, beside a server with no fault.
"""

import copy
import json
import re
from random import Random
from urllib.parse import urlsplit

import pytest
from planting import Fault, refuse
from test_faults import USUAL_EXAMPLES
from test_gate_guarantee import BREAKDOWNS, JUDGES, STEADY, judge_in, timeless

from judge_conformance.mock._service import API_KEY, ORGANIZATION_ID, PROJECT_ID
from support import AGENT, CODE, CONDITION, examples


def overflowing(real, history, version):
    is_large = isinstance(version, dict) and max(version["major"], version["minor"]) >= 2**31
    return refuse(500) if is_large else real(history, version)


def latest_by_number(real, history, version):
    saved = real(history, version)
    return saved.changed(is_latest=True) if isinstance(version, dict) else saved


def filling_in_major(real, content):
    return real(content.replace(b'{"version": {"minor"', b'{"version": {"major": 1, "minor"'))


HEADERS = {
    "authorization": f"Bearer {API_KEY}",
    "x-organization-id": ORGANIZATION_ID,
    "content-type": "application/json",
}
NO_VERDICT = {"always_404", "created_for_ok", "html_for_json", "no_last_block"}
"""With no readable 200 a run exits 2, whatever is accepted."""
MAY_FAIL_AGAIN = {
    # With flags like these, a promotion looks just like a draft that is served as `production`.
    "is_production_always_true",
    "is_production_always_false",
    # Only the Code judge's draft names a requirements file, so its promotion does new harm.
    "no_entrypoint",
    # Which judges a race hits depends on the lookups that go out together.
    "judge_kept_in_a_global",
    "version_kept_in_a_global",
}
FAULTS = {name: fault for name, fault in (STEADY | BREAKDOWNS).items() if name not in NO_VERDICT}
FAULTS["500 from 2**31 up"] = Fault("", {"select": overflowing})
FAULTS["is_latest by number"] = Fault("", {"select": latest_by_number})
FAULTS["major filled in"] = Fault("", {"parse": filling_in_major})
LASTING = [name for name in FAULTS if name not in MAY_FAIL_AGAIN]
# `EXAMPLES=300` takes every fault.
IN_TURN = dict.fromkeys([*LASTING[-3:], "version_is_required", "503_for_an_unknown_version"])
IN_TURN |= dict.fromkeys(Random(0).sample(LASTING, len(LASTING)))


def ask(service, judge_id, body):
    """Return a lookup's reply, and that of its download if it has a link."""
    path = f"/v1/projects/{PROJECT_ID}/judges/{judge_id}/lookup"
    reply = service.answer("POST", path, "", HEADERS, json.dumps(body).encode())
    link = re.search(rb'"code_url": "([^"]+)"', reply.body)
    if not link:
        return [reply]
    url = urlsplit(link[1].decode())
    return [reply, service.answer("GET", url.path, url.query, {}, b"")]


def harm(faulty, faultless):
    """Return each consumer's lookup that is spoiled, with the statuses that it gets."""
    spoiled = set()
    for judge_id in JUDGES:
        live = judge_in(ask(faultless, judge_id, {"version": "production"})[0])
        number = {"major": live["judge_major_version"], "minor": live["judge_minor_version"]}
        for name, version in ("latest", "latest"), ("name", "production"), ("number", number):
            for flag in {}, {"include_code_url": True}:
                body = {"version": version, **flag}
                got, right = ask(faulty, judge_id, body), ask(faultless, judge_id, body)
                if list(map(apart_from_is_latest, got)) != list(map(apart_from_is_latest, right)):
                    spoiled.add((judge_id, name, bool(flag), *(each.status for each in got)))
    return spoiled


def apart_from_is_latest(reply):
    """That flag alone gives no consumer another version."""
    status, body, headers = timeless(reply)
    return status, re.sub(rb'"is_latest": \w+', b"", body), headers


def save_a_draft(mock, chance, judge_id):
    text = f"Draft {chance.random()}"
    definitions = {
        AGENT: {"prompt": text},
        CODE: {"description": text},
        CONDITION: {"expression": {"op": text}},
    }
    changes = {"definition": definitions[judge_id]}
    if chance.random() < 0.3:
        changes["judge_major_version"] = max(mock._service.judges[judge_id])[0] + 1
    mock.judge(judge_id).publish(**changes)


def promote(mock, chance, judge_id):
    mock.judge(judge_id).promote()


def roll_back(mock, chance, judge_id):
    older = list(mock._service.judges[judge_id])[:-1]
    mock.judge(judge_id).promote("{}.{}".format(*chance.choice(older)))


USUAL_EDITS = [(promote, AGENT), (promote, CODE), (save_a_draft, CONDITION), (save_a_draft, AGENT)]


@pytest.fixture
def failures_after(mock, plant, run, no_sockets, monkeypatch, tmp_path):
    """Accepts a fault of the whole server, and edits judges. Gives each run that wrongly fails."""

    def failures_after(fault, edits, chance, length=()):
        faultless = copy.copy(mock._service)
        FAULTS[fault].plant(mock._service, monkeypatch)
        flags = ["--strict", *USUAL_EXAMPLES, "--accept", str(tmp_path / "accepted.json")]
        renewing = run(*flags, *length, "--renew", judges=JUDGES)
        assert renewing.status == 0, renewing.output
        if advice := re.search(r"add: (--skip .*)", renewing.output):
            flags += advice[1].split()
        if "renew once more" in renewing.output:
            run(*flags, *length, "--renew", judges=JUDGES)

        accepted_harm = harm(mock._service, faultless)
        failures = []
        for step, edit in enumerate([None, *edits]):
            if edit:
                edit[0](mock, chance, edit[1])
            if not harm(mock._service, faultless) <= accepted_harm:
                continue
            ends_with_a_full_run = step == len(edits) and not length
            for args in [["--quick"], []] if ends_with_a_full_run else [["--quick"]]:
                result = run(*flags, *args, judges=JUDGES)
                if result.status != 0:
                    new = [f for f in result.json["findings"] if f["outcome"] != "accepted"]
                    failures.append((step, args, result.json["error"], new))
        return failures

    return failures_after


@pytest.mark.parametrize("fault", list(IN_TURN)[: examples(5)])
def test_an_accepted_fault_outlasts_the_usual_edits(failures_after, fault):
    assert failures_after(fault, USUAL_EDITS, Random(0)) == []


@pytest.mark.parametrize("seed", range(examples(6)))
def test_an_accepted_fault_outlasts_any_edits(failures_after, seed):
    chance = Random(seed)
    fault = chance.choice(LASTING)
    kinds_of_edit = save_a_draft, promote, roll_back
    edits = [(chance.choice(kinds_of_edit), chance.choice(JUDGES)) for _ in range(6)]
    length = chance.choice([["--quick"], [], []])
    assert failures_after(fault, edits, chance, length) == [], fault
