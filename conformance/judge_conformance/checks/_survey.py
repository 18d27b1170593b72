"""What the checks know about the target: its judges, their versions, and how it says no."""

import json
from collections import Counter
from functools import cached_property
from itertools import product
from typing import Any

import pytest
from attrs import frozen

from .._errors import CannotRun
from ._exchange import Answer, Call, Version, exact
from ._target import Target

LATEST = {"version": "latest"}
PRODUCTION = {"version": "production"}
UNKNOWN_ID = "3f6c1e84-52ad-4b97-8d03-c7e9a1b4f620"
UNKNOWN_VERSION = 987, 654
MALFORMED_IDS = ["not-a-uuid", "12345", "judge"]
MALFORMED_VERSIONS: list[Any] = [[], "not-a-version", {"major": "x", "minor": "y"}]
MAX_PROBES = 30
_GRID = 4, 13


@frozen
class Baseline:
    """The target's statuses for a plainly malformed value and for a well-formed unknown one."""

    subject: str
    malformed: int
    unknown: int

    @property
    def doubt(self) -> str:
        """Why the two cannot be told apart, if they cannot."""
        if self.malformed == self.unknown:
            return f"a malformed {self.subject} and an unknown one both get {self.unknown}"
        if not (400 <= self.malformed < 500 and 400 <= self.unknown < 500):
            return f"the server does not refuse both a malformed {self.subject} and an unknown one"
        return ""


class Survey:
    """Everything is found on first use. A check adds to `undecided` what it could not settle."""

    def __init__(self, target: Target, seed: int, examples: int) -> None:
        self.target, self.seed, self.examples = target, seed, examples
        self.undecided: list[str] = []
        self.probed: dict[str, list[Version]] = {}
        self._versions: dict[str, dict[Version, Answer]] = {}

    def call(self, judge_id: str, body: Any, **headers: str | None) -> Call:
        return Call(self.target.project_id, judge_id, json.dumps(body), **headers)

    def ask(self, judge_id: str, body: Any, fresh: bool = False) -> Answer:
        return self.target.ask(self.call(judge_id, body), fresh)

    def preflight(self) -> None:
        """Stop at once if the fault lies in the set-up."""
        for judge_id in self.target.judge_ids:
            answer = self.ask(judge_id, LATEST)
            if answer.status == 0 and not answer.headers:
                raise CannotRun(f"cannot reach {self.target.base_url}: {answer}")
            if answer.status not in (401, 403, 502, 503, 504):
                return
        if answer.status >= 500:
            raise CannotRun(f"cannot reach the service behind {self.target.base_url}: {answer}")
        raise CannotRun(
            f"the credentials were refused ({answer}); check JUDGMENT_API_KEY and JUDGMENT_ORG_ID"
        )

    @cached_property
    def judges(self) -> dict[str, Answer]:
        """The latest version of each judge that answers. With none, the check is skipped."""
        answers = {judge_id: self.ask(judge_id, LATEST) for judge_id in self.target.judge_ids}
        found = {judge_id: answer for judge_id, answer in answers.items() if answer.version}
        return found or pytest.skip("no lookup gave a judge with a version")

    @cached_property
    def subject(self) -> tuple[str, Version]:
        """One judge and one of its versions, for the checks that need no more."""
        judge_id = max(self.judges, key=lambda judge_id: self.judges[judge_id].is_code)
        return judge_id, self.judges[judge_id].version or (0, 0)

    def versions(self, judge_id: str) -> dict[Version, Answer]:
        """The versions that turn up, each with the first answer that showed it.

        The operation lists none, so this tries the neighbours of those it has. It sweeps the low
        numbers as well where requests are free, or if `production` gave a version that is not.
        """
        if judge_id in self._versions:
            return self._versions[judge_id]
        named = [self.ask(judge_id, body) for body in (LATEST, PRODUCTION)]
        found = {answer.version: answer for answer in named[::-1] if answer.version}

        def probe(version: Version) -> bool:
            self.probed.setdefault(judge_id, []).append(version)
            answer = self.ask(judge_id, exact(version))
            if answer.version == version:
                found.setdefault(version, answer)
            return version in found

        queue = list(dict.fromkeys([*found, (0, 0), (1, 0), UNKNOWN_VERSION]))
        for version in queue:
            if probe(version):
                fresh = [each for each in neighbours(version) if each not in queue]
                queue += fresh[: MAX_PROBES - len(queue)]
        misled = any(a.status == 200 and a.judge.get("is_production") is False for a in named[1:])
        if (self.target.loopback or misled) and UNKNOWN_VERSION not in found:
            majors = {max(major - back, 0) for major, _ in found for back in range(2)}
            for version in product(sorted({*range(_GRID[0]), *majors}), range(_GRID[1])):
                probe(version)
        return self._versions.setdefault(judge_id, dict(sorted(found.items())))

    @cached_property
    def id_baseline(self) -> Baseline:
        malformed = [self.ask(judge_id, LATEST) for judge_id in MALFORMED_IDS]
        return _baseline("judge id", malformed, self.ask(UNKNOWN_ID, LATEST))

    @cached_property
    def version_baseline(self) -> Baseline:
        judge_id, _ = self.subject
        malformed = [self.ask(judge_id, {"version": version}) for version in MALFORMED_VERSIONS]
        return _baseline("version", malformed, self.ask(judge_id, exact(UNKNOWN_VERSION)))


def _baseline(subject: str, malformed: list[Answer], unknown: Answer) -> Baseline:
    """By majority, so that one fault does not pass for the server's manner."""
    status, _ = Counter(answer.status for answer in malformed).most_common(1)[0]
    return Baseline(subject, status, unknown.status)


def neighbours(version: Version) -> list[Version]:
    """Versions close to this one, or easily confused with it."""
    major, minor = version
    near = [(major, minor - 1), (major, minor + 1), (major + 1, 0), (major - 1, 0), (major, 0)]
    confusable = [(minor, major), (major, minor * 10), (major, minor // 10), (major + 1, minor)]
    return [each for each in dict.fromkeys(near + confusable) if min(each) >= 0 and each != version]
