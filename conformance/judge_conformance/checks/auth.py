"""Both credentials are required together. Each is spoiled alone, with the other one good."""

from ._exchange import Call, fullest
from ._rules import expect, rule
from ._survey import LATEST, UNKNOWN_ID, Survey


def _refuses(survey: Survey, header: str, values: list[str | None]) -> None:
    """Every value on one judge, and the first on every judge with the fullest request."""
    calls = [survey.call(survey.subject[0], LATEST, **{header: value}) for value in values]
    for judge_id, latest in survey.judges.items():
        calls.append(survey.call(judge_id, fullest(latest), **{header: values[0]}))
    real = survey.target.credentials
    good = Call("", "", "").headers(real)
    answers = [survey.target.ask(call) for call in calls if call.headers(real) != good]
    for answer in answers:
        expect(answer.refused, answer, "a 4xx, with no judge in its body")


@rule("auth.key-missing", "documented", "A request with no key, or an empty one, is refused.")
def check_key_missing(survey: Survey) -> None:
    _refuses(survey, "authorization", [None, "", "Bearer"])


@rule("auth.key-wrong", "documented", "A wrong key is refused, however near to the right one.")
def check_key_wrong(survey: Survey) -> None:
    keys = ["not-a-real-key", "{key_cut}", "{key}-x", "x-{key}", "{key_swapcase}", "{org}"]
    _refuses(survey, "authorization", [f"Bearer {key}" for key in keys])


@rule("auth.scheme", "documented", "The right key is refused unless it follows `Bearer`.")
def check_scheme(survey: Survey) -> None:
    _refuses(survey, "authorization", ["{key}", "Basic {key}", "Digest {key}"])


@rule("auth.org-missing", "documented", "A request with no organization is refused.")
def check_org_missing(survey: Survey) -> None:
    _refuses(survey, "organization", [None, ""])


@rule("auth.org-wrong", "documented", "A request for another organization is refused.")
def check_org_wrong(survey: Survey) -> None:
    _refuses(survey, "organization", [UNKNOWN_ID, "no-such-org", "{org_cut}", "{org}-x"])


@rule("auth.neither", "documented", "A request with neither credential is refused.")
def check_neither(survey: Survey) -> None:
    for judge_id in survey.judges:
        call = survey.call(judge_id, LATEST, authorization=None, organization=None)
        answer = survey.target.ask(call)
        expect(answer.refused, answer, "a 4xx")
