# Generated from the OpenAPI spec by `make generate`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, Self

from attrs import define, field

from ..decoders import (
    as_boolean,
    as_list,
    as_null,
    as_number,
    as_object,
    as_one_of,
    as_string,
    as_tag,
)
from ..errors import DecodeError, located
from ..types import UNSET, JsonObject, Unset, new_instance
from .action_config import ActionConfig
from .code_definition import CodeDefinition
from .evaluation_mode import EvaluationMode
from .output import Output
from .score_type import ScoreType
from .user import User


@define(kw_only=True, repr=False, eq=False, getstate_setstate=False)
class CodeJudge(JsonObject):
    """A judge that scores by running uploaded code."""

    id: str
    """The same in every version of the judge."""
    name: str
    judge_description: None | str
    knowledge_file_id: None | str
    score_type: ScoreType | str
    """The kind of result that a judge gives."""
    outputs: list[Output]
    judge_version_id: str = field(metadata={"identifies_version": True})
    """Identifies this one version."""
    judge_major_version: float = field(metadata={"identifies_version": True})
    judge_minor_version: float = field(metadata={"identifies_version": True})
    is_latest: bool = field(metadata={"identifies_version": True})
    """True of the version that `latest` selects."""
    is_production: bool = field(metadata={"identifies_version": True})
    """True of the version that `production` selects."""
    optimistic_eval_enabled: bool
    """The toggle, which is separate from eligibility."""
    preprocessor_artifact_revision_id: None | str
    """The revision of the preprocessing artifact that this version is tied to."""
    version_created_at: str = field(metadata={"identifies_version": True})
    """A timestamp in no promised format."""
    version_updated_at: str = field(metadata={"identifies_version": True})
    """A timestamp in no promised format."""
    updated_by: None | User = field(metadata={"identifies_version": True})
    online_environment_names: list[str] | None = field(metadata={"unordered": True})
    """Where the judge runs online. Empty means everywhere; null means not set up. Assumed to
    come in no fixed order.
    """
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
    judge_type: Literal["custom"] = "custom"
    execution_mode: Literal["internal"] | str | Unset = field(
        default=UNSET, metadata={"only_value": "internal"}
    )
    """The service runs this judge. From the vendor's newer spec, not its page."""
    definition: CodeDefinition
    """Where a Code judge's scorer lies in its bundle. The source itself is not sent."""

    @classmethod
    def _decode(cls, data: Any) -> Self:
        self = new_instance(cls)
        rest = data.copy() if type(data) is dict else as_object(data)
        try:
            text = rest.pop("id")
            self.id = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            raise located(error, "id") from None
        try:
            text = rest.pop("name")
            self.name = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("name", error, data)
        try:
            self.judge_description = as_one_of(
                rest.pop("judge_description"), string=as_string, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("judge_description", error, data)
        try:
            self.knowledge_file_id = as_one_of(
                rest.pop("knowledge_file_id"), string=as_string, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("knowledge_file_id", error, data)
        try:
            text = rest.pop("score_type")
            self.score_type = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("score_type", error, data)
        try:
            self.outputs = as_list(rest.pop("outputs"), Output._decode)
        except (KeyError, DecodeError) as error:
            self._keep_broken("outputs", error, data)
        try:
            text = rest.pop("judge_version_id")
            self.judge_version_id = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("judge_version_id", error, data)
        try:
            self.judge_major_version = as_number(rest.pop("judge_major_version"))
        except (KeyError, DecodeError) as error:
            raise located(error, "judge_major_version") from None
        try:
            self.judge_minor_version = as_number(rest.pop("judge_minor_version"))
        except (KeyError, DecodeError) as error:
            raise located(error, "judge_minor_version") from None
        try:
            self.is_latest = as_boolean(rest.pop("is_latest"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("is_latest", error, data)
        try:
            self.is_production = as_boolean(rest.pop("is_production"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("is_production", error, data)
        try:
            self.optimistic_eval_enabled = as_boolean(rest.pop("optimistic_eval_enabled"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("optimistic_eval_enabled", error, data)
        try:
            self.preprocessor_artifact_revision_id = as_one_of(
                rest.pop("preprocessor_artifact_revision_id"), string=as_string, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("preprocessor_artifact_revision_id", error, data)
        try:
            text = rest.pop("version_created_at")
            self.version_created_at = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("version_created_at", error, data)
        try:
            text = rest.pop("version_updated_at")
            self.version_updated_at = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("version_updated_at", error, data)
        try:
            self.updated_by = as_one_of(rest.pop("updated_by"), object=User._decode, null=as_null)
        except (KeyError, DecodeError) as error:
            self._keep_broken("updated_by", error, data)
        try:
            self.online_environment_names = as_one_of(
                rest.pop("online_environment_names"),
                array=lambda value: as_list(value, as_string),
                null=as_null,
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("online_environment_names", error, data)
        try:
            text = rest.pop("online_evaluation_mode")
            self.online_evaluation_mode = text if type(text) is str else as_string(text)
        except (KeyError, DecodeError) as error:
            self._keep_broken("online_evaluation_mode", error, data)
        try:
            self.action_config = (
                as_one_of(rest.pop("action_config"), object=ActionConfig._decode, null=as_null)
                if "action_config" in rest
                else UNSET
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("action_config", error, data)
        try:
            self.online_sampling_rate = as_number(rest.pop("online_sampling_rate"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("online_sampling_rate", error, data)
        try:
            self.online_span_triggers = rest.pop("online_span_triggers")
        except (KeyError, DecodeError) as error:
            self._keep_broken("online_span_triggers", error, data)
        try:
            self.online_session_scoring = as_boolean(rest.pop("online_session_scoring"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("online_session_scoring", error, data)
        try:
            self.session_evaluation_count_enabled = as_one_of(
                rest.pop("session_evaluation_count_enabled"), boolean=as_boolean, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("session_evaluation_count_enabled", error, data)
        try:
            self.session_evaluation_idle_enabled = as_one_of(
                rest.pop("session_evaluation_idle_enabled"), boolean=as_boolean, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("session_evaluation_idle_enabled", error, data)
        try:
            self.session_evaluation_min_candidate_traces = as_one_of(
                rest.pop("session_evaluation_min_candidate_traces"), number=as_number, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("session_evaluation_min_candidate_traces", error, data)
        try:
            self.session_evaluation_max_wait_minutes = as_one_of(
                rest.pop("session_evaluation_max_wait_minutes"), number=as_number, null=as_null
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("session_evaluation_max_wait_minutes", error, data)
        try:
            self.judge_type = as_tag(rest.pop("judge_type"), "custom")
        except (KeyError, DecodeError) as error:
            self._keep_broken("judge_type", error, data)
        try:
            self.execution_mode = (
                as_string(rest.pop("execution_mode")) if "execution_mode" in rest else UNSET
            )
        except (KeyError, DecodeError) as error:
            self._keep_broken("execution_mode", error, data)
        try:
            self.definition = CodeDefinition._decode(rest.pop("definition"))
        except (KeyError, DecodeError) as error:
            self._keep_broken("definition", error, data)
        self._unknown = rest or None
        return self
