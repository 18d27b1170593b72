# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Read one version of a judge.

Changes nothing on the server, although the method is POST.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from ...client import Client
from ...models.lookup_request import LookupRequest
from ...models.lookup_response import LookupResponse

JUDGE_ID_PATTERN = "^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}|00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff)$"


def build_request(
    project_id: str,
    judge_id: str,
    *,
    client: Client,
    body: LookupRequest,
    headers: Mapping[str, str],
) -> httpx.Request:
    """The request, ready for the `send` of a sync or an async httpx client."""
    path = "/v1/projects/{project_id}/judges/{judge_id}/lookup".format(
        project_id=quote(project_id, safe=""), judge_id=quote(judge_id, safe="")
    )
    return httpx.Request(
        "POST",
        client.base_url + path,
        headers={**headers, **client.credentials()},
        json=body.to_dict(),
    )


def parse_response(document: Any) -> LookupResponse:
    """The model for the JSON of a 200 response. Raises `DecodeError`."""
    return LookupResponse.from_dict(document)
