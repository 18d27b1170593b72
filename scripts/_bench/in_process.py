"""The in-process measurements. benchmark.py runs this where the SDK and the stock client import."""

import copy
import gc
import importlib
import json
import os
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from judge_client import JudgeCache, JudgeClient
from judge_client.models import LookupResponse

from . import OPTIONS

ROUNDS = 201


def interleaved(calls: int, **works: Callable[[], object]) -> dict[str, list[float]]:
    """Return the CPU seconds of one call, by round. Turns are short, so noise falls on all."""
    samples: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(ROUNDS):
        for name, work in works.items():
            work()
            started = time.process_time()
            for _ in range(calls):
                work()
            samples[name].append((time.process_time() - started) / calls)
    return samples


def peak_memory(work: Callable[[], object]) -> int:
    gc.collect()  # Empties the free lists, from which tracemalloc would not see objects come.
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def with_groups(responses: list[Any], count: int) -> str:
    """Return the Condition judge, with `count` groups that each hold one action of every type."""
    groups = []
    for response in responses:
        if config := response["judge"].get("action_config"):
            groups += config["action_groups"]
    actions = {}
    for group in reversed(groups):
        actions.update({action["type"]: action for action in group["actions"]})
    document = copy.deepcopy(responses[-1])
    document["judge"]["action_config"]["action_groups"] = [
        {**groups[number % len(groups)], "actions": list(actions.values())}
        for number in range(count)
    ]
    return json.dumps(document, separators=(",", ":"))


def main(judge_ids: list[str]) -> None:
    """`judge_ids` are the mock's Agent, Code and Condition judges."""
    url, key, org, project = (
        os.environ[f"JUDGMENT_{name}"] for name in ("API_URL", "API_KEY", "ORG_ID", "PROJECT_ID")
    )
    del httpx.get  # The SDK would use it, on import, to look for updates.
    sdk = importlib.import_module("judgeval.api").JudgmentApiClient(url, key, org)
    stock, models = importlib.import_module("stock"), importlib.import_module("stock.models")
    endpoint = importlib.import_module("stock.api.judges.get_judge")
    stock_client = stock.AuthenticatedClient(url, key, headers={"X-Organization-Id": org})
    ours = JudgeClient()
    cache = JudgeCache(ours, ttl=3600)

    responses = [sdk.get_judge(project, judge_id, {}) for judge_id in judge_ids]
    text = with_groups(responses, 10)
    small, large = json.loads(text), json.loads(with_groups(responses, 100))
    decoders = {"ours": LookupResponse.from_dict, "stock": models.LookupResponse.from_dict}
    if any(decode(small).to_dict() != small for decode in decoders.values()):
        sys.exit("a decoder changed the document")
    ten = partial(LookupResponse.from_dict, small, strict=True)
    hundred = partial(LookupResponse.from_dict, large, strict=True)
    results = {
        "decode": interleaved(
            10,
            ours=ten,
            tolerant=partial(ten, strict=False),
            stock=partial(decoders["stock"], small),
            loads=partial(json.loads, text),
        ),
        "growth": interleaved(10, large=hundred, small=ten),
        "memory": {"large": [peak_memory(hundred)], "small": [peak_memory(ten)]},
        "lookup": interleaved(
            20,
            ours=lambda: ours.get_judge(project, judge_ids[0], **OPTIONS),
            sdk=lambda: sdk.get_judge(project, judge_ids[0], {"version": "latest"}),
            stock=lambda: endpoint.sync(
                project, judge_ids[0], client=stock_client, body=models.LookupRequest()
            ),
        ),
        "cache": interleaved(
            20,
            hit=lambda: cache.get(project, judge_ids[0], **OPTIONS),
            lookup=lambda: ours.get_judge(project, judge_ids[0], version="production", **OPTIONS),
        ),
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1:])
