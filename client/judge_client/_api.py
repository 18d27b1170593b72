"""What the client needs from the generated package, besides its models.

Only this module and `models` name that package, which keeps vendoring to one rewritten prefix.
"""

from judge_api.api.judges.get_judge import JUDGE_ID_PATTERN, build_request, parse_response
from judge_api.client import SERVER_URL, Client
from judge_api.types import masked

__all__ = ["JUDGE_ID_PATTERN", "SERVER_URL", "Client", "build_request", "masked", "parse_response"]
