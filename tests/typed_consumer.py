"""Checked by mypy, never run. An ignore that is not needed is an error too."""

from typing import assert_never, assert_type

from judge_client import AsyncJudgeClient, JudgeClient, Version, models


def narrow(client: JudgeClient) -> None:
    judge = client.get_judge("p", "j", version=Version(2, 10)).judge
    assert_type(judge.name, str)
    judge.definition  # type: ignore[union-attr]  # noqa: B018
    if isinstance(judge, models.AgentJudge):
        assert_type(judge.definition.prompt, str)
        level: models.ReasoningLevel = judge.definition.reasoning_level  # type: ignore[assignment]
        print(level)
    if judge.action_config is not models.UNSET:
        assert_type(judge.action_config, models.ActionConfig | None)
    client.get_judge("p", "j", version=2.1)  # type: ignore[arg-type]


def exhaust(when: models.Condition) -> None:
    match when:
        case models.BinaryCondition(value=value):
            assert_type(value, bool)
        case models.AnyCondition() | models.CategoricalCondition() | models.NumericCondition():
            pass
        case _:
            assert_type(when, models.UnknownCondition)
            assert_never(when)  # type: ignore[arg-type]


async def wait(client: AsyncJudgeClient) -> None:
    assert_type(await client.get_judge(None, "j"), models.LookupResponse)
