"""Which version comes back, and whether the answers about a judge agree with each other."""

from datetime import datetime

from ._exchange import Answer, exact
from ._oracle import expect_same, hold_all
from ._rules import Violation, expect, rule
from ._survey import LATEST, PRODUCTION, UNKNOWN_VERSION, Survey, neighbours


def _flagged(survey: Survey, judge_id: str, flag: str) -> list[Answer]:
    """The versions that claim the flag, whether asked for by name or by number."""
    versions = survey.versions(judge_id)
    answers = [*versions.values(), *(survey.ask(judge_id, exact(version)) for version in versions)]
    return [answer for answer in answers if answer.version and answer.judge.get(flag) is True]


@rule("version.default", "documented", "With no `version`, the answer is that for `latest`.")
def check_default(survey: Survey) -> None:
    hold_all(survey, survey.judges, [{}, {"include_code_url": False}, {"include_code_url": True}])


@rule("version.latest", "documented", "`latest` gives the one version that has `is_latest`.")
def check_latest(survey: Survey) -> None:
    for judge_id, latest in survey.judges.items():
        expect(latest.judge.get("is_latest") is not False, latest, "is_latest=true")
        for other in _flagged(survey, judge_id, "is_latest"):
            expect(other.version == latest.version, other, f"is_latest=false; `latest` is {latest}")


@rule("version.newest", "documented", "No version is both higher than `latest` and no older.")
def check_newest(survey: Survey) -> None:
    for judge_id, latest in survey.judges.items():
        for version, other in survey.versions(judge_id).items():
            if latest.version and version > latest.version and not _saved_before(other, latest):
                raise Violation(latest, "version {}.{}, which exists too".format(*version))


def _saved_before(first: Answer, second: Answer) -> bool:
    try:
        one, two = (datetime.fromisoformat(a.judge["version_created_at"]) for a in (first, second))
        return one < two
    except (KeyError, TypeError, ValueError):
        return False


@rule(
    "version.production",
    "documented",
    "`production` gives the one version that has `is_production`.",
)
def check_production(survey: Survey) -> None:
    for judge_id, latest in survey.judges.items():
        answer = survey.ask(judge_id, PRODUCTION)
        claimants = _flagged(survey, judge_id, "is_production")
        for other in claimants:
            expect(other.version == answer.version, answer, f"the version in production: {other}")
        if not claimants:
            # Nobody documents the answer for a judge with no version in production.
            plausible = answer.refused or answer.version == latest.version
            expect(plausible, answer, "is_production=true, or else a 4xx or the latest version")
            survey.undecided.append(f"no version of {judge_id} was seen to be in production")


@rule("version.exact", "documented", "Asked for by number, a version is the same as by name.")
def check_exact(survey: Survey) -> None:
    for judge_id in survey.judges:
        for named in survey.ask(judge_id, LATEST), survey.ask(judge_id, PRODUCTION):
            if named.version:
                expect_same(survey.ask(judge_id, exact(named.version)), named)


@rule("version.unknown", "documented", "A version that does not exist is refused, not replaced.")
def check_unknown_version(survey: Survey) -> None:
    for judge_id in survey.judges:
        answer = survey.ask(judge_id, exact(UNKNOWN_VERSION))
        expect(answer.refused, answer, "a 4xx")
        near = (
            each for version in list(survey.versions(judge_id))[-3:] for each in neighbours(version)
        )
        for version in dict.fromkeys([*survey.probed[judge_id], *near]):
            answer = survey.ask(judge_id, exact(version))
            expected = "that very version, or a 4xx if there is none"
            expect(answer.version == version or answer.refused, answer, expected)


@rule("version.ids", "assumed", "Each version has a `judge_version_id` of its own, and one type.")
def check_ids(survey: Survey) -> None:
    for judge_id, latest in survey.judges.items():
        seen: list[object] = []
        for answer in survey.versions(judge_id).values():
            own = answer.judge.get("judge_version_id")
            expect(
                own not in seen, answer, "an id of its own", "another version's judge_version_id"
            )
            same_type = answer.judge.get("judge_type") == latest.judge.get("judge_type")
            expect(same_type, answer, "the latest version's judge_type", "another judge_type")
            seen.append(own)
