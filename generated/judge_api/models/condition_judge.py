# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Self

from attrs import define

from ..errors import DecodeError
from ..types import (
    UNSET,
    JsonObject,
    Unset,
    as_boolean,
    as_list,
    as_null,
    as_number,
    as_object,
    as_one_of,
    as_string,
    as_tag,
    located,
    new_instance,
)
from .action_config import ActionConfig
from .condition_definition import ConditionDefinition
from .evaluation_mode import EvaluationMode
from .output import Output
from .score_type import ScoreType
from .user import User


@define(kw_only=True, repr=False, eq=False)
class ConditionJudge(JsonObject):
    """A judge that tests an expression. Its first output is a match, its second a miss."""

    id: str
    """The same in every version of the judge."""
    name: str
    judge_description: None | str
    knowledge_file_id: None | str
    score_type: ScoreType | str
    """The kind of result that a judge gives."""
    outputs: list[Output]
    judge_version_id: str
    """Identifies this one version."""
    judge_major_version: float
    judge_minor_version: float
    is_latest: bool
    """True of the version that `latest` selects."""
    is_production: bool
    """True of the version that `production` selects."""
    optimistic_eval_enabled: bool
    """The toggle, which is separate from eligibility."""
    preprocessor_artifact_revision_id: None | str
    """The revision of the preprocessing artifact that this version is tied to."""
    version_created_at: str
    """A timestamp in no promised format."""
    version_updated_at: str
    """A timestamp in no promised format."""
    updated_by: None | User
    online_environment_names: list[str] | None
    """Where the judge runs online. Empty means everywhere; null means not set up."""
    online_evaluation_mode: EvaluationMode | str
    """Whether online evaluation runs by itself or waits to be asked."""
    action_config: ActionConfig | None | Unset = UNSET
    online_sampling_rate: float
    """A percentage. The vendor's response schema does not bound it."""
    online_span_triggers: Any
    """Any JSON value. Usually `{kind, conditions}`; `{}`, null and an array also occur."""
    online_session_scoring: bool
    session_evaluation_count_enabled: bool | None
    session_evaluation_idle_enabled: bool | None
    session_evaluation_min_candidate_traces: float | None
    session_evaluation_max_wait_minutes: float | None
    judge_type: Literal["deterministic"] = "deterministic"
    execution_mode: Literal["internal"] | str | Unset = UNSET
    """The service runs this judge. From the vendor's newer spec, not its page."""
    definition: ConditionDefinition
    """The test that a Condition judge applies."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Check and convert a JSON object. Raises `DecodeError` with the path of a fault."""
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            self.id = text if type(text := rest.pop(key := "id")) is str else as_string(text)
            self.name = text if type(text := rest.pop(key := "name")) is str else as_string(text)
            self.judge_description = as_one_of(
                rest.pop(key := "judge_description"), string=as_string, null=as_null
            )
            self.knowledge_file_id = as_one_of(
                rest.pop(key := "knowledge_file_id"), string=as_string, null=as_null
            )
            self.score_type = (
                text if type(text := rest.pop(key := "score_type")) is str else as_string(text)
            )
            self.outputs = as_list(rest.pop(key := "outputs"), Output.from_dict)
            self.judge_version_id = (
                text
                if type(text := rest.pop(key := "judge_version_id")) is str
                else as_string(text)
            )
            self.judge_major_version = as_number(rest.pop(key := "judge_major_version"))
            self.judge_minor_version = as_number(rest.pop(key := "judge_minor_version"))
            self.is_latest = as_boolean(rest.pop(key := "is_latest"))
            self.is_production = as_boolean(rest.pop(key := "is_production"))
            self.optimistic_eval_enabled = as_boolean(rest.pop(key := "optimistic_eval_enabled"))
            self.preprocessor_artifact_revision_id = as_one_of(
                rest.pop(key := "preprocessor_artifact_revision_id"), string=as_string, null=as_null
            )
            self.version_created_at = (
                text
                if type(text := rest.pop(key := "version_created_at")) is str
                else as_string(text)
            )
            self.version_updated_at = (
                text
                if type(text := rest.pop(key := "version_updated_at")) is str
                else as_string(text)
            )
            self.updated_by = as_one_of(
                rest.pop(key := "updated_by"), object=User.from_dict, null=as_null
            )
            self.online_environment_names = as_one_of(
                rest.pop(key := "online_environment_names"),
                array=lambda value: as_list(value, as_string),
                null=as_null,
            )
            self.online_evaluation_mode = (
                text
                if type(text := rest.pop(key := "online_evaluation_mode")) is str
                else as_string(text)
            )
            self.action_config = (
                as_one_of(rest.pop(key), object=ActionConfig.from_dict, null=as_null)
                if (key := "action_config") in rest
                else UNSET
            )
            self.online_sampling_rate = as_number(rest.pop(key := "online_sampling_rate"))
            self.online_span_triggers = rest.pop(key := "online_span_triggers")
            self.online_session_scoring = as_boolean(rest.pop(key := "online_session_scoring"))
            self.session_evaluation_count_enabled = as_one_of(
                rest.pop(key := "session_evaluation_count_enabled"),
                boolean=as_boolean,
                null=as_null,
            )
            self.session_evaluation_idle_enabled = as_one_of(
                rest.pop(key := "session_evaluation_idle_enabled"), boolean=as_boolean, null=as_null
            )
            self.session_evaluation_min_candidate_traces = as_one_of(
                rest.pop(key := "session_evaluation_min_candidate_traces"),
                number=as_number,
                null=as_null,
            )
            self.session_evaluation_max_wait_minutes = as_one_of(
                rest.pop(key := "session_evaluation_max_wait_minutes"),
                number=as_number,
                null=as_null,
            )
            self.judge_type = as_tag(rest.pop(key := "judge_type"), "deterministic")
            self.execution_mode = (
                as_string(rest.pop(key)) if (key := "execution_mode") in rest else UNSET
            )
            self.definition = ConditionDefinition.from_dict(rest.pop(key := "definition"))
        except (KeyError, DecodeError) as error:
            raise located(error, key) from None
        self._unknown = rest or None
        return self
