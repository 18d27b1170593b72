"""What the client needs from the generated package, besides its models.

Only this module and `models` name that package, which keeps vendoring to one rewritten prefix.
"""

from judge_api.api.judges.get_judge import (
    DEPRECATED,
    JUDGE_ID_PATTERN,
    KEYWORDS,
    Options,
    build_request,
    parse_response,
)
from judge_api.client import ORGANIZATION_HEADER, SERVER_URL, Client, Keyword, is_header_text
from judge_api.types import masked, to_json

__all__ = [
    "DEPRECATED",
    "JUDGE_ID_PATTERN",
    "KEYWORDS",
    "ORGANIZATION_HEADER",
    "SERVER_URL",
    "Client",
    "Keyword",
    "Options",
    "build_request",
    "is_header_text",
    "masked",
    "parse_response",
    "to_json",
]
