"""Looks for a judge's other versions. The operation lists none, so they have to be guessed."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from .discovery import Discovery, History
from .exchange import Ask, Exchange
from .request import VersionNumbers, exact

MAX_OLDER = 32
"""Versions below the latest that a full run reads, for each judge."""
MAX_GUESSES = 12
"""Further guesses for each judge. They are tripled if its production version is in doubt."""
QUICK_SEARCH = 10
"""Requests that a quick run spends on a production version that the server seems to hold back."""
QUICK_GLANCE = 2
"""The same for each such judge, once another has a `production` that differs from `latest`."""

_MISSES_IN_A_ROW = 2

Probes = dict[str, tuple[Exchange, ...]]
"""The answers, by the judge's id."""


class _Prober:
    """Asks for one judge's versions by number, each at most once."""

    def __init__(self, discovery: Discovery, history: History, ask: Ask) -> None:
        self.history = history
        self.answers: dict[VersionNumbers, Exchange] = {}
        self._named = history.versions
        self._discovery = discovery
        self._ask = ask

    def is_new(self, version: VersionNumbers) -> bool:
        return version not in self.answers and version not in self._named

    def exists(self, version: VersionNumbers) -> bool:
        answer = self.answers.get(version) or self._named.get(version)
        return answer is not None and (answer.version == version or answer.broke_own_schema)

    def read(self, version: VersionNumbers) -> Exchange:
        request = self._discovery.request(self.history.id, exact(*version))
        self.answers[version] = self._ask(request)
        return self.answers[version]

    def read_older(self) -> Iterator[Exchange]:
        """Read the versions below the latest one by one, the likeliest in production first."""
        for version in self._older_versions():
            if min(version) >= 0 and self.is_new(version):
                yield self.read(version)

    def _older_versions(self) -> Iterator[VersionNumbers]:
        major, minor = self.history.latest.version or (0, 0)
        yield from [(major, minor - 1), (major, 0), (major - 1, 0)]
        for lower_minor in range(minor - 2, 0, -1):
            yield major, lower_minor
        # Nothing says where an earlier major version ended, so count up until it seems to have.
        empty_majors = 0
        for lower_major in range(major - 1, -1, -1):
            next_minor = misses = 0
            while misses < _MISSES_IN_A_ROW:
                yield lower_major, next_minor
                misses = 0 if self.exists((lower_major, next_minor)) else misses + 1
                next_minor += 1
            empty_majors = empty_majors + 1 if next_minor == misses else 0
            if empty_majors == _MISSES_IN_A_ROW:
                return

    def guess(self, count: int) -> None:
        """Try numbers near the known versions, and then low ones."""
        nearby: deque[VersionNumbers] = deque()
        for version in sorted({*self._named, *filter(self.exists, self.answers)}, reverse=True):
            nearby += _neighbours(version)
        low = deque((major, minor) for minor in range(13) for major in range(4))
        while count and (nearby or low):
            version = (nearby or low).popleft()
            if self.is_new(version):
                count -= 1
                if self.read(version).version == version:
                    nearby += _neighbours(version)


def _neighbours(version: VersionNumbers) -> list[VersionNumbers]:
    """Return the versions that are next to this one, or easily confused with it."""
    major, minor = version
    next_to = [(major, minor + 1), (major + 1, 0), (major, minor - 1), (major, 0), (1, 0)]
    confusable = [(major, minor // 10), (major, minor * 10), (minor, major), (0, 0)]
    return [each for each in next_to + confusable if min(each) >= 0]


def _is_in_doubt(history: History) -> bool:
    """Whether `production` gave no version, or one that is said not to be in production."""
    production, latest = history.production, history.latest
    if production.version == latest.version and latest.flag("is_production") is False:
        return True
    return production.refused or production.flag("is_production") is False


def probe_thoroughly(discovery: Discovery, ask: Ask) -> Probes:
    probes = {}
    for history in discovery.judges:
        prober = _Prober(discovery, history, ask)
        list(islice(prober.read_older(), MAX_OLDER))
        is_settled = any(answer.flag("is_production") for answer in prober.answers.values())
        needs_search = _is_in_doubt(history) and not is_settled
        prober.guess(3 * MAX_GUESSES if needs_search else MAX_GUESSES)
        probes[history.id] = tuple(prober.answers.values())
    return probes


def probe_quickly(discovery: Discovery, ask: Ask) -> Probes:
    """Settle `production`, and read one version on either side of the known ones."""
    probers = {history.id: _Prober(discovery, history, ask) for history in discovery.judges}
    doubtful = [prober for prober in probers.values() if _is_in_doubt(prober.history)]
    if any(history.has_draft for history in discovery.judges):
        _search_for_production(doubtful, QUICK_GLANCE * len(doubtful))
    elif doubtful:
        _search_for_production(doubtful, QUICK_SEARCH)
    else:
        # Every judge's latest version claims to be in production. Does the one before it too?
        _search_for_production(list(probers.values()), min(len(probers), QUICK_SEARCH))

    # Old rows are the ones that a change to the service forgets. Minor 0 is the best to try,
    # since code that tests a number for truth also takes 0 for "not given".
    subject_id, (major, _) = discovery.subject
    subject = probers.get(subject_id)
    if subject and subject.is_new((major, 0)):
        subject.read((major, 0))
    elif subject and not subject.answers:
        next(subject.read_older(), None)

    # After a rollback, or where versions are sorted as text, `latest` is not the highest.
    for prober in probers.values():
        major, minor = max(prober.history.versions)
        prober.read((major, minor + 1))
    return {judge_id: tuple(prober.answers.values()) for judge_id, prober in probers.items()}


def _search_for_production(probers: list[_Prober], requests_left: int) -> None:
    """Let the judges take turns at reading an older version, until each finds one in production."""
    turns = deque(prober.read_older() for prober in probers)
    while turns and requests_left:
        search = turns.popleft()
        answer = next(search, None)
        if answer is None:
            continue
        if answer.flag("is_production"):
            continue  # The others go on, since this judge's fault may be an accepted one.
        requests_left -= 1
        turns.append(search)
