"""The async client among many tasks, and the cache among many judges."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from judge_client import AsyncJudgeClient, JudgeCache, JudgeClient, JudgeError
from judge_conformance.mock import MockServer

from . import OPTIONS, Samples
from .processes import Mock, output

LOOKUPS = 10_000

_ROUNDS = 5
_WATCHED = 50
_LATENCY = 0.1


class Load(NamedTuple):
    cpu_seconds: Samples
    """By the number of tasks."""
    mocks_memory: Samples
    errors: int


async def many_tasks(mock: Mock) -> Load:
    seconds: Samples = {"500": [], "10": []}
    memory = []
    errors = 0
    for _ in range(_ROUNDS):
        for tasks, samples in seconds.items():
            async with AsyncJudgeClient(max_retries=0) as client:
                numbers = iter(range(LOOKUPS // _ROUNDS))
                workers = [_look_up(client, mock.judge_ids, numbers) for _ in range(int(tasks))]
                started = time.process_time()
                errors += sum(await asyncio.gather(*workers))
                samples.append(time.process_time() - started)
        memory.append(float(output("ps", "-o", "rss=", "-p", mock.pid)))
    return Load(seconds, {"early": memory[:1], "end": memory[-1:]}, errors)


async def _look_up(client: AsyncJudgeClient, judge_ids: list[str], numbers: Iterator[int]) -> int:
    """Take numbers until none are left. Returns the count of errors."""
    errors = 0
    for number in numbers:
        try:
            judge_id = judge_ids[number % len(judge_ids)]
            await client.get_judge(None, judge_id, include_code_url=True, **OPTIONS)
        except JudgeError:
            errors += 1
    return errors


def watching() -> Samples:
    """Measure wall-clock time, since the point is to wait for several answers at once."""
    samples: Samples = {"watch": [], "in turn": []}
    with (
        MockServer(history=0) as server,
        JudgeClient(server.api_key, server.organization_id, base_url=server.base_url) as client,
    ):
        judge_ids = [server.add_judge("prompt").id for _ in range(_WATCHED)]
        for _ in range(3):
            for _ in range(2 * _WATCHED):
                server.queue(delay=_LATENCY)
            started = time.monotonic()
            with JudgeCache(client, ttl=3600) as cache:
                cache.watch(server.project_id, judge_ids, **OPTIONS)
            samples["watch"].append(time.monotonic() - started)
            started = time.monotonic()
            for judge_id in judge_ids:
                client.get_judge(server.project_id, judge_id, version="production", **OPTIONS)
            samples["in turn"].append(time.monotonic() - started)
    return samples
