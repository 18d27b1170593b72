"""schemathesis writes the requests. We send and judge them, as its own checks raise false alarms
on correct servers and print secrets."""

import copy
import json
from functools import cache
from typing import Any
from urllib.parse import unquote

import schemathesis
from attrs import evolve
from hypothesis import strategies as st
from schemathesis import GenerationMode

from .. import _spec
from ._exchange import Call, exact
from ._oracle import forall
from ._rules import expect, rule
from ._survey import Survey
from .body import NAMES


@cache
def _operation() -> Any:
    config = schemathesis.Config()  # Empty, which keeps the host's schemathesis.toml out.
    config.projects.default.generation.codec = None  # Its table takes seconds to build.
    spec = copy.deepcopy({**_spec.SPEC, "security": []})  # Credentials have rules of their own.
    return schemathesis.openapi.from_dict(spec, config=config)[_spec.PATH]["POST"]


def _calls(survey: Survey, mode: GenerationMode) -> st.SearchStrategy[Call]:
    """Mostly for real judges, so that valid requests reach a 200."""
    real = st.sampled_from(list(survey.judges))
    project = {"projectId": "project"}
    pinned = _operation().as_strategy(
        mode, path_parameters={**project, "judgeId": survey.subject[0]}
    )
    free = _operation().as_strategy(mode, path_parameters=project)

    def call(case: Any, judge_id: str | None = None) -> Call:
        judge_id = judge_id or unquote(str(case.path_parameters.get("judgeId", "")))
        try:
            content = json.dumps(case.body, allow_nan=False)
        except (TypeError, ValueError):
            content = ""  # No body, or raw bytes that no curl line could carry.
        return evolve(survey.call(judge_id, None), content=content)

    calls = st.builds(call, pinned, real) | st.builds(call, pinned, real) | st.builds(call, free)
    return calls.filter(_stays_in_its_segment)


def _stays_in_its_segment(call: Call) -> bool:
    text = call.judge_id
    return bool(text.strip(".")) and text.isprintable() and not {"/", "\\"} & set(text)


@rule("fuzz.valid", "documented", "Valid requests from schemathesis get the judge they select.")
def check_valid(survey: Survey) -> None:
    forall(survey, _calls(survey, GenerationMode.POSITIVE))


@rule("fuzz.invalid", "documented", "Invalid requests from schemathesis are refused.")
def check_invalid(survey: Survey) -> None:
    forall(survey, _calls(survey, GenerationMode.NEGATIVE))


@rule("fuzz.variants", "documented", "However a judge is selected, its tags match its fields.")
def check_variants(survey: Survey) -> None:
    def calls(judge_id: str) -> st.SearchStrategy[Call]:
        selectors = [
            {},
            *({"version": name} for name in NAMES),
            *map(exact, survey.versions(judge_id)),
        ]
        flags = [{}, {"include_code_url": False}, {"include_code_url": True}]
        return st.builds(
            lambda selector, flag: survey.call(judge_id, selector | flag),
            st.sampled_from(selectors),
            st.sampled_from(flags),
        )

    def tags_match(survey: Survey, call: Call) -> None:
        answer = survey.target.ask(call)
        for problem in answer.document.problems if answer.status == 200 else ():
            expect(not problem.about_tag, answer, "a tag that selects its variant", problem.text)

    forall(survey, st.one_of([calls(judge_id) for judge_id in survey.judges]), tags_match)
