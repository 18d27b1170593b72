"""What the client needs from the generated package, besides its models.

Only this module and `models` name that package, which keeps vendoring to one rewritten prefix.
"""

from judge_api.api.judges.get_judge import (
    DEPRECATED,
    JUDGE_ID_PATTERN,
    KEYWORDS,
    VERSION_IDENTITY,
    Options,
    build_request,
    parse_response,
)
from judge_api.client import ORGANIZATION_HEADER, SERVER_URL, Client, Keyword, is_header_text
from judge_api.masking import is_mask_of, masked_by_name, with_urls_masked
from judge_api.types import broken_fields, to_json, unknown_fields
from judge_api.views import to_comparable_json, to_masked_json, withhold_masks

__all__ = [
    "DEPRECATED",
    "JUDGE_ID_PATTERN",
    "KEYWORDS",
    "ORGANIZATION_HEADER",
    "SERVER_URL",
    "VERSION_IDENTITY",
    "Client",
    "Keyword",
    "Options",
    "broken_fields",
    "build_request",
    "is_header_text",
    "is_mask_of",
    "masked_by_name",
    "parse_response",
    "to_comparable_json",
    "to_json",
    "to_masked_json",
    "unknown_fields",
    "with_urls_masked",
    "withhold_masks",
]
