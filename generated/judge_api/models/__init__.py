# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Every model, enum and union of the spec."""

from ..errors import DecodeError
from ..types import UNSET, Unset
from .action import Action
from .action_config import ActionConfig
from .action_group import ActionGroup
from .agent_definition import AgentDefinition
from .agent_judge import AgentJudge
from .any_condition import AnyCondition
from .binary_condition import BinaryCondition
from .blocker import Blocker
from .categorical_condition import CategoricalCondition
from .code_definition import CodeDefinition
from .code_judge import CodeJudge
from .condition import Condition
from .condition_definition import ConditionDefinition
from .condition_judge import ConditionJudge
from .dataset_action import DatasetAction
from .dataset_config import DatasetConfig
from .eligibility import Eligibility
from .email_action import EmailAction
from .email_config import EmailConfig
from .evaluation_mode import EvaluationMode
from .exact_version import ExactVersion
from .external_judge import ExternalJudge
from .frequency import Frequency
from .judge import Judge
from .lookup_request import LookupRequest
from .lookup_response import LookupResponse
from .named_version import NamedVersion
from .numeric_condition import NumericCondition
from .operator import Operator
from .output import Output
from .reasoning_level import ReasoningLevel
from .run_behavior_action import RunBehaviorAction
from .run_behavior_config import RunBehaviorConfig
from .score_type import ScoreType
from .scorer_type import ScorerType
from .slack_action import SlackAction
from .slack_config import SlackConfig
from .unknown_action import UnknownAction
from .unknown_condition import UnknownCondition
from .unknown_judge import UnknownJudge
from .user import User
from .webhook_action import WebhookAction
from .webhook_config import WebhookConfig

__all__ = [
    "Action",
    "ActionConfig",
    "ActionGroup",
    "AgentDefinition",
    "AgentJudge",
    "AnyCondition",
    "BinaryCondition",
    "Blocker",
    "CategoricalCondition",
    "CodeDefinition",
    "CodeJudge",
    "Condition",
    "ConditionDefinition",
    "ConditionJudge",
    "DatasetAction",
    "DatasetConfig",
    "DecodeError",
    "Eligibility",
    "EmailAction",
    "EmailConfig",
    "EvaluationMode",
    "ExactVersion",
    "ExternalJudge",
    "Frequency",
    "Judge",
    "LookupRequest",
    "LookupResponse",
    "NamedVersion",
    "NumericCondition",
    "Operator",
    "Output",
    "ReasoningLevel",
    "RunBehaviorAction",
    "RunBehaviorConfig",
    "ScorerType",
    "ScoreType",
    "SlackAction",
    "SlackConfig",
    "UnknownAction",
    "UnknownCondition",
    "UnknownJudge",
    "UNSET",
    "Unset",
    "User",
    "WebhookAction",
    "WebhookConfig",
]
