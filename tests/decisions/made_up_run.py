"""The parts of a run of the suite, for tests that have no server."""

from attrs import evolve

from judge_conformance._engine.discovery import Discovery
from judge_conformance._engine.request import Request, exact
from judge_conformance._engine.settings import Settings, Target
from support import AGENT

TARGET = Target("http://127.0.0.1", "project", (AGENT,), "Key-1", "org")


def settings(**options):
    return Settings(selected=frozenset(), **options)


def discovery(quick=False, examples=20, **target):
    return Discovery(evolve(TARGET, **target), 0, examples, quick)


def request(number=0, judge_id=AGENT, **changes):
    """One of many different lookups."""
    return evolve(Request.of(TARGET.project_id, judge_id, exact(1, number)), **changes)
