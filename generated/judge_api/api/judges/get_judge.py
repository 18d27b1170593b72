# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Read one version of a judge.

Changes nothing on the server, although the method is POST.
"""

from collections.abc import Mapping
from typing import Any, Final, TypedDict
from urllib.parse import quote

import httpx

from ...client import Client, Keyword
from ...decoders import as_boolean, as_one_of, as_string
from ...models.exact_version import ExactVersion
from ...models.lookup_response import LookupResponse

DEPRECATED: Final = False
JUDGE_ID_PATTERN: Final = "^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}|00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff)$"


class Options(TypedDict):
    """The spec's body fields and parameters, beyond those that the client takes by hand."""


KEYWORDS: Final[dict[str, Keyword]] = {
    "include_code_url": Keyword(
        name="include_code_url",
        location="body",
        decode=as_boolean,
        description="Ask for a link to a Code judge's source bundle. Has no effect on other judges.",
    ),
    "version": Keyword(
        name="version",
        location="body",
        decode=lambda value: as_one_of(value, string=as_string, object=ExactVersion._decode),
        description="A named version or an exact one. Left out, it means the latest.",
    ),
}


def build_request(
    project_id: str,
    judge_id: str,
    /,
    *,
    client: Client,
    values: Mapping[str, Any],
    headers: Mapping[str, str],
) -> httpx.Request:
    """The request, ready for the `send` of a sync or an async httpx client.

    `values` are by the names in `KEYWORDS`. Raises `DecodeError` for one that cannot be sent.
    """
    path = "/v1/projects/{project_id}/judges/{judge_id}/lookup".format(
        project_id=quote(project_id, safe=""), judge_id=quote(judge_id, safe="")
    )
    return client.request("POST", path, KEYWORDS, values, headers)


def parse_response(document: Any, *, strict: bool) -> LookupResponse:
    """The model for the JSON of a 200 response. Raises `DecodeError`."""
    return LookupResponse.from_dict(document, strict=strict)
