"""What the client needs from the generated package, besides its models.

Only this module and `models` name that package, which keeps vendoring to one rewritten prefix.
"""

# mypy: implicit-reexport
# ruff: noqa: F401

from judge_api.api.judges.get_judge import (
    DEPRECATED,
    JUDGE_ID_PATTERN,
    KEYWORDS,
    Options,
    build_request,
    parse_response,
)
from judge_api.client import ORGANIZATION_HEADER, SERVER_URL, Client, Keyword, is_header_text
from judge_api.masking import (
    MASK,
    has_mask_inside,
    is_mask,
    is_mask_of,
    masked_by_name,
    with_urls_masked,
)
from judge_api.types import broken_fields, to_json, unknown_fields
from judge_api.views import sort_sets, to_comparable_json, to_masked_json, withhold_masks
