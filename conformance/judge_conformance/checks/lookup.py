"""Getting the judge that was asked for, and no other."""

from attrs import evolve

from ._exchange import exact, fullest
from ._oracle import expect_same
from ._rules import expect, rule
from ._survey import LATEST, MALFORMED_IDS, MALFORMED_VERSIONS, UNKNOWN_ID, UNKNOWN_VERSION, Survey


@rule("lookup.found", "documented", "Each judge that you name is served with status 200.")
def check_found(survey: Survey) -> None:
    for judge_id in survey.target.judge_ids:
        answer = survey.ask(judge_id, LATEST)
        advice = "; are --base-url, --project-id and --judge-id right?" if answer.refused else ""
        expect(answer.status == 200, answer, "HTTP 200", f"{answer}{advice}")


@rule("lookup.unknown", "documented", "An id that names no judge is refused, however near to one.")
def check_unknown(survey: Survey) -> None:
    known = {judge_id.lower() for judge_id in survey.target.judge_ids}
    real = survey.subject[0]
    near = [real[:at] + ("1" if real[at] == "0" else "0") + real[at + 1 :] for at in (0, 10, 35)]
    for judge_id in (UNKNOWN_ID, *(each for each in near if each.lower() not in known)):
        answer = survey.ask(judge_id, LATEST)
        neighbour = answer.status == 200 and answer.judge.get("id") == judge_id != UNKNOWN_ID
        expect(answer.refused or neighbour, answer, "a 4xx")


@rule("lookup.project", "documented", "A judge is not served under another project's id.")
def check_project(survey: Survey) -> None:
    real = survey.target.project_id
    others = [UNKNOWN_ID, "no-such-project", f"{real}x", f"x{real}", real[:-1].strip(".") or "x"]
    for judge_id, latest in survey.judges.items():
        for body in LATEST, fullest(latest):
            for project_id in others if judge_id == survey.subject[0] else others[:1]:
                call = evolve(survey.call(judge_id, body), project_id=project_id)
                answer = survey.target.ask(call)
                expect(answer.refused, answer, "a 4xx, as the judge is in another project")


@rule("lookup.repeatable", "documented", "Asking again gives the same judge.")
def check_repeatable(survey: Survey) -> None:
    for _ in range(3):
        for judge_id, first in survey.judges.items():
            expect_same(survey.ask(judge_id, LATEST, fresh=True), first)


@rule("lookup.statuses", "assumed", "Each kind of refusal has a status that the spec lists for it.")
def check_statuses(survey: Survey) -> None:
    judge_id, _ = survey.subject
    usual = {
        survey.call(MALFORMED_IDS[0], LATEST): (400, 422),
        survey.call(judge_id, {"version": MALFORMED_VERSIONS[0]}): (400, 422),
        survey.call(judge_id, LATEST, authorization=None): (401, 403),
        survey.call(judge_id, LATEST, authorization="Bearer not-a-real-key"): (401, 403),
        survey.call(judge_id, LATEST, organization=UNKNOWN_ID): (401, 403),
        evolve(survey.call(judge_id, LATEST), project_id=UNKNOWN_ID): (404,),
        survey.call(UNKNOWN_ID, LATEST): (404,),
        survey.call(judge_id, exact(UNKNOWN_VERSION)): (404, 422),
    }
    for call, statuses in usual.items():
        answer = survey.target.ask(call)
        expect(answer.status in statuses, answer, f"HTTP {' or '.join(map(str, statuses))}")
