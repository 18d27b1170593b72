"""The cache's guarantee, in random stories of several processes that share their folders.

    A cache serves the last answer that the server confirmed, until the API refuses the judge.
    A 401 or 403 refuses only the key. It serves a saved copy only after a lookup has failed.
    What it could not confirm, it calls stale.

The expectations follow from that, and from what the server was seen to answer. They do not predict
when a cache refreshes. For a longer search, set EXAMPLES=500.
"""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

import httpx
import pytest
from driven_cache import Driven, is_disk_idle, wait_until

import judge_client as jc
from judge_client._cache import base
from judge_client._cli import main
from support import examples
from wire import Wire, reply

STORIES = examples(12)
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
    "revoke_key": 1.5,
    "promote": 3,
    "roll_back": 1,
    "pull": 3,
    "demote": 1,
    "delete": 0.2,
}


class Held(NamedTuple):
    """What a process should serve of a judge. `version` is the minor number."""

    version: int
    source: str


class Answer(NamedTuple):
    status: int
    version: int | None = None


class Gateway:
    """Stands before the mock. It can be down, hold a lookup back, and refuse single keys."""

    def __init__(self, mock, http):
        self.mock, self.http = mock, http
        self.is_down = False
        self.refusals = {}  # The status that each revoked key gets.
        self.answers = []
        self.has_request, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()

    def __call__(self, handler):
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
        self.answers.append(Answer(status, body.get("judge", {}).get("judge_minor_version")))
        handler.wfile.write(reply(body, status, content_type="application/json"))


class Process:
    """One cache, and what its user has reason to expect of it."""

    def __init__(self, kind, key, folders, pulled):
        self.key = key
        self.stack = ExitStack()
        options = {"api_key": key, "total_timeout": TOTAL_TIMEOUT, "ttl": TTL}
        self.driven = Driven(kind, self.stack, **options, **folders)
        self.pulled = dict(pulled)  # As the folder was when the process started.
        self.held = {}
        self.confirmed_at = {}
        self.last_status = {}
        self.refused = set()


class Story:
    def __init__(self, seed, mock, gateway, folder):
        self.random = random.Random(seed)
        self.mock, self.gateway = mock, gateway
        self.folders = {name: folder / name for name in ("backup", "fallback", "bundles")}
        code = mock.add_judge("custom", definition={"entrypoint_path": "s.py"}, files={"s.py": "0"})
        self.code_id = code.id
        self.production = {mock.add_judge("prompt").id: 0, code.id: 0}
        self.step = 0
        self.created_in = {judge_id: [0] for judge_id in self.production}  # Each version's step.
        self.last_word = {}  # The step of the last 200 or 404 to any cache, and the version if any.
        self.deleted = set()
        self.pulled = {}
        for judge_id in self.production:
            self.pull(None, judge_id)
        self.processes = [self.new_process() for _ in range(3)]

    def tell(self):
        for self.step in range(1, STEPS + 1):
            (event,) = self.random.choices(list(EVENTS), list(EVENTS.values()))
            process = self.random.choice(self.processes)
            judge_id = self.random.choice(list(self.production))
            print(self.step, event, self.processes.index(process), judge_id)  # Shown on a failure.
            process.driven.now += self.random.choice([1, 1, 30, 100])
            getattr(self, event)(process, judge_id)

    def new_process(self):
        kind = self.random.choice(["sync", "async"])
        key = f"key-{self.random.getrandbits(32)}"
        return Process(kind, key, self.folders, self.pulled)

    # What happens around the caches

    def promote(self, process, judge_id):
        if judge_id in self.deleted:
            return
        version = len(self.created_in[judge_id])
        time.sleep(0.002)  # The mock's timestamps count whole milliseconds.
        files = {"s.py": str(version)} if judge_id == self.code_id else None
        self.mock.judge(judge_id).publish(files=files)
        self.mock.judge(judge_id).promote()
        self.created_in[judge_id].append(self.step)
        self.production[judge_id] = version

    def roll_back(self, process, judge_id):
        if judge_id not in self.deleted:
            self.production[judge_id] = self.random.randrange(len(self.created_in[judge_id]))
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
        if self.production[judge_id] is not None:
            folder = str(self.folders["fallback"])
            assert main(["pull", folder, judge_id, "--base-url", self.mock.base_url]) == 0
            self.pulled[judge_id] = self.production[judge_id]

    def outage(self, process, judge_id):
        self.gateway.is_down = not self.gateway.is_down

    def revoke_key(self, process, judge_id):
        """Revoke a process's key, or give a revoked one its rights back."""
        if self.gateway.refusals.pop(process.key, None) is None:
            self.gateway.refusals[process.key] = self.random.choice([401, 403])

    def restart(self, process, judge_id):
        process.stack.close()
        successor = self.processes[self.processes.index(process)] = self.new_process()
        self.random.choice([self.get, self.slow_answer, self.no_answer])(successor, judge_id)

    # What callers do

    def get(self, process, judge_id):
        has_entry = judge_id in process.held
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
                process.driven.now += self.random.choice([5, 30, TOTAL_TIMEOUT - 1])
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
                process.driven.now += TOTAL_TIMEOUT + 1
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
        for status, version in answers:
            process.last_status[judge_id] = status
            held = process.held.get(judge_id)
            if status == 200:
                process.held[judge_id] = Held(version, "server")
                process.confirmed_at[judge_id] = process.driven.now
                process.refused.discard(judge_id)
                self.last_word[judge_id] = self.step, version
            elif status == 404:
                process.held.pop(judge_id, None)
                process.refused.add(judge_id)
                self.last_word[judge_id] = self.step, None
            elif status in (401, 403):
                if held and held.source != "server":
                    del process.held[judge_id]
            elif not held and (copy := self.saved_copy(process, judge_id)):
                process.held[judge_id] = copy
        self.check_status(process, judge_id)
        return bool(answers)

    def saved_copy(self, process, judge_id):
        """Return the server's latest word on a judge, as far as the folders can tell."""
        if judge_id in process.refused:
            return None
        pulled = process.pulled[judge_id]
        step, version = self.last_word.get(judge_id, (-1, None))
        if judge_id in self.last_word and version is None:
            return None
        if self.created_in[judge_id][pulled] > step:
            return Held(pulled, "fallback")
        return Held(version, "backup")

    def check(self, process, judge_id, outcome):
        held = process.held.get(judge_id)
        last_status = process.last_status[judge_id]
        if held is None:
            assert isinstance(outcome, jc.JudgeError)
            assert getattr(outcome, "status_code", 503) == last_status
            return
        assert isinstance(outcome, jc.CacheEntry)
        assert jc.Version.of(outcome.judge) == (1, held.version)
        is_confirmed = held.source == "server" and last_status == 200
        is_fresh = is_confirmed and process.driven.now - process.confirmed_at[judge_id] < TTL
        assert outcome.stale != is_fresh
        # A later pull may have changed the fallback's source.
        if judge_id == self.code_id and held.source != "fallback":
            assert outcome.bundle.entrypoint.read_text() == str(held.version)

    def check_status(self, process, judge_id):
        (status,) = [each for each in process.driven.cache.status() if each.judge_id == judge_id]
        served = status.served and Held(status.served.minor, status.source)
        assert served == process.held.get(judge_id)
        assert status.healthy == (process.last_status[judge_id] == 200)


def outcome_of(call, judge_id):
    try:
        return call(judge_id)
    except jc.JudgeError as error:
        return error


@pytest.mark.parametrize("seed", range(STORIES))
def test_the_guarantee_holds(seed, mock, stack, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "WAITER_PATIENCE", 0.01)  # Callers look at the story's clock often.
    gateway = Gateway(mock, stack.enter_context(httpx.Client(timeout=None)))
    monkeypatch.setenv("JUDGMENT_API_URL", stack.enter_context(Wire(gateway)).url)
    story = Story(seed, mock, gateway, tmp_path)
    try:
        story.tell()
    finally:
        for process in story.processes:
            process.stack.close()
