"""The cache's guarantee, in random stories of several processes that share their folders.

    It is safe: a cache serves the last answer that the server confirmed, until the API refuses the
    judge. It serves a saved copy only after a lookup has failed. What it could not confirm, it
    calls stale.
    It stays out of the way: with a backup, a new process outlasts every outage that an old one
    would. Source stays while an entry or a backup needs it.

Each process draws its own `max_stale`, `validate`, `refusal_grace` and backup folder.
The expectations follow from the guarantee, and from what the server was seen to answer. They do not
predict when a cache refreshes. For a longer search, set EXAMPLES=500.
"""

import json
import math
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import NamedTuple

import httpx
import pytest
from driven_cache import Driven, is_disk_idle, wait_until

import judge_client as jc
from judge_client._cache import base
from judge_client._cli import main
from support import edited, examples, save
from wire import Wire, reply

STORIES = examples(14)
STEPS = 60
TTL = 60
TOTAL_TIMEOUT = 1000
EVENTS = {
    "get": 8,
    "refresh": 5,
    "restart": 5,
    "slow_answer": 2,
    "no_answer": 2,
    "outage": 3,
    "revoke_key": 2,
    "promote": 4,
    "roll_back": 1,
    "pull": 3,
    "demote": 1,
    "delete": 0.2,
}


class Clock:
    """The time of the whole story. It stands still between events."""

    def __init__(self):
        self.began = int(time.time())
        self.now = 0

    def unix_time(self):
        return self.began + self.now


class Held(NamedTuple):
    """What a process has of a judge. `version` is the minor number."""

    version: int
    source: str
    confirmed_at: float | None = None


class Answer(NamedTuple):
    status: int
    version: int | None
    asked_at: float


class Saved(NamedTuple):
    """The server's last word to any process with one backup folder. No version is a refusal."""

    version: int | None
    asked_at: float


class Gateway:
    """Stands before the mock. It can be down, hold a lookup back, and refuse single keys."""

    def __init__(self, mock, http, clock):
        self.mock, self.http, self.clock = mock, http, clock
        self.is_down = False
        self.refusals = {}  # The status that each revoked key gets.
        self.answers = []
        self.has_request, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()

    def __call__(self, handler):
        asked_at = self.clock.now
        self.has_request.set()
        self.may_answer.wait()
        headers = {name.lower(): value for name, value in handler.headers.items()}
        key = headers["authorization"].removeprefix("Bearer ")
        if self.is_down:
            status, body = 503, {}
        elif key in self.refusals:
            status, body = self.refusals[key], {"error": "bad key"}
        else:
            headers["authorization"] = f"Bearer {self.mock.api_key}"
            url = self.mock.base_url + handler.path
            response = self.http.post(url, content=handler.body, headers=headers)
            status, body = response.status_code, response.json()
        version = body.get("judge", {}).get("judge_minor_version")
        self.answers.append(Answer(status, version, asked_at))
        handler.wfile.write(reply(body, status, content_type="application/json"))


class Process:
    """One cache, and what its user has reason to expect of it."""

    def __init__(self, draw, clock, folder, pulled):
        self.clock = clock
        self.key = f"key-{draw.getrandbits(32)}"
        # No age in a story is exactly one of these.
        self.max_stale = draw.choice([math.inf, math.inf, 150.5, 700.5, 2500.5])
        self.grace = draw.choice([0, 0, 200.5, math.inf])
        self.is_picky = draw.random() < 0.3
        self.backup = draw.choice(["backup"] * 4 + ["another backup"])
        self.stack = ExitStack()
        self.driven = Driven(
            draw.choice(["sync", "async"]),
            self.stack,
            api_key=self.key,
            total_timeout=TOTAL_TIMEOUT,
            ttl=TTL,
            max_stale=None if self.max_stale == math.inf else self.max_stale,
            refusal_grace=self.grace,
            validate=self.validate if self.is_picky else None,
            backup=folder / self.backup,
            fallback=folder / "fallback",
            bundles=folder / "bundles",
        )
        self.driven.cache._now = lambda: clock.now
        self.pulled = dict(pulled)  # As the folder was when the process started.
        self.held = {}
        self.last_status = {}
        self.confirmed = set()  # The judges whose last lookup gave a good answer.
        self.first_refusal = {}
        self.refused = set()
        self.long_job = None  # An entry with source that a caller goes on using.

    def accepts(self, version):
        return not self.is_picky or version % 3 != 1

    def validate(self, entry):
        assert self.accepts(entry.judge.judge_minor_version)

    def is_too_old(self, confirmed_at):
        return confirmed_at is not None and self.clock.now - confirmed_at > self.max_stale

    def served(self, judge_id):
        held = self.held.get(judge_id)
        return None if held is None or self.is_too_old(held.confirmed_at) else held


class Story:
    def __init__(self, seed, mock, gateway, folder):
        self.random = random.Random(seed)
        self.mock, self.gateway, self.folder, self.clock = mock, gateway, folder, gateway.clock
        code = mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files={"s.py": "0"})
        self.code_id = code.id
        self.production = {mock.add_judge("prompt").id: 0, code.id: 0}
        self.created_at = {judge_id: [0] for judge_id in self.production}  # For each version.
        self.saved = {}  # By the backup folder and the judge.
        self.deleted = set()
        self.pulled = {}
        for judge_id in self.production:
            self.pull(None, judge_id)
        self.processes = [self.new_process() for _ in range(3)]

    def tell(self):
        for step in range(STEPS):
            (event,) = self.random.choices(list(EVENTS), list(EVENTS.values()))
            process = self.random.choice(self.processes)
            judge_id = self.random.choice(list(self.production))
            self.clock.now += self.random.choice([1, 1, 30, 100])
            # This is shown on a failure.
            print(step, self.clock.now, event, self.processes.index(process), judge_id)
            getattr(self, event)(process, judge_id)
            for each in self.processes:
                if each.long_job:
                    check_source(each.long_job)

    def new_process(self):
        return Process(self.random, self.clock, self.folder, self.pulled)

    # What happens around the caches

    def promote(self, process, judge_id):
        if judge_id in self.deleted:
            return
        version = len(self.created_at[judge_id])
        files = {"s.py": str(version)} if judge_id == self.code_id else None
        self.mock.judge(judge_id).publish(files=files)
        self.mock.judge(judge_id).promote()
        self.created_at[judge_id].append(self.clock.now)
        self.production[judge_id] = version

    def roll_back(self, process, judge_id):
        if judge_id not in self.deleted:
            self.production[judge_id] = self.random.randrange(len(self.created_at[judge_id]))
            self.mock.judge(judge_id).promote(f"1.{self.production[judge_id]}")

    def demote(self, process, judge_id):
        if judge_id not in self.deleted:
            self.mock.judge(judge_id).demote()
            self.production[judge_id] = None

    def delete(self, process, judge_id):
        if judge_id not in self.deleted:
            self.mock.judge(judge_id).delete()
            self.deleted.add(judge_id)
            self.production[judge_id] = None

    def pull(self, process, judge_id):
        version = self.production[judge_id]
        if version is None:
            return
        folder = self.folder / "fallback"
        command = ["pull", str(folder), judge_id, "--force", "--base-url", self.mock.base_url]
        assert main(command) == 0
        self.pulled[judge_id] = version
        # The mock's timestamps do not follow the story's clock.
        created_at = datetime.fromtimestamp(
            self.clock.began + self.created_at[judge_id][version], UTC
        )
        path = folder / f"{judge_id}.json"
        save(
            path,
            edited(json.loads(path.read_text()), {"judge.version_created_at": str(created_at)}),
        )

    def outage(self, process, judge_id):
        self.gateway.is_down = not self.gateway.is_down

    def revoke_key(self, process, judge_id):
        """Revoke a process's key, or give a revoked one its rights back."""
        if self.gateway.refusals.pop(process.key, None) is None:
            self.gateway.refusals[process.key] = self.random.choice([401, 403])

    def restart(self, process, judge_id):
        process.stack.close()
        successor = self.processes[self.processes.index(process)] = self.new_process()
        if process.key in self.gateway.refusals:  # A recycled worker has its predecessor's key.
            self.gateway.refusals[successor.key] = self.gateway.refusals[process.key]
        self.random.choice([self.get, self.slow_answer, self.no_answer])(successor, judge_id)

    # What callers do

    def get(self, process, judge_id):
        has_entry = process.served(judge_id) is not None
        outcome = outcome_of(process.driven.get_now, judge_id)
        if has_entry:  # It is served at once, whatever a refresh then brings.
            self.check(process, judge_id, outcome)
        looked_up = self.hear_answers(process, judge_id)
        if not has_entry:
            # A refusal that came in the background is raised with no further lookup.
            assert looked_up or process.last_status[judge_id] == 404
            self.check(process, judge_id, outcome)

    def refresh(self, process, judge_id):
        outcome = outcome_of(process.driven.refresh, judge_id)
        assert self.hear_answers(process, judge_id)
        self.check(process, judge_id, outcome)

    def slow_answer(self, process, judge_id):
        with ThreadPoolExecutor(1) as pool:
            try:
                call = self.begin_a_held_call(pool, process, judge_id)
                self.clock.now += self.random.choice([5, 30, TOTAL_TIMEOUT - 1])
                time.sleep(3 * base.WAITER_PATIENCE)  # The caller sees how late it is.
            finally:
                self.gateway.may_answer.set()
        assert self.hear_answers(process, judge_id)
        self.check(process, judge_id, call.result())

    def no_answer(self, process, judge_id):
        was_down = self.gateway.is_down
        with ThreadPoolExecutor(1) as pool:
            try:
                call = self.begin_a_held_call(pool, process, judge_id)
                self.clock.now += TOTAL_TIMEOUT + 1
                outcome = call.result(60)
            finally:
                self.gateway.is_down = True
                self.gateway.may_answer.set()
        assert self.hear_answers(process, judge_id)
        self.gateway.is_down = was_down
        self.check(process, judge_id, outcome)

    def begin_a_held_call(self, pool, process, judge_id):
        """Begin a call that has to wait for the server, and return once its request is there."""
        self.gateway.has_request.clear()
        self.gateway.may_answer.clear()
        is_first_call = judge_id not in process.last_status
        method = process.driven.get_now if is_first_call else process.driven.refresh
        call = pool.submit(outcome_of, method, judge_id)
        wait_until(lambda: self.gateway.has_request.is_set() and is_disk_idle())
        return call

    # The guarantee

    def hear_answers(self, process, judge_id):
        """Take in what the server has answered since the last step. Returns whether it has."""
        process.driven.settle()
        answers, self.gateway.answers = self.gateway.answers, []
        for answer in answers:
            # A download asks again, by number, which does not confirm what is in production.
            self.hear(process, judge_id, answer._replace(asked_at=answers[0].asked_at))
        self.check_status(process, judge_id)
        return bool(answers)

    def hear(self, process, judge_id, answer):
        status, now = answer.status, self.clock.now
        process.last_status[judge_id] = status
        process.confirmed.discard(judge_id)
        if status == 200:
            process.first_refusal.pop(judge_id, None)
        if status == 200 and process.accepts(answer.version):
            process.held[judge_id] = Held(answer.version, "server", now)
            process.confirmed.add(judge_id)
            process.refused.discard(judge_id)
            self.saved[process.backup, judge_id] = Saved(answer.version, answer.asked_at)
        elif (
            status == 404 and now - process.first_refusal.setdefault(judge_id, now) >= process.grace
        ):
            process.held.pop(judge_id, None)
            process.refused.add(judge_id)
            self.saved[process.backup, judge_id] = Saved(None, answer.asked_at)
        else:
            sources = ["server", "backup", "fallback"]
            if status in (401, 403):
                sources = ["server", "backup"] if process.grace else ["server"]
            held = process.held.pop(judge_id, None)
            copies = self.saved_copies(process, judge_id)
            candidates = [held, *copies]
            if held and process.is_too_old(held.confirmed_at) and held.source in sources:
                # Only a later answer can follow one that has expired.
                candidates = [each for each in copies if each.source == "backup"] + [held]
            for each in candidates:
                if each and each.source in sources:
                    process.held[judge_id] = each
                    break

    def saved_copies(self, process, judge_id):
        """Return the copies that a process may serve, with the server's latest word first."""
        saved = self.saved.get((process.backup, judge_id))
        if judge_id in process.refused or (saved and saved.version is None):
            return []
        pulled = process.pulled[judge_id]
        copies = [Held(pulled, "fallback")]
        if saved and process.is_too_old(saved.asked_at):
            if pulled < saved.version:
                return []
        elif saved:
            copies.append(Held(saved.version, "backup", saved.asked_at))
            if self.created_at[judge_id][pulled] < saved.asked_at:
                copies.reverse()
        return [each for each in copies if process.accepts(each.version)]

    def check(self, process, judge_id, outcome):
        held = process.served(judge_id)
        if held is None:
            assert isinstance(outcome, jc.JudgeError)
            status = 200 if "validate" in str(outcome) else getattr(outcome, "status_code", 503)
            assert status == process.last_status[judge_id]
            return
        assert isinstance(outcome, jc.CacheEntry)
        assert jc.Version.of(outcome.judge) == (1, held.version)
        is_fresh = judge_id in process.confirmed and self.clock.now - held.confirmed_at < TTL
        assert outcome.stale != is_fresh
        # A later pull may have changed the fallback's source.
        if judge_id == self.code_id and held.source != "fallback":
            check_source(outcome)
            process.long_job = process.long_job or outcome

    def check_status(self, process, judge_id):
        (status,) = [each for each in process.driven.cache.status() if each.judge_id == judge_id]
        held = process.served(judge_id)
        assert (status.served and (status.served.minor, status.source)) == (held and held[:2])
        assert status.healthy == (judge_id in process.confirmed)


def check_source(entry):
    assert entry.bundle.entrypoint.read_text() == str(jc.Version.of(entry.judge).minor)


def outcome_of(call, judge_id):
    try:
        return call(judge_id)
    except jc.JudgeError as error:
        return error


# In story 182 an entry expires while its caller waits.
@pytest.mark.parametrize("seed", sorted({*range(STORIES), 182}))
def test_the_guarantee_holds(seed, mock, stack, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "WAITER_PATIENCE", 0.01)  # Callers look at the story's clock often.
    clock = Clock()
    monkeypatch.setattr(time, "time", clock.unix_time)  # A backup's age is told by this.
    gateway = Gateway(mock, stack.enter_context(httpx.Client(timeout=None)), clock)
    monkeypatch.setenv("JUDGMENT_API_URL", stack.enter_context(Wire(gateway)).url)
    story = Story(seed, mock, gateway, tmp_path)
    try:
        story.tell()
    finally:
        for process in story.processes:
            process.stack.close()
